// A patch as git prints it, by file and with line numbers.

import { h } from "../dom.js";
import { empty } from "../parts.js";

const LINES_AT_FIRST = 400;

/** @param {string} patch */
export function diff(patch) {
  const files = patch.split(/^diff --git /m).slice(1);
  return files.length ? files.map(file) : empty("Nothing was changed.");
}

/** @param {string} text */
function file(text) {
  const [names, ...lines] = text.replace(/\n$/, "").split("\n");
  const start = lines.findIndex((it) => it.startsWith("@@"));
  const [head, body] = start < 0 ? [lines, []] : [lines.slice(0, start), lines.slice(start)];
  const renamed = head.find((it) => it.startsWith("rename to "))?.slice("rename to ".length);
  const name = renamed ?? names.slice(Math.ceil(names.length / 2)).replace(/^("?)b\//, "$1");
  const notes = head.filter((it) => !/^(index |--- |\+\+\+ |similarity |rename to )/.test(it));
  const [added, removed] = ["+", "-"].map((sign) => body.filter((it) => it[0] === sign).length);
  return h(
    "details.file",
    { open: body.length <= LINES_AT_FIRST },
    h(
      "summary",
      {},
      h("code.grow", {}, name),
      h("small", {}, notes.join(", ").replace(" mode 100644", "")),
      h("span.good.number", {}, `+${added}`),
      h("span.bad.number", {}, `−${removed}`),
    ),
    body.length > 0 && h("div.hunks", { tabindex: 0 }, h("div", {}, numbered(body))),
  );
}

/** @param {string[]} lines */
function numbered(lines) {
  let [before, after] = [0, 0];
  return lines.map((line) => {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    const kind = { "+": "added", "-": "removed", " ": "same" }[line[0]] ?? "hunk";
    const left = kind === "removed" || kind === "same" ? before++ : "";
    const right = kind === "added" || kind === "same" ? after++ : "";
    return h("div", { class: kind }, h("i", {}, left), h("i", {}, right), h("span", {}, line));
  });
}
