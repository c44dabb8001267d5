// One round whole: its plan, its attempts, and what each role was given.

import { h } from "../dom.js";
import { between, count, dollars, duration, moment, sentence, sum } from "../format.js";
import {
  badge,
  bar,
  callout,
  card,
  codes,
  costByRole,
  empty,
  facts,
  fold,
  loaded,
  mark,
  outcome,
  output,
  roundLink,
  specification,
  words,
} from "../parts.js";
import { attempt } from "./attempt.js";
import { sendBack } from "./comments.js";
import { request } from "./requests.js";

/** @param {string} id @param {Status} status */
export const round = (id, status) => loaded(`rounds/${id}`, (it) => whole(it, status));

/** @param {RoundDetail} it @param {Status} status */
function whole(it, status) {
  const review = status.pending.find((one) => one.kind === "review" && one.round === it.id);
  const takesComments = !!review || it.state === "landed";
  const [tone, word] = outcome(it);
  const took =
    !["in-flight", "interrupted"].includes(it.state) &&
    `took ${duration(between(it.started, it.at))}`;
  const about = [moment(it.started), took, count(it.attempts, "attempt"), it.cost];
  return [
    h(
      "header.goal",
      {},
      h("p.eyebrow", {}, h("a", { href: "#/rounds" }, "Rounds"), badge(tone, word)),
      h("h1", { title: it.title }, it.title),
      h("p.quiet", {}, about.filter(Boolean).join(" · ")),
    ),
    it.reason && !review && callout(tone, words(it.reason)),
    it.refused_hosts.length > 0 && callout("note", `Refused hosts: ${it.refused_hosts.join(", ")}`),
    h(
      "div.columns",
      {},
      h(
        "div.stack",
        {},
        it.tries.length > 0 && card("Tries", null, h("ol.rows", {}, it.tries.map(oneTry))),
        it.history.map((_, at) => attempt(it, at, takesComments)),
        takesComments && sendBack(it, !!review),
        review && h("section.card.requests", {}, request(review, status)),
        given(it),
      ),
      h(
        "div.stack",
        {},
        card("Plan", null, h("div.padded", {}, specification(it.spec))),
        card("Record", null, h("div.padded", {}, record(it))),
        card("Cost by role", null, costByRole(it.spending)),
      ),
    ),
  ];
}

/** @param {Try} it @param {number} at */
function oneTry({ agent, cost_usd, attempt: { gate }, chosen }, at) {
  const cost = cost_usd === null ? "no cost reported" : dollars(cost_usd);
  const passed = gate?.findings.length === 0;
  return h(
    "li",
    {},
    h(
      "div.row",
      {},
      passed ? mark("good", "Passed the gate") : mark("bad", "Did not pass the gate"),
      h(
        "span.grow",
        {},
        h("span.title", {}, `Try ${at + 1}: ${agent}, ${cost}`),
        h("small", {}, chosen ?? gate?.findings[0]?.message),
      ),
      chosen !== null && badge("good", "Chosen"),
    ),
  );
}

/** @param {RoundDetail} it */
const record = (it) =>
  facts([
    ["Checkpoint", it.checkpoint ? codes([it.checkpoint.slice(0, 12)]) : "None on this branch"],
    [
      "Goes on from",
      it.continues.map((id) =>
        h("p", {}, h("a", { href: roundLink(id) }, "A round that waited for you")),
      ),
    ],
    ["Base", codes([it.base.slice(0, 12)])],
    ["Round", codes([it.id])],
    ["Task", codes([it.task])],
  ]);

/** @param {RoundDetail} it */
function given(it) {
  /** @param {string} name */
  const prompt = (name) =>
    fold(`${it.id} prompt ${name}`, h("code", {}, name), () =>
      loaded(`rounds/${it.id}/prompts/${name}`, output, name),
    );
  const prompts = () => it.prompts.map(prompt);
  return card(
    "What each role was given",
    null,
    it.contexts.map((one, at) => context(one, `${it.id} context ${at}`)),
    it.prompts.length > 0 && fold(`${it.id} prompts`, "The prompts, word for word", prompts),
    !it.contexts.length && !it.prompts.length && empty("No role has been called."),
  );
}

/** @param {RoleContext} it @param {string} key */
function context(it, key) {
  const tokens = sum(it.given, (item) => item.tokens);
  const summary = [
    h("span.grow", {}, sentence(it.role), h("span.quiet", {}, `, attempt ${it.attempt}`)),
    h("small", {}, `${tokens.toLocaleString("en")} of ${count(it.budget, "token")}`),
    bar(tokens / it.budget),
  ];
  return fold(key, summary, () => [items("Given", it.given), items("Left out", it.left_out)]);
}

/** @param {string} title @param {ContextItem[]} all */
function items(title, all) {
  /** @param {string} tag @param {Child[]} cells */
  const row = (tag, cells) =>
    h(
      "tr",
      {},
      cells.map((it) => h(tag, {}, it)),
    );
  /** @param {ContextItem} it */
  const item = (it) =>
    row("td", [h("code", {}, it.id), sentence(it.provenance), it.reason, it.tokens]);
  const head = row("th", [title, "Source", "Why", "Tokens"]);
  return all.length > 0 && h("table", {}, h("thead", {}, head), h("tbody", {}, all.map(item)));
}
