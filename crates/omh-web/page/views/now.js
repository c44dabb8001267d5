// What is running, and the stream of what it does.

import { h } from "../dom.js";
import { ago, between, clock, count, duration, sentence } from "../format.js";
import { oneLine } from "../forms.js";
import { badge, bullets, card, mark, output, roundLink, words } from "../parts.js";
import { state } from "../store.js";

const STAGES = ["prepare", "execute", "gate", "review", "land"];
const COLOURS = 5;

/** @type {Record<string, [Tone, string]>} */
const ENDINGS = {
  "mission-complete": ["good", "The goal is proven"],
  "queue-empty": ["good", "The queue is empty"],
  blocked: ["bad", "The run is blocked"],
  "authority-required": ["note", "The run ended to ask for your decision"],
  "budget-exhausted": ["note", "The run used up its budget"],
  "no-progress": ["bad", "The run made no more progress"],
  unsafe: ["bad", "A role overstepped its rights"],
  cancelled: ["plain", "The run was stopped"],
  "step-done": ["plain", "The step is done"],
};

/** @param {Status} status */
export function now(status) {
  const lanes = status.run?.lanes ?? [];
  const isLive = status.state === "running" || status.state === "paused";
  const queued = status.tasks.filter((it) => it.state !== "active").length;
  const colour = colours(lanes);
  return card(
    "Now",
    queued > 0 && h("a", { href: "#/queue" }, `${count(queued, "more task")} in the queue`),
    lanes.map((it) => lane(it, status.state === "running" && state.connection === "open", colour)),
    !lanes.length && standstill(status),
    state.lines.length > 0 && stream(state.lines, colour),
    status.messages.length > 0 &&
      h(
        "div.padded",
        {},
        h("small", {}, "Kept until a role has acted on it:"),
        bullets(status.messages),
      ),
    oneLine({
      key: "say",
      label: isLive ? "Tell the next role something…" : "Leave a word for the next run…",
      button: "Say",
      done: "It is kept until a role has acted on it.",
      action: (text) => ({ action: "say", text }),
    }),
  );
}

/** @typedef {(round: string | null) => string} Colours */

/** The colour of each round in flight, which it keeps until it ends. @type {Map<string, number>} */
let taken = new Map();

/** With several jobs, a colour ties each line of the stream to its own.
 * @param {Lane[]} lanes @returns {Colours} */
function colours(lanes) {
  const rounds = lanes.flatMap((it) => it.round ?? []);
  taken = new Map([...taken].filter(([round]) => rounds.includes(round)));
  for (const round of rounds.filter((it) => !taken.has(it))) {
    const used = [...taken.values()];
    taken.set(
      round,
      rounds.findIndex((_, at) => !used.includes(at)),
    );
  }
  return (round) => {
    const place = taken.get(round ?? "");
    return place === undefined || rounds.length < 2 ? "" : `job series-${place % COLOURS}`;
  };
}

/** @param {Status} status */
function standstill({ state, outcome, obstacle, run, next, awaits_shipping, reverted }) {
  const isResting = state === "running" && !!run?.paused;
  /** @type {Record<Status["state"], [Tone, string]>} */
  const headlines = {
    running: isResting
      ? ["plain", "Waiting for a task or a decision"]
      : ["live", "Choosing the next step"],
    paused: ["note", "Paused"],
    interrupted: ["bad", "The last run was interrupted"],
    unknown: ["note", "The run has not been heard from"],
    idle: awaits_shipping
      ? obstacle
        ? ["bad", "The work cannot be shipped yet"]
        : ["good", "The work waits for you to ship it"]
      : reverted
        ? ["note", "Work on the goal was reverted"]
        : (ENDINGS[outcome ?? ""] ?? ["plain", "No run is in progress"]),
  };
  const [tone, headline] = headlines[state];
  return h(
    "div.lane",
    {},
    h(
      "div.row",
      {},
      mark(tone, sentence(state)),
      h("strong.grow", {}, headline),
      run?.ended && h("small", {}, ago(run.ended)),
    ),
    obstacle && output(obstacle.cause),
    (state !== "running" || isResting) && h("p.quiet", {}, words(obstacle?.cure ?? next)),
  );
}

/** @param {Lane} it @param {boolean} isMoving @param {Colours} colour */
function lane(it, isMoving, colour) {
  const said = state.lines.findLast(
    (line) => line.round === it.round && Date.parse(line.at) > Date.parse(it.since),
  );
  const doing = it.wait
    ? `waits another ${duration(between(null, it.wait.until))}: ${it.wait.why}`
    : (said?.text ?? it.activity ?? it.player);
  const reached = STAGES.indexOf(it.stage);
  /** @param {string} stage @param {number} at */
  const step = (stage, at) =>
    h(
      "li",
      { class: at < reached ? "past" : "", "aria-current": at === reached && "step" },
      sentence(stage),
    );
  return h(
    "div.lane",
    { key: it.round, class: colour(it.round) },
    h(
      "div.row",
      {},
      isMoving && !it.wait ? mark("live", "Running") : mark("note", "Waiting"),
      it.round
        ? h("a.grow.title", { href: roundLink(it.round) }, it.title)
        : h("strong.grow", {}, it.wait ? "The run waits" : `The ${it.role} is at work`),
      it.attempt > 1 && badge("note", `Attempt ${it.attempt}`),
      it.round && h("ol.stages", { "aria-label": "Stages" }, STAGES.map(step)),
    ),
    h(
      "p.doing",
      {},
      h("strong", { title: it.player }, it.role ?? (it.stage === "gate" ? "gate" : "omh")),
      h("span.grow", {}, doing),
      isMoving && h("span.number", {}, duration(between(it.since, null))),
    ),
  );
}

/** @param {Line[]} lines @param {Colours} colour */
function stream(lines, colour) {
  /** @param {Line} line */
  const row = (line) =>
    h(
      "li",
      { key: line.number, class: `tone-${line.tone} ${colour(line.round)}` },
      h("time", {}, clock(line.at)),
      h("b", {}, line.label),
      h("span", { title: line.text }, line.text),
    );
  return h(
    "div.stream",
    { tabindex: 0, role: "group", "aria-label": "Activity" },
    h("ol", {}, lines.map(row)),
  );
}
