"""One turn, from an edit to a reply: apply, resolve, run, check, render."""

from collections.abc import Sequence
from datetime import datetime

from .checks import find_namesakes, find_unknown
from .clarifying import ask_which_namesake, ask_which_reading, ask_which_row
from .editing import apply
from .examples import example_questions
from .identities import identity
from .query import MAX_DEPTH, MAX_ITEMS, MAX_OPTIONS, Query, conditions
from .refusals import Ambiguous, Declined
from .replies import Reply, Status, compose
from .resolving import resolve
from .results import Result
from .running import Runner
from .state import Edit, State
from .view import Session
from .wording import guidance, questions
from .wording.answers import Answer


class Turn:
    def __init__(self, session: Session, state: State, now: datetime, limit: int) -> None:
        self.session, self.schema = session, session.schema
        self.state, self.now, self.limit = state, now, limit

    def respond(self, edits: Sequence[Edit]) -> Reply:
        edit = edits[0]
        if edit.act != "ask":
            return self._chat(edit)
        try:
            readings = self._resolve([query for each in edits for query in self._apply(each)])
            if len(readings) > 1:
                return ask_which_reading(self.schema, self.state, readings)
            return self._run(readings[0], edit)
        except Declined as declined:
            return self._decline(declined, edit)

    def _apply(self, edit: Edit) -> Sequence[Query]:
        try:
            query = apply(self.state, edit, self.schema).query
        except Ambiguous as fork:
            return fork.queries
        return [query] if query else []

    def _resolve(self, queries: Sequence[Query], depth: int = 0) -> list[Query]:
        """One for each path, where tables are related in several ways."""
        readings = []
        for query in queries:
            try:
                readings.append(resolve(query, self.schema, self.now))
            except Ambiguous as fork:
                if depth == MAX_DEPTH:
                    raise Declined("too_deep") from None
                readings += self._resolve(fork.queries, depth + 1)
        return list(dict.fromkeys(readings))[:MAX_OPTIONS]

    def _run(self, query: Query, edit: Edit) -> Reply:
        if query.one and (reply := ask_which_row(self.session, query)):
            return reply
        query, runner = query.but(one=False), Runner(self.session)
        try:
            result = runner.run(query, self.limit)
        except Declined:  # there is no one value to compare with, and a check may say why
            if reply := self._check(query, None):
                return reply
            raise
        return self._check(query, result) or self._render(runner.completed(result), edit)

    def _check(self, query: Query, result: Result | None) -> Reply | None:
        if unknown := find_unknown(self.session, query, bool(result and result.has_rows)):
            state = State(query=query, is_adrift=True)
            reply = compose(questions.unknown_value(self.schema, unknown), "no_match", state)
            return reply | {"query": query.to_json(), "sql": self.session.sql()}
        is_single = bool(result and result.total < 2 and not query.is_ranked)
        namesakes = find_namesakes(self.session, query, is_single)
        return namesakes and ask_which_namesake(self.schema, query, namesakes)

    def _render(self, result: Result, edit: Edit) -> Reply:
        answer = Answer(self.schema, result)
        records = [record for item in result.items if (record := item.records.get(()))]
        status: Status = "answer" if answer.layout.is_found else "no_match"
        reply = compose(answer.text(edit.guesses), status, self._showing(result, edit), records)
        reply["result"], reply["query"] = answer.layout.table(), result.query.to_json()
        return reply | {"sql": self.session.sql()}

    def _showing(self, result: Result, edit: Edit) -> State:
        """After "the second one", the list stays, so that "the third one" can follow."""
        query, items, earlier = result.query, result.items, self.state
        if not (query.lists_rows or query.group):
            return State(query=query, focus=earlier.focus if edit.refer == "it" else None)
        shown = [identity(self.schema, query, item) for item in items if len(items) <= MAX_ITEMS]
        focus = shown[0] if len(shown) == 1 else None
        if focus and edit.refer not in (None, "them") and len(earlier.shown) > 1:
            return earlier.but(query=query, focus=focus, options=(), page_length=earlier.total)
        return State(
            query=query, shown=tuple(shown), total=result.total, page_length=len(items), focus=focus
        )

    def _decline(self, declined: Declined, edit: Edit) -> Reply:
        names = {name.casefold() for table in self.schema.tables.values() for name in table.naming}
        names_other = any((c.column or "").casefold() in names for c in conditions(edit.where))
        status: Status = "clarify" if declined.template == "which_table" else "decline"
        state = self.state.adrift() if names_other else self.state
        return compose(guidance.refusal(self.schema, declined), status, state)

    def _chat(self, edit: Edit) -> Reply:
        state, tables = apply(self.state, edit, self.schema), self.schema.tables
        current = edit.table or (state.query.table if state.query else None)
        if edit.act == "help":
            table = tables.get(current or "") or next(iter(tables.values()))
            examples = [example.text for example in example_questions(self.session, table)]
            return compose(guidance.help_text(self.schema, table, examples), "chat", state)
        text = guidance.small_talk(self.schema, edit, current)
        return compose(text, "chat" if edit.act in ("greet", "thank") else "decline", state)
