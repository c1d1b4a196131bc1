"""Put a result into words."""

from collections.abc import Iterator, Sequence

from ..query import AnyOf, Filter, Query, Term, conditions
from ..results import Item, Result
from ..schema import Schema
from ..state import Guess
from . import names
from .layout import Layout
from .phrases import Phrases
from .restating import Restatement
from .text import Fact, Text, capitalised, joined, listed, say, uncapitalised

_VERDICTS = {True: "Yes", False: "No", None: "I cannot tell"}


class Answer:
    def __init__(self, schema: Schema, result: Result) -> None:
        self.schema, self.result, self.query = schema, result, result.query
        self.phrases = Phrases(schema, self.query.table)
        self.restate = Restatement(schema, self.query.table, result.operands)
        self.row = Term(table=self.query.table)
        self.layout = Layout(schema, result)
        self.slots: dict[str, Text] = {
            "row": self.phrases.rows(1),
            "rows": self.phrases.rows(),
            "conditions": self.restate(self.query.where),
            "count": self.phrases.count(result.total, *self.query.group[:1]),
        }

    def text(self, guesses: Sequence[Guess] = ()) -> Text:
        first, *rest = *self._sentences(), *self._notes()
        for guess in reversed(guesses):
            slots = {name: Fact(text, "user") for name, text in guess}
            first = [self._say("guess", **slots), " ", uncapitalised(first)]
        return joined(map(capitalised, [first, *rest]))

    def _say(self, template: str, **slots: Text) -> Text:
        return say(self.schema, template, **self.slots | slots)

    def _sentences(self) -> Iterator[Text]:
        query, result = self.query, self.result
        if result.total and not result.items:
            yield self._say("past_the_end")
        elif not (query.lists_rows or query.group):
            yield from self._totals(result.items[0])
        elif query.is_ranked and not query.check:
            yield from self._ranking()
        elif query.group:
            yield from self._groups()
        elif not result.items:
            yield self._say("none")
        else:
            yield from self._rows()

    def _entries(self, details: list[Term] | None = None) -> Text:
        heads, details = self.layout.heads, self.layout.details if details is None else details
        return listed(self.phrases.entry(item, heads, details) for item in self.result.items)

    def _page_note(self) -> Iterator[Text]:
        if len(self.result.items) < self.result.total:
            yield self._say("of_page", shown=self._page())

    def _page(self) -> Text:
        first, length = self.query.offset, len(self.result.items)
        count = self.phrases.count
        if length == 1:
            return (
                self._say("later_alone", first=count(first + 1))
                if first
                else self._say("first_alone")
            )
        if first:
            return self._say("later_page", first=count(first + 1), last=count(first + length))
        return self._say("first_page", count=count(length))

    def _rows(self) -> Iterator[Text]:
        query, items = self.query, self.result.items
        is_by_name = bool(query.where) and all(map(self._is_by_name, query.where))
        is_look_up = query.check or (query.select and self.layout.details and self.layout.heads)
        if is_look_up and (is_by_name or query.check or self.result.total == 1):
            if query.is_ranked:
                yield from self._ranking()
            elif not is_by_name:
                yield self._search([] if self.layout.heads else None)
            yield from map(self._verdict if query.check else self._statement, items)
            yield from self._page_note() if is_by_name else ()
        else:
            yield self._search()

    def _is_by_name(self, each: Filter) -> bool:
        """Whether naming a row restates this filter."""
        columns = {"is": self.phrases.table.naming, "is_exactly": self.phrases.table.identity}
        if isinstance(each, AnyOf):  # which of several namesakes
            columns["is_not"] = columns["is"]
        parts = list(conditions((each,)))
        is_named = all(c.column in columns.get(c.operator, ()) for c in parts)
        return bool(parts) and is_named and not any(c.via or c.than for c in parts)

    def _search(self, details: list[Term] | None = None) -> Text:
        if len(self.result.items) < self.result.total:
            return self._say("found_page", page=self._page(), items=self._entries(details))
        return self._say(
            "found_one" if self.result.total == 1 else "found", items=self._entries(details)
        )

    def _subject(self, item: Item) -> Text:
        if self.layout.heads:
            return self.phrases.name(item, self.row)
        return f"that {self.phrases.rows(1)}"

    def _statement(self, item: Item, terms: list[Term] | None = None) -> Text:
        terms, name = terms or self.layout.details, self._subject(item)
        term, noun = terms[0], self.phrases.noun(terms[0])
        if len(terms) == 1:
            value = self.phrases.value(item, term) if term.column else self.phrases.name(item, term)
            if isinstance(value, Fact) and not value.text.strip():
                return self._say("no_cell", column=noun, name=name)
            if term.column and self.schema.column(term).type == "boolean":
                return self._say("flag", name=name, value=value, column=noun)
            if not names.is_plural(noun):
                return self._say("cell", column=noun, name=name, value=value)
        details = (self.phrases.detail(item, each, "the ") for each in terms)
        return self._say("cells", name=name, values=listed(details))

    def _verdict(self, item: Item) -> Text:
        terms = list(
            dict.fromkeys([*(c.term for c in conditions(self.query.check)), *self.layout.details])
        )
        if len(self.result.items) > 1:
            values = listed(self.phrases.detail(item, term) for term in terms)
            return self._say(
                "verdicts", verdict=_VERDICTS[item.verdict], name=self._subject(item), values=values
            )
        statement = self._statement(item, terms)
        others = [self.restate.operand(c, c.than) for c in conditions(self.query.check) if c.than]
        if others:
            statement = [statement, " ", self._say("compared_with", values=listed(others))]
        if item.verdict is None:
            return self._say("unreadable_cell", statement=capitalised(statement))
        return self._say("yes" if item.verdict else "no", statement=capitalised(statement))

    def _ranking(self) -> Iterator[Text]:
        query, total = self.query, self.result.total
        slots = {"rank": self.phrases.rank(query), "items": self._entries()}
        if query.group:
            having = self.restate(query.having)
            among = (
                [" among the ", self.slots["rows"], self.slots["conditions"]] if query.where else ""
            )
            slots |= {"rows": self._group_nouns(2), "conditions": [having, among]}
        if not total:
            is_none = not (self.result.skipped or query.group or query.nth)
            if query.order[0].aggregate in ("count", "distinct_count"):  # or "a most shops"
                slots["rank"] = ["claim to the ", slots["rank"]]
            yield self._say("none") if is_none else self._say("no_rank", **slots)
            return
        is_single = (query.top or 1) == 1
        yield self._say("best" if total == 1 else "tie" if is_single else "top", **slots)
        if not is_single and total > (query.top or 0):
            yield self._say("top_with_ties", top=Fact(str(query.top), "user"))
        yield from self._page_note()

    def _group_nouns(self, count: int) -> Text:
        nouns = [self.phrases.noun(term) for term in self.query.group]
        if count == 1:
            return listed(nouns)
        return names.plural(nouns[0]) if len(nouns) == 1 else ["combinations of ", listed(nouns)]

    def _groups(self) -> Iterator[Text]:
        slots = {
            "groups": self._group_nouns(1),
            "having": self.restate(self.query.having),
        }
        if not self.result.total:
            yield self._say("no_groups", **slots)
        elif self.query.totals:
            yield self._say("groups", items=self._entries(), **slots)
        else:
            yield self._say(
                "distinct", things=self._group_nouns(self.result.total), items=self._entries()
            )
        yield from self._page_note()

    def _totals(self, item: Item) -> Iterator[Text]:
        matched = self.result.matched
        slots: dict[str, Text] = {
            "count": self.phrases.count(matched),
            "rows": self.phrases.rows(matched),
        }
        if self.query.is_ranked:
            slots["conditions"] = [
                self.slots["conditions"],
                " with the ",
                self.phrases.rank(self.query),
            ]
        for term in self.query.totals:
            value = self.phrases.value(item, term)
            if term == self.row.but(aggregate="count"):
                yield self._say("count_one" if matched == 1 else "count", **slots)
            elif not matched:
                yield self._say("none")
                return
            elif value.source == "count":
                things = names.counted_noun(self.schema, self.query.table, term, item[term].data)
                yield self._say(
                    "counted", **slots | {"rows": self.slots["rows"]}, value=value, things=things
                )
            elif value.text:
                is_of_all = not (term.via or self.result.skipped) and matched > 1
                words = slots | {"count": [slots["count"], " "] if is_of_all else ""}
                yield self._say("total", **words, total=self.phrases.noun(term), value=value)
            else:
                yield self._say(
                    "no_total", **slots, column=self.phrases.noun(term.but(aggregate=None))
                )

    def _notes(self) -> Iterator[Text]:
        """What the answer leaves out, or rests on a guess."""
        query = self.query
        for result in (self.result, *self.result.operands.values()):
            phrases = Phrases(self.schema, result.query.table)
            for template, counts in (("skipped", result.skipped), ("unread", result.unread)):
                for term, count in counts.items():
                    is_summed = any(t.but(aggregate=None) == term for t in result.query.totals)
                    table = self.schema.table(term) if is_summed else phrases.table
                    rows, column = (
                        names.rows_noun(table, count),
                        phrases.noun(term.but(period=None)),
                    )
                    yield self._say(
                        template, count=phrases.count(count, term), rows=rows, column=column
                    )
        if _may_miss_empty_groups(query):
            yield self._say("only_present", groups=self._group_nouns(2))
        terms = (*conditions((*query.where, *query.check)), *query.order, *query.totals)
        for guessed in dict.fromkeys(self.schema.column(t) for t in terms if t.column):
            if guessed.doubt == "decimal":
                yield self._say(
                    "decimal_guess", mark=guessed.format.decimal, column=names.column_noun(guessed)
                )


def _may_miss_empty_groups(query: Query) -> bool:
    """A customer with no order is in no group of orders, and yet has the fewest."""
    is_lowest = query.is_ranked and query.order[0].aggregate and not query.order[0].descending
    is_bounded = any(condition.operator in ("<", "<=") for condition in query.having)
    return any(term.via for term in query.group) and bool(is_lowest or is_bounded)
