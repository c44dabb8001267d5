// The morning report.

import { h } from "../dom.js";
import { heading, loaded, prose } from "../parts.js";
import { API } from "../store.js";

export const report = () => [
  heading(
    "Morning report",
    "What landed, what did not, and what needs you.",
    h("a.button", { href: `${API}report.md`, download: "report.md" }, "Download as Markdown"),
  ),
  loaded("report", (it) => h("article.card.plan", {}, prose(it))),
];
