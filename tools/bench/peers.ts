import { existsSync } from "node:fs";
import { HAIL, Machine, ROOT } from "../../tests/support/machine.ts";
import { signal, untilGone } from "../../tests/support/waiting.ts";
import { compare, type Result, ROOMY_POLICY, running } from "./measure.ts";

const ACPX = `${ROOT}/.tools/agents/bin/acpx`;
const ROUNDS = 21;

/** Speaks ACP with nothing but the shell's built-ins, and notes each start and each answer. */
const INSTANT_ACP_AGENT = `echo start >>"$HOME/events"
answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\\n' "$id" "$1"; }
while IFS= read -r line; do
  id=\${line#*'"id":'} id=\${id%%[,\\}]*}
  case $line in
    *'"method":"initialize"'*) answer '{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}' ;;
    *'"method":"session/new"'*) answer '{"sessionId":"s"}' ;;
    *'"method":"session/prompt"'*)
      echo answer >>"$HOME/events"
      echo '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"OK"}}}}'
      answer '{"stopReason":"end_turn"}' ;;
    *'"id":'*) answer '{}' ;;
  esac
done`;

/** acpx's session outlives its commands, in a process that its lock file names. */
async function endSession(machine: Machine): Promise<void> {
  const locks = machine.has(".acpx/queues") ? [...Deno.readDirSync(machine.path(".acpx/queues"))] : [];
  const owners = locks.filter(({ name }) => name.endsWith(".lock"))
    .map(({ name }) => Number(JSON.parse(machine.read(`.acpx/queues/${name}`)).pid));
  for (const pid of owners) signal(pid, "SIGTERM");
  await untilGone(...owners);
}

export async function acpx(): Promise<Result[]> {
  if (!existsSync(ACPX)) {
    console.error("Left out: acpx as a peer. Install it with: scripts/install-test-programs acpx");
    return [];
  }
  await using ours = new Machine();
  await using theirs = new Machine();
  theirs.defer(() => endSession(theirs));
  const policy = { ...ROOMY_POLICY.policy, max_calls_per_thread: 1_000_000 };
  ours.configure({
    policy,
    agents: { fake: { preset: "acp", command: ours.script("fake-agent", INSTANT_ACP_AGENT) } },
  });
  const flags = ["--agent", theirs.script("fake-agent", INSTANT_ACP_AGENT), "--format", "quiet"];
  const count = (machine: Machine, event: string): number =>
    machine.lines("events").filter((line) => line === event).length;

  /** `starts` is how often acpx should start the agent while it is timed, which shows that it ran in that form. */
  async function race(work: string, hail: string[], peer: string[], starts: number): Promise<Result> {
    const sides = [[ours, HAIL, ["fake", ...hail]], [theirs, ACPX, [...flags, ...peer]]] as const;
    for (const [machine, program, args] of sides) {
      const { stdout, stderr } = await machine.spawn(program, [...args]).done;
      if (stdout.trim() !== "OK") {
        throw new Error(`${program} did not pass the answer on: ${stdout}${stderr}`);
      }
      machine.write("events", "");
    }
    const [first, second] = sides.map(([machine, program, args]) => running(machine, program, ...args));
    const result = await compare(work, 1, ROUNDS, [first!, second!]);
    const seen = [count(ours, "answer"), count(theirs, "answer"), count(theirs, "start")];
    if (seen.join() === [ROUNDS + 1, ROUNDS + 1, starts].join()) return result;
    throw new Error(`${work}: hail's answers, acpx's answers and acpx's starts were ${seen.join(", ")}.`);
  }

  const oneShot = await race("Ask over ACP / acpx exec", ["hi"], ["exec", "hi"], ROUNDS + 1);
  await running(theirs, ACPX, ...flags, "sessions", "new")();
  return [
    oneShot,
    await race("Follow-up over ACP / acpx in a warm session", ["hi", "--thread=t"], ["prompt", "hi"], 0),
  ];
}
