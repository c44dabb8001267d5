// Draws the view that the address names, whenever anything changes.

import { h, patch } from "./dom.js";
import { listen } from "./events.js";
import { empty } from "./parts.js";
import { shell } from "./shell.js";
import { changes, forget, redraw, state } from "./store.js";
import { insights } from "./views/insights.js";
import { memory } from "./views/memory.js";
import { overview } from "./views/overview.js";
import { plan } from "./views/plan.js";
import { queue } from "./views/queue.js";
import { round } from "./views/round.js";
import { rounds } from "./views/rounds.js";

/** @type {Map<string, (status: Status) => Child>} */
const VIEWS = new Map(Object.entries({ overview, rounds, queue, plan, memory, insights }));

function draw() {
  const [, named, id] = /^#\/(\w+)(?:\/([\w-]+))?$/.exec(location.hash) ?? [];
  const name = VIEWS.has(named) ? named : "overview";
  const view = name === "rounds" && id ? round.bind(null, id) : VIEWS.get(name);
  const { status } = state;
  const content = status ? view?.(status) : !state.fault && empty("Loading…");
  patch(document.body, shell(name, h("div.view", { key: location.hash }, content)));

  const waiting = status?.pending.length ? `(${status.pending.length}) ` : "";
  document.title = status ? `${waiting}${status.name} · omh` : "omh";
  const dialog = document.querySelector("dialog");
  if (dialog && !dialog.open && !shown.has(dialog)) {
    shown.add(dialog);
    dialog.showModal();
  }
}

/** A dialog that was closed is still there until its event comes. @type {WeakSet<Element>} */
const shown = new WeakSet();

changes.addEventListener("change", draw);
addEventListener("hashchange", () => {
  forget();
  draw();
  document.querySelector("main")?.focus();
  scrollTo(0, 0);
});
// The clocks move on.
setInterval(() => document.hidden || redraw(), 1000);
document.body.replaceChildren();
listen();
draw();
