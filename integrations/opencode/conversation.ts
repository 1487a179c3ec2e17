import { type Fields, fieldsOf, stringOf } from "../common/fields.ts";
import { clip } from "../common/text.ts";
import { Entries, MESSAGE_LIMIT, toolEntry, trimError } from "./entries.ts";

const SETTLE_LIMIT_MS = 2000;
const ABORTED = "MessageAbortedError";
const REASON_LIMIT = 1000;

export const CONVERSATION_EVENTS = [
  "message.updated",
  "message.part.updated",
  "message.part.delta",
  "session.status",
  "session.error",
];

/** One request to the model, and its tools. */
interface Step {
  readonly id: string;
  readonly isSummary: boolean;
  isComplete: boolean;
  finish?: string;
  /** Why its request was last put off. */
  retryReason?: string;
}

/** Follows one conversation's events, and cuts them into turns. */
export class Conversation {
  readonly entries = new Entries();
  isBusy = false;
  hasFailed = false;
  /** How often it has become busy. */
  runs = 0;
  /** The ids of hail's prompts that OpenCode has stored. */
  readonly requests = new Set<string>();
  /** An error between turns, which is about a prompt that could not begin one. */
  idleError?: Fields;
  /** The last error since the step began. */
  #error?: Fields;
  /** The prompts that the model has not been given yet, by their message's id. */
  readonly #waiting = new Map<string, Fields[]>();
  /** The texts that are not entries yet, by their part's id. The last of a turn are its answer. */
  readonly #texts = new Map<unknown, string>();
  readonly #openTools = new Map<unknown, Fields>();
  /** Messages and parts are announced again at each change, even turns later. */
  readonly #known = new Set<unknown>();
  /** The messages that have been entered. */
  readonly #entered = new Set<unknown>();
  #step?: Step;
  #isInTurn = false;
  #awaitsRetry = false;
  #settleLimit?: NodeJS.Timeout;

  /** `onCutShort` is called when a turn ends before its answer, as by a stop from anywhere. */
  constructor(readonly onCutShort: (isStopped: boolean) => void) {}

  /** hail's prompts that the model has not been given, as pairs of the message's id and the request's. */
  get unread(): [message: string, request: string][] {
    return [...this.#waiting].flatMap(([id, [prompt]]) =>
      typeof prompt?.request === "string" ? [[id, prompt.request]] : []
    );
  }

  /** Whether the message is among the entries, or will be. A fork's copies are not. */
  has(message: unknown): boolean {
    return this.#entered.has(message) || this.#waiting.has(String(message));
  }

  /** For a message that has been deleted. */
  forget(message: string): void {
    this.#waiting.delete(message);
  }

