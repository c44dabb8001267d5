// The first screen.

import { h } from "../dom.js";
import { ago, between, compact, count, dollars, duration } from "../format.js";
import { icon } from "../icons.js";
import { badge, bar, card, empty, mark, outcome, roundLink, words } from "../parts.js";
import { now } from "./now.js";
import { requests } from "./requests.js";

const MILESTONES_SHOWN = 6;

/** @param {Status} status */
export const overview = (status) => [
  goal(status),
  milestones(status.milestones),
  h(
    "div.columns",
    {},
    h("div.stack", {}, requests(status), now(status)),
    h("div.stack", {}, budget(status), latest(status)),
  ),
];

/** @param {Status} status */
function goal({ goal, proven, tasks }) {
  const text = (goal ?? proven)?.text;
  const without = tasks.length
    ? `${count(tasks.length, "task")} in the queue`
    : "Nothing is planned";
  return h(
    "header.goal",
    {},
    h(
      "p.eyebrow",
      {},
      text ? "Goal" : "No open goal",
      proven && badge("good", "Proven"),
      goal && goal.mode !== "plain" && badge("plain", goal.mode),
    ),
    h("h1", { title: text }, text ? words(text) : without),
  );
}

/** A window of the roadmap around the first milestone that is still open. @param {Milestone[]} all */
function milestones(all) {
  if (!all.length) return null;
  const current = all.findIndex((it) => !it.done);
  const last = Math.max(0, all.length - MILESTONES_SHOWN);
  const from = current < 0 ? last : Math.min(Math.max(0, current - 2), last);
  const items = all.slice(from, from + MILESTONES_SHOWN).map((it) => {
    const tasks = it.tasks ? `${it.tasks_done} of ${count(it.tasks, "task")}` : "Not planned yet";
    return h(
      "li",
      {},
      bar(it.done ? 1 : it.tasks_done / it.tasks, it.done ? "good" : "live"),
      h("strong", { title: it.title }, it.title),
      it.done ? h("span.good", {}, icon("good"), "Done") : h("span.quiet", {}, tasks),
    );
  });
  const done = all.filter((it) => it.done).length;
  return [
    h("ol.milestones", { "aria-label": "Milestones" }, items),
    last > 0 && h("p.quiet", {}, `${done} of ${count(all.length, "milestone")} done`),
  ];
}

/** @param {Status} status */
function budget({ run, cost_usd }) {
  const total = h("a", { href: "#/insights" }, `${dollars(cost_usd)} in all`);
  if (!run) return card("Spending", total, empty("No run on this machine yet."));
  const cost = run.usage.cost_usd;
  const limit = run.max_cost_usd;
  const worked = Math.max(0, between(run.started, run.paused ?? run.ended) - run.paused_seconds);
  const tokens = run.usage.input_tokens + run.usage.output_tokens;
  const isUnreported = cost === null && tokens > 0;
  return card(
    run.ended ? "Budget of the last run" : "Budget",
    total,
    h(
      "div.budget",
      {},
      meter(
        isUnreported ? "The agent reports no cost" : run.estimated ? "Estimated cost" : "Cost",
        isUnreported ? "–" : dollars(cost ?? 0),
        limit === null ? null : dollars(limit),
        limit ? (cost ?? 0) / limit : 0,
      ),
      meter("Rounds", run.rounds, run.max_rounds, run.rounds / (run.max_rounds ?? Infinity)),
      meter("Time", duration(worked), duration(run.max_seconds), worked / run.max_seconds),
      meter("Tokens", compact(tokens), compact(run.max_tokens), tokens / run.max_tokens),
    ),
  );
}

/** @param {string} label @param {Child} used @param {Child} limit @param {number} share */
const meter = (label, used, limit, share) =>
  h(
    "div.meter",
    {},
    h("span.quiet", {}, label),
    h("p", {}, h("strong", {}, used), h("span.quiet", {}, limit ? [" of ", limit] : " no limit")),
    bar(share, share >= 1 ? "bad" : share >= 0.8 ? "note" : "live"),
  );

/** @param {Status} status */
function latest({ latest, rounds }) {
  /** @param {RoundSummary} round */
  const row = (round) => {
    const [tone, word] = outcome(round);
    const about = [word, count(round.attempts, "attempt"), dollars(round.cost_usd)];
    return h(
      "li",
      { key: round.id },
      h(
        "a.row",
        { href: roundLink(round.id) },
        mark(tone, word),
        h(
          "span.grow",
          {},
          h("span.title", {}, round.title),
          h("small", {}, about.filter(Boolean).join(" · ")),
        ),
        h("small", {}, ago(round.at)),
      ),
    );
  };
  return card(
    "Latest rounds",
    rounds > 0 && h("a", { href: "#/rounds" }, `All ${rounds.toLocaleString("en")}`),
    latest.length ? h("ol.rows", {}, latest.map(row)) : empty("No round has finished yet."),
  );
}
