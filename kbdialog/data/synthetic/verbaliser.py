"""Put a user's constraints and questions into words."""

import re
from collections.abc import Callable, Mapping, Sequence

from ...kb.query import Order
from ...kb.schema import TableSchema
from ...kb.table import Table
from ...kb.text import YES, header_words
from .columns import ColumnWords
from .constraints import UserConstraint
from .grammar import Grammar

_MONEY_UNITS = ["(dollars|pounds|euros|quid|bucks)"]


class Verbaliser:
    def __init__(
        self,
        grammar: Grammar,
        table: Table,
        schema: TableSchema,
        columns: Mapping[str, ColumnWords],
        has_rivals: bool,
    ) -> None:
        """With `has_rivals` there are other tables, so a request names the one it means."""
        self.grammar, self.table, self.columns = grammar, table, columns
        self.rng, self.say, self.chance = grammar.rng, grammar.say, grammar.chance
        self.has_rivals = has_rivals
        names = [schema.name] if has_rivals else [schema.name, schema.key]
        self._own_nouns = [" ".join(header_words(name)).removesuffix("s") for name in names]
        self._searched = schema.searched
        # "under 20" is about money, and "after 9:30" about the first time, unless told otherwise.
        by_priority = sorted(columns.values(), key=lambda column: not column.is_money)
        self._defaults = {column.scale: column for column in reversed(by_priority)}

    def noun(self, column: ColumnWords) -> str:
        if "nouns" in column.kind and self.chance(0.55):
            return self.grammar.draw(column.kind["nouns"])
        return self.rng.choice(column.names)

    def nouns(self, columns: Sequence[ColumnWords]) -> str:
        *others, last = map(self.noun, columns)
        listed = self.rng.choice([", ", ", ", " ", ", the "]).join(others)
        return f"{listed} {self.say('and')} {last}" if others else last

    def descriptions(
        self, constraints: Sequence[UserConstraint], order: Order | None = None
    ) -> dict[str, Callable[[], str]]:
        """The slots through which a pattern can describe the rows that are wanted."""
        return {
            "plain": lambda: self.describe(constraints, order),
            "things": lambda: self.describe(constraints, order, is_plural=True),
            "a_thing": lambda: self.describe(constraints, order, article="(a|a|a|an|some|any|)"),
            "a_one": lambda: self.describe(constraints, order, article="(a|the|)", head="one(s|)"),
            "traits": lambda: self.traits(constraints),
            "change": lambda: self._change(constraints),
        }

    def describe(
        self,
        constraints: Sequence[UserConstraint],
        order: Order | None = None,
        is_plural: bool = False,
        article: str = "",
        head: str | None = None,
    ) -> str:
        """As in "a cheap green tent with a weight under 2 kg"."""
        before, after, noun = [], [], self.grammar.draw([head]) if head else None
        for constraint in self.rng.sample(constraints, len(constraints)):
            adjective = self._adjective(constraint) if self.chance(0.65) else None
            may_be_noun = adjective == constraint.texts[0] and not self.has_rivals
            if may_be_noun and noun is None and self.chance(0.5):
                noun = f"{adjective}s" if is_plural and self.chance(0.8) else adjective
            elif adjective:
                before.append(adjective)
            else:
                after.append(f"{self.say('link')} {self._trait(constraint)}")
        if order:
            adjective = self.superlative(order)
            before.insert(0, adjective) if adjective else after.append(self.ranking(order))
        elif self.chance(0.08):
            before.insert(0, self.say("quality"))
        if noun is None and article and not (before or self.has_rivals) and self.chance(0.5):
            return " ".join([self.say("something"), *after])
        noun = noun or self._thing(is_plural)
        return " ".join([self.grammar.draw([article]), *before, noun, *after])

    def traits(self, constraints: Sequence[UserConstraint]) -> str:
        joint = self.rng.choice([" ", " ", " and ", ", "])
        return joint.join(map(self._trait, self.rng.sample(constraints, len(constraints))))

    def superlative(self, order: Order) -> str | None:
        words = self.columns[order.column].kind.get("most" if order.is_descending else "least")
        return self.grammar.draw(words) if words and self.chance(0.75) else None

    def ranking(self, order: Order) -> str:
        """As in "costs the most" or "with the highest price"."""
        column, end = self.columns[order.column], "most" if order.is_descending else "least"
        if f"{end}_verb" in column.kind and self.chance(0.5):
            return self.grammar.draw(column.kind[f"{end}_verb"])
        words = column.kind.get(end) if column.scale == "time" else None
        extreme = self.grammar.draw(words) if words else self.say(end)
        return self.say("ranked_by_name", extreme=extreme, noun=self.noun(column))

    def is_default(self, column: ColumnWords) -> bool:
        return self._defaults[column.scale] is column

    def _thing(self, is_plural: bool) -> str:
        is_own = self.chance(0.95 if self.has_rivals else 0.3)
        noun = self.rng.choice(self._own_nouns) if is_own else self.say("thing")
        plural = f"{noun}es" if noun.endswith(("s", "ch")) else f"{noun}s"
        is_mass = noun.endswith(("people", "staff", "folks", "gear", "stuff", "goods"))
        return plural if is_plural and not is_mass else noun

    def _change(self, constraints: Sequence[UserConstraint]) -> str:
        adjectives = [self._adjective(constraint) for constraint in constraints]
        if all(adjectives) and self.chance(0.45):
            return " ".join(map(str, adjectives)) + self.rng.choice(["", "", "", "s"])
        if self.chance(0.55):
            return self.traits(constraints)
        head = self.rng.choice([None, "one(s|)"])
        return self.describe(
            constraints, is_plural=self.chance(0.3), article="(a|a|the|)", head=head
        )

    def _adjective(self, constraint: UserConstraint) -> str | None:
        column = self.columns[constraint.condition.column]
        if column.is_flag:
            return self._flag(constraint, "before")
        if not isinstance(constraint.condition.value, str) or constraint.condition.operator != "is":
            return None
        if self._is_ambiguous(constraint) or self.chance(0.2):
            return f"{constraint.texts[0]} {self.noun(column)}"
        return constraint.texts[0]

    def _trait(self, constraint: UserConstraint) -> str:
        column, value = self.columns[constraint.condition.column], constraint.texts[0]
        if column.is_flag:
            return self._flag(constraint, "after")
        if not isinstance(constraint.condition.value, str):
            return self._comparison(constraint)
        if constraint.condition.operator == "not":
            return self.say("excluded", value=value)
        is_ambiguous = self._is_ambiguous(constraint)
        if "holds" in column.kind and self.chance(0.8 if is_ambiguous else 0.4):
            return self.grammar.draw(column.kind["holds"], value=value)
        rule = "valued_by_name" if is_ambiguous else "valued"
        return self.say(rule, value=value, noun=self.noun(column))

    def _is_ambiguous(self, constraint: UserConstraint) -> bool:
        key = str(constraint.condition.value)
        return sum(bool(len(self.table.index(c).rows_with(key))) for c in self._searched) > 1

    def _flag(self, constraint: UserConstraint, place: str) -> str:
        column = self.columns[constraint.condition.column]
        is_yes = constraint.condition.value in YES
        if not is_yes and "opposites" in column.kind and self.chance(0.3):
            return self.say(f"flag_{place}", flag=self.grammar.draw(column.kind["opposites"]))
        return self.say(f"{'flag' if is_yes else 'unflag'}_{place}", flag=self.noun(column))

    def _comparison(self, constraint: UserConstraint) -> str:
        """An amount must show its column: by a verb, a unit, a comparative or the column's name."""
        column, operator = self.columns[constraint.condition.column], constraint.condition.operator
        kind, texts = column.kind, list(constraint.texts)
        units = kind.get("units", _MONEY_UNITS if column.is_money else [])
        has_unit = bool(units or column.unit) and not re.search(r"[^\d.,]", texts[-1])
        if has_unit := has_unit and self.chance(0.25 if column.is_money else 0.7):
            is_own = column.unit and (not units or self.chance(0.3))
            unit = column.unit if is_own else self.grammar.draw(units)
            texts[-1] += f"{unit}" if len(str(unit)) < 4 and self.chance(0.4) else f" {unit}"
        comparatives = kind.get("less" if operator in ("under", "from") else "more")
        if comparatives and operator not in ("is", "between") and self.chance(0.2):
            negation = "no " if operator in ("from", "upto") else ""
            return f"{negation}{self.grammar.draw(comparatives)} than {texts[0]}"
        bound = self.say(f"{column.scale or 'number'}_{operator}", amount=texts[0], other=texts[-1])
        is_clear = (column.scale and self.is_default(column)) or (has_unit and not column.is_money)
        if is_clear and self.chance(0.5):
            return bound
        if "verbs" in kind and self.chance(0.65):
            return f"{self.grammar.draw(kind['verbs'])} {bound}"
        return self.say("bounded_by_name", noun=self.noun(column), bound=bound)
