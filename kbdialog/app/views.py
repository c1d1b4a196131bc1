"""What the page shows of a source and of a reply, as data. The browser sets all of it as text."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

from ..engine.engine import Engine
from ..engine.examples import example_questions
from ..engine.query import Query
from ..engine.running import Runner
from ..engine.source import Source
from ..engine.wording.layout import Layout
from ..engine.wording.text import plain
from ..kb.description import column_readings

PAGE_LENGTH, MOST_BARS, MOST_POINTS = 50, 30, 400
_SUGGESTIONS, _MOST_TRIED = 4, 12


def overview(source: Source) -> dict[str, Any]:
    view = source.view()
    kb = view.backend.sample
    tables = [
        {"name": name, "columns": [each._asdict() for each in column_readings(table)]}
        for name, table in kb.tables.items()
    ]
    return {
        "tables": tables,
        "notices": kb.notices(),
        "is_database": not view.backend.is_in_memory,
        "greeting": source.settings.greeting,
    }


def page_of_rows(source: Source, table: str, start: int) -> dict[str, Any]:
    with source.view().connect() as session:
        result = Runner(session).run(Query(table=table, offset=start), PAGE_LENGTH)
    rows = [list(item.records[()].cells.values()) for item in result.items]
    return {"rows": rows, "start": start, "total": result.total, "page_length": PAGE_LENGTH}


def suggestions(source: Source, ask: Callable[[str], Mapping[str, Any]]) -> list[str]:
    """Questions made from the tables, each of which the assistant has just answered rightly."""
    with source.view().connect() as session:
        tables = session.schema.tables.values()
        made = (each for table in tables for each in example_questions(session, table))
        examples = list(islice(made, _MOST_TRIED))

    def working() -> Iterator[str]:
        for text, edit in examples:
            meant = Engine(source).respond(edit)
            if meant["status"] == "answer" and ask(plain(text))["result"] == meant["result"]:
                yield plain(text)

    return list(islice(working(), _SUGGESTIONS))


def whole_result(source: Source, query: Mapping[str, Any], limit: int) -> dict[str, Any]:
    """From the first page on, whichever page the reply showed."""
    with source.view().connect() as session:
        runner = Runner(session)
        result = runner.completed(runner.run(Query.from_json(query).but(offset=0), limit))
        return Layout(session.schema, result).table()


def chart(source: Source, reply: Mapping[str, Any]) -> dict[str, Any] | None:
    """A line for periods, and otherwise bars, of the first total of two or more groups."""
    query = Query.from_json(reply["query"]) if reply.get("result") else None
    if not (query and query.group and query.totals and reply["result"]["total"] > 1):
        return None
    is_line = len(query.group) == 1 and bool(query.group[0].period) and not query.is_ranked
    with source.view().connect() as session:
        result = Runner(session).run(query.but(offset=0), MOST_POINTS if is_line else MOST_BARS)
        phrases, total = Layout(session.schema, result).phrases, query.totals[0]
    points = [
        {
            "key": str(item[query.group[0]].data) if is_line else "",
            "label": ", ".join(plain(phrases.name(item, term)) for term in query.group),
            "value": item[total].data,
            "text": phrases.value(item, total).text,
        }
        for item in result.items
        if isinstance(item[total].data, int | float)
        and not (is_line and item[query.group[0]].data is None)
    ]
    title = f"{phrases.noun(total)} by {' and '.join(map(phrases.noun, query.group))}"
    title += f" ({len(points)} of {result.total:,})" if len(points) < result.total else ""
    points.sort(key=lambda point: point["key"])
    kind = "line" if is_line else "bar"
    return {"kind": kind, "title": title, "points": points} if len(points) > 1 else None
