// A person's comments on lines, which are gathered and then sent back together.

import { h } from "../dom.js";
import { draft, keep } from "../drafts.js";
import { count } from "../format.js";
import { ask, field } from "../forms.js";
import { bullets, callout } from "../parts.js";
import { redraw } from "../store.js";

/** @param {string} round @returns {LineComment[]} */
export const comments = (round) => draft(`comments ${round}`) ?? [];

/** @param {string} round @param {Omit<LineComment, "text">} place */
export const addComment = (round, place, quoted = "") =>
  ask({
    title: `Comment on ${place.path}`,
    key: `comment ${round} ${JSON.stringify(place)}`,
    body: [
      quoted && h("blockquote.quiet", {}, h("code", {}, quoted.slice(0, 240))),
      field(
        "Line",
        h("input", { name: "line", type: "number", min: 1, value: place.line, required: true }),
      ),
      field(
        "What should change?",
        h("textarea", { name: "text", rows: 4, required: true, autofocus: true }),
      ),
    ],
    button: "Add the comment",
    done: "Nobody is told until you send the work back.",
    action: (values) => {
      const added = { ...place, line: Number(values.get("line")), text: values.get("text") };
      keep(`comments ${round}`, [...comments(round), added]);
    },
  });

/** @param {string} round @param {LineComment} it */
export function comment(round, it) {
  const onclick = () => {
    keep(
      `comments ${round}`,
      comments(round).filter((other) => JSON.stringify(other) !== JSON.stringify(it)),
    );
    redraw();
  };
  return callout(
    "plain",
    h("strong", {}, `You, on line ${it.line}: `),
    it.text,
    " ",
    h("button", { onclick }, "Remove"),
  );
}

/** @param {RoundDetail} round @param {boolean} isHeld */
export function sendBack({ id, state, cost }, isHeld) {
  const all = comments(id);
  const effect = isHeld
    ? "An executor revises this work, and you review it again."
    : "This work stays on the branch, and a new task revises it.";
  const onclick = () =>
    ask({
      title: "Send the work back?",
      // Which discards the comments once they are sent.
      key: `comments ${id}`,
      body: [
        bullets(all.map((it) => `${it.path}:${it.line}: ${it.text}`)),
        h("p", {}, `${effect} That takes another round; for this one: ${cost}.`),
      ],
      button: "Send it back",
      done: "It is sent back.",
      action: () => ({ action: "send-back", round: id, comments: all, seen: { state } }),
    });
  return all.length
    ? h("button.primary.send-back", { onclick }, `Send back with ${count(all.length, "comment")}`)
    : h("p.quiet", {}, "To send this work back, choose a line of the diff and comment on it.");
}
