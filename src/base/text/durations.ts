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
