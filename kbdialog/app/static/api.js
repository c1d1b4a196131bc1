// Requests go one at a time, and are repeated while the network is away.

import { button, byId, html } from "./dom.js";

const TRIES = 60;
const PAUSE_MS = 500;
const visit = (localStorage.kbdialogVisit ??= crypto.randomUUID());
let queue = Promise.resolve();

async function persist(path, options) {
  for (let tries = 1; ; tries++) {
    try {
      const response = await fetch(`api/${path}`, options);
      return { response, body: await response.blob() };
    } catch {
      if (tries === TRIES) throw new Error("Cannot reach kbdialog. Is it still running?");
      document.body.classList.add("offline");
      await new Promise((resume) => setTimeout(resume, PAUSE_MS));
    }
  }
}

async function request(path, options) {
  const headers = { "X-Visit": visit, ...options.headers };
  const sent = queue.then(() => persist(path, { ...options, headers }));
  queue = sent.catch(() => {}).then(() => document.body.classList.remove("offline"));
  const { response, body } = await sent;
  if (response.ok) return body;
  const fault = await new Response(body).json().catch(() => null);
  throw new Error(fault?.error.message ?? `kbdialog failed, with status ${response.status}.`);
}

const parsed = (body) => new Response(body).json();
const fetchFile = (path, query) => request(`${path}?${new URLSearchParams(query)}`, {});

export const get = (path, query = {}) => fetchFile(path, query).then(parsed);

export function post(path, content = {}) {
  const isForm = content instanceof FormData;
  // The server knows a repeat by its name, and so makes the change once.
  const headers = { "X-Change": crypto.randomUUID() };
  if (!isForm) headers["Content-Type"] = "application/json";
  const body = isForm ? content : JSON.stringify(content);
  return request(path, { method: "POST", headers, body }).then(parsed);
}

export function downloadButtons(path, query, name) {
  async function download(format) {
    try {
      const href = URL.createObjectURL(await fetchFile(path, { ...query, format }));
      html("a", { href, download: `${name}.${format}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      byId("status").textContent = error.message;
    }
  }
  return [button("Download CSV", () => download("csv")), button("Download Excel", () => download("xlsx"))];
}
