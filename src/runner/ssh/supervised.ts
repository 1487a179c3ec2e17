import { settlesBefore, settlesWithin } from "../../base/async.ts";
import { AdvisedError, HailError } from "../../base/errors.ts";
import { maskedExcerpt } from "../../base/text/mask_secrets.ts";
import { shellQuote } from "../../base/text/shell_quote.ts";
import { randomHex } from "../../base/text/short_ids.ts";
import { type Child, Tail } from "../child.ts";
import {
  type Ending,
  type Job,
  type ProgramCheck,
  type RunOptions,
  type Survey,
  SURVEY_STEP_SECONDS,
} from "../job.ts";
import { endFamilyCommand, withFamilyScript } from "../local_shell.ts";
import { asProgramCheck, newMark, type Report, reportSplitter } from "../reports.ts";
import type { SpawnContext } from "../spawn_context.ts";
import { REMOTE_TAG_SUFFIX } from "../wait_marks.ts";
import { retireConnection, SSH_FAILED, type SshCall, withSsh } from "./client.ts";
import { explainSshFailure, type SshFailure } from "./failure.ts";
import {
  END_OF_INPUT,
  HEARTBEAT_MS,
  inPieces,
  REMOTE_SHELL,
  remoteScript,
  surveyScriptLine,
} from "./remote_script.ts";
import { isShared } from "./shared_connection.ts";

/** Longer than ssh's own limit, which covers neither a frozen shared connection nor a stuck login. */
const CONNECT_LIMIT_MS = 15_000;
const STOP_LIMIT_MS = 9000;
const CLOSE_LIMIT_MS = 1000;

const PINNED_HINT =
  "If its key is pinned to one command, that has run, and the agent needs:\n  forced_command = true";

/** What the far side has said so far. */
export class RemoteOutput {
  readonly mark = newMark();
  readonly stderr = new Tail();
  readonly noise = new Tail();
  readonly #seen = new Set<string>();
  readonly #end = Promise.withResolvers<void>();
  /** Resolves once the agent has exited or been stopped. */
  readonly ended = this.#end.promise;
  readonly #surveyEnd = Promise.withResolvers<void>();
  /** Resolves once the step of the survey that follows the agent's end is over. */
  readonly surveyed = this.#surveyEnd.promise;
  survey?: Survey;
  onSurveyWanted?: () => void;
  /** Is given the folder that the agent starts in. */
  onStart?: (cwd: string) => void;
  onWaiting?: RunOptions["onWaiting"];
  code?: number;
  /** The process groups that the agent's descendants had made, when it exited. */
  groups = "";
  check?: ProgramCheck;

  has(report: string): boolean {
    return this.#seen.has(report);
  }

  listeners(onOutput: (text: string) => void): Pick<SshCall, "onStdout" | "onStderr"> {
    const onText = (text: string): void => this.has("start") ? onOutput(text) : this.noise.push(text);
    return {
      onStdout: reportSplitter(this.mark, onText, (report) => this.#note(report)),
      onStderr: reportSplitter(this.mark, this.stderr.push, ({ name }) => {
        if (name === "start") this.stderr.text = "";
        else this.onWaiting?.(name === "waiting");
      }),
    };
  }

  #note(report: Report): void {
    this.#seen.add(report.name);
    if (report.name === "start") this.onStart?.(report.details[0] ?? "");
    if (report.name === "survey-wanted") this.onSurveyWanted?.();
    if (report.name === "survey") this.survey?.onLine(report.details.slice(0, -1).join("\t"));
    if (report.name === "surveyed") this.#surveyEnd.resolve();
    this.check ??= asProgramCheck(report);
    if (report.name === "exit") {
      this.code = Number(report.details[0]);
      this.groups = report.details[1] ?? "";
      // What follows comes from the login shell's logout script, or from processes left behind.
      this.#seen.delete("start");
    }
    if (report.name === "exit" || report.name === "stopped") this.#end.resolve();
  }
}

/** Waits for the survey's last step, which the far side starts once it has reported the agent's end. */
async function awaitSurvey(ssh: Child, output: RemoteOutput): Promise<void> {
  if (!output.has("surveying") || !(output.has("exit") || output.has("stopped"))) return;
  await settlesWithin(
    Promise.race([ssh.exited, output.surveyed]),
    SURVEY_STEP_SECONDS * 1000 + CLOSE_LIMIT_MS,
  );
}

