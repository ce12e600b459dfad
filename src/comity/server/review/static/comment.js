// The parts that every view of a comment is made of.

import { element } from "./dom.js";

const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });

/** The text with its spans marked. Their offsets count code points, not UTF-16 units. */
export function highlighted(text, spans = []) {
  const letters = [...text];
  const parts = [];
  let at = 0;
  for (const { start, end } of spans) {
    parts.push(letters.slice(at, start).join(""));
    parts.push(element("mark", {}, letters.slice(Math.max(at, start), end).join("")));
    at = Math.max(at, end);
  }
  parts.push(letters.slice(at).join(""));
  const scrolls = letters.length > 400 || text.split("\n").length > 6;
  return element("p", { dir: "auto", class: scrolls ? "text long" : "text", ...(scrolls && { tabindex: 0 }) }, parts);
}

export const badge = (kind, words = kind) => element("span", { class: `badge ${kind}` }, words);

/** Rounded down, so that a score just under the threshold doesn't seem to reach it. */
export const scoreOf = (score) =>
  score !== null && element("span", { class: "score" }, `Score ${(Math.floor(score * 100) / 100).toFixed(2)}`);

export const idOf = ({ id }) => id && element("bdi", { class: "id" }, id);

export const languageName = (code) => (code === "und" ? "Unknown language" : LANGUAGES.of(code));

export const button = (label, kind, click, attributes = {}) =>
  element("button", { class: kind, click, ...attributes }, label);
