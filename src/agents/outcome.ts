import { type ErrorKind, EXIT_CODES, HailError, LimitError } from "../base/errors.ts";
import type { ProblemFacts, Shortfall } from "../base/outcome.ts";
import { clipStart, excerpt } from "../base/text/characters.ts";
import { maskSecrets } from "../base/text/mask_secrets.ts";
import { plainText } from "../base/text/plain_text.ts";
import { type Agent, usesPresetCommand } from "../config/agent.ts";
import type { Ending } from "../runner/job.ts";
import { launchRefusal } from "../runner/reports.ts";
import type { Invocation } from "./invocation.ts";
import { programProblem } from "./program_problem.ts";
import type { Reading } from "./readers/reader.ts";

/** The agent said something. With a `problem`, what it said is an error or is not whole. */
export interface Answered {
  readonly kind: "answered";
  readonly reply: string;
  readonly footer?: string;
  readonly problem?: string;
  /** The kind of problem, unless it is the agent's failure. The reply may then be empty. */
  readonly shortfall?: Shortfall;
  readonly facts?: ProblemFacts;
}

export interface Failed {
  readonly kind: "failed";
  readonly error: HailError;
  /** What the agent had said by then. */
  readonly partial: string;
  /** True where the agent provably did nothing, so that another may take the request. */
  readonly didNoWork: boolean;
}

export type Outcome = Answered | Failed;

type Exited = Ending & { kind: "exited" };
type Stopped = Ending & { kind: "stopped" };

/** A reading whose text is clean and has its footer taken off. `said` is the text of all its events. */
export type CleanReading = Reading & { readonly footer?: string; readonly said: string };

/** What the person put into the call for the program itself. */
export type Given = Pick<Invocation, "slashCommand" | "extraArguments">;

const SIGNED_OUT =
  /not (?:logged|signed) in|(?:run|use) \/login|failed to authenticate|authentication (?:failed|required)|auth\/billing failure|invalid api key|api key not valid|no api key|no authentication information|\b401\b|isn't configured/i;

/** How the usual argument parsers refuse a switch. */
const UNKNOWN_SWITCH =
  /(?:unknown (?:option|argument|flag)s?|unexpected argument|unrecognized arguments|flag provided but not defined):? '?([\w-]+)/i;

function quoteStderr(stderr: string): string {
  const text = maskSecrets(plainText(stderr)).trim();
  return text && ` Its last words on stderr: ${clipStart(text, 500)}`;
}

function signInHint(agent: Agent, { failure, text }: Reading, stderr: string): string {
  if (failure !== "signed_out" && !SIGNED_OUT.test(`${text.slice(0, 1000)} ${stderr.slice(-500)}`)) return "";
  const how = agent.preset.signIn ? ` Run:\n  ${agent.preset.signIn}` : "";
  if (agent.host) {
    return `\nSign in to it on ${agent.host}, in an SSH session: a desktop login may be locked there.${how}`;
  }
  return how ? `\nSign in to it on this machine.${how}` : "\nRun it by hand once and sign in.";
}

/** Why the program never got to the message, if that is how it ended. */
function obstacleTo(agent: Agent, exit: Exited, { extraArguments = [] }: Given): string | undefined {
  const unknown = usesPresetCommand(agent) && exit.code !== 0 && UNKNOWN_SWITCH.exec(exit.stderr);
  if (unknown) {
    const isUsers = extraArguments.some((word) =>
      word.replace(/^-+|=[^]*/g, "") === unknown[1]!.replace(/^-+/, "")
    );
    if (isUsers) return `it does not know ${unknown[1]}. Correct --extra-args, or its extra_args.`;
    return `its version does not know the switch ${unknown[1]}, and hail never runs it without. Upgrade it.`;
  }
  const refusal = launchRefusal(exit);
  if (refusal) {
    return plainText(refusal) + quoteStderr(exit.stderr.slice(0, exit.stderr.lastIndexOf("\nhail ")));
  }
  return programProblem(agent, exit.check);
}

function describeCode(code: number): string {
  const signal = { 134: "SIGABRT", 137: "SIGKILL", 139: "SIGSEGV", 143: "SIGTERM" }[code];
  return `exit code ${code}${signal ? `, as after ${signal}` : ""}`;
}

export function failed(error: HailError, partial = "", didNoWork = false): Failed {
  return { kind: "failed", error, partial, didNoWork };
}

/** The far hail's own error, behind a key of `hail pin`. It keeps its kind, and so its exit code. */
function farError({ name, pinnedTo }: Agent, exit: Exited): HailError | undefined {
  const kind = (Object.keys(EXIT_CODES) as ErrorKind[]).find((kind) => EXIT_CODES[kind] === exit.code);
  const said = pinnedTo && /^hail: (?!warning: )([^]+)/m.exec(maskSecrets(plainText(exit.stderr)))?.[1];
  return kind && said ? new HailError(kind, `${name}, on its server: ${said.trim()}`) : undefined;
}

