// @ts-check

/** @param {number} seconds */
function roughly(seconds) {
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 86400 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86400)} d`;
}

/** @param {number} time Unix seconds. */
export function ago(time) {
  const seconds = Date.now() / 1000 - time;
  return seconds < 60 ? "just now" : `${roughly(seconds)} ago`;
}

/** @param {number} deadline Unix seconds. */
export function timeLeft(deadline) {
  const seconds = deadline - Date.now() / 1000;
  return `${seconds < 60 ? "under a minute" : roughly(seconds)} left`;
}
