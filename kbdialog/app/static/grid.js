// A page of a table's rows, to read or to edit.

import { downloadButtons, get, post } from "./api.js";
import { button, byId, html, table } from "./dom.js";

// For each table, its unsaved edits: by a row's position, or by a made-up key for a new row.
const drafts = new Map();
let view = null;
let page = null;
let flagged = [];

const current = () => view.tables.find((each) => each.name === byId("table-name").value);
const draftOf = (name) => drafts.get(name) ?? drafts.set(name, new Map()).get(name);
const draft = () => draftOf(current().name);

export const hasUnsavedEdits = () => [...drafts.values()].some((edits) => edits.size);

export function discardAll() {
  drafts.clear();
  page = null;
}

export function showTables(shown) {
  view = shown;
  const [menu, chosen] = [byId("table-name"), byId("table-name").value];
  const option = ({ name }) => html("option", { value: name, selected: name === chosen }, name);
  menu.replaceChildren(...view.tables.map(option));
  menu.hidden = view.tables.length < 2;
  byId("read-only").hidden = !view.is_database;
  return open(page?.start ?? 0);
}

async function open(start) {
  const { name, columns } = current();
  byId("downloads").replaceChildren(...(view.is_database ? [] : downloadButtons("table", { name }, name)));
  byId("columns").replaceChildren(
    table("How each column was read", ["Column", "Type", "Role", "Examples"], columns.map(Object.values)),
    html("ul", {}, view.notices.map((notice) => html("li", {}, notice))),
  );
  flag([]);
  try {
    const found = await get("rows", { table: name, start });
    if (name !== current()?.name) return;
    if (start && !found.rows.length) return open(0);
    page = { ...found, name };
    drawGrid();
  } catch (error) {
    byId("data-error").textContent = error.message;
  }
}

export function drawGrid() {
  if (!page || page.name !== current()?.name) return;
  const { rows, start, total } = page;
  const header = current().columns.map((column) => column.name);
  const isEditing = document.body.dataset.panel === "edit";
  byId("grid").replaceChildren(
    isEditing ? table(null, [...header, "Row"], editableRows(header)) : table(page.name, header, rows),
  );
  const count = (number) => number.toLocaleString("en");
  byId("range").textContent = `${count(Math.min(start + 1, total))}–${count(start + rows.length)} of ${count(total)}`;
  byId("earlier").disabled = !start;
  byId("later").disabled = start + rows.length >= total;
  markUnsaved();
}

function editableRows(header) {
  const added = [...draft()].filter(([, edit]) => edit.position === null);
  const kept = page.rows.map((was, place) => {
    const position = page.start + place;
    return [position, draft().get(position) ?? { position, was, cells: [...was] }];
  });
  return [...added, ...kept].map(([key, edit], place) => {
    const row = edit.position === null ? `new row ${place + 1}` : `row ${edit.position + 1}`;
    const inputs = header.map((name, column) => cellInput(key, edit, column, `${name}, ${row}`));
    const action = edit.cells ? "Delete" : "Keep";
    return [...inputs, button(action, () => toggle(key, edit), { "aria-label": `${action} ${row}` })];
  });
}

function cellInput(key, edit, column, label) {
  const text = (edit.cells ?? edit.was)[column];
  const input = html(text.includes("\n") ? "textarea" : "input", {
    "aria-label": label,
    "aria-invalid": String(flagged.some((each) => each.edit === edit && each.column === column)),
    class: text !== (edit.was[column] ?? "") && "changed",
    disabled: !edit.cells,
    size: Math.min(Math.max(text.length, 8), 40),
    input() {
      edit.cells[column] = input.value;
      input.classList.toggle("changed", input.value !== (edit.was[column] ?? ""));
      remember(key, edit);
    },
  });
  input.value = text;
  return input;
}

function toggle(key, edit) {
  edit.cells = edit.cells ? null : [...edit.was];
  remember(key, edit);
  drawGrid();
}

function remember(key, edit) {
  const isSame = edit.position === null ? !edit.cells : edit.cells?.every((cell, n) => cell === edit.was[n]);
  if (isSame) draft().delete(key);
  else draft().set(key, edit);
  byId("save-anyway")?.remove(); // it was offered for other cells
  markUnsaved();
}

function markUnsaved() {
  const { size } = draft();
  byId("unsaved").textContent = size ? `${size} unsaved ${size === 1 ? "row" : "rows"}` : "";
  byId("save").disabled = byId("discard").disabled = !size;
  document.body.classList.toggle("unsaved", hasUnsavedEdits());
}

function flag(cells) {
  flagged = cells;
  const faults = cells.slice(0, 3).map(({ message }) => html("p", {}, message));
  const anyway = button("Save anyway, and leave them out of comparisons", () => save(true), { id: "save-anyway" });
  byId("data-error").replaceChildren(...faults, ...(cells.length ? [anyway] : []));
}

async function save(isSure) {
  const [{ name }, edits] = [current(), [...draft().values()]];
  byId("data").inert = true; // or an edit made meanwhile would be lost
  try {
    const saved = await post("save", { table: name, edits, is_sure: isSure });
    if (saved.flagged) {
      flag(saved.flagged.map((each) => ({ ...each, edit: edits[each.edit] })));
      return drawGrid();
    }
    drafts.delete(name);
    await showTables(saved);
    document.dispatchEvent(new CustomEvent("saved", { detail: saved }));
  } catch (error) {
    byId("data-error").textContent = error.message;
  } finally {
    byId("data").inert = false;
  }
}

byId("save").addEventListener("click", () => save(false));
byId("table-name").addEventListener("change", () => open(0));
byId("earlier").addEventListener("click", () => open(Math.max(page.start - page.page_length, 0)));
byId("later").addEventListener("click", () => open(page.start + page.page_length));

byId("add").addEventListener("click", () => {
  draft().set(crypto.randomUUID(), { position: null, was: [], cells: current().columns.map(() => "") });
  drawGrid();
  [...byId("grid").querySelectorAll("td:first-child [aria-label*=', new row']")].at(-1).focus();
});

byId("discard").addEventListener("click", () => {
  if (!confirm("Discard your unsaved edits?")) return;
  draft().clear();
  open(page.start);
});

addEventListener("beforeunload", (event) => {
  if (hasUnsavedEdits()) event.preventDefault();
});
