import { setTimeout as delay } from "node:timers/promises";
import { RUNTIME_VARIABLES } from "../../src/runner/self.ts";
import { startLink } from "../../tests/support/link.ts";
import { HAIL, Machine } from "../../tests/support/machine.ts";
import { startSshd } from "../../tests/support/sshd.ts";
import { fillJournal } from "./journals.ts";
import { compare, type Result, ROOMY_POLICY, running } from "./measure.ts";

export const INSTANT_AGENT = "cat >/dev/null; echo OK";

export async function local(): Promise<Result[]> {
  await using machine = new Machine();
  machine.fake(INSTANT_AGENT, {}, ROOMY_POLICY);
  // The launcher's own settings, without which Deno would do more on the baseline's side.
  Object.assign(machine.env, RUNTIME_VARIABLES);
  const empty = running(machine, Deno.execPath(), "run", "--no-config", machine.write("empty.js", ""));
  return [
    await compare("Local ask / an empty Deno program", 2.5, 101, [
      running(machine, HAIL, "fake", "hi"),
      empty,
    ]),
  ];
}

export async function ssh(): Promise<Result[]> {
  await using machine = new Machine();
  const { far, port, configure } = await startSshd(machine);
  await using link = await startLink(port, 50);
  configure("", link.port);
  const command = far.script("agent", INSTANT_AGENT);
  machine.configure({ agents: { far: { host: "box", command } }, ...ROOMY_POLICY });
  const plain = running(machine, machine.path("tools/ssh"), "box", command);
  return [
    await compare("Repeat ask over SSH at 50 ms / plain ssh", 0.4, 15, [
      running(machine, HAIL, "far", "hi"),
      plain,
    ]),
  ];
}

export async function journal(): Promise<Result[]> {
  await using full = new Machine();
  await using empty = new Machine();
  for (const machine of [full, empty]) {
    machine.fake(INSTANT_AGENT, { max_calls_per_day: 1_000_000 }, ROOMY_POLICY);
  }
  await fillJournal(full, 1_000_000);
  const ask = (machine: Machine): () => Promise<unknown> => running(machine, HAIL, "fake", "hi");
  return [await compare("Ask with 1,000,000 messages / with none", 1.15, 61, [ask(full), ask(empty)])];
}

/** The most memory that the process held, by the kernel's own high-water mark. Linux only. */
export async function peakMegabytes(pid: number): Promise<number> {
  let peak = 0;
  for (;; await delay(1)) {
    const status = await Deno.readTextFile(`/proc/${pid}/status`).catch(() => "");
    const kibibytes = /VmHWM:\s*(\d+)/.exec(status)?.[1];
    if (!kibibytes) return peak;
    peak = Number(kibibytes) * 1024 / 1e6;
  }
}

export async function flood(): Promise<Result[]> {
  const delta = JSON.stringify({ type: "stream_event", event: { delta: { text: "more words " } } });
  const floods = [
    ["lines", "exec yes", "text"],
    ["events", `exec yes '${delta}'`, "claude"],
    ["one line", "yes | tr -d '\\n'", "claude"],
  ] as const;
  const results: Result[] = [];
  for (const [kind, body, parser] of floods) {
    await using machine = new Machine();
    machine.fake(body, { parser });
    const hail = machine.start(["fake", "hi"]);
    const [value, { code, stderr }] = await Promise.all([peakMegabytes(hail.pid), hail.done]);
    if (!/more than 8 MiB/.test(stderr)) throw new Error(`No clear error for endless ${kind}: ${stderr}`);
    results.push({
      work: `Agent that prints without end (${kind})`,
      detail: `exit ${code}`,
      value,
      limit: 150,
      unit: " MB",
    });
  }
  return results;
}
