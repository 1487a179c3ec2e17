import { pairPhone } from "../../tests/support/browser.ts";
import { startSession } from "../../tests/support/live_session.ts";
import { Machine } from "../../tests/support/machine.ts";
import type { Result } from "./measure.ts";

const SESSIONS = 20;
const EVENTS_A_SECOND = 20;
const SECONDS = 15;

/** Runs in the page. Notes when each session's row first shows each event. */
const OBSERVER = `globalThis.sightings = [];
  new MutationObserver(() => {
    const time = Date.now();
    for (const [, session, event] of document.body.textContent.matchAll(/#(\\d+):(\\d+);/g)) {
      const seen = sightings[session] ??= [];
      while (seen.length <= event) seen.push(time);
    }
  }).observe(document.body, { subtree: true, childList: true, characterData: true });`;

/** Each event holds the whole reply so far. One that a later event overtakes counts when that is shown. */
export async function live(): Promise<Result[]> {
  await using machine = new Machine();
  const page = await pairPhone(machine);
  const sessions = [];
  for (let i = 0; i < SESSIONS; i++) sessions.push(await startSession(machine, `bench/s${i}`));
  await page.getByText(`bench/s${SESSIONS - 1}`).waitFor();
  await page.evaluate(OBSERVER);

  const count = EVENTS_A_SECOND * SECONDS;
  const start = performance.now();
  const sent = await Promise.all(sessions.map(async (session, i) => {
    const times: number[] = [];
    session.begin("Talk");
    for (let event = 0; event < count; event++) {
      const due = start + (event + i / SESSIONS) * 1000 / EVENTS_A_SECOND;
      await new Promise((resolve) => setTimeout(resolve, Math.max(0, due - performance.now())));
      times.push(Date.now());
      session.stream(`${"A few more words. ".repeat(event + 3)}#${i}:${event};`);
    }
    return times;
  }));
  for (const i of sent.keys()) await page.getByText(`#${i}:${count - 1};`).waitFor();

  const seen = await page.evaluate<number[][]>("sightings");
  const delays = sent.flatMap((times, i) => times.map((time, event) => seen[i]![event]! - time)).sort((
    a,
    b,
  ) => a - b);
  const peak = /VmHWM:\s*(\d+)/.exec(Deno.readTextFileSync(`/proc/${machine.daemons().at(-1)}/status`))![1];
  return [
    {
      work: `${SESSIONS} streaming sessions to a page, 99th percentile`,
      detail: `median ${delays[delays.length >> 1]} ms of ${delays.length} events`,
      value: delays[Math.floor(delays.length * 0.99)]!,
      limit: 100,
      unit: " ms",
    },
    {
      work: "Peak memory of the daemon meanwhile",
      detail: "",
      value: Number(peak) / 1024,
      limit: 150,
      unit: " MB",
    },
  ];
}
