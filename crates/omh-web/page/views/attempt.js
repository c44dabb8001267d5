// One attempt: why it was sent back, the evidence, the verdict and the diff.

import { h } from "../dom.js";
import { count, sentence } from "../format.js";
import {
  badge,
  bullets,
  callout,
  card,
  codes,
  criteria,
  empty,
  fold,
  loaded,
  mark,
  output,
  words,
} from "../parts.js";
import { diff } from "./diff.js";

/** @param {RoundDetail} round @param {number} at @param {boolean} takesComments */
export function attempt(round, at, takesComments) {
  const it = round.history[at];
  const objections = round.objections[at];
  const isLast = at === round.history.length - 1;
  const key = `${round.id} ${at} ${it.candidate}`;
  const widened = it.amendment && [...it.amendment.owns, ...it.amendment.changes_tests];
  return card(
    `Attempt ${at + 1}`,
    objections.length
      ? badge("bad", refusal(it))
      : it.gate && badge("good", it.judgment ? "Passed the gate and the judge" : "Passed the gate"),
    objections.length > 0 &&
      part(isLast ? "Why it was refused" : "Why it was sent back", objections.map(objection)),
    it.gate && gate(it.gate, key),
    widened &&
      part(
        "Planner",
        h(
          "p",
          {},
          widened.length ? ["Widened the task to ", codes(widened)] : "Did not widen the task.",
        ),
      ),
    it.challenge && part("Challenger", bullets(it.challenge) || h("p.quiet", {}, "Found nothing.")),
    it.judgment && verdict(it.judgment, round.spec),
    it.candidate
      ? changes(round, at, key, isLast, isLast && takesComments)
      : empty("The executor has not finished."),
  );
}

/** @param {Attempt} it */
function refusal({ gate }) {
  const rules = gate?.findings.map((it) => it.rule) ?? [];
  if (rules.includes("unfinished")) return "The executor did not finish";
  if (rules.includes("ci")) return "Refused by the remote's CI";
  if (rules.includes("conflict")) return "In conflict with newer work";
  return rules.length ? "Refused by the gate" : "Refused by the judge";
}

/** @param {string} title @param {Child[]} body */
const part = (title, ...body) => h("section.part", { key: title }, h("h3", {}, title), body);

/** @param {Finding} it */
function objection(it) {
  const [first, ...rest] = it.message.split("\n");
  const more = rest.join("\n").trim();
  return callout(
    "bad",
    h("strong", {}, sentence(it.rule), ": "),
    words(first),
    more && output(more),
  );
}

/** @param {Gate} it @param {string} key */
const gate = (it, key) =>
  part(
    "Gate",
    it.checks.map((one, at) => check(one, `${key} check ${at}`)),
    !it.checks.length && h("p.quiet", {}, "No check ran."),
    bullets([...it.notes, ...it.high_stakes.map((why) => `High stakes: ${why}`)]),
  );

/** @param {CheckResult} it @param {string} key */
function check(it, key) {
  const { passed = 0, failed = 0, skipped = 0 } = it.tests ?? {};
  const old = it.failed_before ?? 0;
  const counts = { passed, failed: failed - old, "failed as before": old, skipped };
  const tests = Object.entries(counts).filter(([, number]) => number > 0);
  const about = [
    it.no_evidence ?? (tests.map(([word, number]) => `${number} ${word}`).join(", ") || it.status),
    it.at_base && `${it.at_base} before the change`,
    it.flaky.length > 0 && `${it.flaky.length} flaky`,
  ];
  const summary = [
    it.no_evidence
      ? mark("note", "No evidence")
      : mark(it.status === "passed" ? "good" : "bad", sentence(it.status)),
    h("code.grow", {}, it.command),
    h("small", {}, about.filter(Boolean).join(" · ")),
  ];
  return fold(key, summary, () => [bullets(it.flaky), output(it.output || "No output was kept.")]);
}

/** @param {Judgment} it @param {Task} task */
function verdict(it, task) {
  const rows = criteria(task).map(({ id, text }) => {
    const answers = it.criteria.filter((answer) => answer.id.trim().toUpperCase() === id);
    // As for omh itself, one answer against a criterion outweighs any for it.
    const answer = answers.find((one) => one.status !== "pass") ?? answers.at(0);
    const status = answer?.status ?? "not assessed";
    return h(
      "li.row",
      {},
      mark(status === "pass" ? "good" : status === "fail" ? "bad" : "note", sentence(status)),
      h(
        "span.grow",
        {},
        h("span", {}, words(text)),
        h("small", {}, words(answer?.evidence || status)),
      ),
      h("small", {}, id),
    );
  });
  return part(`Judge: ${it.verdict}`, h("ul.criteria", {}, rows), bullets(it.findings));
}

/** @param {RoundDetail} round @param {number} at @param {string} key
 * @param {boolean} isOpen @param {boolean} takesComments */
function changes(round, at, key, isOpen, takesComments) {
  const { gate } = round.history[at];
  const place = {
    path: `rounds/${round.id}/diffs/${at + 1}`,
    key,
    commented: takesComments ? round.id : null,
  };
  return fold(
    `${key} diff`,
    [
      h("strong.grow", {}, "Diff"),
      !!gate?.files.length && h("small", {}, count(gate.files.length, "file")),
    ],
    () => loaded(place.path, (review) => diff(review, place), `${key} ${!!gate}`),
    isOpen,
  );
}
