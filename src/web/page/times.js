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

const CLOCK = new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/** The time of day, after the date unless that is today's. @param {number} time Unix seconds. */
export function when(time) {
  const [date, day] = [new Date(time * 1000), new Date()];
  if (date.toDateString() === day.toDateString()) return CLOCK.format(date);
  if (date.getFullYear() !== day.getFullYear()) return DATE.format(date);
  day.setDate(day.getDate() - 1);
  return `${date.toDateString() === day.toDateString() ? "Yesterday" : DAY.format(date)}, ${
    CLOCK.format(date)
  }`;
}
