// The first screen.

import { h } from "../dom.js";
import { ago, between, compact, count, dollars, duration, sentence } from "../format.js";
import { icon } from "../icons.js";
import {
  badge,
  bar,
  card,
  empty,
  fold,
  loaded,
  mark,
  outcome,
  output,
  prose,
  roundLink,
  words,
} from "../parts.js";
import { now } from "./now.js";
import { requests } from "./requests.js";
import { workers } from "./workers.js";

const MILESTONES_SHOWN = 6;
const SCORES_SHOWN = 4;

/** @param {Status} status */
export const overview = (status) => [
  goal(status),
  milestones(status.milestones),
  status.unpushed !== null && output(status.unpushed),
  h(
    "div.columns.level",
    {},
    h("div.stack", {}, requests(status), now(status)),
    h("div.stack", {}, budget(status), workers(status), latest(status)),
  ),
];

/** @param {Status} status */
function goal({ goal, proven, reverted, goal_cost, tasks, scores }) {
  const text = (goal ?? proven ?? reverted)?.text.trim();
  const title = text?.split("\n")[0].replace(/^#+ /, "");
  const trail = scores.slice(-SCORES_SHOWN).map((it) => it.toFixed(2));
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
      reverted && badge("note", "Reverted"),
      goal_cost && h("span", {}, sentence(goal_cost)),
      goal?.mode === "gated" && badge("plain", "Gated"),
      goal?.mode === "evolve" && badge("plain", "Evolving"),
      scores.length > 0 && h("a", { href: "#/insights" }, `Scored ${trail.join(" → ")}`),
    ),
    h("h1", {}, title ? words(title) : without),
    text?.includes("\n") &&
      fold("goal", "The whole goal", () =>
        loaded("goal", (it) => h("div.plan", {}, it && prose(it))),
      ),
  );
}

/** A window of the roadmap around the first milestone that is still open. @param {Milestone[]} all */
function milestones(all) {
  if (!all.length) return null;
  const current = all.findIndex((it) => !it.done);
  const last = Math.max(0, all.length - MILESTONES_SHOWN);
  const from = current < 0 ? last : Math.min(Math.max(0, current - 2), last);
  const items = all.slice(from, from + MILESTONES_SHOWN).map((it) => {
    const audit = it.tasks === it.tasks_done ? ", not proven yet" : "";
    const landed = `${it.tasks_done} of ${count(it.tasks, "task")}${audit}`;
    const tasks = it.tasks ? landed : "Not planned yet";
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
function budget(status) {
  const { run } = status;
  const total = h(
    "a",
    { href: "#/insights" },
    sentence(status.cost),
    status.cost_usd > 0 && " in all",
  );
  if (!run) return card("Spending", total, empty("No run on this machine yet."));
  const cost = run.usage.cost_usd;
  const worked = Math.max(0, between(run.started, run.paused ?? run.ended) - run.paused_seconds);
  const tokens = run.usage.input_tokens + run.usage.output_tokens;
  const isUnreported = cost === null && tokens > 0;
  const known = run.estimated || run.usage.estimated ? "Estimated cost" : "Cost";
  const label = isUnreported
    ? "The agent reports no cost"
    : run.usage.incomplete && cost !== null
      ? `${known}, at least`
      : known;
  return card(
    run.ended ? "Budget of the last run" : run.daily ? "Today's budget" : "Budget",
    total,
    h(
      "div.budget",
      {},
      meter(label, cost, run.max_cost_usd, dollars),
      meter("Rounds", run.rounds, run.max_rounds, compact),
      meter("Time", worked, run.max_seconds, duration),
      meter("Tokens", tokens, run.max_tokens, compact),
    ),
  );
}

/**
 * @param {string} label @param {number | null} used @param {number | null} limit
 * @param {(amount: number) => string} show
 */
function meter(label, used, limit, show) {
  const [share, of] =
    limit === null ? [0, ", no limit"] : [(used ?? 0) / limit, ` of ${show(limit)}`];
  return h(
    "div.meter",
    {},
    h("span.quiet", {}, label),
    h("p", {}, h("strong", {}, used === null ? "Unknown" : show(used)), h("span.quiet", {}, of)),
    limit !== null && bar(share, share >= 1 ? "bad" : share >= 0.8 ? "note" : "live"),
  );
}

/** @param {Status} status */
function latest({ latest, rounds }) {
  /** @param {RoundSummary} round */
  const row = (round) => {
    const [tone, word] = outcome(round);
    const about = [word, count(round.attempts, "attempt"), round.cost];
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
