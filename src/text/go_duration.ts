const UNIT_SECONDS: Record<string, number> = {
  ns: 1e-9,
  us: 1e-6,
  "µs": 1e-6,
  ms: 1e-3,
  s: 1,
  m: 60,
  h: 3600,
};
const PART = /(\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h)/g;
/** About 290 years, which is what Go can hold. */
const LONGEST_SECONDS = 9.2e9;

export const DURATION_EXAMPLES = "a length of time such as 90s, 15m, 1h30m or 0";

/** Seconds for a time as Go writes it, such as `1h30m`. Undefined if it is not one, or is negative. */
export function parseDuration(text: string): number | undefined {
  if (text === "0") return 0;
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
