import assert from "node:assert/strict";
import { resetTimeIn } from "../../../src/agents/limit_reset.ts";
import { resumeTime } from "../../../src/calls/tasks/limit_wait.ts";

const local = (day: number, hour: number, minute = 0) =>
  new Date(2026, 11, day, hour, minute).getTime() / 1000;
const NOW = local(25, 13);

function recorded(name: string) {
  const lines = Deno.readTextFileSync(new URL(`../../fixtures/codex/${name}.stdout`, import.meta.url));
  return JSON.parse(lines.trim().split("\n").at(-1)!).error.message;
}

Deno.test("a limit's reset is read from the words of its program, and from no other number", () => {
  const cases = [
    [recorded("usage_limit"), local(25, 17, 1)],
    [recorded("usage_limit_later_day"), local(29, 17, 1)],
    [recorded("rate_limited"), undefined],
    ["or try again at 12:30 PM.", local(25, 12, 31)],
    ["Too many requests (retry in 2h 10m)", NOW + 7800],
    ["Please try again in 1.5s. Visit", NOW + 1.5],
    ["try again in 2 days 3 hours and 1 minute.", NOW + 183_660],
    ["Retry-After: 120", NOW + 120],
    ["Try again in 3 fortnights", undefined],
    ["retried 5 times. Try again later, not in a loop.", undefined],
  ];
  for (const [words, time] of cases) assert.equal(resetTimeIn(words, NOW), time, words);
});

Deno.test("the waits for a limit follow its reset, grow without one, and come to an end", () => {
  const minutes = (reset?: number) =>
    Array.from({ length: 8 }, (_, waits) => resumeTime(reset, waits, 0)).map((time) => time && time / 60);
  assert.deepEqual(minutes(), [1, 5, 15, 30, 60, 120, 240, undefined]);
  assert.deepEqual(minutes(-3600), minutes());
  assert.deepEqual(minutes(20), [0.5, ...minutes().slice(1)]);
  assert.deepEqual(minutes(17_990), [...Array(7).fill(300), undefined]);
  assert.equal(resumeTime(9 * 86_400, 0, 0), undefined);
});
