// Numbers and times as people read them.

/** @param {number | null} amount */
export const dollars = (amount) =>
  amount === null ? "" : amount > 0 && amount < 0.005 ? "<$0.01" : `$${amount.toFixed(2)}`;

/** One role's or one run's cost in brief. @param {Usage} it */
export const cost = (it) =>
  it.cost_usd === null
    ? "Unknown"
    : `${it.estimated ? "~" : ""}${dollars(it.cost_usd)}${it.incomplete ? " or more" : ""}`;

/** @param {number} number @param {string} noun */
export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;

/** @param {number} share */
export const percent = (share) => `${Math.round(share * 100)}%`;

/** @param {string} words such as `mission-complete` */
export const sentence = (words) =>
  words.charAt(0).toUpperCase() + words.slice(1).replace(/[-_]/g, " ");

/** @template T @param {T[]} items @param {(item: T) => number} value */
export const sum = (items, value) => items.reduce((total, it) => total + value(it), 0);

/** The seconds between two times, each of which is now if it is null.
 * @param {string | null} from @param {string | null} to */
export function between(from, to) {
  const [start, end] = [from, to].map((it) => (it ? Date.parse(it) : Date.now()));
  return Math.max(0, (end - start) / 1000);
}

/** The two largest units of a length of time. @param {number} seconds */
export function duration(seconds) {
  const whole = Math.floor(seconds);
  const parts = [
    `${Math.floor(whole / 86400)}d`,
    `${Math.floor(whole / 3600) % 24}h`,
    `${Math.floor(whole / 60) % 60}m`,
    `${whole % 60}s`,
  ];
  const isSome = (/** @type {string} */ part) => !part.startsWith("0");
  const first = parts.findIndex(isSome);
  return first < 0
    ? "0s"
    : parts
        .slice(first, first + 2)
        .filter(isSome)
        .join(" ");
}

/** @param {string} at */
export function ago(at) {
  const seconds = between(at, null);
  return seconds < 60 ? "just now" : `${duration(seconds).split(" ")[0]} ago`;
}

/** @param {Intl.DateTimeFormatOptions} options */
function dates(options) {
  const { format } = new Intl.DateTimeFormat(undefined, options);
  return (/** @type {string} */ at) => format(new Date(at));
}

export const clock = dates({ timeStyle: "medium", hourCycle: "h23" });
export const minute = dates({ timeStyle: "short", hourCycle: "h23" });
export const day = dates({ dateStyle: "full" });
export const moment = dates({ dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });
