// Signing in, moving between views, and the counts and notices around them.

import { Refused, get, send } from "./api.js";
import * as decided from "./decided.js";
import { $, $$, count, toast } from "./dom.js";
import * as model from "./model.js";
import * as queue from "./queue.js";
import * as settings from "./settings.js";
import * as trial from "./trial.js";

// A view may have `open(overview)`, and `poll(overview)` for each refresh while it is open.
const VIEWS = { queue, decided, try: trial, model, settings };
const POLL_MS = 4000;

const viewName = () => (Object.hasOwn(VIEWS, location.hash.slice(1)) ? location.hash.slice(1) : "queue");

async function refresh() {
  const overview = await get("overview");
  $("#community").textContent = overview.community;
  $("#moderator").textContent = overview.moderator;
  $("#queue-count").textContent = overview.queue.all ? count(overview.queue.all) : "";
  for (const notice of $$("[data-notice]")) notice.hidden = !overview.notices.includes(notice.dataset.notice);
  queue.showCounts(overview);
  return overview;
}

async function open() {
  const overview = await refresh();
  const name = viewName();
  $("#signed-out").hidden = true;
  $("#signed-in").hidden = false;
  $("#notices").hidden = !["queue", "model"].includes(name);
  for (const view of $$("[data-view]")) view.hidden = view.dataset.view !== name;
  for (const link of $$("nav a")) link.setAttribute("aria-current", link.hash === `#${name}` && "page");
  document.title = `${$(`#${name}-title`).textContent} · Comity`;
  await VIEWS[name].open?.(overview);
}

async function poll() {
  if (document.hidden || $("#signed-in").hidden) return;
  const overview = await refresh();
  await VIEWS[viewName()].poll?.(overview);
}

$("#sign-in").addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    await send("POST", "sign-in", Object.fromEntries(new FormData(event.target)));
  } catch (error) {
    $("#sign-in-error").textContent = error.message;
    return;
  }
  event.target.reset();
  await open();
});

$("#sign-out").addEventListener("click", async () => {
  await send("POST", "sign-out");
  location.reload();
});

addEventListener("signed-out", () => {
  if (!$("#signed-in").hidden) return location.reload(); // Leaves no comment in the page.
  $("#signed-out").hidden = false;
  $("#sign-in").elements.name.focus();
});

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refused)) return;
  event.preventDefault();
  if (event.reason.status !== 401) toast(event.reason.message, { error: true });
});

addEventListener("hashchange", open);
addEventListener("changed", refresh);
setInterval(poll, POLL_MS);
$(".origin").textContent = new URL("v1alpha1", location.href);
open();
