// What waits for a person.

import { h } from "../dom.js";
import { ask, field, oneLine } from "../forms.js";
import { icon } from "../icons.js";
import { codes, roundLink, words } from "../parts.js";
import { act } from "../store.js";

/** @param {Status} status */
export const requests = (status) =>
  status.pending.length > 0 &&
  h(
    "section.card.requests",
    {},
    h("header", {}, h("h2", {}, icon("note"), "Waiting for you")),
    status.pending.map((it) => request(it, status)),
  );

/** @param {Pending} it @returns {[string, Child]} */
function describe(it) {
  switch (it.kind) {
    case "authority":
      return it.class === "scope" && !it.task
        ? ["Raise the goal to this, which widens its scope?", words(it.action)]
        : [`Allow this ${it.class} action?`, codes([it.action])];
    case "amendment":
      return ["May the task change these files?", codes([...it.changes_tests, ...it.owns])];
    case "review":
      return [
        `Let this ${it.category} work land?`,
        h("a", { href: roundLink(it.round) }, "It has passed. See the diff and the evidence"),
      ];
    case "question":
      return ["A question", words(it.text)];
    case "plan":
      return ["Carry out the plan?", "No code is written until you approve it."];
    case "remote":
      return [`Push to the remote ${it.name}?`, codes([it.url])];
    case "host":
      return ["Let roles and checks reach this host?", codes([it.host])];
    case "setting":
      return [`Use the manifest's ${it.key} on this machine?`, codes(it.values)];
    default:
      return ["A request", codes([JSON.stringify(it)])];
  }
}

/** @param {Pending} it @param {Status} status */
export function request(it, status) {
  const [question, subject] = describe(it);
  const task = status.tasks.find((task) => task.id === it.task);
  return h(
    "article.request",
    { key: it.id },
    h(
      "div.grow",
      {},
      h("h3", {}, question),
      h("p", {}, subject),
      it.reason && h("p", {}, h("strong", {}, "Why: "), words(it.reason)),
      task && h("small", {}, "For: ", task.title),
    ),
    h(
      "div.buttons",
      { class: it.kind === "question" ? "wide" : "" },
      consent(it, status),
      h("button", { onclick: () => deny(it, task) }, "Deny"),
    ),
  );
}

/** @param {Pending} it @param {Status} status */
function consent({ kind, id }, status) {
  if (kind === "plan") return h("a.button.primary", { href: "#/plan" }, "Read the plan");
  if (kind !== "question") return approveButton("Approve", { action: "approve", id }, status);
  return oneLine({
    key: `answer ${id}`,
    label: "Your answer",
    button: "Answer",
    done: `Answered. ${afterwards(status)}`,
    action: (text) => ({ action: "answer", id, text }),
  });
}

/** @param {string} label @param {object} action @param {Status} status */
export function approveButton(label, action, status) {
  const onclick = () => act(action, `Approved. ${afterwards(status)}`);
  return h("button.primary", { onclick }, label);
}

/** @param {Status} status */
const afterwards = ({ state }) =>
  state === "running" || state === "paused" ? "The run takes it up." : "`omh run` goes on.";

/** @param {Pending} it @param {TaskView} [task] */
const deny = (it, task) =>
  ask({
    title: "Deny this request",
    key: `deny ${it.id}`,
    body: [
      h(
        "blockquote.quiet",
        {},
        describe(it).map((part) => h("p", {}, part)),
      ),
      task &&
        it.kind !== "host" &&
        h("p", {}, `The task "${task.title}" stays blocked until you retry or drop it.`),
      field("Why? The roles are told. (optional)", h("textarea", { name: "why", rows: 3 })),
    ],
    button: "Deny",
    done: "Denied.",
    action: (values) => ({
      action: "deny",
      id: it.id,
      why: String(values.get("why")).trim() || null,
    }),
  });
