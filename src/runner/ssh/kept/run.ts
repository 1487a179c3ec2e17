// A kept job lives on its machine. hail starts it, follows it over as many connections as it takes, and removes it.

import { backoffMs, orAfter, settlesWithin, until } from "../../../base/async.ts";
import { asHailError, CutoffError, HailError } from "../../../base/errors.ts";
import { maskedExcerpt } from "../../../base/text/mask_secrets.ts";
import { type Ending, type Job, type Keeping, KEPT_DAYS, type Remote, type RunOptions } from "../../job.ts";
import { asProgramCheck, newMark } from "../../reports.ts";
import type { SpawnContext } from "../../spawn_context.ts";
import { retireConnection, SSH_FAILED, withSsh } from "../client.ts";
import { explainSshFailure, type SshFailure } from "../failure.ts";
import { REMOTE_SHELL } from "../remote_script.ts";
import { withRetries } from "../run.ts";
import { controlSocket, isShared } from "../shared_connection.ts";
import { noFolder, unanswered } from "../supervised.ts";
import { KeptConnection } from "./connection.ts";
import { discardScript } from "./scripts.ts";
import type { KeptStreams } from "./streams.ts";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 15_000;
const ASKED_LOOK_MS = 200;
const DISCARD_LIMIT_MS = 30_000;
const LEFT = { kind: "disconnected", stderr: "" } as const;
const CALLED_OFF = { kind: "stopped", isConfirmed: true, stderr: "" } as const;

function lost(message: string, stderr = ""): Ending {
  return { kind: "disconnected", stderr, error: new CutoffError("interrupted", "other", message) };
}

async function endingOf(
  connection: KeptConnection,
  host: string,
  streams: KeptStreams,
  { signal, survey, limits }: RunOptions,
): Promise<Ending> {
  const { reports, stderr: { text: stderr } } = connection;
  const [exit, halt] = [connection.find("exit")?.details, connection.find("halted")?.details];
  await streams.finish(halt ? Number(halt[1]) : Infinity);
  for (const { name, details } of reports) {
    if (name === "survey") survey?.onLine(details.slice(0, -1).join("\t"));
  }
  if (exit && !streams.wasStopped) {
    return {
      kind: "exited",
      code: Number(exit[0]),
      stderr,
      check: reports.map(asProgramCheck).find(Boolean),
    };
  }
  if (!exit && !halt) {
    return lost(
      `${host} restarted, or the task's processes there were killed. It was not run again.`,
      stderr,
    );
  }
  if (halt?.[0] === "full") {
    const problem = `the agent was stopped, since its output passed 256 MiB or filled the disk of ${host}.`;
    return { kind: "disconnected", stderr, error: new HailError("could_not_run", problem) };
  }
  if (!signal.aborted) limits?.onEnforced();
  return { kind: "stopped", isConfirmed: !halt || connection.find("stopped") !== undefined, stderr };
}

/** Why a connection came to nothing. */
function failureOf(connection: KeptConnection, host: string, sshCode: number | undefined): SshFailure {
  const passing = (message: string): SshFailure => ({
    error: new HailError("temporary", message),
    isProven: true,
    attempts: 3,
  });
  if (connection.find("no-room")) {
    const said = maskedExcerpt(connection.stderr.text, 200);
    const problem = `${host} cannot keep the task's files in ~/.local/state/hail/tasks (${said}).`;
    return { error: new HailError("could_not_run", problem), isProven: true, attempts: 1 };
  }
  if (connection.find("ready")) {
    return passing(`the connection to ${host} ${sshCode === undefined ? "fell silent" : "broke"}.`);
  }
  // Whatever ssh says, nothing has been started over this connection.
  if (sshCode === SSH_FAILED) return { ...explainSshFailure(host, connection.stderr.text), isProven: true };
  return { error: unanswered(host, connection, sshCode).error, isProven: true, attempts: 1 };
}

