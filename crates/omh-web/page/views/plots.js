// Plots whose marks stretch with the page while their text keeps its size.

import { h } from "../dom.js";

/** The labels from the bottom up, and at the left and right ends.
 * @typedef {{ up: string[], along: string[] }} Axes */

/** @param {Axes} axes @param {Child} marks @param {{ tone: string, name: string }[]} series */
const plot = ({ up, along }, marks, series) =>
  h(
    "figure.plot",
    {},
    h(
      "div.up",
      {},
      up.map((it) => h("span", {}, it)),
    ),
    h("div.marks", {}, marks),
    h(
      "div.along",
      {},
      along.map((it) => h("span", {}, it)),
    ),
    series.length > 1 &&
      h(
        "figcaption",
        {},
        series.map((it) => h("span", {}, h("i", { class: it.tone }), it.name)),
      ),
  );

/**
 * @param {{ title: string, shares: number[] }[]} bars each with a share for each series
 * @param {{ tone: string, name: string }[]} series
 * @param {Axes} axes
 */
export function columns(bars, series, axes) {
  /** @param {number} share @param {number} at */
  const piece = (share, at) =>
    h("i", { class: series[at].tone, style: { height: `${share * 100}%` } });
  const marks = bars.map(({ title, shares }) =>
    h("div.column", { role: "img", title, "aria-label": title }, shares.map(piece)),
  );
  return plot(axes, marks, series);
}

/** @param {{ name: string, shares: number[] }[]} series @param {Axes} axes */
export function curves(series, axes) {
  const lines = series.map(({ shares }, at) => {
    const drawn = shares.length > 1 ? shares : [...shares, ...shares];
    const points = drawn.map((share, step) => `${step / (drawn.length - 1)},${1 - share}`);
    return h("polyline", { class: `series-${at}`, points: points.join(" ") });
  });
  const svg = h(
    "svg",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" },
    lines,
  );
  return plot(
    axes,
    svg,
    series.map(({ name }, at) => ({ name, tone: `series-${at}` })),
  );
}
