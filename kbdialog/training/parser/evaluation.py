"""Score the parser on people's questions. Each score is three shares: right, declined, wrong."""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from ...data.questions import sgd, spider, wikisql
from ...data.questions.builder import questions_folder
from ...engine.engine import MAX_ROWS, Engine
from ...engine.query import Condition, conditions
from ...engine.state import Edit, State
from ...errors import InputError
from ...kb.knowledge_base import KnowledgeBase
from ...kb.table import Table
from ...kb.text import value_key
from ...metrics.answers import shares
from ...models.parser.assistant import Assistant
from .execution import judge_execution

Verdicts = Iterator[tuple[str, str]]  # each with the score that it counts toward
_REFUSAL_QUESTIONS = 400
_TIMES = ("date", "datetime", "time")


def score_questions(model: Any, dataset: str, split: str) -> dict[str, dict[str, float]]:
    """Where the publisher keeps a test split private, its dev split is our test."""
    needs, splits, verdicts = QUESTION_BENCHMARKS[dataset]
    if (split := "dev" if split == "validation" else split) not in splits:
        raise InputError(f"{dataset} is scored on {' or '.join(splits)}, not {split!r}.")
    found: dict[str, list[str]] = {}
    for name, verdict in verdicts(model.eval(), questions_folder(needs), split):
        found.setdefault(name, []).append(verdict)
    return {name: shares(some) for name, some in sorted(found.items())}


def _both_ways(model: Any, name: str, reply: Mapping[str, Any], verdict: str) -> Verdicts:
    """From a reply that was forced: as it is, and as the default threshold would leave it."""
    yield f"{name}, all answered", verdict
    yield name, verdict if reply["confidence"] >= model.config.min_confidence else "declined"


def _wikisql(model: Any, folder: Path, split: str) -> Verdicts:
    questions, tables = wikisql.read_split(folder, split)
    for name, own in wikisql.by_table(questions).items():
        engine = Engine(KnowledgeBase([wikisql.as_table(tables[name], wikisql.NAME)]))
        with closing(engine.source):
            for question in own:
                reply = Assistant(model, engine, 0).reply(question["question"], State())
                expected = wikisql.sqlite_rows(question["sql"], tables[name])
                yield from _both_ways(model, "all", reply, judge_execution(engine, reply, expected))


def _open(path: Path, only: list[str] | None = None) -> Engine | None:
    try:
        return Engine(path, {"only": only})
    except InputError:
        return None


def _spider(model: Any, folder: Path, _: str) -> Verdicts:
    for name, conversations in spider.by_database(spider.read_split(folder, "spider/dev")):
        path = spider.database_file(folder, name)
        engines: dict[str | None, Engine | None] = {None: (whole := _open(path))}
        known = {t.lower(): t for t in whole.source.view().schema.tables} if whole else {}
        for question in (conversation.turns[0] for conversation in conversations):
            asked: dict[str, str | None] = {"whole database": None}
            if len(tables := spider.tables_of(question.sql)) == 1:
                table = asked["given its one table"] = known.get(tables.pop())
                engines[table] = engines.get(table) or _open(path, [table] if table else None)
            for score, table in asked.items():
                reply, verdict = {"confidence": 0.0}, "declined"  # where the database is missing
                if engine := engines[table]:
                    reply = Assistant(model, engine, 0).reply(question.text, State())  # type: ignore[assignment]
                    expected = spider.sqlite_rows(path, question.sql)
                    verdict = judge_execution(engine, reply, expected, question.sql)
                yield from _both_ways(model, score, reply, verdict)


def _conversations(dataset: str, model: Any, folder: Path, _: str) -> Verdicts:
    for name, conversations in spider.by_database(spider.read_split(folder, f"{dataset}/dev")):
        engine = _open(path := spider.database_file(folder, name))
        for conversation in conversations:
            tables = {table for turn in conversation.turns for table in spider.tables_of(turn.sql)}
            state = State()
            for turn in conversation.turns:
                verdict = "declined"
                if engine:
                    reply = Assistant(model, engine).reply(turn.text, state)
                    state, expected = (
                        State.from_json(reply["state"]),
                        spider.sqlite_rows(path, turn.sql),
                    )
                    verdict = judge_execution(engine, reply, expected, turn.sql)
                yield "all turns", verdict
                if len(tables) == 1:
                    yield "conversations on one table", verdict


