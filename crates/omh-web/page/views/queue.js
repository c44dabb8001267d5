// The tasks, open and recently finished.

import { h } from "../dom.js";
import { count, sentence } from "../format.js";
import { ask, field } from "../forms.js";
import { icon } from "../icons.js";
import {
  OUT_OF_TOUCH,
  badge,
  bullets,
  card,
  empty,
  fold,
  heading,
  loaded,
  mark,
  roundLink,
  specification,
  words,
} from "../parts.js";
import { act, state } from "../store.js";
import { graph } from "./graph.js";

/** In the order of the list. @type {Record<string, [Tone, string]>} */
const STATES = {
  active: ["live", "In flight"],
  review: ["note", "Waits for review"],
  blocked: ["bad", "Blocked"],
  ready: ["plain", "Ready"],
  inbox: ["plain", "Waits"],
  done: ["good", "Done"],
  obsolete: ["plain", "Dropped"],
};
const CATEGORIES = "other ui backend infra data docs research operations test".split(" ");
const PRIORITIES = "normal critical high low".split(" ");
const TASKS_LISTED = 300;

/** @param {TaskView} task @returns {[Tone, string]} */
function standing(task) {
  if (state.status?.pending.some((it) => it.task === task.id)) return ["note", "Waits for you"];
  if (task.reverted) return ["note", "Reverted"];
  if (task.interrupted) return ["note", "Interrupted"];
  if (task.state === "active" && state.connection !== "open") return OUT_OF_TOUCH;
  return STATES[task.state] ?? ["plain", sentence(task.state)];
}

/** @param {Status} status */
export function queue(status) {
  const open = Object.keys(STATES).flatMap((state) =>
    status.tasks.filter((it) => it.state === state),
  );
  const add = h("button.primary", { onclick: () => addTask(open) }, icon("add"), "Add a task");
  return [
    heading("Queue", `${count(open.length, "open task")}.`, add),
    loaded("tasks", (/** @type {TaskView[]} */ all) => {
      const finished = all.filter((it) => !open.some((task) => task.id === it.id)).reverse();
      const known = [...status.tasks, ...finished];
      return [
        graph(known, standing),
        card("Open", null, list(open, known)),
        finished.length > 0 && card("Recently finished", null, list(finished, known)),
      ];
    }),
  ];
}

/** @param {TaskView[]} tasks @param {TaskView[]} known */
function list(tasks, known) {
  if (!tasks.length) return empty("The queue is empty.");
  const more = tasks.length - TASKS_LISTED;
  return [
    tasks.slice(0, TASKS_LISTED).map((it) => row(it, known)),
    more > 0 && empty(words(`And ${more} more, which \`omh task list\` shows.`)),
  ];
}

/** @param {TaskView} task @param {TaskView[]} known */
function row(task, known) {
  const [tone, word] = standing(task);
  const after = task.after.map(
    (id) => known.find((it) => it.id === id)?.title ?? "an earlier task",
  );
  const why = task.reason?.replace(/\bT-[0-9a-z]{14} \((.*?)\)(?=,|$)/g, '"$1"');
  const summary = [
    mark(tone, word),
    h("span.grow", {}, h("span.title", {}, task.title), why && h("small", {}, words(why))),
    task.priority !== "normal" && badge("plain", `${task.priority} priority`),
    h("span.optional.quiet", {}, word),
  ];
  return fold(`task ${task.id}`, summary, () => [
    specification(task, [
      ["After", bullets(after)],
      ["Next", words(task.next)],
      ["Task", h("code", {}, task.id)],
    ]),
    buttons(task),
  ]);
}

/** @param {TaskView} task */
function buttons({ id, title, state: now, last_round, reverted, cost }) {
  const seen = { state: now, last_round };
  const isAsking = state.status?.pending.some((it) => it.task === id && it.kind !== "host");
  const retry = () => act({ action: "retry-task", id, seen }, "The task is open again.");
  const effect = [
    now === "active" &&
      `Its agent is stopped, and a retry starts over. Spent on this round so far: ${cost}.`,
    isAsking && "Its request to you is withdrawn.",
    "The tasks that come after it are blocked.",
  ];
  const drop = () =>
    ask({
      title: "Drop this task?",
      body: [h("blockquote.quiet", {}, title), h("p", {}, effect.filter(Boolean).join(" "))],
      button: "Drop the task",
      done: "The task is dropped.",
      action: () => ({ action: "drop-task", id, seen }),
    });
  return h(
    "div.buttons",
    {},
    last_round && h("a.button", { href: roundLink(last_round) }, "Its latest round"),
    isAsking && h("a.button", { href: "#/overview" }, "See its request"),
    (reverted || ["blocked", "obsolete"].includes(now)) &&
      !isAsking &&
      h("button", { key: "retry", onclick: retry }, "Retry"),
    !["done", "obsolete"].includes(now) && h("button", { key: "drop", onclick: drop }, "Drop"),
  );
}

/** @param {TaskView[]} open */
function addTask(open) {
  /** @param {string} name @param {string[][]} choices */
  const select = (name, choices) =>
    h(
      "select",
      { name },
      choices.map(([value, text]) => h("option", { value }, text ?? value)),
    );
  /** @param {FormDataEntryValue | null} text */
  const lines = (text) =>
    String(text)
      .split("\n")
      .filter((it) => it.trim());
  ask({
    title: "Add a task",
    body: [
      field("Title", h("input", { name: "title", required: true, autocomplete: "off" })),
      field(
        "What must be true afterwards, one to a line",
        h("textarea", { name: "criteria", rows: 3 }),
      ),
      field(
        "Commands that must pass, one to a line",
        h("textarea.mono", { name: "checks", rows: 2 }),
      ),
      field(
        "After",
        select("after", [["", "No other task"], ...open.map((it) => [it.id, it.title])]),
      ),
      h(
        "div.pair",
        {},
        field(
          "Category",
          select(
            "category",
            CATEGORIES.map((it) => [it]),
          ),
        ),
        field(
          "Priority",
          select(
            "priority",
            PRIORITIES.map((it) => [it]),
          ),
        ),
      ),
    ],
    button: "Add the task",
    done: "The task is in the queue.",
    action: (values) => ({
      ...Object.fromEntries(values),
      action: "add-task",
      criteria: lines(values.get("criteria")),
      checks: lines(values.get("checks")),
      after: lines(values.get("after")),
    }),
  });
}
