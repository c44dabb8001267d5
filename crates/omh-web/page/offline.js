// With no connection, nothing is known to be at work.

/** `status` with nothing in it that moves. @param {Status} status @param {string} heard when */
export function asLastHeard(status, heard) {
  if (status.state !== "running" && status.state !== "paused") return status;
  /** @type {Status} */
  const still = {
    ...status,
    state: "unknown",
    run: status.run && { ...status.run, lanes: [], ended: heard },
    next: "`omh status` in a terminal says whether it goes on.",
  };
  return still;
}
