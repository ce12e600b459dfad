// Past decisions: finding, reversing and deleting them.

import { changed, get, send } from "./api.js";
import { badge, button, highlighted, idOf } from "./comment.js";
import { $, afterPause, ago, element, toast } from "./dom.js";

const SHOWN = 50;

export async function open() {
  const search = $("#search").value.trim();
  const comments = await get(`decisions?${new URLSearchParams({ search })}`);
  if (search !== $("#search").value.trim()) return;
  $("#decided").replaceChildren(...comments.map(cardFor));
  const none = search ? "No decision matches." : "No decisions yet.";
  const more = comments.length === SHOWN ? `These are the latest ${SHOWN}. Search to find older ones.` : "";
  $("#decided-note").textContent = comments.length ? more : none;
}

function cardFor(comment) {
  const path = `comments/${comment.number}`;
  const replace = (other, message) => {
    const focus = other ?? card.nextElementSibling ?? $("#search");
    card.replaceWith(...(other ? [other] : []));
    focus.focus({ preventScroll: true });
    toast(message);
    changed();
  };
  const change = (decision) => async () => {
    const now = await (await send("PUT", path, { decision })).json();
    replace(decision && cardFor(now), decision ? `Now ${decision}.` : "Back in the queue.");
  };
  const erase = async () => {
    if (!confirm("Erase this comment for good? Models that learned from it will be replaced.")) return;
    await send("DELETE", path);
    replace(null, "Erased.");
  };
  const card = element(
    "li",
    { class: "card comment", tabindex: -1 },
    element(
      "p",
      { class: "meta" },
      badge(comment.decision),
      !comment.teach && element("span", {}, "without teaching"),
      element("span", {}, "by ", element("bdi", {}, comment.decided_by)),
      idOf(comment),
      ago(comment.decided_at),
    ),
    highlighted(comment.text),
    element(
      "div",
      { class: "actions" },
      comment.decision === "approved"
        ? button("Reject instead", "", change("rejected"))
        : button("Approve instead", "", change("approved")),
      button("Requeue", "plain", change(null)),
      button("Erase", "plain", erase),
    ),
  );
  return card;
}

$("#search").addEventListener("input", afterPause(open));
