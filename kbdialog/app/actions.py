"""What a visitor can do on the page."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from fastapi import UploadFile

from ..engine.engine import Engine
from ..engine.snapshot import whole_tables
from ..engine.source import Source
from ..engine.state import Edit
from ..errors import InputError
from ..kb.settings import Settings, check_names
from ..kb.table import Table
from ..kb.text import search_key
from ..pipeline import KbDialoguePipeline, ParserPipeline, source_of
from . import views
from .downloads import Rows
from .edits import RowEdit, check_edits, edited, unreadable_cells
from .uploads import read_uploads
from .visits import Visit

MOST_EXCHANGES = 500


class Actions:
    def __init__(self, bot: KbDialoguePipeline) -> None:
        self.bot, self.is_parser = bot, isinstance(bot, ParserPipeline)
        self.first: Source | None = None
        with suppress(InputError):
            self.first = source_of(bot)
        if self.first:
            bot("hello")  # reports an unusable table before the page opens

    def view(self, visit: Visit) -> dict[str, Any]:
        source = visit.source or self.first
        shown = views.overview(source) if source else {"tables": []}
        if source and self.is_parser:
            shown["suggestions"] = views.suggestions(source, lambda text: self._reply(text, source))
        return shown | {
            "has_first": bool(self.first),
            "is_own": bool(visit.source),
            "is_edited": visit.is_edited,
            "notes": visit.notes,
            "exchanges": visit.exchanges,
        }

    def ask(self, visit: Visit, message: str, choice: int | None) -> dict[str, Any]:
        """`choice` answers a question back, by its button."""
        source, history = self._source(visit), visit.history()
        if len(visit.exchanges) >= MOST_EXCHANGES:
            raise InputError(f"A chat holds {MOST_EXCHANGES} messages. Start a new one.")
        if choice and history and history[-1]["state"]:
            reply: Any = Engine(source).respond(Edit(choose=choice), history[-1]["state"])
        else:
            reply = self._reply([*history, {"role": "user", "content": message}], source)
        number, chart = len(visit.exchanges), views.chart(source, reply)
        visit.exchanges.append({"number": number, "message": message, **reply, "chart": chart})
        return visit.exchanges[-1]

    def restart(self, visit: Visit) -> dict[str, Any]:
        visit.exchanges = []
        return self.view(visit)

    def rows(self, visit: Visit, table: str, start: int) -> dict[str, Any]:
        source = self._source(visit)
        check_names([table], source.view().schema.tables, "table", "table")
        return views.page_of_rows(source, table, start)

    def upload(self, visit: Visit, files: Sequence[UploadFile]) -> dict[str, Any]:
        settings = self.first.settings if self.first else Settings()
        source = self._usable(Source(kb := read_uploads(files, settings)))
        notes = [f"Now answering from {len(kb):,} rows."]
        if self.first and not self.is_parser:
            ours, theirs = (_headers(each) for each in (self.first, source))
            if extra := [theirs[key] for key in theirs if key not in ours]:
                notes.append(f"Ignoring new columns: {', '.join(extra)}.")
        visit.replace_table(source, notes)
        return self.view(visit)

    def restore(self, visit: Visit) -> dict[str, Any]:
        visit.replace_table(None, [])
        return self.view(visit)

    def save(self, visit: Visit, name: str, edits: Sequence[RowEdit], is_sure: bool) -> Any:
        """Until the visitor `is_sure`, an unreadable cell holds back every edit."""
        shown, kb = self.table(visit, name), self._source(visit).backend.sample
        check_edits(shown, edits)
        if not is_sure and (flagged := list(unreadable_cells(shown, edits))):
            return {"flagged": flagged}
        kb = kb.with_table(edited(kb.unabridged()[name], shown, edits))
        visit.source, visit.is_edited, visit.notes = self._usable(Source(kb)), True, []
        return self.view(visit)

    def table(self, visit: Visit, name: str) -> Table:
        backend = self._source(visit).view().backend
        if not backend.is_in_memory:
            raise InputError("A database is shown read-only.")
        check_names([name], backend.sample.tables, "table", "table")
        return backend.sample.tables[name]

    def result(self, visit: Visit, number: int) -> tuple[Sequence[str], Rows]:
        """A list of several pages is run again, on the present rows."""
        exchange = next((each for each in visit.exchanges if each["number"] == number), {})
        if not (result := exchange.get("result")):
            raise InputError("That reply is no longer in the chat.")
        if len(result["rows"]) < result["total"]:
            source = self._source(visit)
            result = views.whole_result(source, exchange["query"], source.settings.row_limit)
        if len(result["rows"]) < result["total"]:
            raise InputError(f"A download holds {len(result['rows']):,} rows. Ask for fewer.")
        return result["columns"], result["rows"]

    def _source(self, visit: Visit) -> Source:
        if not (source := visit.source or self.first):
            raise InputError("There is no table yet. Drop a spreadsheet on the page.")
        return source

    def _usable(self, source: Source) -> Source:
        self._reply("hello", source)  # one that the model cannot use leaves the old one in place
        return source

    def _reply(self, messages: Any, source: Source) -> Any:
        own = source if self.is_parser else whole_tables(source)
        return self.bot(messages, kb=None if source is self.first else own)


def _headers(source: Source) -> dict[str, str]:
    tables = source.view().schema.tables.values()
    return {search_key(header): header for table in tables for header in table.columns}
