import { HAIL, Machine } from "../../tests/support/machine.ts";
import { hailProcesses, send } from "../../tests/support/tasks.ts";
import { signal, until } from "../../tests/support/waiting.ts";
import { median, processorSeconds, type Result, running } from "./measure.ts";

const QUEUED = 1000;
const IDLE_SECONDS = 60;
const ROUNDS = 9;

/** Notes the time of its start, and works until a line comes down its pipe. The first one talks meanwhile. */
const AGENT = `name=$(tail -n 1); mkfifo "$HOME/$name.end"; date +%s%3N >"$HOME/$name.started"
  while [ "$name" = job0 ] && [ ! -e "$HOME/measured" ]; do echo more; sleep 1; done
  read -r _ <"$HOME/$name.end"; echo OK`;

async function coreShares(pids: number[]): Promise<number[]> {
  const before = pids.map(processorSeconds);
  await new Promise((resolve) => setTimeout(resolve, IDLE_SECONDS * 1000));
  return pids.map((pid, i) => (processorSeconds(pid) - before[i]!) / IDLE_SECONDS * 100);
}

/** A full queue behind one task that runs, and a `wait` for that one. */
export async function queue(): Promise<Result[]> {
  await using machine = new Machine();
  machine.fake(AGENT, {}, { tasks: { max_running: 1 } });
  const ids: string[] = [];
  for (let i = 0; i <= 2 * ROUNDS; i++) ids.push((await send(machine, "fake", `job${i}`)).id);
  const sendOne = running(machine, HAIL, "send", "fake", "filler");
  let left = QUEUED + 1 - ids.length;
  await Promise.all([1, 2].map(async () => {
    while (left-- > 0) await sendOne();
  }));

  const wait = machine.start(["wait", ids[0]!]);
  // A wait looks more often in its first seconds.
  await new Promise((resolve) => setTimeout(resolve, 15_000));
  const [keeper, ...others] = hailProcesses(machine).filter((pid) => pid !== machine.ownerOf(ids[0]!));
  if (others.length > 0) throw new Error(`the queue has ${others.length + 1} processes`);
  const [keeperShare, waitShare] = await coreShares([keeper!, wait.pid]);
  const megabytes = Number(/VmRSS:\s*(\d+)/.exec(Deno.readTextFileSync(`/proc/${keeper}/status`))![1]) / 1024;

  machine.write("measured", "");
  await new Promise((resolve) => setTimeout(resolve, 1000));
  const delays: [ended: number[], killed: number[]] = [[], []];
  for (let i = 0; i < 2 * ROUNDS; i++) {
    const worker = machine.ownerOf(ids[i]!);
    await new Promise((resolve) => setTimeout(resolve, 500 + 13 * i));
    const freed = Date.now();
    if (i % 2 === 0) await Deno.writeTextFile(machine.path(`job${i}.end`), "\n");
    else signal(worker, "SIGKILL");
    const started = await until(
      "the next task starts",
      () => Number(machine.lines(`job${i + 1}.started`)[0]),
    );
    delays[i % 2]!.push(started - freed);
  }
  const detail = `over ${IDLE_SECONDS} s`;
  const delay = (work: string, times: number[]): Result => (
    { work, detail: `slowest ${Math.max(...times)} ms`, value: median(times), limit: 300, unit: " ms" }
  );
  return [
    { work: "Memory for 1,000 queued tasks", detail: "", value: megabytes, limit: 100, unit: " MB" },
    { work: "Share of a core for 1,000 queued tasks", detail, value: keeperShare!, limit: 1, unit: "%" },
    { work: "Share of a core for a waiting wait", detail, value: waitShare!, limit: 0.2, unit: "%" },
    delay("From an agent's end to the next one's start", delays[0]),
    delay("From a worker's death to the next agent's start", delays[1]),
  ];
}
