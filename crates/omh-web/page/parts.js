// What several views are made of.

import { h } from "./dom.js";
import { dollars, percent } from "./format.js";
import { icon } from "./icons.js";
import { redraw, resource } from "./store.js";

/** @param {string} title @param {Child} aside @param {Child[]} body */
export const card = (title, aside, ...body) =>
  h("section.card", { key: title }, h("header", {}, h("h2", {}, title), aside), body);

/** @param {string} title @param {Child} about @param {Child} [action] */
export const heading = (title, about, action) =>
  h("header.heading", {}, h("div", {}, h("h1", {}, title), h("p.quiet", {}, about)), action);

/** @param {Tone} tone @param {Child} text */
export const badge = (tone, text) => h("span.badge", { class: tone }, text);

/** An icon that says `label` to those who cannot see it. @param {Tone} tone @param {string} label */
export const mark = (tone, label) =>
  h("span.mark", { class: tone, role: "img", "aria-label": label, title: label }, icon(tone));

/** @param {Child} text */
export const empty = (text) => h("p.empty", {}, text);

/** @param {Tone} tone @param {Child[]} body */
export const callout = (tone, ...body) =>
  h("div.callout", { class: tone }, icon(tone), h("div", {}, body));

/** @param {number} share @param {Tone} [tone] */
export const bar = (share, tone = "live") =>
  h("div.bar", { class: tone }, h("div", { style: { width: percent(Math.min(1, share || 0)) } }));

/** Text in which backticks mark code. @param {string} text */
export const words = (text) =>
  text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part));

/** Long text that scrolls, by keyboard too. @param {string} text */
export const output = (text) => h("pre.output", { tabindex: 0 }, text);

/** @param {string} id */
export const roundLink = (id) => `#/rounds/${id}`;

/** Labelled values, without those that are empty. @param {[string, Child][]} pairs */
export const facts = (pairs) =>
  h(
    "dl.facts",
    {},
    pairs
      .filter(([, value]) => (Array.isArray(value) ? value.length : value))
      .map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value))),
  );

/** @param {string[]} items */
export const codes = (items) => items.map((it) => h("code.item", {}, it));

/** @param {string[]} items */
export const bullets = (items) =>
  items.length > 0 &&
  h(
    "ul.bullets",
    {},
    items.map((it) => h("li", {}, words(it))),
  );

/** What must be true after a task, by the ids that verdicts cite. @param {Task} task */
export const criteria = (task) =>
  (task.criteria.length ? task.criteria : [task.title]).map((text, at) => ({
    id: `C${at + 1}`,
    text,
  }));

/** @param {Task} task @param {[string, Child][]} [more] */
export const specification = (task, more = []) =>
  facts([
    ["Must be true", bullets(criteria(task).map((it) => it.text))],
    ["Details", task.details],
    ["Checks", codes(task.checks)],
    ["May change", task.owns.length ? codes(task.owns) : "The whole project"],
    ["May change tests", codes(task.changes_tests)],
    ["Milestone", task.milestone],
    ["The planner expects", task.prediction],
    ["Kind", `${task.category}, ${task.priority} priority, ${task.stakes} stakes`],
    ...more,
  ]);

/** @param {RoundSummary} round @returns {[Tone, string]} */
export function outcome({ verdict }) {
  if (verdict === "pass") return ["good", "Landed"];
  if (verdict === "revise") return ["live", "In flight"];
  return verdict === "escalate" ? ["note", "Held for a person"] : ["bad", "Blocked"];
}

/** @param {Spending} spending */
export function costByRole(spending) {
  const roles = Object.entries(spending);
  const hasCost = roles.some(([, it]) => it.cost_usd);
  /** @param {Usage} it */
  const size = (it) => (hasCost ? (it.cost_usd ?? 0) : it.input_tokens + it.output_tokens);
  const used = roles.filter(([, it]) => size(it)).sort(([, a], [, b]) => size(b) - size(a));
  if (!used.length) return empty("No agent has reported a cost.");
  const row = (/** @type {[string, Usage]} */ [role, it]) => [
    h("span", {}, role),
    bar(size(it) / size(used[0][1])),
    h("span.number", {}, hasCost ? `${it.estimated ? "~" : ""}${dollars(it.cost_usd)}` : `${size(it)} tokens`),
  ];
  return h("div.ranking", {}, used.map(row));
}

/** @type {Map<string, boolean>} */
const folds = new Map();

/**
 * A disclosure, whose body is built, and so fetched, only while it is open.
 * @param {string} key @param {Child} summary @param {() => Child} body
 */
export function fold(key, summary, body, openAtFirst = false) {
  if (!folds.has(key)) folds.set(key, openAtFirst);
  const open = folds.get(key);
  const ontoggle = (/** @type {ToggleEvent} */ event) => {
    folds.set(key, event.newState === "open");
    redraw();
  };
  return h(
    "details.fold",
    { key, open, ontoggle },
    h("summary", {}, icon("chevron"), summary),
    open && h("div.folded", {}, body()),
  );
}

/**
 * `show` of what the server says at `path`, once it has.
 * @param {string} path @param {unknown} version @param {(data: any) => Child} show
 */
export function loaded(path, version, show) {
  const { data, error } = resource(path, String(version));
  if (data !== undefined) return show(data);
  return error ? callout("bad", words(error)) : empty("Loading…");
}
