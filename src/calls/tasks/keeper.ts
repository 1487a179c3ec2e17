// The one process that a queue has, however long it is. It remembers what may not be written down, and starts a worker
// for each task whose turn has come. It holds no task, so its death only pauses the queue.

import { Wakeup } from "../../base/async.ts";
import { HailError, isOutOfSpace } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { addKnownSecret } from "../../base/text/secrets/known_secrets.ts";
import { ConfigWatcher } from "../../config/agents_file.ts";
import { type Config, loadConfig, parseConfig } from "../../config/config.ts";
import { configPath, type Environment } from "../../config/environment.ts";
import { PERSON } from "../../config/names.ts";
import { Runner } from "../../runner/runner.ts";
import { followClock } from "../../store/clock.ts";
import { isBusy } from "../../store/faults.ts";
import { HOST_WAIT } from "../../store/host_waits.ts";
import type { Journal } from "../../store/journal.ts";
import { lastMessageId } from "../../store/messages.ts";
import { readPayload } from "../../store/payloads.ts";
import { placesTaken } from "../../store/places.ts";
import {
  heldCalls,
  LACKS_VARIABLES,
  putInQueue,
  queuedTasks,
  senderOf,
  type UnstartedTask,
} from "../../store/queue.ts";
import { reap } from "../../store/reap.ts";
import { countSentTasks } from "../../store/tasks.ts";
import { dispatch, type QueueOffer, startWorker } from "./dispatch.ts";
import { failUnstarted } from "./ending.ts";
import { HostProbes } from "./host_probes.ts";
import { replaceSender, restoreSender, type SavedSender, saveSender, type SenderState } from "./sender.ts";
import { isPolled, noteWait, placesFor, type WaitingTask, whyWaiting } from "./waits.ts";
import type { WorkOrder } from "./work_order.ts";

/** A glance costs the same for any length of queue. */
const GLANCE_MS = 150;
/** The end of so many holders wakes the keeper at once. Each takes a thread. */
const MOST_WATCHED = 16;
/** A pass reads every queued task. With nothing else to prompt one, it finds an edit of the config or a step of the clock. */
const PASS_MS = 30_000;
const POLLED_PASS_MS = 1000;
const RETRY_MS = 5000;

const BROKEN_CONFIG = { kind: "config", text: "its agents file to be mended. See: hail doctor" };

/** What the keeper remembers of a task. */
interface KeptTask {
  readonly sender: SenderState;
  /** Read at the first pass. The rest of an order can be megabytes. */
  order?: Pick<WorkOrder, "agent" | "origin">;
}

export class QueueKeeper {
  readonly #kept = new Map<string, KeptTask>();
  /** By path. */
  readonly #configs = new Map<string, ConfigWatcher<Config | undefined>>();
  readonly #wakeup = new Wakeup();
  /** Tasks in a row mostly have one sender, and then share its state. */
  #lastSender?: { readonly json: string; readonly state: SenderState; readonly saved: SavedSender };
  #holders: readonly string[] = [];
  readonly #watched = new Set<string>();
  #seen = { version: NaN, calls: "" };
  /** When the next pass is due, by `performance.now` and by the wall clock. */
  #due = { at: 0, wall: Infinity };

  constructor(readonly journal: Journal, readonly environment: Environment) {}

