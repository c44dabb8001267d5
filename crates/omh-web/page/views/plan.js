// The gated workflow's plan, to annotate and approve.

import { h } from "../dom.js";
import { ask, field } from "../forms.js";
import { icon } from "../icons.js";
import { badge, callout, empty, heading, loaded, words } from "../parts.js";
import { approveButton } from "./requests.js";

const REREAD_MS = 3000;

/** @param {Status} status */
export function plan(status) {
  const none = empty(
    words('There is no plan. `omh run --gated "a goal"` writes one for you to approve.'),
  );
  // A person may edit the file too, which changes nothing in the status.
  return loaded(
    "plan",
    Math.floor(Date.now() / REREAD_MS),
    (/** @type {PlanPage | null} */ page) =>
      page
        ? shown(page, status)
        : [heading("Plan", "The gated workflow's plan."), h("div.card", {}, none)],
  );
}

/** @param {PlanPage} page @param {Status} status */
function shown(page, status) {
  const request = status.pending.find((it) => it.kind === "plan");
  const approval = { action: "approve-plan", id: request?.id, edition: page.edition };
  const hasNotes = page.blocks.some((it) => it.is_note);
  return [
    heading(
      "Plan",
      "Put a note under any part of it. An approval holds for this text alone.",
      status.plan_approved
        ? badge("good", "Approved")
        : request && !hasNotes && approveButton("Approve the plan", approval, status),
    ),
    hasNotes &&
      callout("note", words("The plan has notes. `omh plan` has the planner answer them.")),
    h(
      "article.card.plan",
      {},
      page.blocks.map((it) => block(it, page.edition)),
    ),
  ];
}

/** @param {PlanPage["blocks"][number]} it @param {string} edition */
function block(it, edition) {
  const onclick = () =>
    ask({
      title: "Add a note",
      body: [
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
      }),
    });
  const label = `Add a note after line ${it.last_line}`;
  return h(
    "div.block",
    { class: it.is_note ? "noted" : "" },
    h("div.grow", {}, tree(it.prose)),
    h("button.bare", { onclick, "aria-label": label, title: "Add a note" }, icon("comment")),
  );
}

/** The tags are the server's own, and no attribute comes from the text.
 * @param {Prose} it @returns {Child} */
const tree = (it) => (typeof it === "string" ? it : h(it.tag, {}, it.children.map(tree)));

/** @param {Prose} it @returns {string} */
const textOf = (it) => (typeof it === "string" ? it : it.children.map(textOf).join(" "));
