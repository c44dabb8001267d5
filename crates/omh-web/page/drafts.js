// What a person has typed and not sent, which outlasts a change of view and a reload.

/** @param {string} key @returns {any} */
export const draft = (key) => JSON.parse(sessionStorage.getItem(`draft ${key}`) ?? "null");

/** @param {string} key @param {unknown} value null discards it */
export function keep(key, value) {
  if (value === null) sessionStorage.removeItem(`draft ${key}`);
  else sessionStorage.setItem(`draft ${key}`, JSON.stringify(value));
}

/** The props of a form whose fields are kept under `key`. @param {string} key */
export const drafted = (key) => ({
  oncreate: (/** @type {HTMLFormElement} */ form) => {
    for (const [name, value] of Object.entries(draft(key) ?? {})) {
      Object.assign(form.elements.namedItem(name) ?? {}, { value });
    }
  },
  oninput: (/** @type {Event} */ event) => {
    const form = /** @type {HTMLFormElement} */ (event.currentTarget);
    keep(key, Object.fromEntries(new FormData(form)));
  },
});
