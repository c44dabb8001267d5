// Which task waits for which, from left to right.

import { h } from "../dom.js";
import { card, mark } from "../parts.js";

const BOX = { width: 208, height: 56, across: 256, down: 68 };
const MOST = 60;

/** @param {TaskView[]} tasks @param {(task: TaskView) => [Tone, string]} standing */
export function graph(tasks, standing) {
  const waiting = tasks.filter((it) => it.after.length && !["done", "obsolete"].includes(it.state));
  const ids = new Set(waiting.slice(0, MOST).flatMap((it) => [it.id, ...it.after]));
  const linked = new Map(tasks.filter((it) => ids.has(it.id)).map((it) => [it.id, it]));
  if (linked.size < 2) return null;

  const places = arrange(linked);
  const extent = {
    width: Math.max(...[...places.values()].map((it) => it.x)) + BOX.width,
    height: Math.max(...[...places.values()].map((it) => it.y)) + BOX.height,
  };
  const edges = [...places.values()].flatMap((to) =>
    to.task.after.flatMap((id) => places.get(id) ?? []).map((from) => edge(from, to)),
  );
  const boxes = [...places.values()].map(({ task, x, y }) => {
    const style = {
      left: `${x}px`,
      top: `${y}px`,
      width: `${BOX.width}px`,
      height: `${BOX.height}px`,
    };
    const [tone, word] = standing(task);
    return h(
      "div.box",
      { key: task.id, style, title: task.title },
      mark(tone, word),
      h("span", {}, task.title),
    );
  });
  const style = { width: `${extent.width}px`, height: `${extent.height}px` };
  const drawing = h("div", { style }, h("svg", { ...extent, "aria-hidden": "true" }, edges), boxes);
  return card("Dependencies", null, h("div.graph", { tabindex: 0 }, drawing));
}

/** @typedef {{ task: TaskView, x: number, y: number }} Place */

/** Puts each task right of all that it waits for, and no higher than the first of them.
 * @param {Map<string, TaskView>} tasks */
function arrange(tasks) {
  /** @type {Map<string, Place>} */
  const places = new Map();
  /** The first free height in each column. @type {Map<number, number>} */
  const free = new Map();
  const visited = new Set();
  /** @param {TaskView} task */
  const place = (task) => {
    if (visited.has(task.id)) return;
    visited.add(task.id);
    task.after.flatMap((id) => tasks.get(id) ?? []).forEach(place);
    const before = task.after.flatMap((id) => places.get(id) ?? []);
    const x = Math.max(0, ...before.map((it) => it.x + BOX.across));
    const y = Math.max(free.get(x) ?? 0, before.at(0)?.y ?? 0);
    free.set(x, y + BOX.down);
    places.set(task.id, { task, x, y });
  };
  tasks.forEach(place);
  return places;
}

/** @param {Place} from @param {Place} to */
function edge(from, to) {
  const [start, end] = [from.y, to.y].map((y) => y + BOX.height / 2);
  const [turn, middle] = [1, 0.5].map((share) => to.x - share * (BOX.across - BOX.width));
  const curve = `M${from.x + BOX.width} ${start}H${turn}C${middle} ${start} ${middle} ${end} ${to.x} ${end}`;
  return h("path", { d: `${curve}m-6 -4l5 4l-5 4` });
}
