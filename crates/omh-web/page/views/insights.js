// Plots of how the work goes, and how far each kind of it is trusted.

import { h } from "../dom.js";
import { count, dollars, moment, percent, sentence, sum } from "../format.js";
import { badge, card, costByRole, empty, heading, loaded, roundLink, words } from "../parts.js";
import { columns, curves } from "./plots.js";

/** @param {Status} status */
export const insights = (status) => [
  heading("Insights", "Where the money goes, how often work passes, and what is trusted."),
  loaded("trends", (/** @type {Trends} */ trends) =>
    h(
      "div.plots",
      {},
      card(
        "Cost by role",
        figure(sentence(status.cost), status.cost_usd ? "in all" : ""),
        costByRole(status.spending),
      ),
      passRate(trends.stretches),
      roundCost(trends.stretches),
      evolution(trends.scores),
    ),
  ),
  card("Trust by category", null, loaded("trust", trust)),
];

/** @param {string} number @param {string} label */
const figure = (number, label) => h("small", {}, h("strong", {}, number), " ", label);

/** @param {Stretch} it */
const named = (it) => `${count(it.rounds, "round")} until ${moment(it.until)}`;

/** @param {Stretch[]} all */
const span = (all) => [all[0], all[all.length - 1]].map((it) => moment(it.until));

/** @param {Stretch[]} all */
function passRate(all) {
  const title = "First-attempt pass rate";
  const rounds = sum(all, (it) => it.rounds);
  if (!rounds) return card(title, null, empty("No round has finished yet."));
  const bars = all.map((it) => ({
    title: `${named(it)}: ${it.first_attempt} landed at once, ${it.landed - it.first_attempt} after rework`,
    shares: [it.first_attempt, it.landed - it.first_attempt, it.rounds - it.landed].map(
      (n) => n / it.rounds,
    ),
  }));
  const series = [
    { tone: "good", name: "First attempt" },
    { tone: "note", name: "After rework" },
    { tone: "plain", name: "Did not land, or reverted" },
  ];
  return card(
    title,
    figure(
      percent(sum(all, (it) => it.first_attempt) / rounds),
      `of the last ${count(rounds, "round")}`,
    ),
    columns(bars, series, { up: ["0%", "50%", "100%"], along: span(all) }),
  );
}

/** @param {Stretch[]} stretches */
function roundCost(stretches) {
  const all = stretches.filter((it) => it.priced);
  const title = "Cost of a round";
  const highest = Math.max(0, ...all.map((it) => it.cost_usd / it.priced));
  if (!highest) return card(title, null, empty("No round has reported a cost."));
  const unit = 2 * 10 ** Math.floor(Math.log10(highest / 2));
  const top = Math.ceil(highest / unit) * unit;
  const bars = all.map((it) => ({
    title: `${named(it)}: ${dollars(it.cost_usd / it.priced)} each`,
    shares: [it.cost_usd / it.priced / top],
  }));
  return card(
    title,
    figure(
      dollars(sum(all, (it) => it.cost_usd) / sum(all, (it) => it.priced)),
      "on average, where reported",
    ),
    columns(bars, [{ tone: "live", name: "Cost" }], {
      up: [0, top / 2, top].map(dollars),
      along: span(all),
    }),
  );
}

/** @param {Scoring[]} all */
function evolution(all) {
  const title = "Evolution scores";
  const last = all.at(-1);
  if (!last)
    return card(title, null, empty(words("`omh run --evolve` scores each goal that is met.")));
  const names = Object.keys(last.scores);
  const series = names.map((name) => ({
    name: `${sentence(name)} ${last.scores[name].toFixed(2)}`,
    shares: all.map((it) => it.scores[name]),
  }));
  return card(
    title,
    figure((sum(names, (it) => last.scores[it]) / names.length).toFixed(2), "the latest mean"),
    curves(series, {
      up: ["0", "0.5", "1"],
      along: ["First", `After ${count(all.length, "scoring")}`],
    }),
    h("p.padded.quiet", {}, words(last.reason)),
  );
}

/** @param {Trust[]} all */
function trust(all) {
  /** @param {Trust} it */
  const tile = (it) => {
    const isSupervised = it.level === "supervised";
    const needed = `${count(it.approvals_needed, "clean approval")} would restore it.`;
    return h(
      "li",
      {},
      h(
        "div.row",
        {},
        h("strong.grow", {}, it.category),
        badge(isSupervised ? "note" : "good", sentence(it.level)),
      ),
      it.events.length > 0 && h("small", {}, it.why, " ", isSupervised && needed),
      it.events
        .slice(-3)
        .map((event) =>
          h(
            "small",
            {},
            h(
              "a",
              { href: roundLink(event.round) },
              `${sentence(event.event)}, ${moment(event.at)}`,
            ),
          ),
        ),
    );
  };
  return h("ul.trust", {}, all.toSorted((a, b) => b.events.length - a.events.length).map(tile));
}
