"""A query's conditions in words: " in Harbour with a price under $5"."""

from collections.abc import Mapping, Sequence

from ...kb.values.periods import read_period
from ..operands import measured, spans
from ..operators import ON_SPELLING, OPERATORS
from ..query import AnyOf, Condition, Filter, Query, Related, Term
from ..results import Result
from ..schema import ColumnSchema, Schema
from . import amounts, names
from .phrases import Phrases
from .text import Fact, Text, fill, joined, listed

_PLACES = frozenset(
    "area borough city continent country county district location neighborhood neighbourhood "
    "province region state suburb town".split()
)
_COMPARATIVES = {"<=": "no higher than {0}", ">=": "no lower than {0}", "is": "equal to {0}"}


class Restatement:
    """`operands` has the values that the conditions compare with, once they are known."""

    def __init__(
        self, schema: Schema, table: str, operands: Mapping[Condition, Result] | None = None
    ) -> None:
        self.schema, self.phrases, self.operands = schema, Phrases(schema, table), operands or {}

    def __call__(self, filters: Sequence[Filter]) -> Text:
        """With a space in front, if there are any."""
        leading: dict[str, Condition] = {}
        for each in filters:
            if isinstance(each, Condition) and (word := self._preposition(each)):
                leading.setdefault(word, each)
        parts: list[Text] = [[f" {w} ", listed(self.values(c), "or")] for w, c in leading.items()]
        others = [self._filter(each) for each in filters if each not in leading.values()]
        return [*parts, " with ", listed(others)] if others else parts

    def _preposition(self, condition: Condition) -> str | None:
        is_plain = condition.column and not (condition.via or condition.aggregate or condition.than)
        if not is_plain or condition.operator not in ("is", "is_exactly") or "" in condition.values:
            return None
        if self.schema.column(condition).type not in ("name", "category"):
            return None
        if self.phrases.table.naming == (condition.column,):
            return "called"
        return "in" if self.phrases.noun(condition) in _PLACES else None

    def _filter(self, each: Filter) -> Text:
        if isinstance(each, AnyOf):
            options = [listed(map(self._filter, option)) for option in each.any_of]
            return ["either " if options[1:] else "", joined(options, " or ")]
        return self._related(each) if isinstance(each, Related) else self._condition(each)

    def _related(self, related: Related) -> Text:
        inner = Restatement(self.schema, related.related, self.operands)
        phrases = inner.phrases
        rows = f"at least one {phrases.rows(1)}" if related.exists else f"no {phrases.rows()}"
        if len(self.schema.paths(related.related, self.phrases.table.name)) != 1:
            rows += f" by {names.path_noun(related.via or ())}"
        return [rows, inner(related.where)]

    def _condition(self, condition: Condition) -> Text:
        noun, column = self.phrases.noun(condition), measured(self.schema, condition)
        values, words = self.values(condition), self._words(condition, column)
        kind = column.type if column and not condition.aggregate else None
        is_denied = condition.operator == "is_not"
        if condition.operator == "empty" or condition.values == ("",):
            return f"no {noun}"
        if kind == "boolean" and condition.operator in ("is", "is_not"):
            return ["not " * is_denied, listed(values, "or"), " for ", noun]
        if kind == "tags" and condition.operator in ("is", "is_not"):
            return ["no " * is_denied, listed(values, "or"), " among the ", names.plural(noun)]
        slots = values if OPERATORS[condition.operator].arity else [listed(values, "or")]
        if condition.aggregate and not (column or condition.than):
            return [fill(words.removeprefix("of "), *slots), noun.removeprefix("number of")]
        article = "the " if words == "{0}" else names.article(noun)
        return [article, noun, " ", fill(words, *slots)]

    def _words(self, condition: Condition, column: ColumnSchema | None) -> str:
        operator = OPERATORS[condition.operator]
        if operator.date_words and column and (column.holds == "moment" or column.type == "time"):
            return operator.date_words
        if condition.than:
            return _COMPARATIVES.get(condition.operator, operator.words)
        if column and column.holds == "moment" and condition.operator == "is":
            period = read_period(str(condition.values[0]))
            return "on {0}" if period and period.first.date() == period.last.date() else "in {0}"
        return operator.words

    def values(self, condition: Condition) -> list[Text]:
        if condition.than:
            return [self.operand(condition, condition.than)]
        texts = self._spellings(condition, measured(self.schema, condition))
        return [Fact(text, "user", condition.table, condition.column) for text in texts]

    def _spellings(self, condition: Condition, column: ColumnSchema | None) -> list[str]:
        given = list(map(str, condition.values))
        is_coded = column and (column.holds == "text" or column.is_numbered)
        if condition.operator in ON_SPELLING or is_coded:
            return given
        if column and column.holds == "moment":
            return list(map(amounts.period, given))
        is_flag = column and column.type == "boolean" and not condition.aggregate
        words = {1: "yes", 0: "no"} if is_flag else {}
        return [words.get(s.low) or amounts.amount(s.low, column) for s in spans(condition, column)]

    def operand(self, condition: Condition, than: Query) -> Text:
        """Such as "that of Ada's ($5)" or "the average price ($4.20)"."""
        inner, term = Restatement(self.schema, than.table, self.operands), than.select[0]
        phrases, result = inner.phrases, self.operands.get(condition)
        rows: Text = ["the ", phrases.rows(2 if term.aggregate else 1), inner(than.where)]
        if than.is_ranked:
            rows = [rows, " with the ", phrases.rank(than)]
        elif result and result.total == 1 and phrases.table.naming and not term.aggregate:
            rows = phrases.name(result.items[0], Term(table=than.table))
        is_whole = term.aggregate and not than.where and than.table == self.phrases.table.name
        whose = "that" if term == condition.term else f"the {phrases.noun(term)}"
        phrase = [whose, "" if is_whole and not than.is_ranked else [" of ", rows]]
        return [phrase, " (", phrases.value(result.items[0], term), ")"] if result else phrase
