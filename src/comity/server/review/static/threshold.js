// The threshold slider, and what each position would do to past decisions.

import { get, send } from "./api.js";
import { $, count, element, shape, toast } from "./dom.js";

const BINS = 50;
const EXAMPLES = 3;

const slider = $("#threshold");
let state;

export async function open() {
  state = await get("threshold");
  state.decisions = state.decisions.filter(({ score }) => score !== null);
  slider.value = state.chosen ?? state.automatic;
  const own = `The model's own threshold is ${state.automatic.toFixed(2)}`;
  const basis = state.decisions.length
    ? `Measured on your latest ${count(state.decisions.length)} decisions, each scored by a fit that left it out. Comments that nobody decided aren't counted.`
    : "Once you have decided some comments, this shows what each threshold would do to them.";
  $("#threshold-note").textContent = `${own}${state.chosen === null ? ", and is in use" : ""}. ${basis}`;
  $("#threshold-auto").hidden = state.chosen === null;
  $("#threshold-save").disabled = true;
  draw();
}

function draw() {
  const threshold = slider.valueAsNumber;
  const nearestFirst = state.decisions.toSorted(
    (a, b) => Math.abs(a.score - threshold) - Math.abs(b.score - threshold),
  );
  const effect = (title, kind, rejected, flagged) => {
    const side = nearestFirst.filter((decision) => decision.rejected === rejected);
    const found = side.filter(({ score }) => score >= threshold === flagged);
    return element(
      "div",
      { class: `effect ${kind}` },
      element("h3", {}, title),
      element("p", {}, element("b", {}, count(found.length)), ` of ${count(side.length)} ${rejected ? "rejected" : "approved"}`),
      element("ul", {}, found.slice(0, EXAMPLES).map(({ text }) => element("li", { dir: "auto" }, text))),
    );
  };
  $("#threshold-value").textContent = threshold.toFixed(2);
  $("#effects").replaceChildren(
    effect("Caught", "caught", true, true),
    effect("Wrongly flagged", "wrong", false, true),
    effect("Missed", "missed", true, false),
  );
  drawHistogram(threshold);
}

/** Rejected comments stand above the middle, and approved ones hang below it. */
function drawHistogram(threshold) {
  const sides = [Array(BINS).fill(0), Array(BINS).fill(0)];
  for (const { score, rejected } of state.decisions) {
    sides[Number(rejected)][Math.min(BINS - 1, Math.floor(score * BINS))] += 1;
  }
  const most = Math.max(1, ...sides.flat());
  const bars = sides.flatMap((bins, rejected) =>
    bins.map((number, bin) => {
      const height = 39 * Math.sqrt(number / most);
      const flagged = (bin + 0.5) / BINS >= threshold;
      const kind = [["cleared", "wrong"], ["missed", "caught"]][rejected][Number(flagged)];
      return shape("rect", { x: bin * 10 + 1, y: rejected ? 39.5 - height : 40.5, width: 8, height, class: kind });
    }),
  );
  const x = threshold * 500;
  $("#histogram").replaceChildren(...bars, shape("line", { x1: x, x2: x, y1: 0, y2: 80 }));
  $("#histogram").classList.toggle("blank", !state.decisions.length);
}

async function save(threshold) {
  await send("PATCH", "settings", { threshold });
  await open();
  slider.focus();
  toast("Threshold saved.");
}

slider.addEventListener("input", () => {
  $("#threshold-save").disabled = false;
  draw();
});
$("#threshold-save").addEventListener("click", () => save(slider.valueAsNumber));
$("#threshold-auto").addEventListener("click", () => save(null));
