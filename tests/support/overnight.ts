import { globSync } from "node:fs";
import { startLink } from "./link.ts";
import type { Machine } from "./machine.ts";
import { type SshdOptions, startSshd } from "./sshd.ts";
import { PROC } from "./system.ts";
import { signal, until, untilGone } from "./waiting.ts";

export const KEPT_FOLDER = ".local/state/hail/tasks";

/** The processes that have the machine's home, which only this test can have started. */
export function processesOf(machine: Machine) {
  return globSync(`${PROC}/[0-9]*`).flatMap((path) => {
    try {
      const isOurs = Deno.readTextFileSync(`${path}/environ`).split("\0").includes(`HOME=${machine.home}`);
      const command = isOurs ? Deno.readTextFileSync(`${path}/cmdline`).replaceAll("\0", " ") : "";
      return command === "" || /^(?:\S*\/)?sshd/.test(command)
        ? []
        : [{ pid: Number(path.slice(PROC.length + 1)), command }];
    } catch {
      return [];
    }
  });
}

/** Ends every process of the machine but sshd, as a power cut would. None gets to see another end. */
export async function killEverything(machine: Machine) {
  const stopped = new Set<number>();
  for (let size = -1; size < stopped.size;) {
    size = stopped.size;
    for (const { pid } of processesOf(machine)) {
      signal(pid, "SIGSTOP");
      stopped.add(pid);
    }
  }
  for (const pid of stopped) signal(pid, "SIGKILL");
  await untilGone(...stopped);
}

export function keptFolders(far: Machine) {
  return far.has(KEPT_FOLDER) ? [...Deno.readDirSync(far.path(KEPT_FOLDER))].map(({ name }) => name) : [];
}

export function untilNothingIsLeft(far: Machine) {
  const left = () => [...keptFolders(far), ...processesOf(far).map(({ command }) => command)];
  return until("nothing is left on the host", () => left().length === 0)
    .catch((cause) => Promise.reject(new Error(`Left: ${left().join("\n")}`, { cause })));
}

/** A real sshd, as the host `box`, behind a link that the test can break. */
export async function startFarHost(machine: Machine, options?: SshdOptions) {
  const { far, port, configure } = await startSshd(machine, options);
  const link = await startLink(port);
  configure("", link.port);
  machine.defer(async () => {
    await killEverything(machine);
    await link[Symbol.asyncDispose]();
    await killEverything(far);
  });
  return { far, link };
}
