// The workers of the run in progress.

import { h } from "../dom.js";
import { count } from "../format.js";
import { card, empty, mark } from "../parts.js";

/** @param {Status} status */
export function workers({ run }) {
  if (!run?.workers || run.ended) return null;
  return card(
    "Workers",
    h("small", {}, count(run.workers.length, "worker")),
    run.workers.length
      ? h("ol.rows", {}, run.workers.map(row))
      : empty("No worker is there. Start `omh worker` in a clone of the project."),
  );
}

/** @param {WorkerStatus} it */
const row = ({ name, doing }) =>
  h(
    "li",
    { key: name },
    h(
      "div.row",
      {},
      doing.length ? mark("live", "At work") : mark("plain", "Idle"),
      h("span.grow", {}, h("span.title", {}, name), h("small", {}, doing.join(" · ") || "idle")),
    ),
  );
