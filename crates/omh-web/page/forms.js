// Asking a person for words.

import { h } from "./dom.js";
import { drafted, keep } from "./drafts.js";
import { callout, words } from "./parts.js";
import { act, redraw, send, state, toast, withNext } from "./store.js";

/**
 * A handler that takes no second submission until the first is answered.
 * @param {(values: FormData, form: HTMLFormElement) => Promise<void>} submit
 */
const submitting = (submit) => async (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  await submit(new FormData(form), form).finally(() => (form.ariaBusy = null));
};

/**
 * One field and its button.
 * @param {{ key: string, label: string, button: string, done: string,
 *   action: (text: string) => object }} options
 */
export function oneLine({ key, label, button, done, action }) {
  const onsubmit = submitting(async (values, form) => {
    if (!(await act(action(String(values.get("text"))), done))) return;
    form.reset();
    keep(key, null);
  });
  const names = { name: "text", placeholder: label, "aria-label": label };
  return h(
    "form.one-line",
    { onsubmit, ...drafted(key) },
    h("input", { ...names, required: true, autocomplete: "off" }),
    h("button", {}, button),
  );
}

/** @param {string} label @param {Tree} control */
export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);

/**
 * Opens a dialog that stays, with what was typed, until its action is taken or it is dismissed.
 * What was typed is kept under `key`. An `action` that gives nothing has needed no server.
 * @param {{ title: string, key?: string, body: Child, button: string, done: string,
 *   action: (values: FormData) => object | void }} options
 */
export function ask({ title, key = title, body, button, done, action }) {
  let refusal = "";
  const close = () => document.querySelector("dialog")?.close();
  const onsubmit = submitting(async (values) => {
    try {
      const request = action(values);
      const answer = request ? await send(request) : null;
      keep(key, null);
      close();
      toast("good", withNext(done, answer));
    } catch (error) {
      refusal = /** @type {Error} */ (error).message;
      redraw();
    }
  });
  const onclose = () => {
    state.dialog = null;
    redraw();
  };
  state.dialog = () =>
    h(
      "dialog",
      { "aria-label": title, onclose },
      h(
        "form",
        { onsubmit, ...drafted(key) },
        h("h2", {}, title),
        body,
        refusal && h("div", { role: "alert" }, callout("bad", words(refusal))),
        h(
          "footer",
          {},
          h("button", { type: "button", onclick: close }, "Cancel"),
          h("button.primary", {}, button),
        ),
      ),
    );
  redraw();
}
