"""The Gradio page. Each visitor has a conversation and a table of their own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gradio as gr

from ..data.replies import Reply
from ..errors import InputError
from ..kb.files.records import table_from_records
from ..kb.knowledge_base import KnowledgeBase
from ..kb.table import Table
from ..kb.text import search_key
from ..pipeline import KbDialoguePipeline, ParserPipeline
from .views import chat_html, notice_html, tables_html

MOST_ROWS_EDITED = 2_000
MOST_UPLOADED = "500mb"


@dataclass
class Visit:
    kb: KnowledgeBase | None = None  # None for the page's own, which no visitor can change
    exchanges: list[tuple[str, Reply]] = field(default_factory=list)


class Page:
    def __init__(self, bot: KbDialoguePipeline) -> None:
        self.bot, self.kb = bot, bot.kb or getattr(bot.processor, "kb", KnowledgeBase())
        if not len(self.kb):
            raise InputError("This model has no table of its own. Give one with --kb.")
        bot("hello")  # reports an unusable table before the page opens
        with gr.Blocks(title="kbdialog", analytics_enabled=False, fill_width=True) as self.blocks:
            self._lay_out()

    def launch(self, port: int | None = None, **options: Any) -> str:
        """Serve this machine alone, and return the address."""
        return self.blocks.launch(
            server_name="127.0.0.1",
            server_port=port,
            share=False,
            ssr_mode=False,
            enable_monitoring=False,
            run_history=False,
            footer_links=[],
            max_file_size=MOST_UPLOADED,
            theme=gr.themes.Base(font=["system-ui"], font_mono=["monospace"]),  # no web fonts
            css_paths=Path(__file__).with_name("page.css"),
            **options,
        )[1]

    def _lay_out(self) -> None:
        visit, names = gr.State(Visit()), list(self.kb.tables)
        with gr.Row():
            with gr.Column(scale=2):
                self.chat = gr.HTML(chat_html([]))
                self.message = gr.Textbox(label="Message", max_lines=1, submit_btn=True)
                restart = gr.Button("New chat")
                self.notice = gr.HTML()
            with gr.Column(scale=3), gr.Tabs():
                with gr.Tab("Table"):
                    self.tables = gr.HTML(tables_html(self.kb))
                with gr.Tab("Edit"):
                    self.name = gr.Dropdown(names, label="Table", visible=len(names) > 1)
                    self.grid = gr.Dataframe(_grid(self.kb.tables[names[0]]), interactive=True)
                    save = gr.Button("Use these edits", variant="primary")
                with gr.Tab("Replace"):
                    files = gr.File(label="Your table files", file_count="multiple")
                    restore = gr.Button("Restore the first table")

        self._on(self.message.submit, self._answer, visit, self.message)
        self._on(restart.click, self._restart, visit)
        self._on(self.name.input, self._open, visit, self.name)
        self._on(save.click, self._save, visit, self.name, self.grid)
        self._on(files.upload, self._upload, visit, files)
        self._on(restore.click, lambda visit: self._swap(visit, self.kb), visit)

    def _on(self, event: Callable[..., Any], action: Callable[..., dict], *inputs: Any) -> None:
        def handle(*values: Any) -> dict:
            try:
                return {self.notice: ""} | action(*values)
            except InputError as error:
                return {self.notice: notice_html(str(error))}

        outputs = [self.chat, self.message, self.notice, self.tables, self.name, self.grid]
        # One queue for all events: the tokenizer cannot serve two threads at once.
        options = {"concurrency_id": "model", "api_visibility": "private"}
        event(handle, list(inputs), outputs, show_progress="hidden", **options)

    def _answer(self, visit: Visit, message: str) -> dict:
        history = [
            each
            for asked, reply in visit.exchanges
            for each in (
                {"role": "user", "content": asked},
                {"role": "assistant", "content": reply["text"], "state": reply.get("state")},
            )
        ]
        kb = None if visit.kb is self.kb else visit.kb  # a database then keeps its references
        reply = self.bot([*history, {"role": "user", "content": message}], kb=kb)
        visit.exchanges.append((message, reply))
        tables = tables_html(visit.kb or self.kb, reply)
        return {self.chat: chat_html(visit.exchanges), self.message: "", self.tables: tables}

    def _restart(self, visit: Visit) -> dict:
        visit.exchanges.clear()
        return {self.chat: chat_html([]), self.tables: tables_html(visit.kb or self.kb)}

    def _open(self, visit: Visit, name: str) -> dict:
        return {self.grid: _grid((visit.kb or self.kb).tables[name])}

    def _save(self, visit: Visit, name: str, frame: Any) -> dict:
        tables, edited = (visit.kb or self.kb).tables, table_from_records(name, frame)
        rows = [row for row in edited.rows if any(row)]
        if (
            len(rest := tables[name].rows[MOST_ROWS_EDITED:])
            and edited.columns != tables[name].columns
        ):
            raise InputError(
                f"Past {MOST_ROWS_EDITED:,} rows, change columns in a file and upload it."
            )
        table = Table(name, edited.columns, [*rows, *rest], settings=tables[name].settings)
        kb = KnowledgeBase((tables | {name: table}).values())
        return self._swap(visit, kb, name)

    def _upload(self, visit: Visit, paths: Sequence[str]) -> dict:
        return self._swap(visit, KnowledgeBase.from_file(*paths))

    def _swap(self, visit: Visit, kb: KnowledgeBase, name: str | None = None) -> dict:
        self.bot("hello", kb=kb)  # a table that the model cannot use leaves the old one in place
        visit.kb, names = kb, list(kb.tables)
        known = {
            search_key(header) for table in self.kb.tables.values() for header in table.columns
        }
        extra = [
            h for table in kb.tables.values() for h in table.columns if search_key(h) not in known
        ]
        notice = f"Now answering from {len(kb):,} rows."
        if extra and not isinstance(self.bot, ParserPipeline):
            notice += f" Ignoring new columns: {', '.join(extra)}."
        return {
            self.notice: notice_html(notice),
            self.tables: tables_html(kb),
            self.name: gr.Dropdown(names, value=name or names[0], visible=len(names) > 1),
            **self._open(visit, name or names[0]),
        }


def _grid(table: Table) -> dict[str, Any]:
    """The rows beyond these are kept as they are."""
    rows = [list(row) for row in table.rows[:MOST_ROWS_EDITED]]
    return {"headers": list(table.columns), "data": rows}
