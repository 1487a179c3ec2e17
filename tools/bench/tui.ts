import { setTimeout as delay } from "node:timers/promises";
import { HAIL, Machine } from "../../tests/support/machine.ts";
import { locate } from "../../tests/support/programs.ts";
import { INSTANT_AGENT } from "./asking.ts";
import { fillJournal } from "./journals.ts";
import { median, type Result } from "./measure.ts";

/** How tmux's control mode spells the sequence with which Ink ends a frame. */
const FRAME_END = "\\033[?2026l";
const START_ROUNDS = 21;
const BETWEEN_KEYS_MS = 60;

const times = (count: number, ...keys: string[]): string[] => Array(count).fill(keys).flat();

/** Each changes the screen. The search has the whole journal to index, so it goes on under the later keys. */
const KEYS = [
  ...times(30, "j"),
  ...times(10, "NPage"),
  ...times(15, "Enter", "h", "j"),
  ...["0", ...times(4, "j"), ...times(4, "k"), "1"],
  ...["r", ...times(10, "a", "b", "c"), "Escape"],
  ...["/", "z", "z", "Enter", ...times(10, "a", "?")],
];

/** Runs the screen on a terminal of 120×40. Control mode passes on its output at once, where a capture would poll. */
async function start(machine: Machine) {
  const socket = `${machine.root}/tmux-${crypto.randomUUID().slice(0, 8)}`;
  const session = ["new-session", "-x", "120", "-y", "40", HAIL, "tui"];
  const began = performance.now();
  const tmux = new Deno.Command(locate("tmux")!, {
    args: ["-u", "-C", "-f", "/dev/null", "-S", socket, ...session],
    ...{ clearEnv: true, env: machine.env, cwd: machine.home, stdin: "piped", stdout: "piped" },
  }).spawn();
  const [input, output] = [
    tmux.stdin.getWriter(),
    tmux.stdout.pipeThrough(new TextDecoderStream()).getReader(),
  ];
  const send = (line: string): Promise<void> => input.write(new TextEncoder().encode(`${line}\n`));

  let onOutput = (_text: string): void => {};
  const ended = (async () => {
    for (let read; !(read = await output.read()).done;) onOutput(read.value);
  })();
  function frame(end = FRAME_END): Promise<void> {
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    let seen = "";
    onOutput = (text) => (seen += text).replace(/\n%output %\d+ /g, "").includes(end) && resolve();
    const limit = setTimeout(() => reject(new Error(`No frame came: ${seen}`)), 10_000);
    return promise.finally(() => clearTimeout(limit));
  }

  await frame("NORMAL");
  return {
    startMs: performance.now() - began,
    async press(key: string): Promise<number> {
      await delay(BETWEEN_KEYS_MS);
      const pressed = performance.now();
      await Promise.all([frame(), send(`send-keys '${key}'`)]);
      return performance.now() - pressed;
    },
    async [Symbol.asyncDispose]() {
      await send("send-keys C-c");
      await Promise.all([ended, tmux.status]);
    },
  };
}

export async function tui(): Promise<Result[]> {
  await using large = new Machine();
  await using small = new Machine();
  for (const [machine, count] of [[large, 1_000_000], [small, 100]] as const) {
    machine.fake(INSTANT_AGENT, { max_calls_per_day: 1_000_000 });
    await fillJournal(machine, count);
  }

  const starts: [number[], number[]] = [[], []];
  for (let round = -1; round < START_ROUNDS; round++) {
    for (const side of [0, 1] as const) {
      await using screen = await start(side === 0 ? large : small);
      if (round >= 0) starts[side].push(screen.startMs);
    }
  }
  const [measured, baseline] = [median(starts[0]), median(starts[1])];

  await using screen = await start(large);
  const presses: number[] = [];
  for (const key of KEYS) presses.push(await screen.press(key));
  presses.sort((a, b) => a - b);

  return [{
    work: "First screen on 1,000,000 messages / on 100",
    detail: `${measured.toFixed(1)} ms / ${baseline.toFixed(1)} ms`,
    value: measured / baseline,
    limit: 1.2,
    unit: "×",
  }, {
    work: "Key press to repaint, 99th percentile",
    detail: `median ${median(presses).toFixed(0)} ms, slowest ${
      presses.at(-1)!.toFixed(0)
    } ms of ${presses.length}`,
    value: presses[Math.ceil(presses.length * 0.99) - 1]!,
    limit: 50,
    unit: " ms",
  }];
}
