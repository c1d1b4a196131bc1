"""A simulated user who asks about one row, or about what no row can answer."""

from collections.abc import Callable, Sequence

from ...kb.text import ORDINALS, WORD, value_key
from .agent import Agent
from .columns import ColumnWords, absent_kinds
from .constraints import draw_constraint
from .grammar import read_patterns
from .noise import made_up_name, made_up_word, mistype
from .searches import Exchange, Moves
from .verbaliser import Verbaliser

_SHORT_PLACES = "1st 2nd 3rd 4th 5th 6th 7th 8th 9th 10th".split()
_NUMBERS = "one two three four five six seven eight nine ten".split()
Question = tuple[str, list[str]]  # its text, and the columns that answer it


class Asker:
    def __init__(self, verbaliser: Verbaliser, agent: Agent) -> None:
        self.verbaliser, self.agent, self.table = verbaliser, agent, agent.table
        self.rng, self.say, self.chance = verbaliser.rng, verbaliser.say, verbaliser.chance
        self.draw, self.columns = verbaliser.grammar.draw, list(verbaliser.columns.values())

    def moves(self) -> Moves:
        agent = self.agent
        fresh = 0.35 if agent.has_searched or agent.focus is not None else 1
        moves: Moves = {self.by_name: 22 * fresh, self.by_value: 1 * fresh}
        moves |= {self.unknown_name: 7 * fresh, self.unknown_column: 1.5, self.off_topic: 4}
        moves |= {self.greeting: 2 * fresh**2, self.farewell: 1 / fresh}
        moves[self.follow_up] = 28 * (agent.focus is not None)
        moves[self.by_place] = (
            70 * (len(agent.listed) > 1) * (0.3 if agent.focus is not None else 1)
        )
        return moves

    def by_name(self) -> Exchange | None:
        agent = self.agent
        rows = agent.listed if agent.listed and self.chance(0.6) else range(len(self.table))
        row = self.rng.choice(rows)
        if not (name := self.table.record(row)[agent.schema.key]).strip():
            return None
        typed = name
        if self.chance(0.1):
            typed = mistype(self.rng, name)
        elif agent.computes and self.chance(0.04):
            typed = self._shortened(name)
        text, asked = self._about(self.say("named", name=typed), row)
        return text, agent.about(row, asked)._replace(has_odd_words=typed != name)

    def by_value(self) -> Exchange | None:
        row, searched = self.rng.randrange(len(self.table)), self.agent.schema.searched
        for column in self.rng.sample(self.columns, len(self.columns)):
            cell = self.table.record(row)[column.header]
            holders = self.table.index(column.header).rows_like(cell)
            if column.header not in searched and len(holders) == 1 and len(cell) < 60:
                text = self.say("whose", noun=self.verbaliser.noun(column), value=cell)
                return text, self.agent.about(row, [column.header])
        return None

    def by_place(self) -> Exchange:
        listed = self.agent.listed
        place = self.rng.randrange(min(len(listed), self.rng.choice([3, 5, 10])))
        if self.chance(0.12):
            place, it = -1, self.say("placed", place=self.draw(["(last|last|final)"]))
        elif self.chance(0.15):
            it = self.say("numbered", place=self.rng.choice([str(place + 1), _NUMBERS[place]]))
        else:
            it = self.say("placed", place=(ORDINALS if self.chance(0.8) else _SHORT_PLACES)[place])
        text, asked = self._about(it, listed[place])
        return text, self.agent.about(listed[place], asked, place)

    def follow_up(self) -> Exchange | None:
        row = self.agent.focus
        if row is None or not self.columns:
            return None
        if self.chance(0.08):
            text = self.say("more") if self.chance(0.3) else self.say("overview", it=self._it)
            return text, self.agent.about(row, [])
        text, asked = self._question(self._it, row, is_follow_up=True)
        return text, self.agent.about(row, asked)

    def unknown_name(self) -> Exchange | None:
        cells = [row[0] for row in self.rng.choices(self.table.rows, k=2)] * 4
        cells += [*self.rng.choice(self.table.rows)[1:3], self.say("topic"), self.say("quality")]
        words = [word for word in WORD.findall(" ".join(cells)) if word.isalpha() and len(word) > 3]
        name = made_up_name(self.rng, words or [made_up_word(self.rng)])
        if len(self.table.index(self.agent.schema.key).rows_with(value_key(name))):
            return None
        text, _ = self._about(self.say("named", name=name), 0, may_repeat=False)
        self.agent.focus = None
        return text, self.agent.remark("not_found")._replace(has_odd_words=True)

    def unknown_column(self) -> Exchange | None:
        kinds, row = absent_kinds(self.columns, self.agent.schema.key), self.agent.focus
        if not kinds:
            return None
        noun = self.draw([*self.rng.choice(kinds)["nouns"], "<other_column>"])
        if row is not None and self.chance(0.6):
            text = self.say("ask_of_it", nouns=noun)
        else:
            name = self.table.record(self.rng.randrange(len(self.table)))[self.agent.schema.key]
            text, self.agent.focus = self.say("ask_by_name", nouns=noun, it=name), None
        return text, self.agent.remark("not_known")

    def off_topic(self) -> Exchange:
        text = self.say(
            "off_topic",
            word=lambda: made_up_word(self.rng),
            number=lambda: str(self.rng.randint(2, 99)),
        )
        return text, self.agent.remark("not_known")

    def greeting(self) -> Exchange:
        return self.say("greeting"), self.agent.remark("greeting")

    def farewell(self) -> Exchange:
        return self.say("farewell"), self.agent.remark("farewell")

    def _it(self) -> str:
        return self.say("it")

    def _shortened(self, name: str) -> str:
        """Its first word, where that is no other cell's."""
        first = name.split()[0]
        cells = (cell.casefold() for row in self.table.rows for cell in row)
        is_unique = sum(cell.startswith(first.casefold()) for cell in cells) == 1
        return first if is_unique and len(first) > 3 else name

    def _about(self, it: str, row: int, may_repeat: bool = True) -> Question:
        if may_repeat and self.agent.asked and self.chance(0.25):
            return self.say("same_for", it=it), list(self.agent.asked)
        if not self.columns or self.chance(0.22):
            is_bare = not self.agent.asked and self.chance(0.45)
            return self.say("overview_by_name" if is_bare else "overview", it=it), []
        return self._question(lambda: it, row)

    def _question(self, it: Callable[[], str], row: int, is_follow_up: bool = False) -> Question:
        count = min(len(self.columns), self.rng.choice([1, 1, 1, 1, 1, 1, 2, 2, 2, 3]))
        columns = self.rng.sample(self.columns, count)
        if count > 1 and self.chance(0.65):
            return self._by_nouns(columns, it, is_follow_up)
        text, asked = self._single(columns[0], it, row, is_follow_up)
        for column in columns[1:]:
            if self.chance(0.3):
                more, also = (
                    self.say("ask_too", nouns=self.verbaliser.noun(column)),
                    [column.header],
                )
            else:
                more, also = self._single(column, self._it, row, is_follow_up=True)
                more = f"{self.draw(['(and|and|, and|? And|?|,)'])} {more}"
            text, asked = f"{text} {more}", [*asked, *also]
        return text, list(dict.fromkeys(asked))

    def _by_nouns(
        self, columns: Sequence[ColumnWords], it: Callable[[], str], is_follow_up: bool
    ) -> Question:
        rule = "ask_of_it" if is_follow_up and self.chance(0.8) else "ask_by_name"
        text = self.say(rule, nouns=self.verbaliser.nouns(columns), it=it)
        return text, [column.header for column in columns]

    def _single(
        self, column: ColumnWords, it: Callable[[], str], row: int, is_follow_up: bool
    ) -> Question:
        kind, agent = column.kind, self.agent
        if column.is_flag and self.chance(0.8):
            return self.say("ask_flag", it=it, flag=self.verbaliser.noun(column)), [column.header]
        if "answers" in kind and self.chance(0.2):
            alike = [c.header for c in self.columns if c.kind.get("answers") == kind["answers"]]
            return self.draw(read_patterns("columns")["questions"][kind["answers"]], it=it), alike
        if "asks" in kind and self.chance(0.45):
            asks = [*kind["asks"], *kind.get("asks_of_it", []) * 2 * is_follow_up]
            omitted = (
                is_follow_up and self.chance(0.1) and _without_subject(self.draw(asks, it="|"))
            )
            return omitted or self.draw(asks, it=it), [column.header]
        if column.header in agent.schema.searched and not column.is_flag and self.chance(0.12):
            other = self.rng.choice([row, self.rng.randrange(len(self.table))])
            if constraint := draw_constraint(
                self.rng, self.table, agent.schema, column, other, agent.computes
            ):
                slots = self.verbaliser.descriptions([constraint])
                return self.say("verify", it=it, **slots), [column.header]
        return self._by_nouns([column], it, is_follow_up)


def _without_subject(question: str) -> str | None:
    """ "How much is |" becomes "how much"."""
    *opening, _, subject = question.split()
    return " ".join(opening) if subject == "|" and opening[:1] == ["how"] else None
