// The community's settings, and importing and exporting its decisions.

import { changed, send } from "./api.js";
import { $, $$, count, element, toast } from "./dom.js";

const TOO_LARGE = "This file is too large to upload. Split it, or run “comity community import” on the server.";

const fields = $("#settings-form").elements;

export function open({ settings }) {
  fields.learning.checked = settings.learning;
  fields.hold.checked = settings.unsupported === "hold";
  fields.cutoff.value = settings.cutoff;
  $("#retention").textContent =
    `The queue keeps up to ${count(settings.queue_size)} comments for ${settings.queue_days} day${settings.queue_days > 1 ? "s" : ""}. ` +
    "Decided comments are kept until erased, and no others are stored.";
}

$("#settings-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  await send("PATCH", "settings", {
    learning: fields.learning.checked,
    unsupported: fields.hold.checked ? "hold" : "refuse",
    cutoff: fields.cutoff.valueAsNumber,
  });
  toast("Settings saved.");
});

/** The file reader names a command's options, which here are the fields of the form. */
function inFormsWords(message) {
  return message
    .replace(/ [^.]* --format lines\./, "") // Such a file would have no labels.
    .replace(/--([a-z-]+)( ?)/g, (whole, option, beforeValue) => {
      const field = $("#import").elements[option.replace("-", "_")];
      const label = field?.labels?.[0].querySelector("span").firstChild.textContent;
      return label ? `the “${label}” field${beforeValue && ": "}` : whole;
    });
}

$("#import").addEventListener("submit", async (event) => {
  event.preventDefault();
  const { file, positive, ...others } = Object.fromEntries(new FormData(event.target));
  const labels = positive.split(",").map((label) => ["positive", label.trim()]);
  const query = [["name", file.name], ...Object.entries(others), ...labels].filter(([, value]) => value);
  const result = $("#import-result");
  result.className = "";
  result.textContent = "Importing…";
  try {
    const done = await (await send("POST", `import?${new URLSearchParams(query)}`, file)).json();
    result.textContent = `Recorded ${count(done.recorded)}, unchanged ${count(done.unchanged)}, blank ${count(done.skipped)}. The file rejects ${count(done.rejected)} and approves the rest.`;
    event.target.reset(); // The next file may mean the opposite by the same labels.
    changed();
  } catch (error) {
    result.className = "error";
    result.textContent = error.status === 413 ? TOO_LARGE : inFormsWords(error.message);
    if (result.textContent.includes("” field")) $("#import details").open = true;
  }
  result.scrollIntoView({ block: "nearest" });
});

for (const button of $$("[data-export]")) {
  button.addEventListener("click", async () => {
    const format = button.dataset.export;
    const href = URL.createObjectURL(await (await send("GET", `export?format=${format}`)).blob());
    element("a", { href, download: `decisions.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
}
