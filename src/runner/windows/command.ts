// Decides how a job starts on Windows. Either all of its arguments and its script arrive, or nothing runs.

import { HailError } from "../../base/errors.ts";
import { parentFolder } from "../../base/files.ts";
import { pathFrom } from "../../base/platform.ts";
import { shellCommand } from "../../base/text/shell_quote.ts";
import { absolutePath, type Environment, programCandidates } from "../../config/environment.ts";
import type { Job } from "../job.ts";
import { launcherOf } from "../launch.ts";
import { SH } from "../local_shell.ts";
import { cmdArguments, isBatchFile, npmShimTarget } from "./batch_file.ts";

/** Windows allows 32,767 for a command line or a variable. The rest is room for quotes. */
const MOST_CHARACTERS = 30_000;

export interface Disk {
  readonly isFile: (path: string) => boolean;
  readonly read: (path: string) => string;
}

export interface WindowsCommand {
  readonly argv: readonly [string, ...string[]];
  /** The file that the job's program turned out to be. */
  readonly program: string;
  readonly variables?: Readonly<Record<string, string>>;
  /** The arguments are quoted already. */
  readonly isVerbatim?: boolean;
}

function refusal(message: string): HailError {
  return new HailError("could_not_run", message);
}

/** By its full path, since Windows would look in the working folder first. */
function systemProgram(name: string, environment: Environment): string {
  return absolutePath(`${environment.variables.SYSTEMROOT ?? "C:/Windows"}/System32/${name}`, environment);
}

function find(program: string, place: Environment, disk: Disk): string | undefined {
  return programCandidates(program, place).find(disk.isFile);
}

/** Never `bash`, which is usually WSL's, and so another machine. */
function findShell(place: Environment, disk: Disk): string {
  const git = find("git.exe", place, disk);
  const { PROGRAMFILES } = place.variables;
  const gitFolders = [
    git && parentFolder(parentFolder(git, "windows"), "windows"),
    PROGRAMFILES && `${PROGRAMFILES}/Git`,
  ];
  // Git's bin/sh.exe puts sed, grep and the like on PATH, which its usr/bin/sh.exe does not.
  const shell =
    gitFolders.flatMap((at) => at ? absolutePath(`${at}/bin/sh.exe`, place) : []).find(disk.isFile) ??
      find("sh.exe", place, disk);
  if (shell) return shell;
  throw refusal("this needs sh, which Windows lacks. Install Git for Windows, or use an agent over SSH.");
}

/** In a variable, because Git's sh unquotes and expands its command line by rules of its own. */
function throughShell(words: string[], program: string, place: Environment, disk: Disk): WindowsCommand {
  const shell = findShell(place, disk);
  return {
    argv: [shell, "-c", 'eval "$HAIL_COMMAND"'],
    program: program === SH ? shell : program,
    variables: { HAIL_COMMAND: `unset HAIL_COMMAND; exec ${shellCommand(words)}` },
  };
}

function batchCommand(program: string, args: string[], place: Environment, disk: Disk): WindowsCommand {
  const beside = (path: string): string => pathFrom(parentFolder(program, "windows"), path, "windows");
  const shim = npmShimTarget(disk.read(program));
  if (shim) {
    const target = beside(shim.path);
    if (!shim.needsNode) return { argv: [target, ...args], program };
    const node = [beside("node.exe")].find(disk.isFile) ?? find("node.exe", place, disk);
    if (node) return { argv: [node, target, ...args], program };
    throw refusal(`${program} needs node.exe, which is not on PATH. Install Node.js.`);
  }
  const line = place.cwd.startsWith("//")
    ? { problem: `cannot work in the network folder ${place.cwd}` }
    : cmdArguments(program, args);
  if ("problem" in line) {
    throw refusal(
      `${program} is run by cmd.exe, which ${line.problem}. Nothing ran. Set bin to the program that it starts, ` +
        'or if it takes the message as an argument, try message_via = "stdin".',
    );
  }
  return {
    argv: [systemProgram("cmd.exe", place), ...line],
    program,
    variables: { NoDefaultCurrentDirectoryInExePath: "1" },
    isVerbatim: true,
  };
}

function commandFor(job: Job, place: Environment, disk: Disk): WindowsCommand | undefined {
  const [name, ...args] = job.argv;
  // A plain ask must work without Git's sh.
  const launcher = launcherOf({ ...job, wrapper: undefined });
  if (name === SH) return throughShell([...launcher, ...job.argv], SH, place, disk);
  const program = find(name, place, disk);
  if (!program) {
    const script = absolutePath(name, place);
    const isScript = /[\\/]/.test(name) && disk.isFile(script);
    return isScript ? throughShell([...launcher, script, ...args], script, place, disk) : undefined;
  }
  if (launcher.length === 0) {
    return isBatchFile(program)
      ? batchCommand(program, args, place, disk)
      : { argv: [program, ...args], program };
  }
  // sh would hand a batch file's arguments to cmd.exe unchecked. Package managers write a twin for sh beside it.
  const forShell = isBatchFile(program) ? program.slice(0, -".cmd".length) : program;
  if (disk.isFile(forShell)) return throughShell([...launcher, forShell, ...args], program, place, disk);
  throw refusal(
    `this call needs its preset's script, which cannot start the batch file ${program} safely. ` +
      "Nothing ran. Set bin to the program that it starts.",
  );
}

/** Undefined if there is no such program. Throws a `could_not_run` error for a job that Windows cannot run whole. */
export function windowsCommand(job: Job, place: Environment, disk: Disk): WindowsCommand | undefined {
  if (job.sandbox) {
    throw refusal("sandbox = true needs Linux, so nothing ran. Ask an agent on a Linux machine over SSH.");
  }
  const command = commandFor(job, place, disk);
  const size = command && (command.variables?.HAIL_COMMAND ?? command.argv.join(" ")).length;
  if (!size || size <= MOST_CHARACTERS) return command;
  throw refusal(
    `Windows allows ${MOST_CHARACTERS} characters of arguments, and this call has ${size}. ` +
      'Shorten the message, or set message_via = "stdin".',
  );
}

/** Windows has no process groups, and no signal that a console program can be asked to end with. */
export function endTreeCommand(pid: number, environment: Environment): [string, ...string[]] {
  return [systemProgram("taskkill.exe", environment), "/PID", String(pid), "/T", "/F"];
}
