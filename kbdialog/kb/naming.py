"""Which columns name a table's rows, and which tell them apart."""

from operator import itemgetter

from .column import Column
from .table import Table
from .text import header_words

_FIRST_NAMES = frozenset(("firstname", "givenname", "forename", "fname", "first"))
_LAST_NAMES = frozenset(("lastname", "familyname", "surname", "lname", "last"))
_NAME_WORDS = frozenset(("name", "title"))
_LEADING_COLUMNS = 3
MOST_IDENTIFYING_COLUMNS = 30
_LEAST_FILLED_SHARE = 0.5
_LEAST_DISTINCT_SHARE = 0.5


def naming_columns(table: Table) -> list[str]:
    """None, one, or a first and a last name. An amount never names a row."""
    if table.settings.naming_columns is not None:
        return table.settings.naming_columns
    texts = [
        column
        for column in map(table.column, table.columns)
        if column.type in ("name", "identifier", "category", "text")
        and column.filled >= _LEAST_FILLED_SHARE * len(table)
    ]
    fitting = [column for column in texts if _could_name(column, table, column is texts[0])]
    best = max(fitting, key=lambda column: _fitness(column, table), default=None)
    person = [
        next((c.name for c in texts if "".join(header_words(c.name)).endswith(tuple(names))), None)
        for names in (_FIRST_NAMES, _LAST_NAMES)
    ]
    if person[0] and person[1]:
        is_earlier = best and table.columns.index(best.name) < table.columns.index(person[0])
        if not (best and is_earlier and best.type == "name" and best.name not in person):
            return [person[0], person[1]]
    return [best.name] if best else []


def _is_called_a_name(column: Column) -> bool:
    return not _NAME_WORDS.isdisjoint(header_words(column.name))


def _could_name(column: Column, table: Table, is_first: bool) -> bool:
    if column.type == "text":
        return _is_called_a_name(column)
    is_varied = column.distinct >= _LEAST_DISTINCT_SHARE * len(table)
    return is_varied and (column.type != "category" or is_first or _is_called_a_name(column))


def _fitness(column: Column, table: Table) -> tuple[bool, ...]:
    """Compared in order; `max` then prefers the leftmost column."""
    is_early = table.columns.index(column.name) < _LEADING_COLUMNS
    is_words = column.type != "identifier"
    is_varied = column.distinct > 0.8 * len(table)
    is_full = column.filled == len(table)
    return _is_called_a_name(column), is_early and is_words, is_early, is_varied, is_words, is_full


def identifying_columns(table: Table) -> list[str]:
    """The fewest that tell rows apart. Names and codes come first, since edits spare them."""
    naming = naming_columns(table)
    codes = [[name] for name in table.columns if table.column(name).type == "identifier"]
    for names in (*(code for code in codes if code[0] == table.columns[0]), naming, *codes):
        if names and _count_distinct(table, names) == len(table):
            return names
    others = sorted(table.columns, key=lambda name: table.column(name).type == "text")
    names = list(dict.fromkeys([*naming, *others]))[:MOST_IDENTIFYING_COLUMNS]
    most = _count_distinct(table, names)
    return next(names[:n] for n in (2, 4, 8, 99) if _count_distinct(table, names[:n]) == most)


def _count_distinct(table: Table, names: list[str]) -> int:
    return len(set(map(itemgetter(*map(table.columns.index, names)), table.rows)))
