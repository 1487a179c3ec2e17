// Codex's daemon does not say which terminals it serves, so they are found among the processes.

import { absolutePath, DEFAULT_PATH, type Environment, isWindows } from "../../../config/environment.ts";
import { runScript } from "../../../runner/local_shell.ts";
import { processExists } from "../../../runner/processes.ts";
import script from "./terminals.sh" with { type: "text" };

const LOOK_LIMIT_MS = 500;

/** A `codex` that runs in a terminal. */
export interface CodexTerminal {
  readonly pid: number;
  /** One of them serves its `codex_tui` tools, and each thread that it has opened names that one. */
  readonly ports: readonly number[];
  /** Whether it runs its conversation itself, where no other client can reach it. */
  readonly isOffDaemon: boolean;
  readonly dir: string;
  readonly tmuxSession?: string;
  /** Split at each space, since `ps` shows no quotes. */
  readonly words: readonly string[];
}

export function codexHome(environment: Environment): string {
  return absolutePath(environment.variables.CODEX_HOME || "~/.codex", environment);
}

/** Where Codex's daemon listens. */
export function codexSocket(environment: Environment): string {
  return `${codexHome(environment)}/app-server-control/app-server-control.sock`;
}

export async function findTerminals(environment: Environment): Promise<CodexTerminal[]> {
  if (isWindows(environment)) return [];
  const env = {
    PATH: `${environment.variables.PATH ?? DEFAULT_PATH}:/usr/sbin`,
    CODEX_HOME: codexHome(environment),
  };
  let output = "";
  await runScript(script, { env, cwd: "/", onStdout: (text) => output += text });
  return output.split("\n").slice(0, -1).map((line) => {
    const [pid, ports = "", holds, dir = "", tmuxSession, args = ""] = line.split("\t");
    return {
      pid: Number(pid),
      ports: ports.split(" ").filter(Boolean).map(Number),
      isOffDaemon: holds === "yes",
      dir,
      tmuxSession: tmuxSession || undefined,
      words: args.split(" ").slice(1),
    };
  });
}

/** In a container whose first process collects no orphans, one that has ended stays. Its port closes all the same. */
export async function isRunning({ pid, ports: [port] }: CodexTerminal): Promise<boolean> {
  if (!processExists(pid)) return false;
  try {
    if (port) {
      (await Deno.connect({ hostname: "127.0.0.1", port, signal: AbortSignal.timeout(LOOK_LIMIT_MS) }))
        .close();
    }
    return true;
  } catch (error) {
    return !(error instanceof Deno.errors.ConnectionRefused);
  }
}
