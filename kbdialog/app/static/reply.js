// One reply: its text with the citations marked, its cells, and how the message was read.

import { downloadButtons } from "./api.js";
import { chart } from "./chart.js";
import { button, html, table } from "./dom.js";

const SOURCES = { count: "counted", computed: "computed", tool: "from a tool", user: "your words" };

export function replyElement(reply, choose) {
  const options = reply.status === "clarify" ? reply.state.options ?? [] : [];
  const choices = options.map(({ label }, place) => button(label, () => choose(label, place + 1)));
  if (reply.state?.offer) choices.push(button("Yes", () => choose("Yes")));
  return html(
    "div",
    { class: "bot" },
    html("p", {}, marked(reply)),
    choices.length > 0 && html("div", { class: "choices" }, choices),
    cells(reply),
    reply.chart && chart(reply.chart),
    reply.result?.total > 1 &&
      html("div", { class: "tools" }, downloadButtons("result", { number: reply.number }, "answer")),
    reply.query && reading(reply),
  );
}

function marked(reply) {
  const letters = [...reply.text]; // citations count code points
  const parts = [];
  let position = 0;
  for (const { start, end, source, column } of reply.citations) {
    const attributes = { class: `from-${source}`, title: SOURCES[source] ?? `column ${column}` };
    parts.push(letters.slice(position, start).join(""));
    parts.push(html("mark", attributes, letters.slice(start, end).join("")));
    position = end;
  }
  return [...parts, letters.slice(position).join("")];
}

const ofCells = (reply) => reply.citations.filter((citation) => citation.row !== null);

function cells(reply) {
  const { result } = reply;
  const quoted = new Set(ofCells(reply).map(({ row, column }) => reply.rows[row][column]));
  if (!quoted.size && !(result?.total > 1)) return null;
  const caption = result?.total > result?.rows.length && `${result.rows.length} of ${result.total.toLocaleString("en")}`;
  const shown = result
    ? table(caption, result.columns, result.rows, (row, column) => quoted.has(result.rows[row][column]))
    : reply.status === undefined && citedRows(reply, true);
  return shown && html("div", { class: "cells", tabindex: 0, role: "group", "aria-label": "Cited cells" }, shown);
}

// One table for each kind of row that the reply cites.
export function citedRows(reply, isNarrow = false) {
  const kinds = Map.groupBy(ofCells(reply), ({ row }) => JSON.stringify(Object.keys(reply.rows[row])));
  return [...kinds].map(([keys, citations]) => {
    const rows = [...new Set(citations.map(({ row }) => row))];
    const header = JSON.parse(keys).filter((key) => !isNarrow || citations.some((c) => c.column === key));
    const isCited = (row, column) => citations.some((c) => c.row === rows[row] && c.column === header[column]);
    const shown = rows.map((row) => header.map((key) => reply.rows[row][key]));
    return table(!isNarrow && "Behind the last reply", header, shown, isCited);
  });
}

function reading({ query: { format_version, ...query }, sql, confidence }) {
  return html(
    "details",
    {},
    html("summary", {}, "How I read this"),
    html("p", {}, `Confidence: ${Math.round(100 * confidence)}%`),
    html("pre", { "aria-label": "Query", role: "group" }, JSON.stringify(query, null, 1)),
    sql && html("pre", { "aria-label": "SQL", role: "group" }, sql),
  );
}