/** Runs the job at most once, or goes on with the one that an earlier hail has started. */
export async function runKept(
  job: Job,
  remote: Remote,
  { keeping, streams }: { keeping: Keeping; streams: KeptStreams },
  options: RunOptions,
  context: SpawnContext,
): Promise<Ending> {
  const { host } = remote;
  let failures = 0;
  let starts = 0;

  /** Undefined where the job may be running. */
  async function connect(): Promise<Ending | SshFailure | undefined> {
    const socket = controlSocket(remote, context.environment);
    const wasShared = isShared(socket);
    const connection = new KeptConnection(job, keeping, streams, options);
    // The watchdog only wakes a suspended hail. To end ssh would not end the job.
    const limits = options.limits && { ...options.limits, onEnforced() {} };
    const call = { host, socket, command: REMOTE_SHELL, limits, ...connection.listeners };
    const sshCode = await withSsh(call, context, (ssh) => connection.run(ssh));
    streams.detach();
    if (connection.isCollected) return await endingOf(connection, host, streams, options);
    if (keeping.leave.aborted) return LEFT;
    if (connection.find("no-folder")) return noFolder(job, host);
    const progress = keeping.progress();
    if (progress === "none" && options.signal.aborted) return CALLED_OFF;
    if (connection.find("absent") && !connection.hasOrderedStart) {
      if (progress === "started") {
        return lost(`the task's files are gone from ${host}, which keeps them for ${KEPT_DAYS} days.`);
      }
      if (keeping.isCalledOff()) return CALLED_OFF;
    }
    if (wasShared && sshCode === undefined) await retireConnection(host, socket, context);
    const failure = failureOf(connection, host, sshCode);
    if (connection.find("no-room") && (connection.hasOrderedStart || progress === "none")) {
      return { kind: "not_started", ...failure };
    }
    if (progress === "none" && !keeping.waitsForFirstContact) return failure;
    if (connection.find("attached")) failures = 0;
    // A start ends its own connection.
    if (connection.hasOrderedStart && starts++ === 0) return undefined;
    return await awaitHost(failure.error);
  }

  async function awaitHost(why: HailError): Promise<Ending | undefined> {
    if (!keeping.onAway(why)) {
      return lost(`${host} has been out of reach for ${KEPT_DAYS} days, so hail has given the task up.`);
    }
    const wait = backoffMs(failures++, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    const over = orAfter(keeping.leave, wait * (0.5 + Math.random() / 2) / 1000);
    await until(() => keeping.isAskedFor() || undefined, over, undefined, ASKED_LOOK_MS);
  }

  streams.open(options);
  const untilSettled = async (): Promise<Ending | SshFailure> => {
    for (;;) {
      if (keeping.leave.aborted) return LEFT;
      // A fault here, such as a missing ssh, must not cost the work that is going on there.
      const result = await connect().catch((error) => {
        if (keeping.progress() === "none") throw error;
        return awaitHost(asHailError(error));
      });
      if (result) return result;
    }
  };
  const ending = await withRetries(untilSettled, options.signal).finally(() => streams.close());
  if (ending.kind === "not_started" && ending.error.kind === "temporary") keeping.onUnreached(ending.error);
  return ending;
}

/** Ends and removes the jobs of these names, and any that have expired. True once the host has confirmed that. */
export async function discardKept(
  remote: Remote,
  names: readonly string[],
  context: SpawnContext,
): Promise<boolean> {
  const mark = newMark();
  let said = "";
  const onStderr = (text: string): void => void (said = (said + text).slice(-8192));
  const call = {
    host: remote.host,
    socket: controlSocket(remote, context.environment),
    command: REMOTE_SHELL,
  };
  await withSsh({ ...call, onStderr }, context, (ssh) => {
    ssh.endInput(discardScript(mark, names));
    return settlesWithin(ssh.exited, DISCARD_LIMIT_MS);
  });
  return said.includes(`${mark}discarded`);
}
