// The timeline of rounds.

import { h } from "../dom.js";
import { count, day, minute } from "../format.js";
import { badge, card, empty, heading, loaded, mark, outcome, roundLink, words } from "../parts.js";
import { redraw, resource } from "../store.js";

let pages = 1;

/** @param {Status} status */
export const rounds = (status) => [
  heading(
    "Rounds",
    `${count(status.rounds, "round")}, newest first. Each took one task to a verdict.`,
    h("a.button", { href: "#/report" }, "Morning report"),
  ),
  loaded("rounds", (first) => timeline(withOlder(first), status.rounds)),
];

/** @param {RoundSummary[]} first */
function withOlder(first) {
  const all = [...first];
  for (let page = 1; page < pages && all.length; page += 1) {
    all.push(...(resource(`rounds/before/${all.at(-1)?.id}`).data ?? []));
  }
  return all;
}

/** @param {RoundSummary[]} shown @param {number} total */
function timeline(shown, total) {
  if (!shown.length) return h("div.card", {}, empty("No round has finished yet."));
  const older = () => {
    pages += 1;
    redraw();
  };
  return [
    [...Map.groupBy(shown, (it) => day(it.at))].map(([date, rounds]) =>
      card(date, null, h("ol.rows.timeline", {}, rounds.map(row))),
    ),
    shown.length < total && h("button.more", { onclick: older }, "Show older rounds"),
  ];
}

/** @param {RoundSummary} round */
function row(round) {
  const [tone, word] = outcome(round);
  return h(
    "li",
    { key: round.id },
    h(
      "a.row",
      { href: roundLink(round.id) },
      h("time.number.quiet", {}, minute(round.at)),
      mark(tone, word),
      h(
        "span.grow",
        {},
        h("span.title", {}, round.title),
        h("small", {}, words(round.reason ?? round.ran)),
      ),
      round.attempts > 1 && badge("plain", count(round.attempts, "attempt")),
      h("span.number.quiet.optional", {}, round.cost_usd !== null && round.cost),
      h(
        "span.verdict.optional",
        { class: tone },
        round.checkpoint && round.state === "landed"
          ? h("code", {}, round.checkpoint.slice(0, 8))
          : word.split(" for ")[0],
      ),
    ),
  );
}
