// Building the page. Strings only ever become text nodes, so a comment can't be markup.

export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];

export const element = (tag, ...rest) => fill(document.createElement(tag), ...rest);
export const shape = (tag, ...rest) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

function fill(node, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const count = (number) => number.toLocaleString("en");

export function ago(moment) {
  const seconds = (Date.now() - new Date(moment)) / 1000;
  const [unit, size] =
    Object.entries({ day: 86400, hour: 3600, minute: 60 }).find(([, size]) => seconds >= size) ?? [];
  const words = unit
    ? new Intl.RelativeTimeFormat("en").format(-Math.floor(seconds / size), unit)
    : "just now";
  return element("time", { datetime: moment, title: new Date(moment).toLocaleString() }, words);
}

let fading;

/** Say what just happened. An error stays longer. */
export function toast(message, { error = false, undoable = false } = {}) {
  $("#toast-text").textContent = message;
  $("#toast").className = error ? "shown failed" : "shown";
  $("#undo").hidden = !undoable;
  clearTimeout(fading);
  fading = setTimeout(() => ($("#toast").className = ""), error || undoable ? 10000 : 4000);
}

/** Wrap a task so that it runs once typing pauses. */
export function afterPause(task) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(task, 150);
  };
}
