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
