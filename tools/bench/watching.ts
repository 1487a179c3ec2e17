import { setTimeout as delay } from "node:timers/promises";
import { claudeEnds, claudeGets, claudeSays, claudeStarts } from "../../tests/support/claude_stream.ts";
import { HAIL, Machine } from "../../tests/support/machine.ts";
import { locate } from "../../tests/support/programs.ts";
import { setUpRealAgent } from "../../tests/support/real_agents.ts";
import { send } from "../../tests/support/tasks.ts";
import { peakMegabytes } from "./asking.ts";
import { compare, processorSeconds, type Result, ROOMY_POLICY, running } from "./measure.ts";

const EVENTS = 500;
const IDLE_SECONDS = 20;
const TOOL_CALLS = 5000;

/** Gaps from 0 to 120 ms in no order, so that events meet each phase of the writer and of the follower. */
const gapMs = (event: number): number => event * 37 % 121;

/** The agent passes on what the bench writes to a pipe, so that one clock times each event at both ends. */
export async function tail(): Promise<Result[]> {
  await using machine = new Machine();
  machine.fake('cat >/dev/null; exec cat "$HOME/pipe"', { parser: "claude" });
  await running(machine, "mkfifo", machine.path("pipe"))();
  const { id } = await send(machine, "fake", "Go");
  const options = {
    args: ["tail", id, "--json"],
    clearEnv: true,
    env: machine.env,
    stdout: "piped",
  } as const;
  await using follower = new Deno.Command(HAIL, options).spawn();
  const seen: number[] = [];
  const hasBegun = Promise.withResolvers<void>();
  const reading = (async () => {
    for await (const text of follower.stdout.pipeThrough(new TextDecoderStream())) {
      for (const [, event] of text.matchAll(/#(\d+);/g)) seen[Number(event)] ??= performance.now();
      if (text.includes("Ready")) hasBegun.resolve();
    }
    hasBegun.reject(new Error("tail ended before the agent's first words."));
  })();
  using pipe = await Deno.open(machine.path("pipe"), { write: true });
  const write = (text: string): number => pipe.writeSync(new TextEncoder().encode(text));
  write(claudeSays("Ready. "));
  await hasBegun.promise;

  const before = processorSeconds(follower.pid);
  await delay(IDLE_SECONDS * 1000);
  const share = (processorSeconds(follower.pid) - before) / IDLE_SECONDS * 100;

  const sent: number[] = [];
  for (let event = 0; event < EVENTS; event++) {
    await delay(gapMs(event));
    const [mark, tool] = [`#${event}; `, `t${Math.floor(event / 3)}`];
    sent.push(performance.now());
    write(
      [claudeSays(mark), claudeStarts(tool, "Bash", { command: mark }), claudeGets(tool, mark)][event % 3]!,
    );
  }
  write(claudeEnds("Done."));
  await reading;
  const delays = sent.map((time, event) => (seen[event] ?? Infinity) - time).sort((a, b) => a - b);
  return [{
    work: "From an agent's event to tail, 99th percentile",
    detail: `median ${delays[EVENTS >> 1]!.toFixed(0)} ms of ${EVENTS} events`,
    value: delays[Math.floor(EVENTS * 0.99)]!,
    limit: 100,
    unit: " ms",
  }, {
    work: "Share of a core for a waiting tail",
    detail: `over ${IDLE_SECONDS} s`,
    value: share,
    limit: 2,
    unit: "%",
  }];
}

/** Each tool call has two events: an edit of 1 KB, and 4 KB of output. They come as fast as hail takes them. */
export async function steps(): Promise<Result[]> {
  await using machine = new Machine();
  const code = (lines: number): string => "  const total = price * count + tax(order);\n".repeat(lines);
  const calls = Array.from(
    { length: TOOL_CALLS },
    (_, i) =>
      claudeStarts(`t${i}`, "Edit", {
        file_path: `src/file${i}.ts`,
        old_string: code(10),
        new_string: code(13),
      }) +
      claudeGets(`t${i}`, code(93)),
  );
  machine.write("events", calls.join("") + claudeEnds("Done."));
  machine.fake('cat >/dev/null; exec cat "$HOME/events"', { parser: "claude" });
  const results: Result[] = [];
  for (
    const [name, args] of [["An ask with", ["fake", "Go", "--thread=t"]], ["tail of", ["tail", "t"]]] as const
  ) {
    const hail = machine.start([...args]);
    const [value, { code, stdout, stderr }] = await Promise.all([peakMegabytes(hail.pid), hail.done]);
    if (code !== 0 || stdout !== "Done.\n") {
      throw new Error(`hail ${args[0]} exited ${code}: ${stderr.slice(-500)}`);
    }
    results.push({
      work: `${name} ${2 * TOOL_CALLS} tool events`,
      detail: "",
      value,
      limit: 150,
      unit: " MB",
    });
  }
  const [{ count }] = machine.query("SELECT count(*) AS count FROM events WHERE kind LIKE 'tool_%'");
  if (count !== 2 * TOOL_CALLS) throw new Error(`Only ${count} tool events were stored.`);
  return results;
}

const DIRECT = { claude: ["-p", "Say OK"], codex: ["exec", "--skip-git-repo-check", "Say OK"] };
const ROUNDS = 15;

/** Both sides run the suite's own copy of the program, against a scripted model that answers at once. */
export async function agents(): Promise<Result[]> {
  const results: Result[] = [];
  for (const name of ["claude", "codex"] as const) {
    if (!locate(name)) {
      console.error(`Left out: real ${name}. Install it with: scripts/install-test-programs ${name}`);
      continue;
    }
    await using machine = new Machine();
    const model = setUpRealAgent(name, machine, () => ({ text: "OK" }));
    machine.configure({ agents: { [name]: { preset: name } }, ...ROOMY_POLICY });
    results.push(
      await compare(`Ask of real ${name} / ${name} ${DIRECT[name][0]}`, 1.3, ROUNDS, [
        running(machine, HAIL, name, "Say OK"),
        running(machine, machine.path(`tools/${name}`), ...DIRECT[name]),
      ]),
    );
    const asked = model.requests.length;
    if (asked !== 2 * (ROUNDS + 1)) {
      throw new Error(`${name} asked its model ${asked} times, not once a run.`);
    }
  }
  return results;
}
