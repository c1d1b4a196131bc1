"""What the settings teach an assistant: other words for its tables, and its own wording."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from string import Formatter

from ..errors import InputError
from ..kb.settings import VALUE_TYPES, Settings, TableSettings, check_names
from ..kb.text import FUNCTION_WORDS, NUMBER_WORDS, WORD, fold, value_key
from .schema import Schema, TableSchema
from .value_index import find_values
from .view import View
from .wording.templates import TEMPLATES

# The others hold the answer, or say which question it answers.
_OPTIONAL_SLOTS = frozenset(("row", "rows", "tables", "columns", "words", "setting", "examples"))
_LONGEST_VALUE = 6  # words


def taught(schema: Schema, settings: Settings) -> Schema:
    check_names(settings.templates, TEMPLATES, "templates", "template")
    for name, pattern in settings.templates.items():
        _check_slots(name, pattern)
    templates = dict(settings.templates)
    if settings.greeting:
        templates["greet"] = settings.greeting.replace("{", "{{").replace("}", "}}")
    tables = {name: _taught(table, settings.table(name)) for name, table in schema.tables.items()}
    return Schema(tables, schema.joins, templates)


def _taught(table: TableSchema, given: TableSettings) -> TableSchema:
    key = f"tables.{table.name}"
    check_names(given.list_columns, table.columns, f"{key}.list_columns", "shown column")
    columns = {name: replace(c, taught=given.column(name)) for name, c in table.columns.items()}
    for name, column in columns.items():
        is_searched = column.type == "text" and name not in table.naming
        if column.taught.aliases and (is_searched or column.type in VALUE_TYPES):
            raise InputError(
                f"The setting `{key}.columns.{name}.aliases` is for names, identifiers, categories "
                f"and tags, and that column has the type {column.type!r}."
            )
    return replace(table, columns=columns, taught=given)


def _check_slots(name: str, pattern: str) -> None:
    offered = {slot for _, slot, _, _ in Formatter().parse(TEMPLATES[name]) if slot}
    fault = f"The template `{name}`"
    default = f"By default it is {TEMPLATES[name]!r}."
    try:
        pieces = list(Formatter().parse(pattern))
    except ValueError:
        raise InputError(f"{fault} has a stray brace. Write {{{{ or }}}} for a brace.") from None
    for _, slot, spec, conversion in pieces:
        if slot is not None and (slot not in offered or spec or conversion):
            raise InputError(f"{fault} may have only its own slots, by name alone. {default}")
    if missing := offered - _OPTIONAL_SLOTS - {slot for _, slot, _, _ in pieces}:
        raise InputError(f"{fault} must keep the slot {{{min(missing)}}}. {default}")
    if not any(words.strip() for words, *_ in pieces):
        raise InputError(f"{fault} needs some text beside its slots. {default}")


def check_wording(view: View, templates: Mapping[str, str]) -> None:
    """A template's own words are never cited, so they may hold no number and no cell's value."""
    ours = {word for pattern in TEMPLATES.values() for word in _own_words(pattern)} | FUNCTION_WORDS
    for name, pattern in templates.items():
        words = _own_words(pattern)
        runs = (words[n : n + k + 1] for n in range(len(words)) for k in range(_LONGEST_VALUE))
        phrases = [" ".join(run) for run in runs if not ours.issuperset(run)]
        values = [word for word in words if word in NUMBER_WORDS or any(map(str.isnumeric, word))]
        if values := values or [found.value for found in find_values(view, phrases)]:
            raise InputError(
                f"The template `{name}` states {values[0]!r}, which no reply could cite. Numbers "
                "and the table's values come only through slots."
            )


def _own_words(pattern: str) -> list[str]:
    return [w for words, *_ in Formatter().parse(pattern) for w in WORD.findall(fold(words))]


def idle_aliases(view: View) -> Iterator[str]:
    """A notice for each alias whose value no cell has. Rows change, so it is no error."""
    for table in view.schema.tables.values():
        for name, column in table.columns.items():
            known = view.values(table.name, name) if column.taught.aliases else None
            for alias, values in column.taught.aliased().items() if known else ():
                for value in (v for v in values if known and not known.cells(value_key(v))):
                    yield f"{table.name}: the alias {alias!r} means {value!r}, which no {name} is."
