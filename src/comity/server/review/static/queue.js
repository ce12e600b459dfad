// The queue. New comments join at the bottom, so nothing moves under a moderator's hand.

import { changed, get, send } from "./api.js";
import { badge, button, highlighted, idOf, languageName, scoreOf } from "./comment.js";
import { $, $$, ago, count, element, toast } from "./dom.js";

const ACTIONS = {
  a: { label: "Approve", kind: "approve", done: "Approved.", body: { decision: "approved" } },
  r: { label: "Reject", kind: "reject", done: "Rejected.", body: { decision: "rejected" } },
  s: {
    label: "Spam / other",
    kind: "plain",
    done: "Rejected without teaching.",
    body: { decision: "rejected", teach: false },
  },
};
const REFILL_BELOW = 15;
const DOUBLE_CLICK_MS = 350;

const list = $("#queue");
const history = []; // What can be undone: each card, with the card that stood after it.
let reason = "all";
let current = null;
let clickedAt = -Infinity;
let calls = Promise.resolve();

/** Talk to the server in the order of the moderator's actions, however fast they come. */
function inTurn(task) {
  const result = calls.then(task);
  calls = result.catch(() => {});
  return result;
}

export function open() {
  list.replaceChildren();
  $("#queue-empty").hidden = true;
  return poll();
}

export function poll() {
  return inTurn(async () => {
    if (list.children.length >= REFILL_BELOW) return;
    const asked = reason;
    const comments = await get(asked === "all" ? "queue" : `queue?reason=${asked}`);
    if (asked !== reason) return;
    const leaving = history.filter((entry) => !entry.saved).map((entry) => entry.card);
    const known = new Set([...list.children, ...leaving].map((card) => card.dataset.number));
    list.append(...comments.filter(({ number }) => !known.has(String(number))).map(cardFor));
    select(list.contains(current) ? current : list.firstElementChild, { focus: false });
  });
}

export function showCounts({ queue, decisions }) {
  for (const filter of $$("#filters button")) {
    filter.lastElementChild.textContent = count(queue[filter.dataset.reason]);
  }
  $("#taught").textContent = `So far: ${count(decisions.approved)} approved, ${count(decisions.rejected)} rejected.`;
}

function cardFor(comment) {
  const onClick = (action) => (event) => {
    // The next card slides under the pointer, and a double click must not decide it too.
    if (event.detail > 1 && event.timeStamp - clickedAt < DOUBLE_CLICK_MS) return;
    clickedAt = event.timeStamp;
    decide(card, action);
  };
  const card = element(
    "li",
    { class: "card comment", tabindex: -1, "data-number": comment.number, focusin: () => select(card, { focus: false }) },
    element(
      "p",
      { class: "meta" },
      badge(comment.reason ?? "undecided"),
      scoreOf(comment.score),
      comment.language !== "en" && element("span", {}, languageName(comment.language)),
      idOf(comment),
      ago(comment.received_at),
    ),
    highlighted(comment.text, comment.spans),
    element(
      "div",
      { class: "actions" },
      Object.entries(ACTIONS).map(([key, action]) =>
        button(action.label, action.kind, onClick(action), { "aria-keyshortcuts": key }),
      ),
    ),
  );
  return card;
}

function select(card, { focus = true } = {}) {
  current?.removeAttribute("aria-current");
  current = card;
  current?.setAttribute("aria-current", "true");
  $("#queue-empty").hidden = Boolean(card);
  if (!focus) return;
  (card ?? $("#queue-empty")).focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

function decide(card, action) {
  const entry = { card, next: card.nextElementSibling, saved: false };
  const neighbour = entry.next ?? card.previousElementSibling;
  history.push(entry);
  card.remove();
  select(neighbour);
  inTurn(async () => {
    try {
      await send("PUT", `comments/${card.dataset.number}`, action.body);
    } catch (error) {
      history.splice(history.indexOf(entry), 1);
      if (error.status !== 404) putBack(entry);
      return toast(`Not saved. ${error.message}`, { error: true });
    }
    entry.saved = true;
    toast(action.done, { undoable: true });
    changed();
  });
  if (list.children.length < 5) poll();
}

function undo() {
  inTurn(async () => {
    const entry = history.findLast(({ saved }) => saved);
    if (!entry) return toast("There is nothing to undo.");
    try {
      await send("PUT", `comments/${entry.card.dataset.number}`, { decision: null });
      putBack(entry);
      toast("Undone.", { undoable: history.length > 1 });
    } catch (error) {
      toast(`Not undone. ${error.message}`, { error: true });
      if (error.status !== 404) return;
    }
    history.splice(history.indexOf(entry), 1);
    changed();
  });
}

function putBack({ card, next }) {
  list.insertBefore(card, list.contains(next) ? next : null);
  select(card);
}

$("#undo").addEventListener("click", undo);

for (const filter of $$("#filters button")) {
  filter.addEventListener("click", () => {
    reason = filter.dataset.reason;
    for (const other of $$("#filters button")) other.setAttribute("aria-pressed", other === filter);
    open();
  });
}

addEventListener("keydown", (event) => {
  if (!$("#queue-title").checkVisibility() || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (key === "j") select(current?.nextElementSibling ?? current);
  else if (key === "k") select(current?.previousElementSibling ?? current);
  else if (event.repeat) return;
  else if (key === "u") undo();
  else if (Object.hasOwn(ACTIONS, key) && list.contains(current)) decide(current, ACTIONS[key]);
  else return;
  event.preventDefault();
});
