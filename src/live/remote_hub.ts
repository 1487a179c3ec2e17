import { settlesBefore } from "../base/async.ts";
import { asHailError, HailError } from "../base/errors.ts";
import type { SessionControls } from "./hub.ts";
import { type LivePrompt, PromptRefused } from "./prompts.ts";
import type { Runner } from "../runner/runner.ts";
import { reachAnsweringDaemon } from "../ipc/client.ts";
import type { DaemonMessage, DaemonRequest } from "../ipc/protocol.ts";

/** Longer than a session may take to come back to a new daemon, to catch up, and to confirm a prompt and to begin it. */
const ANSWER_LIMIT_MS = 55_000;

/** The daemon's hub, for another process. It starts the daemon if need be. */
export class RemoteHub implements SessionControls {
  constructor(readonly runner: Runner, readonly signal: AbortSignal) {}

  async #request(request: DaemonRequest): Promise<void> {
    const { runner, signal } = this;
    const answer = Promise.withResolvers<DaemonMessage | void>();
    const connection = await reachAnsweringDaemon(runner.environment, runner, answer.resolve, signal)
      .catch((thrown) => {
        signal.throwIfAborted();
        const { kind, message } = asHailError(thrown);
        throw new PromptRefused(kind, message);
      });
    connection.closed.then(answer.resolve);
    connection.send(request);
    await settlesBefore(answer.promise, AbortSignal.any([signal, AbortSignal.timeout(ANSWER_LIMIT_MS)]));
    connection.close();
    const message = await answer.promise;
    if (message && "done" in message) return;
    if (message && "error" in message) {
      throw new (message.isProven ? PromptRefused : HailError)(message.kind, message.error);
    }
    signal.throwIfAborted();
    const problem = "the daemon did not confirm it. Look whether it happened, with: hail sessions";
    throw new HailError("could_not_run", problem);
  }

  prompt(session: string, prompt: LivePrompt): Promise<void> {
    return this.#request({ op: "live_prompt", session, ...prompt });
  }

  stop(session: string): Promise<void> {
    return this.#request({ op: "live_stop_turn", session });
  }

  share(session: string, isShared: boolean): Promise<void> {
    return this.#request({ op: "live_share", session, isShared });
  }
}
