import { decideRequest } from "../../../agents/readers/claude_requests.ts";
import { settlesWithin } from "../../../base/async.ts";
import type { Clock } from "../../../base/clock.ts";
import { type JsonObject, parseObject } from "../../../base/text/json.ts";
import { shortHash } from "../../../base/text/short_ids.ts";
import { processExists } from "../../../runner/processes.ts";
import type {
  PromptRefusal,
  SessionDriver,
  SessionHost,
  SessionPrompt,
  SessionReports,
} from "../../driver.ts";
import { OpenDialogs } from "../open_dialogs.ts";
import { PendingVerdicts } from "../verdicts.ts";
import { EntryReader } from "./entries.ts";
import type { ModJoin, ModReport } from "./requests.ts";

/** How long a wait for orders is held. */
const HOLD_MS = 20_000;
/** A mod that has not asked for orders for this long is suspended, or gone. */
const SILENCE_MS = 10_000;
const VERDICT_MS = 8000;
/** A prompt that the mod gets later than this is not run. */
const PROMPT_LIFE_MS = 6000;
const MOST_DIALOGS = 64;

type Said = NonNullable<ModReport["said"]>;

/** One conversation of one Claude Code, for as long as its mod stays in touch. */
export class ClaudeSession implements SessionDriver {
  isClosed = false;
  readonly #reports: SessionReports;
  /** Undefined for a process that cannot be seen from here, as in a container. */
  readonly #pid?: number;
  #round = 0;
  #reader = new EntryReader();
  /** The cursor of the last entry that was read in this round. */
  #readUpTo = 0;
  #orders: JsonObject[] = [];
  /** Ends the wait for orders, while there is one. */
  #wake?: () => void;
  #heardAt = performance.now();
  readonly #verdicts: PendingVerdicts;
  readonly #dialogs = new OpenDialogs();

  constructor(
    { conversation, isNew, followsUnshare, pid, started, dir, tmux, status, share }: ModJoin,
    host: SessionHost,
    readonly clock: Clock,
  ) {
    const instance = `${pid} ${started}`;
    // Two programs can have one conversation open. With the program's name, an id's start would read as a name.
    const id = shortHash(`${instance} ${conversation}`);
    this.#pid = processExists(pid) ? pid : undefined;
    const found = { id, instance, isNew, program: "claude", pid: this.#pid, dir, tmux, status, since: 0 };
    this.#reports = host.join({ ...found, followsUnshare }, this);
    this.#verdicts = new PendingVerdicts(this.#reports);
    if (share !== undefined) this.#reports.choose(share);
  }

  /** Each reply to the mod holds this. */
  get sharing(): JsonObject {
    const { name, isShared, cursor } = this.#reports;
    return { round: this.#round, name, isShared, cursor };
  }

  share(): void {
    this.#round++;
    this.#reader = new EntryReader();
    this.#readUpTo = 0;
    // The mod sends them again.
    this.#dialogs.closeAll();
    this.#wake?.();
  }

  #order(order: JsonObject): void {
    this.#orders.push(order);
    this.#wake?.();
  }

  async prompt({ id, text, ifBusy, isPersons }: SessionPrompt): Promise<PromptRefusal | undefined> {
    const verdict = this.#verdicts.expect(id);
    const order = {
      type: "prompt",
      id,
      text,
      ifBusy,
      isPersons,
      expires: this.clock.now() * 1000 + PROMPT_LIFE_MS,
    };
    this.#order(order);
    const isSettled = await settlesWithin(verdict.catch(() => {}), VERDICT_MS);
    this.#verdicts.forget(id);
    if (this.#orders.includes(order)) {
      this.#orders = this.#orders.filter((other) => other !== order);
      return { isBusy: false, reason: "Claude Code does not answer. It may be suspended." };
    }
    if (!isSettled) throw new Error("Claude Code did not confirm the prompt");
    return await verdict;
  }

  stop(): void {
    this.#order({ type: "stop" });
  }

  close(): void {
    this.isClosed = true;
    this.#dialogs.closeAll();
    this.#verdicts.abandon();
    this.#wake?.();
  }

  #leave(how: "ended" | "offline"): void {
    this.#reports.leave(how);
    this.close();
  }

  /** HTTP has no connection whose end would show that the program has gone. */
  checkAlive(): void {
    if (this.#pid !== undefined && !processExists(this.#pid)) this.#leave("ended");
    else if (!this.#wake && performance.now() - this.#heardAt > SILENCE_MS) this.#leave("offline");
  }

  /** Resolves once there are orders, or the word on sharing is newer than `round`. Each is given once. */
  async nextOrders(round: number): Promise<JsonObject[]> {
    this.#wake?.();
    if (this.#orders.length === 0 && round === this.#round) {
      const { promise, resolve } = Promise.withResolvers<void>();
      this.#wake = resolve;
      await settlesWithin(promise, HOLD_MS);
      if (this.#wake === resolve) this.#wake = undefined;
    }
    this.#heardAt = performance.now();
    return this.isClosed ? [] : this.#orders.splice(0);
  }

  take({ round, status, background, share, verdicts, said, hasExited }: ModReport): void {
    if (share !== undefined) this.#reports.choose(share);
    // An asker takes an idle session for one whose turn is over, so the status comes last.
    if (status === "busy" || status === "waiting") this.#reports.status(status, background);
    // What was sent before a change of sharing would leave a gap. The mod sends it again.
    if (said && round === this.#round) this.#takeSaid(said);
    for (const { id, refusal } of verdicts) this.#verdicts.settle(id, refusal);
    this.#reports.status(status, background);
    if (hasExited) this.#leave("ended");
  }

  #takeSaid({ entries, isAll, droppedUpTo, draft, dialog, open }: Said): void {
    const reports = this.#reports;
    if (droppedUpTo > Math.max(this.#readUpTo, reports.cursor)) {
      reports.message([{ kind: "notice", text: "Left out: earlier messages." }], droppedUpTo);
    }
    for (const entry of entries) {
      const events = this.#reader.eventsOf(entry);
      if (events.length > 0 && entry.cursor > reports.cursor) reports.message(events, entry.cursor);
      this.#readUpTo = entry.cursor;
    }
    reports.draft(this.#reader.draft(draft));
    if (isAll) reports.caughtUp();
    this.#dialogs.closeAll(open);
    if (dialog && this.#dialogs.size < MOST_DIALOGS) void this.#ask(dialog);
  }

  async #ask({ id, tool, input: json }: NonNullable<Said["dialog"]>): Promise<void> {
    const input = parseObject(json);
    const closed = input && this.#dialogs.add(id);
    if (!closed) return;
    // A call denies what the person has not answered. Here the terminal can still answer it.
    let isAnswered = false;
    const noted = <Answer>(answer: Answer): Answer => (isAnswered = answer !== undefined, answer);
    const { response } = await decideRequest(tool, input, {
      edits: false,
      ask: (prompt, signal) => this.#reports.askPermission(prompt, signal).then(noted),
      askQuestion: (question, signal) =>
        this.#reports.askQuestion(question, signal).then((answer) => noted(answer) || undefined),
    }, closed);
    if (isAnswered && !closed.aborted) this.#order({ type: "answer", id, decision: response });
  }
}
