/** The wait before the next try: `firstMs`, doubled for each earlier failure in a row, up to `longestMs`. */
export function backoffMs(earlierFailures: number, firstMs: number, longestMs: number): number {
  return Math.min(firstMs * 2 ** Math.max(0, earlierFailures), longestMs);
}
