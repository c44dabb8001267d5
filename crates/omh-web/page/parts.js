// What several views are made of.

import { h } from "./dom.js";
import { cost, percent } from "./format.js";
import { icon } from "./icons.js";
import { redraw, resource, state } from "./store.js";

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

/** @type {Record<string, [Tone, string]>} */
const OUTCOMES = {
  "in-flight": ["live", "In flight"],
  interrupted: ["note", "Interrupted"],
  landed: ["good", "Landed"],
  reverted: ["note", "Reverted"],
  held: ["note", "Held for a person"],
  continued: ["plain", "Continued in a later round"],
  "given-up": ["plain", "Given up"],
  blocked: ["bad", "Blocked"],
};

/** @type {[Tone, string]} */
export const OUT_OF_TOUCH = ["note", "Not heard from"];

/** @param {RoundSummary} round */
export const outcome = (round) =>
  round.state === "in-flight" && state.connection !== "open" ? OUT_OF_TOUCH : OUTCOMES[round.state];

/** @param {Spending} spending */
export function costByRole(spending) {
  const roles = Object.entries(spending);
  const hasCost = roles.some(([, it]) => it.cost_usd);
  /** @param {Usage} it */
  const size = (it) => (hasCost ? (it.cost_usd ?? 0) : it.input_tokens + it.output_tokens);
  const used = roles.toSorted(([, a], [, b]) => size(b) - size(a));
  if (!used.some(([, it]) => size(it))) return empty("No agent has reported a cost.");
  const row = (/** @type {[string, Usage]} */ [role, it]) => [
    h("span", {}, role),
    bar(size(it) / size(used[0][1])),
    h("span.number", {}, hasCost ? cost(it) : `${size(it)} tokens`),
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
 * @param {string} path @param {(data: any) => Child} show @param {string} [fixed] as for `resource`
 */
export function loaded(path, show, fixed) {
  const { data, error } = resource(path, fixed);
  if (data === undefined) return error ? callout("bad", words(error)) : empty("Loading…");
  const isOutdated = error && state.connection === "open";
  return [isOutdated && callout("note", "This may be out of date. ", words(error)), show(data)];
}

/** The tags are the server's own, and no attribute comes from the text.
 * @param {Prose} it @returns {Child} */
export const prose = (it) => (typeof it === "string" ? it : h(it.tag, {}, it.children.map(prose)));
