// Line drawings on a grid of 16.

import { h } from "./dom.js";

const RING = "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0";

const PATHS = {
  overview: "M2.5 2.5h4.5v6H2.5zM9.5 2.5h4v3h-4zM9.5 8h4v5.5h-4zM2.5 11H7v2.5H2.5z",
  rounds: "M10.5 8a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0M8 1.5v4M8 10.5v4",
  queue: "M6 4h8M6 8h8M6 12h8M2.5 4h.5M2.5 8h.5M2.5 12h.5",
  plan: "M3.5 1.8h6l3 3v9.4h-9zM6 8h4M6 11h4",
  memory: "M4 2h8v12l-4-3-4 3z",
  insights: "M3 13.5V9M8 13.5v-11M13 13.5V6",
  good: `${RING}M5.5 8.2l1.8 1.8 3.2-3.8`,
  bad: `${RING}M6 6l4 4M10 6l-4 4`,
  note: `${RING}M8 5v3.4M8 10.9v.1`,
  live: "M14 8a6 6 0 1 1-6-6",
  plain: RING,
  pause: "M5.5 3.5v9M10.5 3.5v9",
  resume: "M5 3l7.5 5L5 13z",
  stop: "M4 4h8v8H4z",
  add: "M8 3v10M3 8h10",
  branch: "M4.5 2v12M11.5 2v3c0 3.5-7 2-7 6",
  theme: `${RING}M8 2v12M8 5h5M8 8h6M8 11h5`,
  chevron: "M6 4l4 4-4 4",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0M10.3 10.3L14 14",
  comment: "M2.5 3h11v8H7l-2.5 2.5V11h-2z",
};

/** @param {keyof typeof PATHS} name */
export const icon = (name) =>
  h(
    "svg.icon",
    { viewBox: "0 0 16 16", "aria-hidden": "true", class: `icon-${name}` },
    h("path", { d: PATHS[name] }),
  );
