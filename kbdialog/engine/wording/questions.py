"""Questions back, and what is said of a value that the table lacks."""

from collections.abc import Sequence

from ..checks import Unknown
from ..query import Condition, Query, Term
from ..results import Result
from ..schema import Schema
from . import names
from .phrases import Phrases
from .restating import Restatement
from .text import Fact, Text, joined, listed, plain, say

_MOST_TELLING_COLUMNS = 3


def unknown_value(schema: Schema, unknown: Unknown) -> Text:
    term, phrases = unknown.term, Phrases(schema, unknown.term.table or "")
    value, noun = Fact(unknown.value, "user", term.table, term.column), phrases.noun(term)
    is_name = noun in (names.row_noun(phrases.table), f"{names.row_noun(phrases.table)} name")
    template = "unknown_name" if is_name else "unknown_value"
    denial = say(schema, template, row=phrases.rows(1), column=noun, value=value)
    if not (known := unknown.known) or not known.items:
        return denial
    template = "known_values" if known.total == len(known.items) else "common_values"
    values = listed(phrases.value(item, term) for item in known.items)
    return joined([denial, say(schema, template, columns=names.plural(noun), values=values)])


def row_labels(schema: Schema, rows: Result) -> list[Text]:
    """Each row's name, and the few cells that tell it from the others."""
    phrases, row = Phrases(schema, rows.query.table), Term(table=rows.query.table)
    heads, details = [row] if phrases.table.naming else [], list[Term]()

    def distinct(terms: list[Term]) -> int:
        return len({plain(phrases.entry(item, heads, terms)) for item in rows.items})

    columns = sorted(phrases.table.columns.values(), key=lambda c: c.type != "category")
    others = [row.but(column=column.name) for column in columns if column.type != "text"]
    while others and len(details) < _MOST_TELLING_COLUMNS and distinct(details) < len(rows.items):
        best = max(others, key=lambda term: distinct([*details, term]))
        if distinct([*details, best]) == distinct(details):
            break
        details.append(best)
    return [phrases.entry(item, heads, details) or phrases.rows(1) for item in rows.items]


def reading_labels(schema: Schema, queries: Sequence[Query]) -> list[Text]:
    """Each query, by what the others lack."""
    parts = [_parts(schema, query) for query in queries]
    shared = set.intersection(*({plain(part) for part in each} for each in parts))
    own = [[part for part in each if plain(part) not in shared] for each in parts]
    return [listed(some or each[:1]) for some, each in zip(own, parts, strict=True)]


def in_words(schema: Schema, query: Query, is_focus: bool = False) -> Text:
    """Such as "the phone of the shops in Harbour". `is_focus` says that it is about "that shop"."""
    phrases, restate = Phrases(schema, query.table), Restatement(schema, query.table)
    count = (query.top or 1) if query.is_ranked and not query.group else int(query.one)
    noun = f"{count:,} {phrases.rows()}" if count > 1 else phrases.rows(count or 2)
    rows: Text = f"that {phrases.rows(1)}" if is_focus else ["the ", noun, restate(query.where)]
    if query.check:
        rank = [" with the ", phrases.rank(query)] if query.is_ranked else ""
        return ["to check ", rows, rank, " against those", restate(query.check)]
    asked = [phrases.noun(term) for term in query.select if term.column or term.aggregate]
    parts: list[Text] = ["the ", listed(asked), " of ", rows] if asked else [rows]
    if asked == [f"number of {noun}"] and not is_focus:
        parts = ["the ", *asked, restate(query.where)]
    if query.group:
        parts.append([" by ", listed(map(phrases.noun, query.group))])
    if query.having:
        parts.append([", only those", restate(query.having)])
    if query.is_ranked:
        kept = f", only the {query.top if (query.top or 1) > 1 else 'one'}" if query.group else ""
        return [parts, kept, " with the ", phrases.rank(query)]
    ends = {True: "downward", False: "upward"}
    return [parts, *(f", ordered {ends[o.descending]} by {phrases.noun(o)}" for o in query.order)]


def _parts(schema: Schema, query: Query) -> list[Text]:
    phrases, restate = Phrases(schema, query.table), Restatement(schema, query.table)
    parts: list[Text] = [f"the {phrases.rows()}"]
    for each in (*query.where, *query.check, *query.having):
        if isinstance(each, Condition) and each.operator == "is" and not each.than:
            parts.append([f"the {phrases.noun(each)} ", listed(restate.values(each), "or")])
        else:
            parts.append(["those", restate([each])])
    parts += [f"the {phrases.noun(term)}" for term in query.select]
    parts += [f"by {phrases.noun(term)}" for term in query.group]
    if query.is_ranked:
        return [*parts, ["the ", phrases.rank(query)]]
    ends = {True: "downward", False: "upward"}
    return parts + [f"by {phrases.noun(o)}, {ends[o.descending]}" for o in query.order]
