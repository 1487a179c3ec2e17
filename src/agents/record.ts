// Some programs leave out of their output what their own record of the conversation holds: tool calls, tokens, or why
// the model stopped. A preset's `session.record` prints that record, on the agent's machine.

import { backoffMs, pause } from "../base/async.ts";
import { shellQuote } from "../base/text/shell_quote.ts";
import { type Agent, usesPresetCommand } from "../config/agent.ts";
import { collectOutput } from "../runner/collect_output.ts";
import { type Ending, type Job, plainJob } from "../runner/job.ts";
import { SH } from "../runner/local_shell.ts";
import type { Runner } from "../runner/runner.ts";
import { isConversationId } from "./conversations.ts";
import type { RecordReader } from "./readers/reader.ts";

const RECORD_SECONDS = 60;
/** After a timeout or a cancel, which must not wait long for it. */
const LATE_RECORD_SECONDS = 3;
const RECORD_LIMIT = { characters: 16 * 1024 * 1024, beyond: "stop" } as const;
const LONGEST_PAUSE_MS = 15_000;

interface RecordContext {
  readonly runner: Runner;
  /** The conversation that hail named or resumed. */
  readonly conversationId?: string;
  /** When the call began, by `performance.now`. */
  readonly startedAt: number;
  /** Aborts when the call is to end. */
  readonly stop: AbortSignal;
  readonly onRead: () => void;
}

/**
 * Gives `reader` the record of the run that has ended, for as long as it shows work that goes on. Returns the call's
 * ending, which is `stopped` if that work has outlasted the call. Without a record, the output alone decides.
 */
export async function readRecord(
  agent: Agent,
  { remote, variables, secretVariables, path, argv: [program] }: Job,
  ending: Ending,
  reader: RecordReader,
  { runner, conversationId, startedAt, stop, onRead }: RecordContext,
): Promise<Ending> {
  const script = agent.preset.session.record;
  const hasEnded = ending.kind === "exited" || (ending.kind === "stopped" && ending.isConfirmed);
  if (!script || !usesPresetCommand(agent) || !hasEnded) return ending;
  const id = reader.wantedRecord(ending.stderr, conversationId);
  if (!isConversationId(id)) return ending;

  const seconds = ((performance.now() - startedAt) / 1000).toFixed(3);
  const opening = `session_id=${
    shellQuote(id)
  } seconds=${seconds}\ncase $1 in '~/'*) set -- "$HOME/\${1#??}" ;; esac`;
  const argv = [SH, "-c", `${opening}\n${script}`, "hail", program] as const;
  const timeoutSeconds = stop.aborted ? LATE_RECORD_SECONDS : RECORD_SECONDS;
  const job = plainJob({ argv, remote, variables, secretVariables, path, timeoutSeconds });
  const signal = stop.aborted ? new AbortController().signal : stop;
  for (let looks = 0;; looks++) {
    const { output } = await collectOutput(runner, job, signal, RECORD_LIMIT);
    const goesOn = reader.takeRecord(output) === "again";
    onRead();
    if (!goesOn) return ending;
    await pause(backoffMs(looks, 1000, LONGEST_PAUSE_MS), stop);
    if (stop.aborted) return { kind: "stopped", isConfirmed: false, stderr: ending.stderr };
  }
}
