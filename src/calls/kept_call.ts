// A task over SSH is kept on its host by runner/ssh/kept/keeper.sh, apart from any connection.
// - It starts at most once. The job's name is recorded first, and the start goes through a folder that each newer
//   connection removes, so a late order starts nothing.
// - A new worker replays the job's output into a fresh reader, and drops what was already said or stored.
// - A timeout or cancel acts only once hail has read all the output. While hail is out of touch, keeper.sh keeps the
//   clock.
// - If the host is away and nothing has started, tasks/host_wait.ts returns the call to the queue.

import { keptRunner } from "../agents/kept_run.ts";
import { type HailError, partsOf } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { randomHex } from "../base/text/short_ids.ts";
import type { Origin } from "../core/origin.ts";
import type { Services } from "../core/services.ts";
import { type Keeping, KEPT_DAYS } from "../runner/job.ts";
import type { Runner } from "../runner/runner.ts";
import { readAsk } from "../store/asks.ts";
import { BRIEF_WAIT_MS, type Journal } from "../store/journal.ts";
import {
  keptFile,
  type KeptFinding,
  markAway,
  markInReach,
  markKept,
  openKeptCall,
  reconnectRequest,
  recordProgress,
} from "../store/kept_calls.ts";
import { type Masked, masked } from "../store/messages.ts";
import { readPayload, recordPayload, writePayload } from "../store/payloads.ts";
import { dropPending, readPending } from "../store/pending.ts";
import { forgetSender } from "../store/queue.ts";
import { hasUntakenSteers } from "../store/steers.ts";
import type { Admission } from "./admit.ts";
import type { CallRequest } from "./frozen_call.ts";
import { HostAway } from "./host_away.ts";
import type { Attempt } from "./plan.ts";
import { StoredEvents } from "./events/stored_events.ts";

const KEPT_SECONDS = KEPT_DAYS * 86_400;

/** What another worker needs to plan a kept call again. */
export interface KeptOrder {
  readonly request: CallRequest;
  readonly origin: Origin;
  readonly agent: string;
  readonly lastMessage: number;
  /** The folder of its worktree. */
  readonly worktreeFolder?: string;
}

/** This process lets go of a call that goes on without it. Nothing may be recorded as its end. */
export class LeftRunning extends Error {
  /** `needsRest`: another worker would fail in the same way if it tried at once. */
  constructor(readonly needsRest = false) {
    super("the task goes on, on its host.");
  }
}

/** Why a host is out of reach, without advice, since hail goes on trying. */
export function awayWords(error: unknown): Masked {
  return masked(excerpt(partsOf(error).problem, 200));
}

export function noteAway(journal: Journal, ask: number, reason: unknown): void {
  markAway(journal, ask, awayWords(reason));
}

/** hail's side of a call that lives on its host. It is new, or else taken over from a holder that has died. */
export class KeptCall {
  /** Present in a call that was taken over. */
  readonly stored?: StoredEvents;
  /** When an earlier holder began the call, by `performance.now`. */
  readonly earlierStart?: number;
  /** Whether hail has lost touch with the call at some time. */
  wasAway = false;
  /** That of the latest run. */
  keeping?: Keeping;
  readonly #journal: Journal;
  readonly #name: string;
  readonly #leaving = new AbortController();
  #progress = 0;
  #runs = 0;
  #needsRest = false;
  #hostAway?: HostAway;

  /** A signal to the process leaves the call running, and only `ordered` ends it. */
  constructor(
    private readonly admission: Admission,
    private readonly services: Services,
    private readonly interrupt: AbortSignal,
    private readonly ordered: AbortSignal,
    private readonly mayAwaitHost: () => boolean,
  ) {
    const journal = this.#journal = services.journal();
    const row = openKeptCall(journal, admission.askId);
    this.#name = row?.name ?? randomHex(24);
    if (!row) return;
    const age = Math.max(0, journal.clock.now() - row.started);
    this.stored = new StoredEvents(journal, admission.askId);
    this.wasAway = true;
    // By now, a job that did start may have expired there.
    this.#progress = row.progress + (age > KEPT_SECONDS / 2 ? row.progress % 2 : 0);
    if (row.progress > 0) this.earlierStart = performance.now() - age * 1000;
  }

