import { pairPhone } from "../../tests/support/browser.ts";
import {
  installLiveClaude,
  openLiveClaude,
  setUpInteractiveClaude,
} from "../../tests/support/live/claude.ts";
import { startSession } from "../../tests/support/live_session.ts";
import { Machine } from "../../tests/support/machine.ts";
import { locate } from "../../tests/support/programs.ts";
import { openTerminal } from "../../tests/support/screen.ts";
import { signal, until, untilGone } from "../../tests/support/waiting.ts";
import { median, type Result } from "./measure.ts";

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

const CHUNKS = 500;
const CHUNK_GAP_MS = 30;
const STARTS = 15;

/** From the model's sending of a chunk to `hail attach` printing it. */
async function claudeChunks(): Promise<Result> {
  await using machine = new Machine();
  const sent: number[] = [];
  async function* chunks(): AsyncIterable<string> {
    for (let i = 0; i < CHUNKS; i++) {
      await new Promise((resolve) => setTimeout(resolve, CHUNK_GAP_MS));
      sent.push(performance.now());
      // Masking holds back a last word, so the mark comes first.
      yield `#${i}; and a few more words. ${i % 10 === 9 ? "\n\n" : ""}`;
    }
  }
  await installLiveClaude(
    machine,
    ({ tools, userText }) => ({ text: tools.length > 0 && userText.includes("Talk") ? chunks() : "Ready." }),
  );
  await machine.ok(["daemon", "start"]);
  const terminal = await openLiveClaude(machine, "bench/claude");
  await terminal.enter("Hello");
  await until("it is shared", async () => (await machine.json(["sessions"]))[0]?.shared);
  const { soFar } = machine.start(["attach", "bench/claude"]);
  await until("attach follows it", () => soFar.stdout.includes("Ready."));

  const delays: number[] = [];
  const watch = setInterval(() => {
    while (soFar.stdout.includes(`#${delays.length};`)) delays.push(performance.now() - sent[delays.length]!);
  }, 2);
  await terminal.enter("Talk");
  await until("all is printed", () => delays.length === CHUNKS, 120_000).finally(() => clearInterval(watch));
  return {
    work: "Claude Code's text to attach, 99th percentile",
    detail: `median ${median(delays).toFixed(0)} ms of ${CHUNKS} chunks`,
    value: delays.toSorted((a, b) => a - b)[Math.floor(CHUNKS * 0.99)]!,
    limit: 200,
    unit: " ms",
  };
}

/** Until the model is sent the prompt on the command line, which waits for the mod. Both sides have hail's skill. */
async function claudeStart(): Promise<Result> {
  await using withMod = new Machine();
  await using without = new Machine();
  let onAsked = (): void => {};
  const script = () => (onAsked(), { text: "Ready." });
  await installLiveClaude(withMod, script);
  await withMod.ok(["daemon", "start"]);
  setUpInteractiveClaude(without, script);
  without.write(".claude/skills/hail/SKILL.md", withMod.read(".claude/skills/hail/SKILL.md"));

  async function timeStart(machine: Machine): Promise<number> {
    const asked = new Promise<number>((resolve) => onAsked = () => resolve(performance.now()));
    const start = performance.now();
    const terminal = await openTerminal(machine, ["sh", "-c", "echo $$ >claude.pid; exec claude Hello"]);
    const ms = await asked - start;
    await terminal.shows(/Ready\./);
    const pid = await machine.pid("claude");
    signal(pid, "SIGTERM");
    await untilGone(pid);
    Deno.removeSync(machine.path("claude.pid"));
    await terminal.close();
    return ms;
  }

  const rounds: [number, number][] = [];
  for (let round = 0; round <= STARTS; round++) {
    rounds.push([await timeStart(withMod), await timeStart(without)]);
  }
  const medianOf = (side: 0 | 1): number => median(rounds.slice(1).map((times) => times[side]));
  return {
    work: "Claude Code's start with the mod / without",
    detail: `${medianOf(0).toFixed(0)} ms / ${medianOf(1).toFixed(0)} ms`,
    value: medianOf(0) / medianOf(1),
    limit: 1.1,
    unit: "×",
  };
}

export async function claude(): Promise<Result[]> {
  if (locate("claude") && locate("tmux")) return [await claudeChunks(), await claudeStart()];
  console.error("Skipped claude: it needs tmux, and scripts/install-test-programs claude");
  return [];
}
