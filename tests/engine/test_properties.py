"""Random queries on random tables, against a plain scan, on every back end."""

import json
import random
import re
from datetime import date, datetime, time

import pytest
from scan import Draw, Scan, kind
from worlds import draw_world

from kbdialog.engine.query import Query, Term
from kbdialog.engine.resolving import resolve
from kbdialog.engine.running import Runner
from kbdialog.engine.state import Edit
from kbdialog.kb.column import Format
from kbdialog.kb.values.dates import to_seconds

SECRET = "zzsecret"


def number(value):
    if isinstance(value, date):
        return to_seconds(value if isinstance(value, datetime) else datetime.combine(value, time()))
    if isinstance(value, time):
        return 60.0 * value.hour + value.minute
    return value if value is None or isinstance(value, str) else round(float(value), 9)


def group_key(item, term):
    term = term if term.column else term.but(column="id")
    cell = item[term].data
    if not cell or term.period or kind(term) in ("name", "category", "tags"):
        return (cell if term.period else cell.lower()) if cell else None
    return number(Format("number" if kind(term) == "identifier" else kind(term)).read(cell))


def run(engine, query, limit=1000):
    with engine.source.view().connect() as session:
        return Runner(session).run(resolve(query, session.schema, datetime.now()), limit)


def found(result):
    query = result.query
    if query.lists_rows:
        return [(int(item.records[()].cells["id"]), item.verdict) for item in result.items]
    return [
        ([group_key(item, t) for t in query.group], [number(item[t].data) for t in query.totals])
        for item in result.items
    ]


@pytest.mark.parametrize("seed", range(3))
def test_queries_give_what_a_plain_scan_gives(open_world, seed):
    world, draw, filled = draw_world(seed), Draw(random.Random(seed)), 0
    engine = open_world(world)
    for _ in range(120):
        query = draw.query()
        expected, result = Scan(world).answer(query), run(engine, query)
        ours, filled = found(result), filled + bool(expected)
        assert result.total == len(expected), query.to_json()
        if not query.lists_rows:
            expected = [[list(map(number, part)) for part in pair] for pair in expected]
            if query.group and query.order:
                assert [totals[0] for _, totals in ours] == [totals[0] for _, totals in expected]
            ours, expected = (sorted(map(list, pairs), key=str) for pairs in (ours, expected))
        assert ours == expected, query.to_json()
        page = run(engine, query.but(offset=2), 3)
        assert (found(page), page.total) == (found(result)[2:5], result.total), query.to_json()
    assert filled > 80


def test_every_value_is_cited_and_the_query_reproduces_the_reply(open_world):
    engine, draw, answered = open_world(draw_world(3)), Draw(random.Random(3)), 0
    for _ in range(150):
        reply = json.loads(json.dumps(engine.answer(draw.query())))
        text = uncited = reply["text"]
        for citation in reversed(reply["citations"]):
            start, end = citation["start"], citation["end"]
            uncited = uncited[:start] + uncited[end:]
            assert citation["source"] == "user" or (citation["table"] and citation["column"])
            if citation["source"] == "table":
                assert reply["rows"][citation["row"]][citation["column"]] == text[start:end]
        assert not re.search(r"\d|amber|birch|cedar|plum|None|[{}]", uncited), text
        if reply["status"] == "answer":
            answered += 1
            assert engine.answer(reply["query"]) == reply
    assert answered > 90


def inside(world, shop):
    """What a scope on one shop's id leaves: its sales, and its town."""
    return {
        "sales": [row for row in world["sales"] if row["parent"] == shop["id"]],
        "shops": [shop],
        "towns": [row for row in world["towns"] if row["id"] == shop["parent"]],
    }


def draw_edit(draw):
    rng, query = draw.rng, draw.query()
    if rng.random() < 0.5:
        return Edit(fresh=True, **{k: v for k, v in query if k in Edit.model_fields})
    secret = Term(table="sales", column="units")
    return rng.choice(
        (
            Edit(act="help", table=query.table),
            Edit(table=query.table, where=query.where),
            Edit(refer=rng.choice(("it", "them", 1, -1)), select=(Term(),)),
            Edit(more=True),
            Edit(choose=1),
            Edit(table="sales", where=(Term(column="kind").where("is", SECRET[::-1]),)),
            Edit(table="sales", select=(secret,)),
        )
    )


@pytest.mark.parametrize("seed", range(2))
def test_rows_outside_a_scope_and_hidden_columns_change_no_reply(open_world, seed):
    """The same conversation on two worlds that differ only in what may not be seen."""
    one, other = draw_world(seed), draw_world(seed + 100)
    shop = next(row for row in one["shops"] if row["parent"] and row["name"])
    seen = inside(one, shop)
    for row in (*other["sales"], *other["shops"]):
        row["kind"] = SECRET
    for row in other["sales"]:
        row["parent"] = None if row["parent"] == shop["id"] else row["parent"]
    for table, rows in seen.items():
        for row in rows:
            other[table][row["id"] - 1] = row | ({"units": 77} if table == "sales" else {})

    def converse(world):
        engine = open_world(
            world, lambda s: s["tables"]["sales"]["columns"]["units"].update(hidden=True)
        )
        draw, state = Draw(random.Random(seed)), None
        for turn in range(100):
            edit = draw_edit(draw)
            if turn % 10 == 0:  # a state from a conversation that saw everything
                rows = Query(
                    table="sales", where=(Term(column="id").where("is_exactly", str(turn // 3)),)
                )
                state = {
                    "version": 1,
                    "query": rows.model_dump(mode="json"),
                    "focus": [rows.where[0].model_dump(mode="json")],
                }
            reply = engine.respond(edit, state, scope={"shops.id": shop["id"]})
            state = reply["state"]
            yield json.dumps(reply)

    replies = list(converse(one))
    assert replies == list(converse(other))
    assert sum('"status": "answer"' in reply for reply in replies) > 15
