import type { Machine } from "./machine.ts";
import type { Script } from "./model_server.ts";
import { setUpRealAgent } from "./real_agents.ts";
import { openTerminal } from "./screen.ts";
import { signal, untilGone } from "./waiting.ts";

export interface LivePiOptions {
  /** Of the tmux session. One like `project/work` is shared unasked. */
  name?: string;
  args?: string[];
  env?: Record<string, string>;
  /** What the screen shows once pi takes input. */
  ready?: RegExp;
}

/** Sets up the suite's pi for a scripted model, and runs `hail install pi`. The tools in `ask` need approval. */
export async function installLivePi(machine: Machine, script: Script, ask?: string[]) {
  const model = setUpRealAgent("pi", machine, script);
  // With a comment in the file, hail need not start pi to add its server.
  machine.write(".pi/agent/mcp.json", "// Replaced below.\n{}\n");
  await machine.ok(["install", "pi"]);
  // No test here calls hail's tools, and each pi would start a server for them.
  machine.write(".pi/agent/mcp.json", "{}\n");
  if (ask) machine.write(".pi/agent/hail.json", JSON.stringify({ ask }));
  return model;
}

/** Starts an installed pi in tmux, and waits until it takes input. It needs "pi" and "tmux". */
export async function openLivePi(
  machine: Machine,
  { name = "shop/cart", args = [], env = {}, ready = /\[Extensions\][^]*scripted-model/ }: LivePiOptions = {},
) {
  const pidFile = `pi-${crypto.randomUUID()}`;
  const variables = Object.entries(env).map((pair) => pair.join("="));
  const argv = ["env", ...variables, "sh", "-c", `echo $$ >"$0.pid"; exec pi "$@"`, pidFile, ...args];
  const screen = await openTerminal(machine, argv, name);
  const pid = await machine.pid(pidFile);
  await screen.shows(ready);
  return {
    ...screen,
    pid,
    /** Types a line and sends it. The space closes the list of completions, which would take the Enter. */
    async enter(line: string) {
      await screen.press("-l", line.startsWith("/") ? `${line} ` : line);
      await screen.press("Enter");
    },
    async kill() {
      signal(pid, "SIGKILL");
      await untilGone(pid);
    },
  };
}

/** `installLivePi`, then `openLivePi`. */
export async function startLivePi(
  machine: Machine,
  script: Script,
  options: LivePiOptions & { ask?: string[] } = {},
) {
  const model = await installLivePi(machine, script, options.ask);
  return { ...await openLivePi(machine, options), model };
}
