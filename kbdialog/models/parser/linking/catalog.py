"""What the parser knows of a source: an entry for each table, and one for each column."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import islice, takewhile
from typing import Any

import sqlalchemy as sa

from ....data.frames import Slot
from ....engine.backends.backend import TimeLimitError
from ....engine.backends.native import spell
from ....engine.query import Query, Term
from ....engine.running import Runner
from ....engine.schema import ColumnSchema, Schema, TableSchema
from ....engine.value_index import ask_for_values
from ....engine.view import View
from ....engine.wording.names import rows_noun
from ....kb.column import Format
from ....kb.settings import VALUE_TYPES
from ....kb.text import search_key
from ....kb.values.flags import gaps_among
from ....kb.values.periods import Period, read_period
from ....kb.values.units import dimension, standard_unit
from .matching import Matcher
from .words import label_of

_SAMPLED_ROWS, _EXAMPLES = 200, 4
_WORDS_NOT_UNITS = ("in", "day", "week", "second")

# At the start of a header, most units are other words: "min price", "meter reading", "hr code".
_LEADING_UNITS = frozenset("sec secs seconds mins minutes hrs hours kg km cm mm".split())


def _is_unit(word: str) -> bool:
    return word not in _WORDS_NOT_UNITS and bool(dimension(standard_unit(word)))


@dataclass(frozen=True, eq=False)
class Entry:
    """
    Args:
        label: Its header, or its table's name, in plain words.
        other_labels, description, aliases: What its owner has taught, in the settings.
        examples: A few of its values, for their meaning.
        only_value: The value that all its rows seem to have, if there is one.
        has_zero_for_none: Whether its numbers include a 0, and no empty cell. None if a
            database takes too long to say.
        first_gaps: What its first rows write for an empty cell of text, such as "NA".
        extent: The lowest and the highest of its first values.
        ask: For a column too large to index, finds which of some phrases it holds.
        read_span: The first and the last of all its dates.
    """

    slot: Slot
    label: str
    format: Format = Format("name")  # noqa: RUF009
    is_naming: bool = False
    references: str | None = None
    matcher: Matcher | None = None
    examples: str = ""
    only_value: str | None = None
    has_zero_for_none: Callable[[], bool | None] = lambda: False
    first_gaps: Sequence[str] = ()
    extent: tuple[float, float] | None = None
    ask: Callable[[Sequence[str]], dict[str, list[str]]] | None = None
    read_span: Callable[[], Period | None] = lambda: None
    other_labels: Sequence[str] = ()
    description: str = ""
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def type(self) -> str:
        return "table" if self.slot.column is None else self.format.type

    @property
    def identifies_rows(self) -> bool:
        return self.is_naming or self.type == "identifier"

    @cached_property
    def unit(self) -> str:
        """That of its cells, or else one at an end of its header, as in "height_cm".

        A rate is counted in its first unit: "hrs/wk" and "hours per week" hold hours.
        """
        if self.type not in ("number", "duration"):
            return ""
        names = [label.partition(" per ")[0].split() for label in (self.label, *self.other_labels)]
        units = [["", *takewhile(_is_unit, reversed(words))][-1] for words in names]
        units += [words[0] for words in names if words and words[0] in _LEADING_UNITS]
        return self.format.unit or standard_unit(next(filter(None, units), ""))

    @cached_property
    def gaps(self) -> list[str]:
        return sorted({*self.first_gaps, *gaps_among(self.matcher.values if self.matcher else ())})

    @property
    def holds_years(self) -> bool:
        low, high = self.extent if self.extent and self.type == "number" else (0, 0)
        return 1800 <= high <= 2100 and (low >= 1800 or "year" in self.label.split())

    def is_near(self, amount: float) -> bool:
        if self.extent is None:
            return False
        low, high = self.extent
        return low - abs(low) * 2 / 3 <= amount <= high + abs(high) * 2

    def matcher_for(self, phrases: Sequence[str]) -> Matcher | None:
        if not self.ask:
            return self.matcher
        said = search_key(" ".join(phrases))
        meant = [v for a, values in self.aliases.items() if search_key(a) in said for v in values]
        return Matcher(self.ask([*meant, *phrases]), self.aliases)


@dataclass(frozen=True, eq=False)
class Catalog:
    schema: Schema
    entries: Sequence[Entry]  # each table's own comes before its columns'

    @cached_property
    def by_slot(self) -> dict[Slot, Entry]:
        return {entry.slot: entry for entry in self.entries}

    @classmethod
    def of(cls, view: View) -> "Catalog":
        """It is kept until the rows change."""
        if (known := view.catalog) is None:
            tables = view.schema.tables.values()
            entries = [entry for table in tables for entry in _entries(view, table)]
            known = view.catalog = cls(view.schema, entries)
        return known


def column_entry(
    schema: Schema, table: TableSchema, column: ColumnSchema, cells: Sequence[str], **more: Any
) -> Entry:
    """`cells` are some of the column's."""
    references = (join.reference for join in schema.steps(table.name).values())
    distinct = list(filter(None, dict.fromkeys(cells)))
    if column.type in ("number", "duration", "time"):
        amounts = [value for value in map(column.format.read, distinct) if value is not None]
        more["extent"] = (min(amounts), max(amounts)) if amounts else None
    elif column.type in ("name", "category", "tags"):
        worded = (cell[:30] for cell in distinct if cell[:3].isalpha())
        more["examples"] = ", ".join(islice(worded, _EXAMPLES)).lower()
        is_constant = len(cells) > 1 and len(set(cells)) == 1
        if is_constant and (matcher := more.get("matcher")) and len(matcher.values) == 1:
            more["only_value"] = cells[0]
    if column.type in ("name", "category", "identifier", "text"):
        more["first_gaps"] = sorted(gaps_among(distinct))
    taught = column.taught
    label, *others = _labels(taught.label, column.name, *taught.other_names)
    return Entry(
        Slot(table.name, column.name),
        label,
        column.format,
        column.name in table.naming,
        next((r.target for r in references if column.name in r.columns), None),
        other_labels=others,
        description=taught.description or "",
        aliases=taught.aliased(),
        **more,
    )


