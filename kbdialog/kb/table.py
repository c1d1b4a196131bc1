"""A named table of strings, whose columns get their types when first asked for."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from operator import itemgetter
from typing import Any, NamedTuple, Self

from ..errors import InputError
from .column import Column
from .column_types import type_column
from .index import ColumnIndex
from .limits import MAX_CELL_LENGTH, check_size
from .settings import ColumnSettings, TableSettings

Record = dict[str, str]


class Row(NamedTuple):
    """Where a row is in a knowledge base."""

    table: str
    position: int


@dataclass
class Table:
    """
    Args:
        exact: For some columns, each cell's true value where the cell shows it rounded, or "".
        remarks: What the reader of its file set aside or guessed.
    """

    name: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]] = field(repr=False)
    exact: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)
    settings: TableSettings = field(default_factory=TableSettings, repr=False, compare=False)
    remarks: Sequence[str] = field(default=(), repr=False, compare=False)

    def __post_init__(self) -> None:
        self.columns = tuple(self.columns)
        self.rows = list(map(tuple, self.rows))
        self._typed_alone: dict[str, Column] = {}
        self._typed: dict[str, Column] = {}
        self._indexes: dict[str, ColumnIndex] = {}
        check_size(f"Table {self.name!r}", len(self.rows), len(self.columns))
        headers = Counter(column.strip().casefold() for column in self.columns)
        if repeated := [name for name, count in headers.items() if count > 1]:
            raise InputError(f"Table {self.name!r} has two columns named {repeated[0]!r}.")
        is_ragged = not set(map(len, self.rows)) <= {len(self.columns)}
        if is_ragged or max(map(len, chain.from_iterable(self.rows)), default=0) > MAX_CELL_LENGTH:
            self._refuse_faulty_row()

    def _refuse_faulty_row(self) -> None:
        for number, row in enumerate(self.rows, 1):
            place = f"Row {number} of table {self.name!r}"
            if len(row) != len(self.columns):
                raise InputError(f"{place} has {len(row)} cells for {len(self.columns)} columns.")
            for column, cell in zip(self.columns, row, strict=True):
                if len(cell) > MAX_CELL_LENGTH:
                    raise InputError(
                        f"{place} has more than {MAX_CELL_LENGTH:,} characters "
                        f"in column {column!r}."
                    )

    def __len__(self) -> int:
        return len(self.rows)

    def record(self, position: int) -> Record:
        return dict(zip(self.columns, self.rows[position], strict=True))

    def cells(self, column: str) -> Iterator[str]:
        """One column, top to bottom. A column that the table lacks counts as empty."""
        if column not in self.columns:
            return ("" for _ in self.rows)
        return map(itemgetter(self.columns.index(column)), self.rows)

    def column(self, name: str) -> Column:
        """A convention that its own cells leave open comes from its neighbours, if they agree."""
        if name not in self._typed:
            column = self._alone(name)
            if setting := column.doubt:
                proven: set[Any] = {self._alone(n).proven.get(setting) for n in self.columns}
                if len(proven := proven - {None}) == 1:
                    column = self._type(name, ColumnSettings(**{setting: proven.pop()}))
            self._typed[name] = column
        return self._typed[name]

    def _alone(self, name: str) -> Column:
        if name not in self._typed_alone:
            self._typed_alone[name] = self._type(name, ColumnSettings())
        return self._typed_alone[name]

    def _type(self, name: str, guesses: ColumnSettings) -> Column:
        cells, given = list(self.cells(name)), self.settings.column(name).over(guesses)
        if name in self.exact:
            true = [exact or cell for exact, cell in zip(self.exact[name], cells, strict=True)]
            if not (column := type_column(name, true, given)).is_text:
                return replace(column, examples=list(islice(dict.fromkeys(filter(None, cells)), 3)))
        return type_column(name, cells, given)

    def index(self, column: str) -> ColumnIndex:
        if column not in self._indexes:
            self._indexes[column] = ColumnIndex(self.cells(column), self.column(column))
        return self._indexes[column]

    def notices(self) -> list[str]:
        return [*self.remarks, *(n for name in self.columns for n in self.column(name).notices)]

    def select(self, names: Mapping[str, str], name: str | None = None) -> Self:
        """Some of its columns: `names` gives each new header's old one, which may be missing."""
        if list(names) == list(names.values()) == list(self.columns) and name in (None, self.name):
            return self
        rows = list(zip(*map(self.cells, names.values()), strict=True))
        exact = {new: self.exact[old] for new, old in names.items() if old in self.exact}
        renamed = {old: new for new, old in names.items()}
        naming = self.settings.naming_columns
        changes = {
            "columns": {new: self.settings.column(old) for new, old in names.items()},
            "naming_columns": naming and [renamed[old] for old in naming if old in renamed],
        }
        settings = self.settings.model_copy(update=changes)
        return type(self)(name or self.name, list(names), rows, exact, settings, self.remarks)

    def to_dict(self) -> dict[str, Any]:
        """Its cells alone, as dialogues and data sets hold a table."""
        return {"name": self.name, "columns": self.columns, "rows": self.rows}
