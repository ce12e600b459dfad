// Model versions: their quality, rolling back, and learning on demand.

import { get, send } from "./api.js";
import { qualityChart } from "./chart.js";
import { badge, button } from "./comment.js";
import { $, ago, count, element, toast } from "./dom.js";
import * as threshold from "./threshold.js";

const percent = (share) => `${(100 * share).toFixed(1)}%`;

let shown = null;
let learns = true;

export function open({ settings }) {
  shown = null;
  learns = settings.learning;
  return poll();
}

export async function poll() {
  const status = await get("model");
  const before = shown;
  shown = status;
  if (JSON.stringify(status) !== JSON.stringify(before)) draw(status);
  if (status.model_version !== before?.model_version) await threshold.open();
}

function draw({ versions, model_version: live, learning, note }) {
  const next = learns ? "Learning starts after 20 decisions." : "Learning is turned off in Settings.";
  const idle = note ?? `The built-in model is live. ${next}`;
  $("#learning-note").textContent = learning ? "Learning from your decisions…" : idle;
  $("#quality").hidden = !versions.length;
  if (versions.length) $("#chart").replaceChildren(qualityChart(versions, live, $("#chart").clientWidth));

  const row = (number, name, fitted, ...figures) => {
    const label = number < live ? "Roll back" : "Make live";
    const action = button(label, "", () => makeLive(number, name), { "aria-label": `${label}: ${name}` });
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, name),
      element("td", { class: "wide" }, fitted),
      figures.map((figure) => element("td", {}, figure)),
      element("td", {}, number === live ? badge("live") : action),
    );
  };
  $("#versions").replaceChildren(
    ...versions
      .toReversed()
      .map((v) => row(v.number, `v${v.number}`, ago(v.created_at), count(v.decisions), percent(v.agreement))),
    row(0, "Built-in", "–", "–", versions.length ? percent(versions.at(-1).built_in_agreement) : "–"),
  );
}

async function makeLive(version, name) {
  await send("PUT", "model", { version });
  await poll();
  $("#learn").focus({ preventScroll: true });
  toast(`${name} is live.`);
}

$("#learn").addEventListener("click", async () => {
  await send("POST", "model/learn");
  await poll();
});
addEventListener("resize", () => shown && $("#chart").clientWidth && draw(shown));
