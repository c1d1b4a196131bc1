"""How a knowledge base was read: as a report, and as a settings file to edit."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, get_args

import tomli_w

from .column import Column
from .knowledge_base import KnowledgeBase
from .naming import naming_columns
from .references import Reference
from .settings import FORMAT_VERSION, VALUE_TYPES, ColumnSettings, TableSettings, TextType
from .table import Table
from .text import printable

_EXAMPLE_LENGTH = 24
_ROLES = {"category": "searched", "tags": "searched", "boolean": "searched"}
_PREFACE = f"""\
# How kbdialog reads your tables. Edit this file, and pass it with --settings.
# Whatever you delete is guessed again.
#
# The top also takes:  greeting, min_confidence, [templates]
# A table also takes:  row_name, row_name_plural, other_names, list_columns,
#                      hidden, shared, encoding, separator, header_row, keep_rows, skip_rows
# A column also takes: label, other_names, description, aliases ({{ bike = "cycles" }}),
#                      hidden, unit, decimal ("." or ","), date_order ("DMY", "MDY" or "YMD"),
#                      clock ("m:ss" or "h:mm"), references ("table.column", or false)
# The types are {", ".join(get_args(TextType))},
#               {", ".join(VALUE_TYPES)}.
"""


class ColumnReading(NamedTuple):
    name: str
    type: str
    role: str
    examples: str


def report(kb: KnowledgeBase, references: Sequence[Reference] = (), is_sample: bool = False) -> str:
    lines = [line for table in kb.tables.values() for line in _report_table(table, is_sample)]
    lines += [
        f"Reference: {r.table}.{r.name} -> {r.target}.{', '.join(r.keys)}" for r in references
    ]
    lines += [f"Notice: {notice}" for notice in kb.notices()] or ["No notices."]
    return "\n".join(map(printable, lines))


def _report_table(table: Table, is_sample: bool) -> Iterator[str]:
    naming = naming_columns(table)
    named = f"named by {' and '.join(naming)}" if naming else "with no column that names them"
    yield f"Table {table.name}: {len(table):,} rows{' sampled' * is_sample}, {named}"
    rows = [("Column", "Type", "Role", "Examples"), *column_readings(table)]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    yield from ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    yield ""


def column_readings(table: Table) -> Iterator[ColumnReading]:
    naming = naming_columns(table)
    for column in map(table.column, table.columns):
        kind = f"{column.type} ({column.unit})" if column.unit else column.type
        role = _ROLES.get(column.type, "looked up" if column.is_text else "compared")
        role = "names the rows" if column.name in naming else role
        yield ColumnReading(column.name, kind, role, _examples(column))


def _examples(column: Column) -> str:
    cut = (e if len(e) <= _EXAMPLE_LENGTH else f"{e[:_EXAMPLE_LENGTH]}…" for e in column.examples)
    return " | ".join(cut)


def settings_file(kb: KnowledgeBase, references: Sequence[Reference] = ()) -> str:
    """A guess that the cells leave open is commented out, so that its notice stays."""
    top = {"format_version": FORMAT_VERSION, **kb.settings.given(), "tables": None}
    parts = [_PREFACE + _entries(top)]
    for name, given in kb.settings.tables.items():
        own = (r for r in references if r.table == name and len(r.columns) == 1)
        targets = {r.columns[0]: ColumnSettings(references=f"{r.target}.{r.keys[0]}") for r in own}
        parts += _table_sections(name, given.with_guesses(targets), kb.tables.get(name))
    return "\n".join(parts)


def _table_sections(name: str, given: TableSettings, table: Table | None) -> Iterator[str]:
    own = given.given() | {"columns": None, "naming_columns": table and naming_columns(table)}
    remarks = "".join(map(_comment, table.remarks if table else ()))
    yield _heading("tables", name) + remarks + _entries(own)
    shown = table.columns if table else ()
    for header in dict.fromkeys([*shown, *given.columns]):
        keys = ("tables", name, "columns", header)
        heading, entries = _heading(*keys), given.column(header).given()
        aliases = _subsection(entries.pop("aliases", {}), *keys, "aliases")
        if table is None or header not in shown:
            yield heading + _entries(entries) + aliases
            continue
        column = table.column(header)
        guesses = {"type": column.type, "unit": column.unit or None, **column.proven}
        text = heading + _comment(_examples(column)) + _entries(guesses | entries)
        text += "".join(map(_comment, column.notices))
        if column.doubt:
            text += f"# {_entries({column.doubt: getattr(column.format, column.doubt)})}"
        yield text + aliases


def _heading(*keys: str) -> str:
    nested: dict[str, Any] = {}
    for key in reversed(keys):
        nested = {key: nested}
    return tomli_w.dumps(nested)


def _subsection(values: Mapping[str, Any], *keys: str) -> str:
    return f"\n{_heading(*keys)}{_entries(values)}" if values else ""


def _entries(values: Mapping[str, Any]) -> str:
    return tomli_w.dumps({key: value for key, value in values.items() if value is not None})


def _comment(text: str) -> str:
    return f"# {printable(text)}\n" if text else ""
