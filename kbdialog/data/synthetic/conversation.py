"""One synthetic conversation: which move comes next, and the small talk around it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..acts import Act
from .agent import Agent
from .answers import Answers
from .grammar import Grammar
from .noise import made_up_word
from .questions import Asker
from .searches import Exchange, Searcher
from .verbaliser import Verbaliser

_LENGTHS = (1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 8)


class Scenario(NamedTuple):
    """What stays the same in all conversations about one table."""

    verbaliser: Verbaliser
    answers: Answers
    computes: bool


def converse(scenarios: Sequence[Scenario], grammar: Grammar) -> Iterator[tuple[str, str, Act]]:
    """Each turn's message, its reply as later turns will read it, and the reply to learn."""
    remaining = grammar.rng.choice(_LENGTHS)
    while remaining:
        length = remaining if len(scenarios) == 1 else grammar.rng.randint(1, remaining)
        yield from _Conversation(grammar.rng.choice(scenarios)).turns(length)
        remaining -= length


class _Conversation:
    def __init__(self, scenario: Scenario) -> None:
        self.verbaliser, self.agent = (
            scenario.verbaliser,
            Agent(scenario.answers, scenario.computes),
        )
        self.searcher, self.asker = (
            Searcher(self.verbaliser, self.agent),
            Asker(self.verbaliser, self.agent),
        )
        self.rng, self.say, self.chance = (
            self.verbaliser.rng,
            self.verbaliser.say,
            self.verbaliser.chance,
        )

    def turns(self, length: int) -> Iterator[tuple[str, str, Act]]:
        prompted = None
        for _ in range(length):
            seen = set(self.agent.seen)
            message, act = prompted or self._move()
            reply, prompted = self.agent.text(act), None
            if self.agent.computes and self.chance(0.2):
                reply, prompted = self._in_other_words(reply, act, seen)
            yield self._chatty(message), reply, act

    def _move(self) -> Exchange:
        moves = self.searcher.moves() | self.asker.moves()
        while not (exchange := self.rng.choices(list(moves), list(moves.values()))[0]()):
            pass  # the table does not allow this move
        return exchange

    def _in_other_words(self, reply: str, act: Act, seen: set[int]) -> tuple[str, Exchange | None]:
        """Histories may come from another assistant, which asks questions of its own."""
        agent, columns = self.agent, list(self.verbaliser.columns.values())
        free = [
            column for column in self.searcher.searched if column.header not in agent.constraints
        ]
        if act.move == "offer" and free and self.chance(0.4):
            agent.seen, agent.focus, agent.is_answered = seen, None, False
            question = self.say("narrowing", noun=self.verbaliser.noun(self.rng.choice(free)))
            return question, (self.say("indifferent"), agent.offer()) if self.chance(0.4) else None
        if not columns:
            return reply, None
        asked = self.rng.sample(columns, min(len(columns), self.rng.choice([1, 2])))
        if agent.focus is not None and self.chance(0.4):
            reply = f"{reply} {self.say('offering', nouns=self.verbaliser.nouns(asked))}"
            if self.chance(0.5):
                return reply, None
            return reply, (self.say("agree"), agent.about(agent.focus, [c.header for c in asked]))
        noun, word = self.verbaliser.noun(asked[0]), lambda: made_up_word(self.rng)
        return f"{reply} {self.say('prompting', noun=noun, word=word)}", None

    def _chatty(self, message: str) -> str:
        if self.chance(0.22):
            message = f"{self.say('lead')} {message}"
        if self.chance(0.18):
            message = f"{message} {self.say('tail')}"
        return message + self.rng.choice(["", "", "?", "?", ".", "!"][: 5 + self.chance(0.2)])
