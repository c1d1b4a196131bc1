// The conversation, and the box in which it is typed.

import { post } from "./api.js";
import { button, byId, html } from "./dom.js";
import { citedRows, replyElement } from "./reply.js";

const bubble = (message) => html("p", { class: "you" }, message);

export function showWelcome(view) {
  const columns = view.tables[0].columns.slice(0, 8).map((column) => column.name);
  const hint = `Ask about ${view.tables[0].name}, by ${columns.join(", ")}. Every answer shows its cells.`;
  byId("welcome").replaceChildren(
    html("p", {}, view.greeting ?? hint),
    html("div", { class: "choices" }, (view.suggestions ?? []).map((text) => button(text, () => ask(text)))),
  );
}

export function showChat(view) {
  showWelcome(view);
  for (const id of ["talk", "behind"]) byId(id).replaceChildren();
  view.exchanges.forEach(append);
  scrollToLast();
}

function append(reply) {
  for (const old of byId("talk").querySelectorAll(".choices button")) old.disabled = true;
  byId("talk").append(html("article", {}, bubble(reply.message), replyElement(reply, ask)));
  byId("behind").replaceChildren(...citedRows(reply));
}

// The whole of the last exchange if it fits, and otherwise its start.
export function scrollToLast() {
  const [chat, last] = [byId("chat"), byId("talk").lastElementChild];
  chat.scrollTop = last ? last.offsetTop - 8 : 0;
}

async function ask(message, choice = null) {
  const waiting = html("article", {}, bubble(message), html("p", { class: "waiting" }, "…"));
  for (const old of byId("pending").querySelectorAll("article:has(.error)")) old.remove();
  for (const old of byId("talk").querySelectorAll(".choices button")) old.disabled = true;
  byId("pending").append(waiting);
  document.dispatchEvent(new Event("asked"));
  waiting.scrollIntoView({ block: "nearest" });
  try {
    append(await post("ask", { message, choice }));
    waiting.remove();
    scrollToLast();
    if (document.body.dataset.panel === "table") byId("sheet").scrollTop = 0;
  } catch (error) {
    waiting.lastChild.replaceWith(html("p", { class: "error", role: "alert" }, error.message));
    waiting.scrollIntoView({ block: "nearest" });
    byId("message").value ||= message;
  }
}

byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  const message = byId("message").value.trim();
  byId("message").value = "";
  if (message) ask(message);
});
