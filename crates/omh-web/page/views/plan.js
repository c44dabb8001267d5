// The gated workflow's plan, to annotate and approve.

import { h } from "../dom.js";
import { ask, field } from "../forms.js";
import { icon } from "../icons.js";
import { badge, callout, empty, heading, loaded, prose, words } from "../parts.js";
import { approveButton } from "./requests.js";

/** @type {Record<string, [Tone, string]>} */
const STATES = {
  unused: ["plain", "Not taken up"],
  noted: ["note", "Has notes"],
  waiting: ["note", "Waits for your approval"],
  denied: ["bad", "Denied"],
  edited: ["note", "Edited"],
  approved: ["good", "Approved"],
  "in-progress": ["live", "In progress"],
  "carried-out": ["good", "Carried out"],
  evaluated: ["good", "Evaluated"],
  shipped: ["good", "Shipped"],
  superseded: ["plain", "Superseded"],
};

/** @param {Status} status */
export function plan(status) {
  const none = words('There is no plan. `omh run --gated "a goal"` writes one for you to approve.');
  return loaded("plan", (/** @type {PlanPage | null} */ page) =>
    page && status.plan
      ? shown(page, status.plan, status)
      : [heading("Plan", "The gated workflow's plan."), h("div.card", {}, empty(none))],
  );
}

/** @param {PlanPage} page @param {PlanStatus} plan @param {Status} status */
function shown(page, plan, status) {
  const request = status.pending.find((it) => it.kind === "plan");
  const approval = { action: "approve-plan", id: request?.id, edition: page.edition };
  const [tone, word] = STATES[plan.state];
  const isPast = ["shipped", "superseded"].includes(plan.state);
  return [
    heading(
      "Plan",
      !isPast && "Put a note under any part of it. An approval holds for this text alone.",
      plan.state === "waiting"
        ? approveButton("Approve the plan", approval, status)
        : badge(tone, word),
    ),
    plan.state !== "waiting" && callout(tone === "live" ? "plain" : tone, words(plan.next)),
    h(
      "article.card.plan",
      {},
      page.blocks.map((it) =>
        h(
          "div.block",
          { class: it.notes.length ? "noted" : "" },
          h("div.grow", {}, prose(it.prose)),
          !isPast && it.notes.map((note) => noteButtons(note, page.edition)),
          !isPast && !it.notes.length && annotate(it, page.edition, status),
        ),
      ),
    ),
  ];
}

/** @param {PlanPage["blocks"][number]} it @param {string} edition @param {Status} status */
function annotate(it, edition, status) {
  const onclick = () =>
    ask({
      title: "Add a note",
      key: `note ${edition} ${it.last_line}`,
      body: [
        status.plan_approved && callout("note", warning(status)),
        h("blockquote.quiet", {}, textOf(it.prose).slice(0, 240)),
        field(
          "What should the planner change?",
          h("textarea", { name: "text", rows: 4, required: true }),
        ),
      ],
      button: "Add the note",
      done: "The note is in the plan.",
      action: (values) => ({
        action: "annotate",
        edition,
        after_line: it.last_line,
        text: values.get("text"),
        seen: { plan: { state: status.plan?.state } },
      }),
    });
  const label = `Add a note after line ${it.last_line}`;
  return h("button.bare", { onclick, "aria-label": label, title: "Add a note" }, icon("comment"));
}

/** @param {Status} status */
const warning = ({ tasks }) => [
  "This plan is approved. A note voids the approval, and no more work is done until the planner has answered it or you remove it. ",
  tasks
    .filter((it) => it.state === "active")
    .map(
      (it) => `The round on "${it.title}" is given up, and starts over later. So far: ${it.cost}. `,
    ),
  "To steer the work without stopping it, say something on the overview.",
];

/** @param {[number, string]} note @param {string} edition */
function noteButtons([index, text], edition) {
  const change = { action: "change-note", edition, index };
  const edit = () =>
    ask({
      title: "Edit the note",
      key: `note ${edition} edit ${index}`,
      body: field(
        "What should the planner change?",
        h("textarea", { name: "text", rows: 4, required: true }, text),
      ),
      button: "Save the note",
      done: "The note is changed.",
      action: (values) => ({ ...change, text: values.get("text") }),
    });
  const remove = () =>
    ask({
      title: "Remove this note?",
      body: h("blockquote.quiet", {}, text),
      button: "Remove the note",
      done: "The note is removed.",
      action: () => change,
    });
  return h(
    "div.buttons",
    {},
    h("button", { onclick: edit }, "Edit"),
    h("button", { onclick: remove }, "Remove"),
  );
}

/** @param {Prose} it @returns {string} */
const textOf = (it) => (typeof it === "string" ? it : it.children.map(textOf).join(" "));
