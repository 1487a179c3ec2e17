/** Unix seconds as `2026-11-02T14:05:00Z`. */
export function utcTime(seconds: number): string {
  return new Date(Math.floor(seconds) * 1000).toISOString().replace(".000", "");
}

/** Unix seconds as `2026-11-02T15:05:00+01:00`, in this machine's zone. */
export function zonedTime(seconds: number): string {
  const behind = new Date(seconds * 1000).getTimezoneOffset() * 60;
  return utcTime(seconds - behind).slice(0, 19) + (behind > 0 ? "-" : "+") +
    utcTime(Math.abs(behind)).slice(11, 16);
}

/** Unix seconds as `11-02 15:05:00`, in this machine's zone. */
export function localTime(seconds: number): string {
  return zonedTime(seconds).slice(5, 19).replace("T", " ");
}

/** A length of time as `0.4s`, `12s`, `3m 05s` or `2h 10m`. */
export function duration(seconds: number): string {
  if (seconds < 9.95) return `${Math.max(0, seconds).toFixed(1)}s`;
  const whole = Math.round(seconds);
  const padded = (part: number): string => String(Math.floor(part) % 60).padStart(2, "0");
  if (whole < 60) return `${whole}s`;
  if (whole < 3600) return `${Math.floor(whole / 60)}m ${padded(whole)}s`;
  return `${Math.floor(whole / 3600)}h ${padded(whole / 60)}m`;
}

const UNIT_SECONDS: Record<string, number> = {
  ns: 1e-9,
  us: 1e-6,
  "µs": 1e-6,
  ms: 1e-3,
  s: 1,
  m: 60,
  h: 3600,
  d: 86_400,
  w: 604_800,
};
const PART = /(\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h|d|w)/g;
/** About 290 years, which is what Go can hold. */
const LONGEST_SECONDS = 9.2e9;

export const DURATION_EXAMPLES = "a length of time such as 90, 90s, 1h30m, 1d or 2w";

/** Seconds for a length of time: Go's grammar, with days, weeks and bare seconds. Undefined for any other text. */
export function parseDuration(given: string): number | undefined {
  const text = /^[\d.]+$/.test(given) ? `${given}s` : given;
  if (text === "" || text.length > 100 || text.replace(PART, "") !== "") return undefined;
  const seconds = [...text.matchAll(PART)].reduce(
    (sum, [, amount, unit]) => sum + Number(amount) * UNIT_SECONDS[unit!]!,
    0,
  );
  return seconds <= LONGEST_SECONDS ? seconds : undefined;
}

/** As `1h2m3s`, `30m0s` or `1.5s`. */
export function formatDuration(seconds: number): string {
  const ms = Math.round(seconds * 1000);
  const [hours, minutes] = [Math.floor(ms / 3_600_000), Math.floor(ms / 60_000) % 60];
  return `${hours ? `${hours}h` : ""}${hours || minutes ? `${minutes}m` : ""}${ms % 60_000 / 1000}s`;
}

/** A length of time as a person would type it: `4h`, `30m` or `50s`. */
export function typedDuration(seconds: number): string {
  return formatDuration(seconds).replace(/(?<=[hm])0[ms]/g, "");
}