  get draft(): string {
    return clip([...this.#texts.values()].filter(Boolean).join("\n\n"), MESSAGE_LIMIT);
  }

  take(type: string, { info, part, partID, delta, status, error }: Fields): void {
    if (type === "message.updated") this.#takeMessage(fieldsOf(info));
    if (type === "message.part.updated") this.#takePart(fieldsOf(part));
    if (type === "session.status") this.#takeStatus(fieldsOf(status));
    if (type === "session.error" && this.isBusy) this.#error = trimError(error);
    else if (type === "session.error") this.idleError = trimError(error);
    const text = type === "message.part.delta" ? this.#texts.get(partID) : undefined;
    if (text !== undefined) this.#texts.set(partID, text + (stringOf(delta) ?? ""));
  }

  #isNew(id: unknown): boolean {
    return this.#known.size < this.#known.add(id).size;
  }

  #takeMessage({ id: given, role, summary, parentID, finish, error, time }: Fields): void {
    const id = stringOf(given) ?? "";
    if (this.#isNew(id)) {
      if (role === "user") return void this.#waiting.set(id, []);
      // A fork begins with copies of old messages.
      if (!this.isBusy) return this.#waiting.clear();
      this.#givePrompts(stringOf(parentID));
      this.#flushText();
      this.#entered.add(id);
      this.#step = { id, isSummary: summary === true, isComplete: false };
      this.#error = undefined;
    }
    if (id !== this.#step?.id) return;
    this.#step.finish = stringOf(finish);
    this.#step.isComplete = fieldsOf(time).completed !== undefined;
    if (error) this.#error = trimError(error);
  }

  #takePart(part: Fields): void {
    const { id, type, messageID, synthetic, ignored } = part;
    const prompts = this.#waiting.get(stringOf(messageID) ?? "");
    const text = stringOf(type === "subtask" ? part.prompt : type === "text" ? part.text : undefined);
    if (synthetic || ignored) return;
    if (prompts && text !== undefined && this.#isNew(id)) {
      const request = stringOf(fieldsOf(part.metadata).hail);
      // After an overflow, OpenCode repeats the last prompt.
      if (request !== undefined && this.requests.has(request)) return;
      if (request !== undefined) this.requests.add(request);
      prompts.push({ type: "prompt", text: clip(text, MESSAGE_LIMIT), request });
    }
    if (messageID !== this.#step?.id || this.#step?.isSummary) return;
    if (type === "tool") this.#takeTool(toolEntry(part), id);
    else if (text !== undefined && (this.#isNew(id) || this.#texts.has(id))) this.#texts.set(id, text);
  }

  #takeTool(entry: Fields, id: unknown): void {
    if (entry.status === "pending") return;
    if (this.#isNew(id)) {
      this.#flushText();
      this.#openTools.set(id, entry);
      this.entries.add({ ...entry, status: "running", output: undefined });
    }
    if (entry.status !== "running" && this.#openTools.delete(id)) this.entries.add(entry);
  }

  /** Enters the prompts up to the message `last`. One that follows a whole answer begins a turn of its own. */
  #givePrompts(last?: string, except: readonly string[] = []): void {
    const ids = [...this.#waiting.keys()].filter((id) => !except.includes(id));
    for (const id of last === undefined ? ids : ids.slice(0, ids.indexOf(last) + 1)) {
      for (const prompt of this.#waiting.get(id) ?? []) {
        if (this.#step?.finish === "stop" && this.draft !== "") this.#endTurn();
        this.#flushText();
        this.entries.add({ ...prompt, joinsTurn: this.#isInTurn || undefined });
        this.#isInTurn = true;
      }
      this.#waiting.delete(id);
      this.#entered.add(id);
    }
  }

  #flushText(): void {
    const text = this.draft;
    this.#texts.clear();
    if (text !== "") this.entries.add({ type: "text", text });
  }

  /** OpenCode may try all night, so a reason is entered once for each step. */
  #takeRetry(message: unknown, next: unknown): void {
    const text = clip(stringOf(message) ?? "", REASON_LIMIT);
    if (!this.#step || this.#step.retryReason === text) return;
    this.#step.retryReason = text;
    this.entries.add({ type: "retry", text, seconds: Math.ceil((Number(next) - Date.now()) / 1000) });
  }

  #takeStatus({ type: status, message, next }: Fields): void {
    clearTimeout(this.#settleLimit);
    if (status === "retry") this.#takeRetry(message, next);
    if (status !== "idle") {
      this.#awaitsRetry = status === "retry";
      if (this.isBusy) return;
      this.isBusy = true;
      this.runs++;
      this.hasFailed = false;
      this.#error = this.#step = undefined;
      return this.#givePrompts();
    }
    if (!this.isBusy) return;
    // After an error OpenCode says "idle" twice. A prompt that is sent between the two is never answered.
    if (this.#step?.isComplete !== false) this.#settle();
    else this.#settleLimit = setTimeout(() => this.#settle(), SETTLE_LIMIT_MS).unref();
  }

  #settle(): void {
    // OpenCode reports no error for a stop between two tries.
    if (this.#awaitsRetry) this.#error ??= { name: ABORTED };
    const isStopped = this.#error?.name === ABORTED;
    const isCutShort = this.#error !== undefined || this.#step?.finish !== "stop";
    // The person's own are in the conversation, but only a next prompt would bring them to the model.
    if (isCutShort) this.#givePrompts(undefined, this.unread.map(([id]) => id));
    this.isBusy = false;
    this.hasFailed = this.#error !== undefined && !isStopped;
    this.#endTurn();
    if (isCutShort) this.onCutShort(isStopped);
  }

  #endTurn(): void {
    for (const entry of this.#openTools.values()) this.entries.add({ ...entry, status: "error" });
    this.#openTools.clear();
    const error = this.#error;
    const finish = this.#step?.finish;
    if (!this.#isInTurn || error || finish !== "stop") this.#flushText();
    if (this.#isInTurn) this.entries.add({ type: "end", text: this.draft, finish, error });
    this.#texts.clear();
    this.#isInTurn = false;
  }
}
