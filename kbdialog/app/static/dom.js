// Elements are built from nodes and strings, never from markup, so every cell stays text.

export const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (label, click, attributes = {}) =>
  html("button", { type: "button", click, ...attributes }, label);

export function table(caption, header, rows, isCited = () => false) {
  const cell = (value, row, column) =>
    html("td", { class: isCited(row, column) && "cited" }, value instanceof Node ? value : spell(value));
  return html(
    "table",
    {},
    caption && html("caption", {}, caption),
    html("thead", {}, html("tr", {}, header.map((name) => html("th", { scope: "col" }, name)))),
    html("tbody", {}, rows.map((cells, row) => html("tr", {}, cells.map((v, c) => cell(v, row, c))))),
  );
}

function spell(value) {
  if (typeof value !== "number") return String(value ?? "");
  const digits = Math.abs(value) < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 };
  return value.toLocaleString("en", digits);
}
