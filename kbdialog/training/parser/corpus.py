"""The mix of turns that a parser trains on, and the held-out tables that it is scored on."""

import json
import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from ...data.labelled import LabelledSource
from ...data.questions.builder import QUESTION_SETS, load_questions
from ...data.synthetic.marked_requests import simulate
from ...data.written.sources import written_sources
from .turns import LabelledTurn, Setting, turns_of

PARTS = ("written", "harder", "simulated", *QUESTION_SETS)
_HELD_OUT = 14  # one written source in so many


class ParserCorpus:
    def __init__(self, seed: int) -> None:
        settings = list(map(Setting, written_sources()))
        self.seed, self.held_out = seed, settings[::_HELD_OUT]
        self.written = [setting for setting in settings if setting not in self.held_out]

    def dev(self) -> list[LabelledTurn]:
        return list(_once(self.held_out, random.Random(0)))

    def train(self, counts: Mapping[str, int]) -> list[LabelledTurn]:
        """A part that is too small for its count is repeated, and varied each time."""
        parts = ((self._endless(name), count) for name, count in counts.items() if count)
        return [turn for turns, count in parts for turn in islice(turns, count)]

    def _endless(self, name: str) -> Iterator[LabelledTurn]:
        rng = random.Random(f"{self.seed} {name}")
        while name == "simulated":
            setting = rng.choice(self.written)
            yield from turns_of(setting, simulate(setting.source, rng), rng)
        settings = self._settings(name)
        while True:
            if name == "wikisql":  # table by table, since each takes time to index
                yield from _once(rng.sample(settings, len(settings)), rng)
            else:
                turns = list(_once(settings, rng))
                yield from rng.sample(turns, len(turns))

    def _settings(self, name: str) -> list[Setting]:
        if name == "written":
            return self.written
        if name == "harder":
            return list(map(Setting, written_sources(name)))
        rows = load_questions(name)["source"]
        sources = [LabelledSource.from_json(json.loads(row)) for row in rows]
        if sources[0].tables:
            return list(map(Setting, sources))
        said, count = sources[0].conversations, len(self.written)  # these suit any table
        return [
            Setting(LabelledSource(setting.source.tables, said[place::count]))
            for place, setting in enumerate(self.written)
        ]


def _once(settings: Sequence[Setting], rng: random.Random) -> Iterator[LabelledTurn]:
    for setting in settings:
        for frames in setting.source.conversations:
            yield from turns_of(setting, frames, rng)
