// On Linux a run's tag is also written into a soft resource limit. Descendants inherit it whatever they do with
// their variables and descriptors, and /proc shows it. Linux enforces neither limit that is used: that on resident
// memory, and that on file locks. Deno cannot set a limit, so a shell does, and then becomes the program.

import { statOrNothing } from "../base/files.ts";
import { BASH, SH } from "./local_shell.ts";

const IS_LINUX = Deno.build.os === "linux";

const limitMemory = (kibibytes: bigint | "unlimited"): string => `ulimit -S -m ${kibibytes}`;
/** dash has a flag of its own for locks. */
const limitLocks = (count: bigint | "unlimited"): string => `ulimit -S -x ${count} || ulimit -S -w ${count}`;

/**
 * Either limit shows in /proc as the number that `list_tagged` in family.sh looks for. A run inside another takes
 * the limit on locks, so that the outer run still finds its descendants.
 */
function tagCommands(tag: string, isNested: boolean): string {
  const number = BigInt(`0x1${tag.slice(0, 12)}`);
  return isNested ? limitLocks(number * 1024n) : `${limitMemory(number)} || ${limitLocks(number * 1024n)}`;
}

function wordsToRun(commands: string, env: Readonly<Record<string, string>>): string[] {
  if (!IS_LINUX) return [];
  // dash drops a variable whose name it could not use. bash hands it on, and with -p reads no start-up file.
  const needsBash = Object.keys(env).some((name) => /^\d|\W/.test(name)) && statOrNothing(BASH);
  return [...needsBash ? [BASH, "-p"] : [SH], "-c", `{ ${commands}; } 2>/dev/null; exec "$@"`, "hail"];
}

/** The line of sh that tags the shell that runs it, on any machine. Other systems do enforce these limits. */
export function limitTagLine(tag: string): string {
  return `[ ! -r /proc/$$/limits ] || { ${tagCommands(tag, false)}; } 2>/dev/null`;
}

/** The words that go before a program's own to tag it. */
export function limitTagWords(
  tag: string,
  isNested: boolean,
  env: Readonly<Record<string, string>>,
): string[] {
  return wordsToRun(tagCommands(tag, isNested), env);
}

/** The words that go before a program that must outlive the runs that this process belongs to. */
export function limitUntagWords(env: Readonly<Record<string, string>>): string[] {
  return wordsToRun(`${limitMemory("unlimited")}; ${limitLocks("unlimited")}`, env);
}