def _sgd(model: Any, folder: Path, _: str) -> Verdicts:
    """The turns of a search whose slots are all columns. Dates and times are not compared."""
    seen = sgd.service_names(folder, "train")
    for name, service in sgd.read_services(folder, "dev").items():
        table, assistant = service.table, Assistant(model, Engine(KnowledgeBase([service.table])))
        for turns in service.conversations if name not in seen else ():
            state = State()
            for message, entry in turns:
                if entry["state"]["active_intent"] in service.actions:
                    break
                reading = assistant.read(message, state)
                state = State.from_json(assistant.act_on(reading, state, None, MAX_ROWS)["state"])
                if (gold := _gold_edit(entry, table)) and any(gold):
                    is_right = reading.asks and _compared_edit(reading.edits[0], table) == gold
                    verdict = "right" if is_right else "wrong" if reading.asks else "declined"
                    yield (
                        "turns that ask for columns" if gold[1] else "turns that give values",
                        verdict,
                    )


def _gold_edit(entry: Mapping[str, Any], table: Table) -> tuple[set[Any], set[Any]] | None:
    actions = [each for each in entry["actions"] if each["act"] in ("INFORM", "REQUEST")]
    if any(action["slot"] not in table.columns for action in actions):
        return None
    given = (
        a for a in actions if a["act"] == "INFORM" and table.column(a["slot"]).type not in _TIMES
    )
    values = {(action["slot"], value_key(action["canonical_values"][0])) for action in given}
    return values, {action["slot"] for action in actions if action["act"] == "REQUEST"}


def _compared_edit(edit: Edit, table: Table) -> tuple[set[Any], set[Any]]:
    def spelt(condition: Condition) -> str:
        text = " or ".join(f"{v:g}" if isinstance(v, float) else str(v) for v in condition.values)
        return value_key(text if condition.operator == "is" else f"{condition.operator} {text}")

    given = (c for c in conditions(edit.where) if table.column(c.column or "").type not in _TIMES)
    values = {(c.column, spelt(c)) for c in given} | {(t.column, "dontcare") for t in edit.drop}
    return values, {term.column for term in (*(edit.select or ()), *conditions(edit.check or ()))}


def _refusals(model: Any, folder: Path, split: str) -> Verdicts:
    """WikiSQL's questions, with something removed from the table. Any reply but an answer is
    declined. An answer is wrong where what it needs is gone, and otherwise counts as right."""
    (questions, tables), rng = wikisql.read_split(folder, split), random.Random(0)
    usable = (
        q
        for q in rng.sample(questions, len(questions))
        if _is_damageable(q["sql"], tables[q["table_id"]])
    )
    for question, _ in zip(usable, range(_REFUSAL_QUESTIONS), strict=False):
        form, table = question["sql"], wikisql.as_table(tables[question["table_id"]], wikisql.NAME)
        place, _, value = form["conds"][0]
        unused = sorted(
            set(range(len(table.columns))) - {form["sel"], *(c[0] for c in form["conds"])}
        )
        rows = [row for row in table.rows if value_key(row[place]) != value_key(str(value))]
        damaged = {
            "value removed": Table(table.name, table.columns, rows, settings=table.settings),
            "column removed": _without(table, form["sel"]),
            "left answerable": _without(table, rng.choice(unused)),
        }
        for name, left in damaged.items():
            with closing((engine := Engine(KnowledgeBase([left]))).source):
                reply = Assistant(model, engine).reply(question["question"], State())
            answered = "right" if name == "left answerable" else "wrong"
            yield name, answered if reply["status"] == "answer" else "declined"


def _is_damageable(form: Mapping[str, Any], table: Mapping[str, Any]) -> bool:
    """It finds a row by a value of text, and neither that value nor its columns fill the table."""
    if not form["conds"] or len(table["header"]) <= len(form["conds"]) + 1:
        return False
    place, operator, _ = form["conds"][0]
    is_text = not operator and table["types"][place] == "text"
    is_varied = len({value_key(str(row[place])) for row in table["rows"]}) > 1
    return is_text and is_varied and bool(wikisql.sqlite_rows({**form, "agg": 0}, table))


def _without(table: Table, place: int) -> Table:
    return table.select({name: name for name in table.columns if name != table.columns[place]})


QUESTION_BENCHMARKS: dict[str, tuple[str, tuple[str, ...], Callable[..., Verdicts]]] = {
    "wikisql": ("wikisql", ("dev", "test"), _wikisql),
    "refusals": ("wikisql", ("dev", "test"), _refusals),
    "spider": ("spider", ("test",), _spider),
    "sparc": ("sparc", ("test",), partial(_conversations, "sparc")),
    "cosql": ("cosql", ("test",), partial(_conversations, "cosql")),
    "sgd": ("sgd", ("test",), _sgd),
}
