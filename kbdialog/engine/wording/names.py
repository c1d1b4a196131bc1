"""Tables and columns as a sentence names them."""

import re
from functools import lru_cache

from inflection import pluralize, singularize

from ...kb.text import FUNCTION_WORDS, header_unit
from ..query import Term
from ..schema import ColumnSchema, Schema, TableSchema

_SPLIT = re.compile(r"[\s_]+|(?<=[a-z])(?=[A-Z])")
_FILE_WORDS = frozenset(
    "table tbl sheet data dataset export report list final copy new raw clean all file book "
    "untitled output results records v our my the of catalogue catalog roster timetable "
    "directory register tracker log master current".split()
)
_KEY_WORDS = frozenset(("name", "title", "id", "key", "code", "no", "number", "first", "last"))
_TIME_NOUNS = frozenset(
    "date time datetime timestamp day month year hour deadline birthday dob period week".split()
)
_COLLECTIVES = ("staff", "crew", "personnel", "faculty")
_LONGEST_NOUN = 3
_TOTALS = {"sum": "total", "mean": "average"}
_EXTREMES = {"moment": ("earliest", "latest"), "number": ("lowest", "highest")}


def words(name: str) -> list[str]:
    """In lower case, apart from short abbreviations.

    >>> words("unitPrice_net"), words("GDP Per Head")
    (['unit', 'price', 'net'], ['GDP', 'per', 'head'])
    """
    parts = list(filter(None, _SPLIT.split(name))) or [name]
    is_shouted = name.isupper() and len(name) > 3
    return [p if p.isupper() and len(p) <= 4 and not is_shouted else p.lower() for p in parts]


@lru_cache(4096)
def plural(noun: str) -> str:
    head, separator, rest = re.split(r"( of | per | in | \(|$)", noun, maxsplit=1)
    is_word = head.isascii() and head[-1:].islower() and not head.endswith("ed")
    return pluralize(head) + separator + rest if is_word else f"values of {noun}"


@lru_cache(4096)
def is_plural(noun: str) -> bool:
    return noun.endswith("s") and singularize(noun) != noun


def article(noun: str) -> str:
    is_vowel = noun[0].lower() in "aeiou" and not noun.startswith(("uni", "use", "eu"))
    return "" if is_plural(noun) else "an " if is_vowel else "a "


@lru_cache(256)
def row_noun(table: TableSchema) -> str:
    """From the table's name, or else the header of its names: "shop" for shops_2024.csv."""
    if table.taught.row_name or table.taught.row_name_plural:
        return table.taught.row_name or singularize(table.taught.row_name_plural or "")
    own = re.split(r"[\W\d_]+", " ".join(words(table.name.rpartition(".")[2])).lower())
    header = [word.lower() for name in table.naming[:1] for word in words(name)]
    for found, empty_words in ((own, _FILE_WORDS), (header, _KEY_WORDS)):
        found = [word for word in found if word and word not in empty_words]
        if 0 < len(found) <= _LONGEST_NOUN and "".join(found).isascii() and found[-1].isalpha():
            noun = singularize(" ".join(found))
            return f"{noun} member" if found[-1] in _COLLECTIVES else noun
    return "row"


def rows_noun(table: TableSchema, count: int = 2) -> str:
    return (
        row_noun(table) if count == 1 else table.taught.row_name_plural or plural(row_noun(table))
    )


@lru_cache(4096)
def column_noun(column: ColumnSchema) -> str:
    """A header that is a verb becomes a noun: "Opens" is the opening time."""
    if label := column.taught.label:
        return f"“{label}”" if column.type == "boolean" else label
    unit = header_unit(column.name) if column.unit else ""
    parts = words(re.sub(rf"[(\[]\s*{re.escape(unit)}\s*[)\]]", "", column.name).strip() or unit)
    if column.type == "boolean":
        return f"“{' '.join(parts[1:] if parts[0] == 'is' and parts[1:] else parts)}”"
    is_when = column.holds == "moment" or column.type == "time"
    if not is_when or not _TIME_NOUNS.isdisjoint(singularize(part.lower()) for part in parts):
        return " ".join(parts)
    noun = "date" if column.type == "date" else "time"
    parts = parts[:-1] if parts[1:] and parts[-1].lower() in FUNCTION_WORDS else parts
    if parts[-1].endswith("ed"):
        return " ".join([noun, *parts])
    if len(parts) == 1 and is_plural(parts[0]):
        return f"{parts[0][:-1].removesuffix('e')}ing {noun}"
    return " ".join([*parts, noun])


def extreme(column: ColumnSchema | None, is_highest: bool) -> str:
    if column and column.holds == "text":
        return "alphabetically last" if is_highest else "alphabetically first"
    is_when = column and (column.holds == "moment" or column.type == "time")
    return _EXTREMES["moment" if is_when else "number"][is_highest]


def term_noun(schema: Schema, root: str, term: Term) -> str:
    """Such as "price", "customer country" or "average price"."""
    if term.column is None:
        if term.aggregate:
            return f"number of {counted_noun(schema, root, term.but(aggregate='count'))}"
        return _owner(schema, root, term) or row_noun(schema.table(term))
    column = schema.column(term)
    owner, noun = _owner(schema, root, term), column_noun(column)
    if owner and not noun.startswith(owner):
        noun = f"{owner} {noun}"
    if term.period:
        return term.period if noun in ("date", "time") else f"{term.period} of the {noun}"
    if term.aggregate in ("count", "distinct_count"):
        return f"number of {counted_noun(schema, root, term)}"
    if term.aggregate in ("min", "max"):
        return f"{extreme(column, term.aggregate == 'max')} {noun}"
    word = _TOTALS.get(term.aggregate or "", "")
    return noun if noun.split()[0] == word else f"{word} {noun}".lstrip()


def counted_noun(schema: Schema, root: str, term: Term, count: int = 2) -> str:
    noun = term_noun(schema, root, term.but(aggregate=None))
    if count != 1:
        is_rows = term.column is None and noun == row_noun(schema.table(term))
        noun = rows_noun(schema.table(term)) if is_rows else plural(noun)
    return f"different {noun}" if term.aggregate == "distinct_count" and count != 1 else noun


def _owner(schema: Schema, root: str, term: Term) -> str:
    """A related table, by its path where there are several."""
    if not term.via:
        return ""
    if schema.paths(root, term.table or "") == [term.via]:
        return row_noun(schema.table(term))
    return path_noun(term.via)


def path_noun(via: tuple[str, ...]) -> str:
    steps = ([w for w in words(step) if w.lower() not in _KEY_WORDS] or [step] for step in via)
    return " ".join(word for step in steps for word in step)
