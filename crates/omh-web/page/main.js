// Draws the view that the address names, whenever anything changes.

import { h, patch } from "./dom.js";
import { listen } from "./events.js";
import { asLastHeard } from "./offline.js";
import { empty } from "./parts.js";
import { shell } from "./shell.js";
import { changes, forget, redraw, state } from "./store.js";
import { insights } from "./views/insights.js";
import { memory } from "./views/memory.js";
import { overview } from "./views/overview.js";
import { plan } from "./views/plan.js";
import { queue } from "./views/queue.js";
import { report } from "./views/report.js";
import { round } from "./views/round.js";
import { rounds } from "./views/rounds.js";

/** @type {Map<string, (status: Status) => Child>} */
const VIEWS = new Map(Object.entries({ overview, rounds, queue, plan, memory, insights, report }));

function draw() {
  const [, named, id] = /^#\/(\w+)(?:\/([\w-]+))?$/.exec(location.hash) ?? [];
  const name = VIEWS.has(named) ? named : "overview";
  const view = name === "rounds" && id ? round.bind(null, id) : VIEWS.get(name);
  const isLost = state.connection !== "open";
  const status = state.status && isLost ? asLastHeard(state.status, state.heard) : state.status;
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

/** How far each entry of the browser's history was scrolled. @type {Map<string, number>} */
const scrolled = new Map();
let entry = "";

/** Names the present entry of the history, unless Back or Forward has led to it. */
function enter() {
  entry = history.state ?? crypto.randomUUID();
  history.replaceState(entry, "");
}

history.scrollRestoration = "manual";
enter();
addEventListener("hashchange", () => {
  scrolled.set(entry, scrollY);
  enter();
  forget();
  draw();
  document.querySelector("main")?.focus({ preventScroll: true });
  scrollTo(0, scrolled.get(entry) ?? 0);
});

// The second click of a double click would hit whatever the first has put in the button's place.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !(event.target instanceof Element) || !event.target.closest("button"))
      return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

// The clocks move on.
setInterval(() => document.hidden || redraw(), 1000);
document.body.replaceChildren();
listen();
draw();