/** Judges a program that ran to its end. */
export function judgeExit(agent: Agent, reading: CleanReading, exit: Exited, given: Given): Outcome {
  const { text, footer, failure, remark, refusal, said } = reading;
  if (refusal) {
    return failed(
      new HailError("could_not_run", `${agent.name} could not start: ${refusal}`),
      said,
      reading.didNoWork,
    );
  }
  if (failure === "usage_limit" || failure === "overloaded") {
    const words = excerpt(maskSecrets(text.replace(said, "")) || maskSecrets(text), 400);
    const what = failure === "overloaded"
      ? `could not reach its model, which is overloaded: ${words}`
      : `is at a usage limit: ${words || "it gave no reset time"}`;
    const message = `${agent.name} ${what}\nTry again later, not in a loop.`;
    // Only where hail asked for events does their absence show anything. Under somebody else's command line,
    // the program may have worked for long before it printed its one line.
    const didNoWork = reading.didNoWork === true && usesPresetCommand(agent);
    return failed(new LimitError(message, reading.resetsAt), said, didNoWork);
  }
  if (failure === "cut" || failure === "out_of_turns") {
    const problem = `${agent.name} ${remark ?? "stopped early"}.`;
    return { kind: "answered", reply: text || said, footer, problem, shortfall: failure };
  }
  if (agent.live && (exit.code !== 0 || text === "")) {
    const problem = `${agent.name} gave no ${text ? "whole " : ""}answer. ${exit.stderr}`.trim();
    if (text) return { kind: "answered", reply: text, problem };
    return failed(new HailError("could_not_run", problem));
  }
  const isCleanExit = exit.code === 0 || exit.code === reading.excusesExitCode;
  // A command such as /compact has nothing to say.
  if ((text !== "" || given.slashCommand) && isCleanExit && !failure) {
    return { kind: "answered", reply: text, footer };
  }
  const far = farError(agent, exit);
  if (far) return text ? { kind: "answered", reply: text, problem: far.message } : failed(far);

  const hint = signInHint(agent, reading, exit.stderr);
  // After a refused sign-in, stderr holds little but stack traces.
  const details = (hint && text ? "" : quoteStderr(exit.stderr)) + hint;
  if (text !== "") {
    const what = remark ?? (exit.code === 0 ? "reported an error" : `ended with ${describeCode(exit.code)}`);
    const facts = remark === undefined && exit.code === 0 && { facts: { isInReply: true } };
    return { kind: "answered", reply: text, footer, problem: `${agent.name} ${what}.${details}`, ...facts };
  }
  const obstacle = reading.didNoWork === false ? undefined : obstacleTo(agent, exit, given);
  if (obstacle) {
    return failed(new HailError("could_not_run", `${agent.name} could not start: ${obstacle}`), "", true);
  }
  const what = maskSecrets(plainText(remark || (footer ? "printed only its footer" : "gave no answer")));
  const next = details ||
    (agent.target.kind === "pinned"
      ? ` Check that ${agent.host} pins its key to a command.`
      : " Try it by hand: --dry-run shows the command.");
  return failed(
    new HailError("could_not_run", `${agent.name} ${what} (${describeCode(exit.code)}).${next}`),
    said,
  );
}

/** Judges a run that hail cut short for `reason`. */
export function judgeStop(agent: Agent, reason: HailError, partial: string, stop: Stopped): Failed {
  const message = reason.message + stillRunningNote(agent, stop.isConfirmed) +
    (reason.kind === "temporary" ? quoteStderr(stop.stderr) : "");
  return failed(new HailError(reason.kind, message, { cause: reason }), partial);
}

export function judgeDisconnect(agent: Agent, partial: string, stderr: string): Outcome {
  const orExited = agent.target.kind === "pinned" ? ", or the pinned command exited 255," : "";
  const problem =
    `the connection to ${agent.host} broke${orExited} while ${agent.name} was working, so it was not asked again.` +
    stillRunningNote(agent, false) + quoteStderr(stderr);
  if (partial === "") return failed(new HailError("temporary", problem));
  return { kind: "answered", reply: partial, problem };
}

function stillRunningNote(agent: Agent, isConfirmed: boolean): string {
  if (agent.pinnedTo) return " Its server ends it, once it notices that the connection is gone.";
  if (agent.target.kind === "pinned") {
    return ` It may still be running on ${agent.host}: a pinned key gives no way to stop it.`;
  }
  if (agent.preset.gateway) return " The work may still be running in its gateway, if it uses one.";
  if (isConfirmed) return "";
  if (agent.live) return " The session may still be working on it.";
  return agent.host
    ? ` It may still be running on ${agent.host}, until that side notices that the connection is gone.`
    : " Some of its processes may still be running.";
}
