// The chart of quality by model version. The table beside it has the same figures.

import { shape } from "./dom.js";

const HEIGHT = 200;
const MARGIN = { left: 44, right: 20, top: 14, bottom: 26 };

export function qualityChart(versions, live, width) {
  const values = versions.flatMap((version) => [version.agreement, version.built_in_agreement]);
  const low = Math.max(0, Math.ceil(Math.min(...values) * 10 - 1.2));
  const high = Math.min(10, Math.floor(Math.max(...values) * 10 + 1.2));
  const step = (width - MARGIN.left - MARGIN.right) / versions.length;
  const x = (index) => MARGIN.left + step * (index + 0.5);
  const y = (value) => MARGIN.top + ((HEIGHT - MARGIN.top - MARGIN.bottom) * (high - value * 10)) / (high - low);

  const grid = Array.from({ length: high - low + 1 }, (_, index) => (low + index) / 10).flatMap((value) => [
    shape("line", { x1: MARGIN.left, x2: width, y1: y(value), y2: y(value) }),
    shape("text", { x: MARGIN.left - 8, y: y(value) + 4, "text-anchor": "end" }, `${Math.round(100 * value)}%`),
  ]);
  const labels = versions.map(
    ({ number }, index) =>
      index % Math.ceil(34 / step) === 0 &&
      shape("text", { x: x(index), y: HEIGHT - 6, "text-anchor": "middle" }, `v${number}`),
  );
  const series = (name, kind) =>
    shape(
      "g",
      { class: kind },
      shape("polyline", { points: versions.map((version, index) => `${x(index)},${y(version[name])}`).join(" ") }),
      versions.map((version, index) =>
        shape("circle", { cx: x(index), cy: y(version[name]), r: kind === "own" && version.number === live ? 7 : 3.5 }),
      ),
    );
  return shape(
    "svg",
    { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": "Quality by version, as in the table below" },
    grid,
    labels,
    series("built_in_agreement", "base"),
    series("agreement", "own"),
  );
}
