// What the page knows, and its requests to the server.

/** Every address starts with the token, as this script's own does. */
export const API = new URL("api/", import.meta.url).href;

export const state = {
  /** @type {Status | null} */
  status: null,
  /** Why the project cannot be read just now. @type {Fault | null} */
  fault: null,
  /** @type {Line[]} */
  lines: [],
  /** @type {"open" | "lost" | "refused"} */
  connection: "open",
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
 * What the server last said at `path`. It is asked again, in the background, for a new `version`.
 * @param {string} path
 * @returns {{ data?: any, error?: string }}
 */
export function resource(path, version = "") {
  const entry = fetched.get(path) ?? {};
  fetched.set(path, entry);
  const wanted = `${state.epoch} ${version}`;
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

export const forget = () => fetched.clear();

/** Takes an action, and throws the server's words if it is refused. @param {object} action */
export async function send(action) {
  await request("actions", { method: "POST", body: JSON.stringify(action) });
  state.epoch += 1;
  redraw();
}

/** Takes an action and says how it went. @param {object} action @param {string} done */
export async function act(action, done) {
  try {
    await send(action);
    toast("good", done);
    return true;
  } catch (error) {
    toast("bad", /** @type {Error} */ (error).message);
    return false;
  }
}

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
