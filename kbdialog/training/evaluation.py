"""Reply to every turn of a benchmark's split, and score the replies under a protocol."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from ..data.benchmarks import get_benchmark, load_benchmark, load_benchmark_kb
from ..data.dialogues import Dialogue
from ..errors import InputError
from ..metrics.df_net import DfNet
from ..metrics.gpt_ke import GptKe
from ..metrics.protocol import Scores
from ..metrics.q_tod import QTod
from ..models.common.modeling import DialogueModel
from ..pipeline import KbDialoguePipeline, ParserPipeline

METRICS = {"df-net": DfNet, "gpt-ke": GptKe, "q-tod": QTod}
_SPLITS = {"train": "train", "validation": "validation", "dev": "validation", "test": "test"}


class Evaluation:
    def __init__(self, dataset: str, split: str = "test", protocol: str | None = None) -> None:
        self.benchmark = get_benchmark(dataset)
        self.protocol = protocol or self.benchmark.protocols[0]
        if self.protocol not in self.benchmark.protocols:
            allowed = " or ".join(self.benchmark.protocols)
            raise InputError(f"{dataset} is scored under {allowed}, not {self.protocol!r}.")
        if split not in _SPLITS:
            raise InputError(f"Unknown split {split!r}. Choose from: {', '.join(_SPLITS)}.")
        self.split = _SPLITS[split]
        self.kb = load_benchmark_kb(dataset)
        self.entities = self.benchmark.read_entities(self.protocol, self.split)
        self.examples = load_benchmark(dataset)[self.split].to_list()
        self.dialogues = [Dialogue.from_dict(example) for example in self.examples]

    @property
    def references(self) -> list[str]:
        return [reply for dialogue in self.dialogues for reply in dialogue.replies()]

    def predict(
        self, model: DialogueModel, only: Sequence[int] | None = None, **options: Any
    ) -> list[str]:
        """One line for each turn, or for `only` those numbers, written from the gold history."""
        turns = [(history, d.kb or self.kb) for d in self.dialogues for history in d.histories()]
        turns = turns if only is None else [turns[number] for number in only]
        # Turns of like size share a batch, to spare padding.
        order = sorted(range(len(turns)), key=lambda i: (len(turns[i][1]) // 10, len(turns[i][0])))
        histories, kbs = ([turns[turn][part] for turn in order] for part in range(2))
        pipeline = KbDialoguePipeline(model, device=model.device, batch_size=64)
        if isinstance(pipeline, ParserPipeline):
            options = {"max_rows": 1} | options  # a reply that lists many rows would name any
        replies = dict(zip(order, pipeline(histories, kb=kbs, **options), strict=True))
        return [self.benchmark.spell(replies[turn]) for turn in range(len(turns))]

    def read_predictions(self, path: Path) -> list[str]:
        try:
            lines = path.read_text(encoding="utf-8-sig").split("\n")
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read predictions from {path}: {error}") from error
        if not lines[-1]:
            lines.pop()
        if len(lines) != (expected := len(self.references)):
            raise InputError(
                f"{path} has {len(lines)} lines, but the {self.split} split of "
                f"{self.benchmark.name} has {expected} turns. It needs one line for each."
            )
        return lines

    def score(self, predictions: Sequence[str]) -> Scores:
        lines = iter(predictions)
        return METRICS[self.protocol](keep_in_memory=True).compute(
            predictions=[list(islice(lines, len(d.reply_positions()))) for d in self.dialogues],
            references=self.examples,
            dataset=self.benchmark.name,
            kb=self.kb,
            entities=self.entities,
        )