/** Sends heartbeats to the far side until the run is over. Resolves to ssh's exit code, if it exited by itself. */
async function sendHeartbeats(
  ssh: Child,
  output: RemoteOutput,
  signal: AbortSignal,
): Promise<number | undefined> {
  const over = Promise.race([ssh.exited, output.ended]);
  const connectDeadline = performance.now() + CONNECT_LIMIT_MS;
  const woken = settlesBefore(over, signal);
  while (!await settlesWithin(woken, HEARTBEAT_MS)) {
    if (!output.has("ready") && performance.now() > connectDeadline) return undefined;
    ssh.send("\n");
  }
  if (!await woken) {
    // The end of input is the order to stop, and also what the far side sees when hail is killed.
    ssh.endInput();
    if (output.has("ready")) await settlesWithin(over, STOP_LIMIT_MS);
    await awaitSurvey(ssh, output);
    return undefined;
  }
  await awaitSurvey(ssh, output);
  return await settlesWithin(ssh.exited, CLOSE_LIMIT_MS) ? ssh.exited : undefined;
}

/** Ends a process that left the agent's group but still holds its output. */
function endStragglers(call: SshCall, command: string, context: SpawnContext): Promise<boolean> {
  return withSsh(call, context, (ssh) => {
    ssh.endInput(withFamilyScript(command));
    return settlesWithin(ssh.exited, STOP_LIMIT_MS);
  });
}

export function noFolder({ cwd }: Job, host: string): Ending {
  const problem = `there is no folder ${cwd} on ${host}. Correct --cwd or cwd.`;
  return { kind: "not_started", error: new HailError("could_not_run", problem), isProven: true };
}

export function unanswered(
  host: string,
  output: Pick<RemoteOutput, "noise" | "stderr">,
  sshCode: number | undefined,
): Ending & { kind: "not_started" } {
  const said = maskedExcerpt(`${output.noise.text} ${output.stderr.text}`, 300);
  const notRun = `${host} did not run hail's script${said && `, and said: ${said}`}.`;
  const error = sshCode === undefined
    ? new AdvisedError(
      "temporary",
      `${host} did not answer in time.`,
      `The next call connects afresh. ${PINNED_HINT}`,
    )
    : new AdvisedError("could_not_run", notRun, `The account needs /bin/sh. ${PINNED_HINT}`);
  return { kind: "not_started", error, isProven: false };
}

/** One connection that runs the job under supervise.sh. */
export async function runSupervised(
  job: Job,
  { host, socket }: Pick<SshCall, "host" | "socket">,
  { signal, onOutput, onStart, onWaiting, limits, survey }: RunOptions,
  context: SpawnContext,
): Promise<Ending | SshFailure> {
  const output = new RemoteOutput();
  output.onWaiting = onWaiting;
  output.survey = survey;
  const tag = randomHex(16) + REMOTE_TAG_SUFFIX;
  const call = { host, socket, command: REMOTE_SHELL };
  const wasShared = isShared(socket);
  const sshCode = await withSsh({ ...call, limits, ...output.listeners(onOutput) }, context, (ssh) => {
    // Not before the start, because a shell may read past the end of its script.
    output.onStart = (cwd) =>
      onStart?.({ cwd, send: (line) => ssh.send(inPieces(line)), end: () => ssh.send(`${END_OF_INPUT}\n`) });
    output.onSurveyWanted = () => survey && ssh.send(surveyScriptLine(survey));
    ssh.send(remoteScript(job, { mark: output.mark, tag, isDialogue: onStart !== undefined, survey }));
    return sendHeartbeats(ssh, output, signal);
  });

  const stderr = output.stderr.text;
  if (output.code !== undefined) {
    const command = `groups=${shellQuote(output.groups)}; ${endFamilyCommand(undefined, tag, job.spare)}`;
    if (sshCode === undefined) await endStragglers(call, command, context);
    return { kind: "exited", code: output.code, stderr, check: output.check };
  }
  if (wasShared && sshCode === undefined && !output.has("ready")) {
    await retireConnection(host, socket, context);
  }
  if (signal.aborted) return { kind: "stopped", isConfirmed: output.has("stopped"), stderr };
  if (output.has("no-folder")) return noFolder(job, host);
  if (output.has("ready")) return { kind: "disconnected", stderr };
  if (sshCode !== SSH_FAILED) return unanswered(host, output, sshCode);
  const failure = explainSshFailure(host, stderr);
  return output.noise.text === "" ? failure : { ...failure, isProven: false, attempts: 1 };
}