  /** The attempt for the next run: the one that an earlier holder began, or else `planned`. */
  nextAttempt(planned: Attempt): Attempt {
    const [journal, { run }] = [this.#journal, this.#nextRun()];
    const file = keptFile(this.#name, run);
    const earlier = this.stored && readPayload(journal, file);
    if (earlier) {
      const attempt: Attempt = JSON.parse(earlier);
      return { ...attempt, job: { ...attempt.job, variables: planned.job.variables } };
    }
    // Variables may hold secrets, and only a start needs them.
    writePayload(journal, file, JSON.stringify({ ...planned, job: { ...planned.job, variables: {} } }));
    if (run === 1) this.#record();
    return planned;
  }

  #record(): void {
    const [journal, name, { askId, plan }] = [this.#journal, this.#name, this.admission];
    const { request, origin, agent, lastMessage, settings, folder } = plan;
    const order: KeptOrder = {
      request,
      origin,
      agent: agent.name,
      lastMessage,
      worktreeFolder: settings.worktree && folder,
    };
    writePayload(journal, keptFile(name, "order"), JSON.stringify(order));
    writePayload(journal, keptFile(name, "cwd"), this.services.environment.cwd);
    journal.transaction(() => {
      markKept(journal, askId, name);
      forgetSender(journal, askId);
      recordPayload(journal, { kind: "kept", id: name }, readAsk(journal, askId)!.task);
    });
  }

  /** What `find` gave the first holder that asked, for something that the work changes afterwards. */
  async once(name: KeptFinding, find: () => Promise<string>): Promise<string> {
    const file = keptFile(this.#name, name);
    const earlier = readPayload(this.#journal, file);
    if (earlier !== undefined) return earlier;
    const found = await find();
    writePayload(this.#journal, file, found);
    return found;
  }

  /** Runs a further job of the call, such as its check, so that it too outlives hail. */
  get runner(): Pick<Runner, "run"> {
    return keptRunner(this.services.runner, () => this.#nextRun());
  }

  #nextRun(): Keeping {
    const [journal, { askId }, run] = [this.#journal, this.admission, ++this.#runs];
    const [ordered, started] = [2 * run - 1, 2 * run];
    return this.keeping = {
      name: this.#name,
      run,
      leave: AbortSignal.any([this.interrupt, this.#leaving.signal]),
      progress: () => this.#progress >= started ? "started" : this.#progress === ordered ? "ordered" : "none",
      beforeStart: () => {
        journal.transaction(() => {
          recordProgress(journal, askId, ordered);
          markInReach(journal, askId);
        });
        this.#progress = ordered;
      },
      isCalledOff: () => this.ordered.aborted,
      onAttached: (isEnding) => {
        this.#progress = Math.max(this.#progress, started);
        this.#tryToWrite(() => {
          recordProgress(journal, askId, started);
          // An ended job stays so until it is collected, for which a face may be waiting.
          if (!isEnding) markInReach(journal, askId);
        });
      },
      isAskedFor: () => readPending(journal, reconnectRequest(this.#name)) !== undefined,
      onAway: (why) => this.#noteAway(why),
      // The host has the work of an earlier run, and a worker that has taken over cannot stand in for the sender.
      waitsForFirstContact: run > 1 || this.stored !== undefined,
      onUnreached: (why) => {
        if (this.#progress > 0 || this.ordered.aborted || !this.mayAwaitHost()) return;
        this.#hostAway = new HostAway(this.admission, why);
        this.#leaving.abort();
      },
    };
  }

  /** What is written here only informs, so a busy or full journal must not disturb the call. */
  #tryToWrite(write: () => void): void {
    const journal = this.#journal;
    try {
      if (!journal.unlessBusy(BRIEF_WAIT_MS, () => journal.transaction(write))) journal.defer(write);
    } catch {
      // The call's end reports a lasting fault.
    }
  }

  #noteAway(why: HailError): boolean {
    const [journal, { askId }] = [this.#journal, this.admission];
    this.wasAway = true;
    this.#tryToWrite(() => noteAway(journal, askId, why));
    dropPending(journal, reconnectRequest(this.#name));
    const row = openKeptCall(journal, askId);
    const isTooLong = journal.clock.now() - (row?.awaySince ?? Infinity) > KEPT_SECONDS;
    // A worker that a later command starts may have what this one lacks, such as the socket of an ssh-agent.
    this.#needsRest = row !== undefined && why.kind !== "temporary";
    if (!row || (this.#needsRest && !isTooLong)) this.#leaving.abort();
    return !isTooLong;
  }

  get hasLeft(): boolean {
    return this.keeping?.leave.aborted === true;
  }

  /** To be called after each run, before anything is made of it. */
  checkIsHeld(): void {
    if (this.hasLeft) throw this.#hostAway ?? new LeftRunning(this.#needsRest);
  }

  /** Warns of a steer that was kept for the agent in vain. */
  get steerWarning(): string | undefined {
    const { askId, plan: { agent, origin } } = this.admission;
    if (!this.wasAway || !hasUntakenSteers(this.#journal, askId)) return undefined;
    return `${agent.name} ended before it had confirmed a steer. To follow up: hail ${agent.name} --thread ${origin.thread}`;
  }
}
