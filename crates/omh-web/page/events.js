// The stream from the server, kept open through dropped connections.

import { API, redraw, state } from "./store.js";

const LINES_KEPT = 200;
const RETRY_MS = 2000;

/** @type {EventSource | null} */
let source = null;
/** A browser allows six connections to a server, so of the hidden tabs only one listens. */
let listensWhenHidden = false;

export function listen() {
  document.addEventListener("visibilitychange", adjust);
  navigator.locks.request(API, () => {
    listensWhenHidden = true;
    adjust();
    return new Promise(() => {});
  });
  adjust();
}

function adjust() {
  if (document.hidden && !listensWhenHidden) disconnect();
  else source ??= connect();
}

function disconnect() {
  source?.close();
  source = null;
}

function connect() {
  const opened = new EventSource(`${API}events`);
  /** @param {string} name @param {(data: any) => void} take */
  const on = (name, take) =>
    opened.addEventListener(name, (event) => {
      take(event.data && JSON.parse(event.data));
      redraw();
    });
  on("open", () => {
    if (state.connection !== "open") state.epoch += 1;
    state.connection = "open";
  });
  on("status", (status) => Object.assign(state, { status, fault: null }));
  on("fault", (fault) => (state.fault = fault));
  on("change", () => (state.epoch += 1));
  on("lines", (/** @type {Line[]} */ lines) => {
    const last = state.lines.at(-1)?.number ?? 0;
    const all = [...state.lines, ...lines.filter((it) => it.number > last)];
    state.lines = withoutPastActivity(all).slice(-LINES_KEPT);
  });
  on("error", () => {
    if (state.connection === "open") state.heard = new Date().toISOString();
    state.connection = "lost";
    // The browser tries again by itself, unless the server answered with a refusal.
    if (opened.readyState === EventSource.CLOSED) recover();
  });
  return opened;
}

/** What led up to a step is of interest only until the step is taken. @param {Line[]} lines */
function withoutPastActivity(lines) {
  const steps = lines.filter((it) => it.tone !== "activity" && it.tone !== "start");
  const [isStep, latest] = [new Set(steps), new Map(steps.map((it) => [it.round, it.number]))];
  return lines.filter((it) => isStep.has(it) || it.number > (latest.get(it.round) ?? 0));
}

async function recover() {
  const response = await fetch(`${API}status`).catch(() => null);
  if (response?.status === 403) {
    state.connection = "refused";
  } else {
    if (response && !response.ok) state.fault = (await response.json()).error;
    disconnect();
    setTimeout(adjust, RETRY_MS);
  }
  redraw();
}
