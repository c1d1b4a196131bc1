"""The chat and the table as HTML. Every cell and message is escaped, and so stays text."""

from collections.abc import Iterator, Sequence
from html import escape

from ..data.replies import Reply
from ..kb.knowledge_base import KnowledgeBase
from ..kb.table import Table
from ..kb.text import search_key

MOST_ROWS_SHOWN = 200
_SOURCES = {"count": "counted", "computed": "computed", "tool": "from a tool", "user": "your words"}


def chat_html(exchanges: Sequence[tuple[str, Reply]]) -> str:
    # Newest first, in a reversed column: the browser then keeps the end in view.
    bubbles = (
        f'<p class="bot">{_marked(reply)}</p><p class="you">{escape(message)}</p>'
        for message, reply in reversed(exchanges)
    )
    return f'<div class="talk" role="log">{"".join(bubbles)}</div>'


def tables_html(kb: KnowledgeBase, reply: Reply | None = None) -> str:
    tables = (
        _table_html(t, set(_cited_cells(t, reply) if reply else ())) for t in kb.tables.values()
    )
    return f'<div class="tables">{"".join(tables)}</div>'


def notice_html(text: str) -> str:
    return f'<p class="notice" role="status">{escape(text)}</p>' if text else ""


def _marked(reply: Reply) -> str:
    text, html, position = reply["text"], "", 0
    for citation in reply["citations"]:
        start, end, source = citation["start"], citation["end"], citation["source"]
        title = escape(_SOURCES.get(source, f"column {citation['column']}"))
        html += escape(text[position:start])
        html += f'<mark class="from-{source}" title="{title}">{escape(text[start:end])}</mark>'
        position = end
    return html + escape(text[position:])


def _cited_cells(table: Table, reply: Reply) -> Iterator[tuple[int, str]]:
    """A reply's rows carry the model's headers, which may be spelt otherwise than the table's."""
    by_key = {search_key(header): header for header in table.columns}
    by_key |= {header: header for header in table.columns}
    for citation in reply["citations"]:
        if citation["row"] is None:
            continue
        record = reply["rows"][citation["row"]]
        headers = {
            column: by_key.get(column) or by_key.get(search_key(column)) for column in record
        }
        if (cited := headers[str(citation["column"])]) is None:
            continue
        for position in table.index(cited).rows_like(record[str(citation["column"])]).tolist():
            cells = table.record(position)
            if all(cells.get(headers[column] or "", "") == cell for column, cell in record.items()):
                yield position, cited
                break


def _table_html(table: Table, cited: set[tuple[int, str]]) -> str:
    """Cited rows come first, so that they are in view however long the table is."""
    first = range(min(len(table), MOST_ROWS_SHOWN))
    shown = list(dict.fromkeys([*sorted(position for position, _ in cited), *first]))
    head = "".join(f"<th>{escape(header)}</th>" for header in table.columns)
    body = "".join(f"<tr>{_cells_html(table, position, cited)}</tr>" for position in shown)
    caption = f"{escape(table.name)}: {len(shown):,} of {len(table):,} rows"
    return f"<table><caption>{caption}</caption><tr>{head}</tr>{body}</table>"


def _cells_html(table: Table, position: int, cited: set[tuple[int, str]]) -> str:
    return "".join(
        ('<td class="cited">' if (position, header) in cited else "<td>") + f"{escape(cell)}</td>"
        for header, cell in table.record(position).items()
    )
