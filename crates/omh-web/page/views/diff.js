// A change, file by file, with the gate's remarks and a person's comments in place.

import { h, once } from "../dom.js";
import { count } from "../format.js";
import { badge, callout, empty, fold, loaded, words } from "../parts.js";
import { redraw } from "../store.js";
import { addComment, comment, comments } from "./comments.js";

const FILES_OPEN = 10;
const LINES_AT_FIRST = 400;
/** As many as the server gives. */
const MOST_LINES = 20000;

/** @type {Record<Remark["kind"], [Tone, string]>} */
const REMARKS = {
  refused: ["bad", "Refused"],
  "changed-test": ["note", "Changed test"],
  "not-run": ["note", "Lines that no test ran"],
  note: ["note", "Note"],
};

/** The files of which more than the start is wanted. @type {Set<string>} */
const expanded = new Set();

/**
 * Where a change is fetched, what names it, and the round that takes comments on it.
 * @typedef {{ path: string, key: string, commented: string | null }} Source
 */

/** @param {Review} review @param {Source} source */
export const diff = ({ files, note }, source) => [
  note && callout("note", words(note)),
  files.map((it, at) => file(it, source, at < FILES_OPEN)),
  !files.length && !note && empty("Nothing was changed."),
];

/** @param {ReviewedFile} it @param {Source} source @param {boolean} isOpen */
function file(it, source, isOpen) {
  const key = `${source.key} ${it.path}`;
  const query = new URLSearchParams({
    ...(it.renamed_from && { from: it.renamed_from }),
    path: it.path,
    lines: String(expanded.has(key) ? MOST_LINES : LINES_AT_FIRST),
  });
  const summary = [
    h("code.grow", {}, it.renamed_from && `${it.renamed_from} → `, it.path),
    [...new Set(it.remarks.map((one) => one.kind))].map((kind) => badge(...REMARKS[kind])),
    it.lines
      ? [h("span.good.number", {}, `+${it.lines[0]}`), h("span.bad.number", {}, `−${it.lines[1]}`)]
      : h("small", {}, "binary"),
  ];
  const body = () =>
    loaded(
      `${source.path}/file?${query}`,
      (patch) => content(it, patch, key, source.commented),
      source.key,
    );
  return h("div.file", { key: it.path }, fold(key, summary, body, isOpen));
}

/** @param {ReviewedFile} it @param {FileDiff} patch @param {string} key @param {string | null} round */
function content(it, patch, key, round) {
  const rows = numbered(patch.lines);
  const own = round ? comments(round).filter((one) => one.path === it.path) : [];
  const isPlaced = (/** @type {Remark} */ one) => rows.some((row) => one.lines && row.after === one.lines[1]);
  const isShown = (/** @type {LineComment} */ one) => rows.some((row) => isOn(one, row));
  const about = patch.header.filter((line) => /^(new|deleted|old) (file )?mode/.test(line));
  const expand = () => {
    expanded.add(key);
    redraw();
  };
  return [
    about.length > 0 && h("p.padded.quiet", {}, about.join(", ").replace(" mode 100644", "")),
    it.remarks.filter((one) => !isPlaced(one)).map(remark),
    once(`${key} ${rows.length} ${round} ${it.remarks.length} ${JSON.stringify(own)}`, () =>
      h(
        "div.hunks",
        {},
        rows.map((row) => line(row, it, round, own)),
      ),
    ),
    round && own.filter((one) => !isShown(one)).map((one) => comment(round, one)),
    patch.is_cut &&
      h(
        "div.cut",
        {},
        h("strong", {}, `This file's diff is cut after ${count(rows.length, "line")}. `),
        expanded.has(key)
          ? words(`\`${patch.command}\` shows the rest.`)
          : h("button", { onclick: expand }, "Show more"),
      ),
    round &&
      h(
        "div.padded",
        {},
        h(
          "button",
          { onclick: () => addComment(round, { path: it.path, line: 1, is_removed: false }) },
          "Comment on a line",
        ),
      ),
  ];
}

/** @param {Remark} it */
const remark = (it) =>
  callout(REMARKS[it.kind][0], h("strong", {}, REMARKS[it.kind][1], ": "), words(it.text));

/** @typedef {{ kind: string, before?: number, after?: number, text: string }} Row */

/** @param {LineComment} it @param {Row} row */
const isOn = (it, row) =>
  it.is_removed ? row.kind === "removed" && row.before === it.line : row.after === it.line;

/** @param {string[]} lines @returns {Row[]} */
function numbered(lines) {
  let [before, after] = [0, 0];
  return lines.map((text) => {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    const kind = { "+": "added", "-": "removed", " ": "same" }[text[0]] ?? "hunk";
    return {
      kind,
      text,
      before: kind === "removed" || kind === "same" ? before++ : undefined,
      after: kind === "added" || kind === "same" ? after++ : undefined,
    };
  });
}

/** @param {Row} row @param {ReviewedFile} file @param {string | null} round @param {LineComment[]} own */
function line(row, { path, remarks }, round, own) {
  const { after = NaN } = row;
  const isNotRun = remarks.some(
    ({ kind, lines }) => kind === "not-run" && lines && lines[0] <= after && after <= lines[1],
  );
  const number = row.after ?? row.before;
  // A text selection ends in a click too. The keyboard has the button under the file.
  const onclick =
    round && number
      ? () =>
          getSelection()?.toString() ||
          addComment(round, { path, line: number, is_removed: !row.after }, row.text)
      : null;
  return [
    h(
      "div.line",
      { class: `${row.kind}${isNotRun ? " not-run" : ""}${onclick ? " open" : ""}`, onclick },
      h("i", {}, row.before),
      h("i", {}, row.after),
      h("span", {}, row.text),
    ),
    remarks.filter((it) => it.lines && it.lines[1] === after).map(remark),
    round && own.filter((it) => isOn(it, row)).map((it) => comment(round, it)),
  ];
}
