// What stands around every view: the navigation, the run's state and its controls.

import { h } from "./dom.js";
import { sentence } from "./format.js";
import { ask } from "./forms.js";
import { icon } from "./icons.js";
import { callout, words } from "./parts.js";
import { API, act, state } from "./store.js";

const PAGES = /** @type {const} */ (["overview", "rounds", "queue", "plan", "memory", "insights"]);
const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";

/** @param {string} current @param {Child} view */
export function shell(current, view) {
  const { status, toast } = state;
  const skip = () => document.querySelector("main")?.focus();
  return [
    h("button.skip", { onclick: skip }, "Skip to the content"),
    h(
      "header.top",
      {},
      h(
        "div.project",
        {},
        h("img", { src: new URL("../icon.svg", API).href, alt: "omh", width: 26, height: 26 }),
        h("strong", {}, status?.name),
        status?.branch && h("span.branch", {}, icon("branch"), h("span", {}, status.branch)),
      ),
      h(
        "nav",
        { "aria-label": "Pages" },
        PAGES.map((page) => link(page, current)),
      ),
      h("div.controls", {}, status && controls(status), themeButton()),
    ),
    h("main", { tabindex: -1 }, h("div.alerts", { role: "alert" }, alerts()), view),
    h("div.toasts", { role: "status" }, toast && callout(toast.tone, words(toast.text))),
    state.dialog?.(),
  ];
}

/** @param {typeof PAGES[number]} page @param {string} current */
function link(page, current) {
  const waiting = page === "overview" && state.status?.pending.length;
  return h(
    "a",
    { href: `#/${page}`, "aria-current": page === current && "page" },
    icon(page),
    h("span", {}, sentence(page)),
    !!waiting && h("span.tally", { title: "Waiting for you" }, waiting),
  );
}

/** @param {Status} status */
function controls(status) {
  if (state.connection !== "open") return h("span.state.bad", {}, "Offline");
  const tone = {
    running: "live",
    paused: "note",
    interrupted: "bad",
    idle: "plain",
    unknown: "bad",
  }[status.state];
  const seen = { state: status.state, run: status.run && { started: status.run.started } };
  const pause = () => act({ action: "pause", seen }, "Paused. The edits so far are kept.");
  const resume = () => act({ action: "resume", seen }, "Resumed.");
  const isPaused = status.state === "paused";
  return [
    h("span.state", { class: tone }, sentence(status.state)),
    (isPaused || status.state === "running") && [
      isPaused ? control("resume", resume) : control("pause", pause),
      control("stop", () => confirmStop({ run: seen.run })),
    ],
  ];
}

/** @param {"pause" | "resume" | "stop"} name @param {() => void} onclick */
const control = (name, onclick) =>
  h("button", { onclick, "aria-label": sentence(name) }, icon(name), h("span", {}, sentence(name)));

/** @param {object} seen */
const confirmStop = (seen) =>
  ask({
    title: "Stop the run?",
    body: h(
      "p",
      {},
      words(
        "No work is lost, but a call that is cut short is paid for and made again. Only `omh run` in a terminal starts the run again.",
      ),
    ),
    button: "Stop the run",
    done: "Stopped.",
    action: () => ({ action: "stop", seen }),
  });

function themeButton() {
  const onclick = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const other = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    root.dataset.theme = other === system ? "" : other;
    localStorage.setItem("theme", root.dataset.theme);
  };
  const label = "Switch between light and dark";
  return h("button.bare", { onclick, "aria-label": label, title: label }, icon("theme"));
}

function alerts() {
  const { connection, fault } = state;
  if (connection === "refused") {
    return callout("bad", words("This address no longer works. `omh web` prints a new one."));
  }
  if (fault) return callout("bad", h("strong", {}, words(fault.cause)), " ", words(fault.cure));
  const lost =
    "The connection is lost, so this may be out of date. Trying again… " +
    "If omh has ended, `omh web` serves the dashboard again.";
  return connection === "lost" && callout("note", words(lost));
}
