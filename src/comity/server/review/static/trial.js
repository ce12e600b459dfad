// The box for trying any text.

import { send } from "./api.js";
import { badge, highlighted, languageName, scoreOf } from "./comment.js";
import { $, afterPause, element } from "./dom.js";

export function open() {
  $("#trial").focus();
  return score();
}

async function score() {
  const text = $("#trial").value;
  if (!text.trim()) return $("#trial-result").replaceChildren();
  const verdict = await (await send("POST", "try", { text })).json();
  if (text === $("#trial").value) $("#trial-result").replaceChildren(result(text, verdict));
}

function result(text, verdict) {
  const meters = Object.entries(verdict.attributes).map(([key, value]) => {
    const name = key.replaceAll("_", " ");
    return element(
      "li",
      {},
      element("span", {}, name),
      element("progress", { value, "aria-label": name }),
      value.toFixed(2),
    );
  });
  const detail = verdict.supported
    ? `threshold ${verdict.threshold.toFixed(2)}`
    : languageName(verdict.language);
  return element(
    "div",
    { class: "card comment" },
    element("p", { class: "meta" }, badge(verdict.reason ?? "passes"), scoreOf(verdict.score), detail),
    highlighted(text, verdict.spans),
    element("ul", { class: "meters" }, meters),
  );
}

$("#trial").addEventListener("input", afterPause(score));