def _labels(*names: str | None) -> list[str]:
    return list(dict.fromkeys(label_of(name) for name in names if name))


def _entries(view: View, table: TableSchema) -> Iterator[Entry]:
    taught = table.taught
    noun = (taught.row_name or taught.row_name_plural) and rows_noun(table)
    label, *others = _labels(noun, table.name, taught.row_name, *taught.other_names)
    yield Entry(Slot(table.name), label, other_labels=others)
    rows = view.rows(table.name)
    cells = [view.cells(rows, table.name, column).cell for column in table.columns.values()]
    with view.connect() as session:
        sample = session.fetch(sa.select(*cells).limit(_SAMPLED_ROWS))
    for place, column in enumerate(table.columns.values()):
        more: dict[str, Any] = {}
        if column.holds == "moment":
            more["read_span"] = cache(partial(_span, view, table.name, column.name))
        elif column.type == "number":
            term = Term(table=table.name, column=column.name)
            more["has_zero_for_none"] = cache(partial(_has_zero_for_none, view, term))
        elif column.type not in VALUE_TYPES:
            if known := view.values(table.name, column.name):
                more["matcher"] = Matcher(known.by_search_key, column.taught.aliased())
            elif column.holds == "text" and column.type != "text":
                more["ask"] = partial(ask_for_values, view, table.name, column)
        yield column_entry(view.schema, table, column, [spell(r[place]) for r in sample], **more)


def _has_zero_for_none(view: View, term: Term) -> bool | None:
    def has(operator: Any, *values: int) -> bool:
        return runner.exists(Query(table=term.table or "", where=(term.where(operator, *values),)))

    with suppress(TimeLimitError), view.connect() as session:
        runner = Runner(session)
        return has("is", 0) and not (has("empty") or has("unreadable"))
    return None


def _span(view: View, table: str, column: str) -> Period | None:
    ends = tuple(Term(table=table, column=column, aggregate=end) for end in ("min", "max"))
    with view.connect() as session:
        item = Runner(session).run(Query(table=table, select=ends), 1).items[0]
    first, last = (read_period(str(item[end].data)[:10]) for end in ends)
    return Period(first.first, last.last) if first and last else None
