"""A simulated user who looks for rows. Each move gives a message and its reply."""

from collections.abc import Callable, Sequence

from ...kb.query import Order
from ..acts import Act
from .agent import Agent
from .columns import ColumnWords
from .constraints import UserConstraint, draw_constraint
from .noise import made_up_word
from .verbaliser import Verbaliser

Exchange = tuple[str, Act]
Moves = dict[Callable[[], Exchange | None], float]  # each with its weight


class Searcher:
    def __init__(self, verbaliser: Verbaliser, agent: Agent) -> None:
        self.verbaliser, self.agent = verbaliser, agent
        self.rng, self.say, self.chance = verbaliser.rng, verbaliser.say, verbaliser.chance
        self.searched = [verbaliser.columns[header] for header in agent.schema.searched]
        self.ordered = [column for column in self.searched if column.scale and agent.computes]

    def moves(self) -> Moves:
        agent, computes = self.agent, self.agent.computes
        fresh = 0.3 if agent.has_searched or agent.focus is not None else 1
        moves: Moves = {self.search: 30 * fresh, self.unknown_value: 3 * fresh}
        moves |= {self.count: 5 * fresh * computes, self.list_all: 9 * fresh * computes}
        moves[self.best] = 9 * fresh * bool(self.ordered)
        if agent.has_searched:
            moves |= {
                self.refine: 32 if agent.is_answered else 45,
                self.drop: 16 if agent.is_answered else 40,
            }
        if agent.is_answered:
            moves |= {self.another: 8, self.best_of_them: 3 * bool(self.ordered)}
            moves |= {self.count_them: 5 * computes, self.list_them: 8 * computes}
        return moves

    def search(self) -> Exchange:
        constraints = self._wishes(self.rng.choice([0, *[1] * 10, *[2] * 10, 3, 3, 3]))
        slots = self.verbaliser.descriptions(constraints)
        rule = "search_by_traits" if constraints and self._omits_the_noun() else "search"
        text = self.say(rule, **slots)
        if budget := next(
            (constraint for constraint in constraints if self._is_budget(constraint)), None
        ):
            others = self.verbaliser.descriptions(
                [constraint for constraint in constraints if constraint is not budget]
            )
            text = self.say("search_on_budget", amount=budget.texts[0], **others)
        free = [column for column in self.searched if column.header not in _headers(constraints)]
        if free and self.chance(0.06):
            text += (
                f". {self.say('drop_by_name', noun=self.verbaliser.noun(self.rng.choice(free)))}"
            )
        text = self._start(text, constraints, may_continue=True)
        return self._with_question(text)

    def unknown_value(self) -> Exchange | None:
        constraints = self._wishes(self.rng.choice([1, 1, 2, 2, 3]))
        named = [
            w for w in constraints if not self._column(w).scale and not self._column(w).is_flag
        ]
        if not named:
            return None
        known, word = (
            [constraint for constraint in constraints if constraint is not named[0]],
            made_up_word(self.rng),
        )
        unknown = UserConstraint(named[0].condition._replace(operator="is", value=word), [word])
        slots = self.verbaliser.descriptions([*known, unknown])
        if self.agent.has_searched and self.chance(0.6):
            text = self.say("refine", **slots)
            self.agent.constraints |= _by_header(known)
        else:
            text = self._start(self.say("search", **slots), known, may_continue=True)
        self.agent.constraints.pop(unknown.condition.column, None)
        self.agent.has_searched, self.agent.is_answered, self.agent.focus = True, False, None
        return text, self.agent.remark("not_found")._replace(has_odd_words=True)

    def count(self) -> Exchange:
        return self._of_a_kind("count"), self.agent.count()

    def list_all(self) -> Exchange:
        return self._of_a_kind("list"), self.agent.list_all()

    def best(self) -> Exchange:
        order = self._order()
        constraints = self._wishes(self.rng.choice([0, 0, 1, 1, 1, 2]), but=order.column)
        slots = self.verbaliser.descriptions(constraints)
        if self.chance(0.55):
            text = self.say("best", **self.verbaliser.descriptions(constraints, order))
        else:
            is_bare = not self.agent.has_searched or constraints
            rule = "best_by_traits" if is_bare and self._omits_the_noun(0.4) else "best_of"
            extreme = self.verbaliser.superlative(order) if self.chance(0.5) else None
            text = self.say(rule, extreme=extreme or self.verbaliser.ranking(order), **slots)
        text = self._start(text, constraints)
        self.agent.order = order
        return self._with_question(text)

    def refine(self) -> Exchange | None:
        """Add a constraint, or change one."""
        agent = self.agent
        held = [self._column(constraint) for constraint in agent.constraints.values()]
        columns = held if held and self.chance(0.45 if agent.is_answered else 0.8) else None
        constraints = self._wishes(1 if self.chance(0.88) else 2, columns, like=agent.matches())
        if not constraints:
            return None
        slots, old = (
            self.verbaliser.descriptions(constraints),
            agent.constraints.get(_headers(constraints)[0]),
        )
        if old and old != constraints[0] and old.condition.operator == "is" and self.chance(0.15):
            text = self.say("replace", old=self.verbaliser.descriptions([old])["change"], **slots)
        else:
            text = self.say("refine", **slots)
        agent.constraints |= _by_header(constraints)
        return self._with_question(self._turned(text))

    def drop(self) -> Exchange | None:
        agent = self.agent
        if agent.constraints and self.chance(0.9):
            constraint = self.rng.choice(list(agent.constraints.values()))
            column = self._column(constraint)
        elif self.searched:
            constraint, column = None, self.rng.choice(self.searched)
        else:
            return None
        if "any" in column.kind and self.chance(0.2):
            text = self.verbaliser.grammar.draw(column.kind["any"])
        elif constraint and self.chance(0.7 if column.is_flag else 0.35):
            text = self.say("drop_by_value", **self.verbaliser.descriptions([constraint]))
        else:
            text = self.say("drop_by_name", noun=self.verbaliser.noun(column))
        agent.constraints.pop(column.header, None)
        if self.chance(0.2):  # as in "any colour, as long as it is a tent"
            kept = list(agent.constraints.values()) if self.chance(0.7) else []
            if kept := kept or self._wishes(1, but=column.header):
                text += f", {self.say('insist', **self.verbaliser.descriptions(kept))}"
                agent.constraints |= _by_header(kept)
        return self._turned(text), agent.offer()

    def another(self) -> Exchange:
        agent = self.agent
        if agent.computes and self.chance(0.12):
            return self.say("list_rest"), agent.list_rest()
        text = self.say("another")
        if agent.constraints and self.chance(0.2):
            repeated = self.rng.sample(list(agent.constraints.values()), 1)
            text = self.say("another_of", **self.verbaliser.descriptions(repeated))
        text = f"{self.say('rejection')}, {text}" if self.chance(0.25) else text
        return text, agent.another()

    def count_them(self) -> Exchange:
        return self._of_them("count"), self.agent.count()

    def list_them(self) -> Exchange:
        return self._of_them("list"), self.agent.list_all()

    def best_of_them(self) -> Exchange:
        self.agent.order = order = self._order()
        if extreme := self.verbaliser.superlative(order):
            return self.say("best_of_them", extreme=extreme), self.agent.offer()
        text = self.say("best_of_them_by_verb", extreme=self.verbaliser.ranking(order))
        return text, self.agent.offer()

    def _of_a_kind(self, rule: str) -> str:
        constraints = self._wishes(self.rng.choice([0, *[1] * 8, *[2] * 5, 3]))
        if (
            not constraints and self.agent.has_searched
        ):  # "how many are there" would mean the matches
            constraints = self._wishes(1)
        slots = self.verbaliser.descriptions(constraints)
        if constraints and self._omits_the_noun(0.35):
            cut = self.rng.randrange(len(constraints))
            slots["things"] = self.verbaliser.descriptions(constraints[:cut])["things"]
            rest = self.verbaliser.descriptions(constraints[cut:])["traits"]
            rule, slots["traits"] = (f"{rule}_split", rest) if cut else (f"{rule}_by_traits", rest)
        return self._start(self.say(rule, **slots), constraints)

    def _of_them(self, rule: str) -> str:
        if self.chance(0.2) and (constraints := self._wishes(1, like=self.agent.matches())):
            self.agent.constraints |= _by_header(constraints)
            return self.say(f"{rule}_some_of_them", **self.verbaliser.descriptions(constraints))
        return self.say(f"{rule}_them")

    def _start(
        self, text: str, constraints: Sequence[UserConstraint], may_continue: bool = False
    ) -> str:
        """A whole request stands alone, unless it is a second try at a search that failed."""
        agent = self.agent
        is_announced = agent.has_searched and self.chance(0.3)
        if is_announced or agent.is_answered or not may_continue:
            agent.constraints, agent.order = {}, None
        agent.constraints |= _by_header(constraints)
        return f"{self.say('afresh')} {text}" if is_announced else text

    def _with_question(self, text: str) -> Exchange:
        others = [c for c in self.verbaliser.columns.values() if not c.is_flag]
        asked = self.rng.sample(others, min(len(others), self.rng.choice([1, 1, 2])))
        if not asked or self.chance(0.93):
            return text, self.agent.offer()
        question = self.say("ask_too", nouns=self.verbaliser.nouns(asked))
        return f"{text} {question}", self.agent.offer([column.header for column in asked])

    def _turned(self, text: str) -> str:
        return f"{self.say('turn')}, {text}" if self.chance(0.3) else text

    def _wishes(
        self,
        count: int,
        columns: Sequence[ColumnWords] | None = None,
        but: str | None = None,
        like: Sequence[int] = (),
    ) -> list[UserConstraint]:
        """Mostly from one row, of `like` if there is one, so that most searches find something."""
        agent, pool = self.agent, [c for c in columns or self.searched if c.header != but]
        pool.sort(key=lambda c: self.rng.random() ** (1 / _popularity(c, agent)), reverse=True)
        rows = range(len(agent.table))
        row = self.rng.choice(like if like and not columns else rows)
        constraints = (
            draw_constraint(self.rng, agent.table, agent.schema, column, each, agent.computes)
            for column in pool[:count]
            for each in [row if self.chance(0.8) else self.rng.choice(rows)]
        )
        return [constraint for constraint in constraints if constraint]

    def _order(self) -> Order:
        return Order(self.rng.choice(self.ordered).header, self.chance(0.5))

    def _omits_the_noun(self, probability: float = 0.25) -> bool:
        return not self.verbaliser.has_rivals and self.chance(probability)

    def _is_budget(self, constraint: UserConstraint) -> bool:
        column = self._column(constraint)
        is_limit = constraint.condition.operator == "upto" and column.is_money
        return is_limit and self.verbaliser.is_default(column) and self.chance(0.4)

    def _column(self, constraint: UserConstraint) -> ColumnWords:
        return self.verbaliser.columns[constraint.condition.column]


def _popularity(column: ColumnWords, agent: Agent) -> float:
    if column.header not in agent.schema.scales:
        return 1
    return 0.9 if column.scale and agent.computes else 0.15


def _headers(constraints: Sequence[UserConstraint]) -> list[str]:
    return [constraint.condition.column for constraint in constraints]


def _by_header(constraints: Sequence[UserConstraint]) -> dict[str, UserConstraint]:
    return {constraint.condition.column: constraint for constraint in constraints}