  #passSoon(): void {
    this.#due.at = 0;
    this.#wakeup.ring();
  }

  /** Throws if the journal cannot record it. */
  take(offer: QueueOffer): void {
    offer.state.secrets.forEach(addKnownSecret);
    if (offer.kind === "send") this.#takeSent(offer.task, offer.state, offer.signIn);
    else {this.journal.transaction(() =>
        queuedTasks(this.journal).forEach((task) => this.#resume(task, offer))
      );}
    this.#passSoon();
  }

  #takeSent(id: string, state: SenderState, signIn: readonly string[]): void {
    const json = JSON.stringify([state, signIn]);
    if (this.#lastSender?.json !== json) this.#lastSender = { json, state, saved: saveSender(state, signIn) };
    const { state: sender, saved } = this.#lastSender;
    if (putInQueue(this.journal, id, saved)) this.#kept.set(id, { sender });
  }

  #resume(task: UnstartedTask, offer: QueueOffer): void {
    const { id, caller } = task;
    const mayResume = offer.kind === "resume" ? [PERSON, caller].includes(offer.caller) : offer.task === id;
    if (this.#kept.has(id)) return;
    if (!mayResume) return this.#noteUnkept(task);
    const saved = senderOf<SavedSender>(this.journal, id)!;
    const sender = (offer.kind === "resume" ? restoreSender : replaceSender)(saved, offer.state);
    if ("lacks" in sender) {
      const text = `its sender's ${sender.lacks.join(", ")}, lost in a restart. ` +
        `Run "hail wait ${id}" in a shell that has the same, or "hail resume ${id}" to use what your shell has`;
      return noteWait(this.journal, task, { kind: LACKS_VARIABLES, text });
    }
    if (offer.kind === "replace") putInQueue(this.journal, id, saveSender(sender, offer.signIn));
    this.#kept.set(id, { sender });
    if (task.wait?.kind === LACKS_VARIABLES) noteWait(this.journal, task, undefined);
  }

  #noteUnkept(task: UnstartedTask): void {
    if (task.wait?.kind === LACKS_VARIABLES) return;
    const text = "its sender's variables, lost in a restart. The person's next send or wait brings them";
    noteWait(this.journal, task, { kind: LACKS_VARIABLES, text });
  }

  /** Undefined if the file has not loaded since the keeper began. `fresh` has the senders that this pass has looked at. */
  async #configOf(
    sender: SenderState,
    fresh: Map<SenderState, Config | undefined>,
  ): Promise<Config | undefined> {
    if (fresh.has(sender)) return fresh.get(sender);
    const environment = { ...this.environment, cwd: sender.cwd, variables: sender.variables };
    const path = configPath(environment);
    if (!this.#configs.has(path)) {
      const sent = sender.agentsFile && await parseConfig(sender.agentsFile).catch(() => undefined);
      this.#configs.set(path, new ConfigWatcher(environment, sent, () => loadConfig(environment)));
    }
    const watcher = this.#configs.get(path)!;
    await watcher.refresh();
    fresh.set(sender, watcher.current);
    return watcher.current;
  }

  #withOrder(task: UnstartedTask, kept: KeptTask): WaitingTask {
    if (!kept.order) {
      const text = readPayload(this.journal, { kind: "order", id: task.id });
      if (text === undefined) {
        throw new HailError("other", "its request is no longer on the disk. Send it again.");
      }
      const { agent, origin }: WorkOrder = JSON.parse(text);
      kept.order = { agent, origin };
    }
    return { ...task, ...kept.order };
  }

  async #start({ id }: UnstartedTask, sender: SenderState): Promise<void> {
    if (!statOrNothing(sender.cwd)) {
      throw new HailError("could_not_run", `the folder that it was sent from is gone: ${sender.cwd}`);
    }
    await startWorker(id, sender, this.environment);
  }

  /** A remote task outlives its worker, and would keep its place all night if nobody gave it another. */
  async #replaceDeadHolders(): Promise<void> {
    const { journal, environment } = this;
    const hasDeadHolder = (): boolean =>
      heldCalls(journal).some(({ holder }) => !journal.locks.isAlive(holder));
    reap(journal);
    if (!hasDeadHolder()) return;
    await dispatch({ environment, face: "cli", journal: () => journal, warn() {} });
    if (hasDeadHolder()) this.#due.at = Math.min(this.#due.at, performance.now() + RETRY_MS);
  }

  /** Starts what may start, one task at a time: each start can give the next task a reason to wait. */
  async #pass(probes: HostProbes, signal: AbortSignal): Promise<void> {
    const { journal } = this;
    this.#due = { at: performance.now() + PASS_MS, wall: Infinity };
    await this.#replaceDeadHolders();
    const now = followClock(journal);
    const queue = queuedTasks(journal);
    const ids = new Set(queue.map(({ id }) => id));
    for (const id of this.#kept.keys()) if (!ids.has(id)) this.#kept.delete(id);
    const configs = new Map<SenderState, Config | undefined>();
    // For each host it only grows along the queue, which spares most tasks the count.
    const taken = new Map<string | undefined, number>();
    for (const task of queue) {
      const kept = this.#kept.get(task.id);
      if (signal.aborted) return;
      if (!kept) {
        this.#noteUnkept(task);
        continue;
      }
      if ((task.notBefore ?? 0) > now) this.#due.wall = Math.min(this.#due.wall, task.notBefore!);
      const config = await this.#configOf(kept.sender, configs);
      try {
        const waiting = this.#withOrder(task, kept);
        const services = config && { config, journal: () => journal };
        const wait = services ? whyWaiting(waiting, services) : BROKEN_CONFIG;
        noteWait(journal, task, wait);
        if (wait && isPolled(wait)) this.#due.at = Math.min(this.#due.at, performance.now() + POLLED_PASS_MS);
        if (config && wait?.kind === HOST_WAIT) {
          const { variables } = kept.sender;
          const openRunner = (): Runner => new Runner({ ...this.environment, variables });
          this.#due.at = Math.min(this.#due.at, probes.look(task, openRunner, config.secretVariables));
        }
        if (!services || wait) continue;
        const isFull = (): boolean => (taken.get(task.host) ?? 0) >= placesFor(waiting, services);
        if (isFull()) continue;
        taken.set(task.host, placesTaken(journal, task.id));
        if (isFull()) continue;
        await this.#start(task, kept.sender);
      } catch (error) {
        if (isBusy(error) || isOutOfSpace(error)) throw error;
        failUnstarted(journal, task, error);
      }
      this.#kept.delete(task.id);
    }
  }

  #wakeAtEnd(holder: string): void {
    if (this.#watched.has(holder) || this.#watched.size >= MOST_WATCHED) return;
    // One that has ended already is left to the next glance, or a reap that fails would be tried without a pause.
    if (!this.journal.locks.isAlive(holder)) return;
    this.#watched.add(holder);
    this.journal.locks.untilEnded(holder).then(this.#wakeup.ring, () => {}).then(() =>
      this.#watched.delete(holder)
    );
  }

  /** Whether a call or a task has come, started, ended or gone out of reach. Agents' events are no such change. */
  #hasChanged(): boolean {
    const { journal } = this;
    // Nobody writes to say that a holder has died.
    const living = this.#holders.filter((holder) => journal.locks.isAlive(holder));
    const hasDied = living.length < this.#holders.length;
    const version = journal.dataVersion();
    if (version === this.#seen.version && !hasDied) return false;
    const held = heldCalls(journal);
    const calls = JSON.stringify([held, lastMessageId(journal), countSentTasks(journal)]);
    const hasChanged = hasDied || calls !== this.#seen.calls;
    // A worker ends its call before its task, and can die between the two.
    this.#holders = [...new Set([...held.map(({ holder }) => holder), ...living])]
      .filter((holder) => living.includes(holder) || journal.locks.isAlive(holder));
    this.#holders.forEach((holder) => this.#wakeAtEnd(holder));
    this.#seen = { version, calls };
    return hasChanged;
  }

  /** Resolves when no task is left that this process could start, or when `isWanted` is false. */
  async run(signal: AbortSignal, isWanted: () => Promise<boolean>): Promise<void> {
    const probes = new HostProbes(this.journal, () => this.#passSoon());
    await this.#keep(probes, signal, isWanted).finally(() => probes.close());
  }

  async #keep(probes: HostProbes, signal: AbortSignal, isWanted: () => Promise<boolean>): Promise<void> {
    for (let checkedAt = 0; !signal.aborted; await this.#wakeup.wait(GLANCE_MS, signal)) {
      if (performance.now() - checkedAt > POLLED_PASS_MS) {
        if (this.journal.isDisplaced || !await isWanted()) return;
        checkedAt = performance.now();
      }
      try {
        const isDue = performance.now() >= this.#due.at || this.journal.clock.now() >= this.#due.wall;
        if (this.#hasChanged() || isDue) await this.#pass(probes, signal);
        if (this.#kept.size === 0) return;
      } catch {
        // The journal is held by another program, or the disk is full. The senders' keys must outlast that.
        this.#due.at = performance.now() + POLLED_PASS_MS;
      }
    }
  }
}
