// What the project has learned, and the rules that it works by.

import { h } from "../dom.js";
import { count, sentence } from "../format.js";
import { icon } from "../icons.js";
import {
  badge,
  card,
  codes,
  empty,
  facts,
  fold,
  heading,
  loaded,
  roundLink,
  words,
} from "../parts.js";
import { redraw, resource } from "../store.js";

/** @typedef {{ entries: Entry[], rules: Rule[] }} Remembered */

let query = "";

export function memory() {
  const oninput = (/** @type {InputEvent} */ event) => {
    query = /** @type {HTMLInputElement} */ (event.target).value;
    redraw();
  };
  const label = "Search memory and rules";
  const input = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    value: query,
    oninput,
  });
  return [
    heading(
      "Memory",
      "What later roles are told, and what shows it.",
      h("div.search", {}, icon("search"), input),
    ),
    loaded("memory", (/** @type {Remembered} */ all) => {
      const wanted = query.trim();
      const found = wanted ? resource(`memory?q=${encodeURIComponent(wanted)}`).data : all;
      const matches = (/** @type {Rule} */ it) =>
        Object.values(it).join(" ").toLowerCase().includes(wanted.toLowerCase());
      return [
        group(
          "Rules",
          all.rules,
          all.rules.filter(matches),
          rule,
          'No rule yet. `omh remember "…"` makes one.',
        ),
        found
          ? group(
              "Facts and lessons",
              all.entries,
              found.entries,
              entry,
              "Nothing has been learned yet.",
            )
          : empty("Searching…"),
      ];
    }),
  ];
}

/**
 * @template {object} T
 * @param {string} title @param {T[]} items @param {T[]} found
 * @param {(item: T) => Child} show @param {string} none
 */
function group(title, items, found, show, none) {
  return card(
    title,
    h("small", {}, query ? `${found.length} of ${items.length}` : items.length),
    found.map(show),
    !found.length && empty(items.length ? "Nothing matches." : words(none)),
  );
}

/** @param {Rule} it */
function rule(it) {
  const summary = [
    h("span.grow", {}, words(it.harness_rule)),
    it.confirmed && badge("good", "Confirmed"),
    it.scope && badge("plain", it.scope),
  ];
  return fold(`rule ${it.id}`, summary, () =>
    facts([
      ["When", it.trigger],
      ["Do", it.preferred_behavior],
      ["It prevents", it.failure_avoided],
      ["It shows in", it.verification_cue],
      ["Applies to", it.scope_value],
      ["Rests on", it.authority && sentence(it.authority)],
      ["Rule", codes([it.id])],
    ]),
  );
}

/** @param {Entry} it */
function entry(it) {
  const summary = [
    h("span.grow", {}, words(it.text)),
    it.stale && badge("note", "Stale"),
    it.status === "known"
      ? badge("plain", it.kind)
      : badge(it.status === "refuted" ? "bad" : "note", sentence(it.status)),
    h("small.optional", {}, `${it.tier}, weight ${it.weight}`),
  ];
  return fold(`entry ${it.id}`, summary, () =>
    facts([
      ["Evidence", it.evidence.map((text) => h("p", {}, withRounds(text)))],
      ["Files", codes(it.paths)],
      ["Why it is kept", it.why],
      ["Use", `Shown in ${count(it.shown, "round")}; ${it.helped} passed at the first attempt`],
      ["From", sentence(it.origin)],
      ["Entry", codes([it.id])],
    ]),
  );
}

/** @param {string} text */
const withRounds = (text) =>
  text
    .split(/\b(R-[0-9a-z]{14})\b/)
    .map((it, at) => (at % 2 ? h("a", { href: roundLink(it), title: it }, "(see the round)") : it));
