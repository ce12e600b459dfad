// The community's settings, and importing and exporting its decisions.

import { changed, send } from "./api.js";
import { $, $$, count, element, toast } from "./dom.js";

const fields = $("#settings-form").elements;

export function open({ settings }) {
  fields.learning.checked = settings.learning;
  fields.hold.checked = settings.unsupported === "hold";
  fields.cutoff.value = settings.cutoff;
  $("#retention").textContent =
    `The queue keeps up to ${count(settings.queue_size)} comments for ${settings.queue_days} days. ` +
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

$("#import").addEventListener("submit", async (event) => {
  event.preventDefault();
  const { file, positive, ...columns } = Object.fromEntries(new FormData(event.target));
  const labels = positive.split(",").map((label) => ["positive", label.trim()]);
  const query = [["name", file.name], ...Object.entries(columns), ...labels].filter(([, value]) => value);
  const result = $("#import-result");
  result.className = "";
  result.textContent = "Importing…";
  try {
    const done = await (await send("POST", `import?${new URLSearchParams(query)}`, file)).json();
    result.textContent = `Recorded ${count(done.recorded)}, unchanged ${count(done.unchanged)}, blank ${count(done.skipped)}. The file rejects ${count(done.rejected)} and approves the rest.`;
    changed();
  } catch (error) {
    // The file reader names a command's options, which here are the fields of this form.
    const option = /--(text-column|label-column|positive)/;
    if (option.test(error.message)) $("#import details").open = true;
    result.className = "error";
    result.textContent = error.message.replace(option, "“Columns and labels”");
  }
});

for (const button of $$("[data-export]")) {
  button.addEventListener("click", async () => {
    const format = button.dataset.export;
    const href = URL.createObjectURL(await (await send("GET", `export?format=${format}`)).blob());
    element("a", { href, download: `decisions.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
}
