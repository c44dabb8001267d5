// What the page knows, and its requests to the server.

/** Every address starts with the token, as this script's own does. */
export const API = new URL("api/", import.meta.url).href;

const ANSWERS_KEPT = 100;

export const state = {
  /** @type {Status | null} */
  status: null,
  /** Why the project cannot be read just now. @type {Fault | null} */
  fault: null,
  /** @type {Line[]} */
  lines: [],
  /** @type {"open" | "lost" | "refused"} */
  connection: "open",
  /** When the connection was last lost. */
  heard: "",
  /** @type {{ tone: Tone, text: string } | null} */
  toast: null,
  /** @type {(() => Child) | null} */
  dialog: null,
  /** Rises whenever what was fetched may be out of date. */
  epoch: 0,
};

export const changes = new EventTarget();
let isDue = false;

export function redraw() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    changes.dispatchEvent(new Event("change"));
  });
}

/** @param {string} path @param {RequestInit} [options] */
async function request(path, options) {
  const response = await fetch(API + path, options).catch(() => {
    throw new Error("omh cannot be reached.");
  });
  if (response.ok) return response.json();
  if (response.headers.get("content-type") !== "application/json") {
    throw new Error(await response.text());
  }
  const { cause, cure } = (await response.json()).error;
  throw new Error(`${cause} ${cure}`);
}

/** @type {Map<string, { version?: string, isLoading?: boolean, data?: any, error?: string }>} */
const fetched = new Map();

/**
 * What the server last said at `path`. It is asked again, in the background, after every change,
 * unless it is `fixed` by some name that changes with it.
 * @param {string} path
 * @returns {{ data?: any, error?: string }}
 */
export function resource(path, fixed = "") {
  const entry = fetched.get(path) ?? {};
  // The map's order is that of last use.
  fetched.delete(path);
  fetched.set(path, entry);
  const wanted = (!entry.error && fixed) || String(state.epoch);
  if (entry.version !== wanted && !entry.isLoading) {
    Object.assign(entry, { version: wanted, isLoading: true });
    request(path)
      .then((data) => Object.assign(entry, { data, error: undefined }))
      .catch((error) => (entry.error = error.message))
      .finally(() => {
        entry.isLoading = false;
        redraw();
      });
  }
  return entry;
}

/** Keeps only the latest answers, with which Back shows a view at once. */
export const forget = () =>
  [...fetched.keys()].slice(0, -ANSWERS_KEPT).map((it) => fetched.delete(it));

/** The key of each action that got no answer, so that sending it again does nothing more.
 * @type {Map<string, string>} */
const unanswered = new Map();

/** Takes an action, and throws the server's words if it is refused. @param {object} action */
export async function send(action) {
  const text = JSON.stringify(action);
  const key = unanswered.get(text) ?? crypto.randomUUID();
  unanswered.set(text, key);
  const answer = await request("actions", {
    method: "POST",
    body: JSON.stringify({ ...action, key }),
  });
  unanswered.delete(text);
  state.epoch += 1;
  redraw();
  return answer;
}

/** Takes an action and says how it went. @param {object} action @param {string} done */
export async function act(action, done) {
  try {
    toast("good", withNext(done, await send(action)));
    return true;
  } catch (error) {
    toast("bad", /** @type {Error} */ (error).message);
    return false;
  }
}

/** @param {string} done @param {{ next?: string } | null} answer */
export const withNext = (done, answer) => [done, answer?.next].filter(Boolean).join(" ");

let toastTimer = 0;

/** @param {Tone} tone @param {string} text */
export function toast(tone, text) {
  state.toast = { tone, text };
  clearTimeout(toastTimer);
  const hide = () => {
    state.toast = null;
    redraw();
  };
  toastTimer = setTimeout(hide, tone === "bad" ? 12000 : 4000);
  redraw();
}
