import type { HailError } from "../base/errors.ts";
import { shellPath } from "../base/text/shell_quote.ts";
import type { Sandbox } from "../config/agent.ts";

export interface Remote {
  readonly host: string;
  /** The key is pinned to one command: only the input is sent, and the server decides what runs. */
  readonly isPinned: boolean;
  readonly reuseConnection: boolean;
  /** With `isPinned`: the command line to ask for, which a key that is not pinned after all will run. */
  readonly command?: string;
}

export const JOB_FILES = "HAIL_FILES";

/** One program to run. A leading `~/` in the program, `path` and `cwd` means the home where it runs. */
export interface Job {
  readonly remote?: Remote;
  readonly argv: readonly [string, ...string[]];
  readonly input: string;
  /** The prompt, where `argv` holds it and `input` is empty. The runner keeps it out of command lines. */
  readonly promptInArguments?: string;
  /** Lines of sh that run first, where the program does. They may change `"$@"`, which is `argv`, or `refuse`. */
  readonly script?: string;
  /** Lines of sh after `script`, in which `launch "$@"` replaces its shell with the program. Left out on Windows. */
  readonly wrapper?: string;
  /** Put into an owner-only folder where the program runs, for as long as it does. `JOB_FILES` in `argv` is its path. */
  readonly files?: readonly { readonly name: string; readonly base64: string }[];
  /** Python that runs inside the program, before it. A program that hail cannot get into in that way is refused. */
  readonly python?: string;
  /** Runs the program under bubblewrap, with most of the home hidden. */
  readonly sandbox?: Sandbox;
  readonly variables: Readonly<Record<string, string>>;
  /** Variables of hail's own that the job must not inherit. */
  readonly secretVariables: readonly string[];
  /** Folders to put in front of PATH. */
  readonly path: readonly string[];
  readonly cwd?: string;
  /** The program to look for when the job cannot start, as a word of sh. */
  readonly programWord: string;
  /** An extended regular expression for the command line of a descendant that must be left running. */
  readonly spare?: string;
  /** The caller enforces this. The far side uses it only to judge how long a silent connection may last. */
  readonly timeoutSeconds: number;
}

/** A running job's stdin. */
export interface JobInput {
  /** The folder that the job runs in, as an absolute path. */
  readonly cwd: string;
  /** Sends one line of JSON. */
  readonly send: (line: string) => void;
  readonly end: () => void;
  /** For a kept job, whose silence may only be the link's: resolves once hail has read all that it has said. */
  readonly untilCurrent?: () => Promise<unknown>;
}

/** A kept job's files are removed once they have not changed for so long. */
export const KEPT_DAYS = 7;

/** What hail remembers of a job that is kept on its machine, and so outlives the connection and hail itself. */
export interface Keeping {
  /** The same for all runs of one call, which `run` counts from 1. */
  readonly name: string;
  readonly run: number;
  /** `ordered`: the start may have reached the host. `started`: it has, so a job that is not there is lost. */
  progress(): "none" | "ordered" | "started";
  /** Records the order before it is sent, or throws. */
  beforeStart(): void;
  /** Whether a job that has not started is no longer wanted. */
  isCalledOff(): boolean;
  onAttached(isEnding: boolean): void;
  /** Told after each connection that has failed. False gives the job up. */
  onAway(why: HailError): boolean;
  /** Whether somebody wants news of the job, which ends the pause before the next connection. */
  isAskedFor(): boolean;
  /** Whether the job waits in this process even for a host on which nothing has been started. */
  readonly waitsForFirstContact: boolean;
  /** Told if the job ends unstarted, for a reason that may pass. */
  onUnreached(why: HailError): void;
  /** Aborting leaves the job running, for another hail to go on with. */
  readonly leave: AbortSignal;
}

/** When the caller will stop a job. The watchdog sees to it if the caller cannot. */
export interface Limits {
  readonly secondsLeft: () => number;
  /** The job must end once this file exists. */
  readonly stopFile?: string;
  /** Says that the watchdog has ended the job, so that its exit is not its own. */
  readonly onEnforced: () => void;
}

/**
 * A script of sh that runs on a job's machine before it, in its folder, and again after it, however it ended. It gets
 * "before" or "after", and the path of a folder to make for itself, which the runner removes. The second step runs only
 * if the first succeeded. Neither can fail the job. There is none on Windows, or behind a pinned key.
 * A second step that is taken late, for a process that died, also gets files whose times are its last signs of life.
 */
export interface Survey {
  readonly script: string;
  /** A test in sh, without a process, for whether the far side should run the script at all. */
  readonly condition: string;
  /** For a local survey that another process finishes if this one dies: its folder, which then stays. */
  readonly keptIn?: string;
  onLine(line: string): void;
  /** Called after each step on this machine. */
  onStep?(): void;
}

/** A step of a survey is ended after this long. */
export const SURVEY_STEP_SECONDS = 5;

export interface RunOptions {
  readonly survey?: Survey;
  readonly limits?: Limits;
  /** Aborting ends the job and its descendants. The run still resolves, as `stopped`. */
  readonly signal: AbortSignal;
  readonly onOutput: (text: string) => void;
  /** Told every second while a remote job waits for the person, and once when it no longer does. */
  readonly onWaiting?: (isWaiting: boolean) => void;
  /** If given, it takes over stdin once the job has started, and `input` is not sent. */
  readonly onStart?: (line: JobInput) => void;
}

export interface ProgramCheck {
  readonly verdict: "found" | "no-program" | "no-interpreter" | "not-executable";
  /** The file that was found, or the name that was not. */
  readonly name: string;
  /** A folder outside PATH that holds the missing name. */
  readonly foundIn?: string;
}

export type Ending =
  | { readonly kind: "exited"; readonly code: number; readonly stderr: string; readonly check?: ProgramCheck }
  /** `isConfirmed` is false where hail could not see the job end. */
  | { readonly kind: "stopped"; readonly isConfirmed: boolean; readonly stderr: string }
  /** The connection broke while the job ran. A kept job has been lost in another way, which `error` tells. */
  | { readonly kind: "disconnected"; readonly stderr: string; readonly error?: HailError }
  /** `isProven` is false where the job may have started although no sign of it came back. */
  | { readonly kind: "not_started"; readonly error: HailError; readonly isProven: boolean };

/** A job with no input, variables or folders for PATH but those given. Its secrets must be named, even if none. */
export function plainJob(
  given: Pick<Job, "argv" | "secretVariables" | "timeoutSeconds"> & Partial<Job>,
): Job {
  return { input: "", variables: {}, path: [], programWord: shellPath(given.argv[0]), ...given };
}
