// The page as a whole: which table it has, and which panel is open.

import { get, post } from "./api.js";
import { scrollToLast, showChat, showWelcome } from "./chat.js";
import { byId } from "./dom.js";
import { discardAll, drawGrid, hasUnsavedEdits, showTables } from "./grid.js";

const MOST_BYTES = 500e6;
const tabs = [...document.querySelectorAll("nav button")];
const narrow = matchMedia("(max-width: 800px)");
let view = null;

function showHeader(shown) {
  view = shown;
  const names = view.tables.map((table) => table.name);
  const subject = names.length > 2 ? `${names.length} tables` : names.join(" and ");
  byId("title").textContent = document.title = names.length ? `Ask about ${subject}` : "Ask a spreadsheet";
  byId("upload-label").textContent = names.length ? "Open a file" : "Choose a file";
  byId("restore").textContent = view.has_first ? "Restore the first table" : "Close this table";
  byId("restore").hidden = !view.is_own;
  byId("drop").hidden = names.length > 0;
  byId("restart").hidden = document.querySelector("main").hidden = !names.length;
  byId("status").textContent = view.notes.join(" ");
  tabs.find((tab) => tab.dataset.panel === "edit").hidden = view.is_database;
}

function show(shown) {
  showHeader(shown);
  if (!view.tables.length) return;
  openPanel("table");
  openPanel("chat");
  showChat(view);
  showTables(view);
}

// A wide screen has the chat beside one of the other panels, and a narrow one shows one at a time.
function openPanel(panel) {
  const { dataset } = document.body;
  dataset.side = panel === "chat" ? "chat" : "data";
  if (panel !== "chat") dataset.panel = panel;
  markTabs();
  if (panel === "chat") scrollToLast();
  else drawGrid();
}

function markTabs() {
  const { side, panel } = document.body.dataset;
  const open = narrow.matches && side === "chat" ? "chat" : panel;
  for (const tab of tabs) tab.setAttribute("aria-pressed", tab.dataset.panel === open);
}

async function replaceTable(path, content, progress) {
  byId("upload-error").textContent = "";
  byId("status").textContent = progress;
  try {
    const shown = await post(path, content);
    discardAll();
    show(shown);
  } catch (error) {
    byId("status").textContent = "";
    byId("upload-error").textContent = error.message;
  }
}

function upload(files) {
  const names = files.map((file) => file.name).join(", ");
  const hasEdits = view?.is_edited || hasUnsavedEdits();
  if (!files.length || (hasEdits && !confirm(`Open ${names}, and lose your edits?`))) return;
  if (files.reduce((bytes, file) => bytes + file.size, 0) > MOST_BYTES) {
    byId("upload-error").textContent = `${names} is past the limit of 500 MB. Open it with --kb.`;
    return;
  }
  const form = new FormData();
  for (const file of files) form.append("files", file);
  replaceTable("upload", form, `Reading ${names}…`);
}

byId("files").addEventListener("change", ({ target }) => {
  upload([...target.files]);
  target.value = ""; // so that the same file can be chosen again, once it is mended
});

for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (name === "drop") upload([...event.dataTransfer.files]);
  });
}

byId("restore").addEventListener("click", () => {
  if (confirm(`${byId("restore").textContent}? Your table, edits and chat will be gone.`)) {
    replaceTable("restore", {}, "");
  }
});

const report = (error) => (byId("status").textContent = error.message);
byId("restart").addEventListener("click", () => post("restart").then(showChat, report));
for (const tab of tabs) tab.addEventListener("click", () => openPanel(tab.dataset.panel));
narrow.addEventListener("change", markTabs);
document.addEventListener("asked", () => {
  byId("status").textContent = "";
  openPanel("chat");
});
document.addEventListener("saved", ({ detail }) => {
  showHeader(detail);
  showWelcome(detail); // and not its chat, which lacks any reply that has come since
  byId("status").textContent = "Saved for this page. Your file is unchanged: download the table to keep the edits.";
});

get("view").then(show, report);
