import { type Fields, fieldsOf, stringOf } from "../common/fields.ts";
import type { Conversation } from "./conversation.ts";

const START_LIMIT_MS = 60_000;

interface Prompt {
  readonly id: string;
  readonly text: string;
}

export interface PromptTarget {
  readonly conversation: Conversation;
  /** Resolves once OpenCode has the request. Throws why it has not. */
  send(part: Fields): Promise<void>;
  /** Deletes a message. Throws if OpenCode is at work. */
  remove(message: string): Promise<unknown>;
}

function wordsOf(error: unknown): string {
  const { message, data, name } = fieldsOf(error);
  return stringOf(message) ?? stringOf(fieldsOf(data).message) ?? stringOf(name) ?? String(error);
}

/** Hands hail's prompts to one conversation, one at a time. OpenCode itself has no queue: it steers with each. */
export class Prompts {
  readonly #taken = new Set<string>();
  readonly #steers: Prompt[] = [];
  readonly #queue: Prompt[] = [];
  #starting?: Prompt & { readonly at: number };
  #removals = 0;

  constructor(readonly target: PromptTarget) {}

  /** Whether a turn runs, or is about to. */
  get isBusy(): boolean {
    return this.target.conversation.isBusy || this.isHandingOver || this.#queue.length > 0;
  }

  /** The same, or a steer is being taken back. */
  get isAtWork(): boolean {
    return this.isBusy || this.#removals > 0;
  }

  /** Whether OpenCode has yet to take a prompt that was to go at once. */
  get isHandingOver(): boolean {
    return this.#starting !== undefined || this.#steers.length > 0;
  }

  /** False if it is refused, because a turn runs. */
  take(prompt: Prompt, ifBusy: unknown): boolean {
    if (this.#taken.has(prompt.id)) return true;
    if (ifBusy === "refuse" && this.isBusy) return false;
    this.#taken.add(prompt.id);
    (ifBusy === "steer" ? this.#steers : this.#queue).push(prompt);
    this.advance();
    return true;
  }

  /** To be called after each of the conversation's events. */
  advance(): void {
    const { conversation } = this.target;
    const starting = this.#starting;
    if (this.#removals > 0) return;
    if (starting) {
      const isStored = conversation.requests.has(starting.id);
      if (isStored && conversation.isBusy) this.#starting = undefined;
      else if (conversation.idleError) this.#fail(starting, wordsOf(conversation.idleError));
      else if (Date.now() - starting.at > START_LIMIT_MS) this.#fail(starting, "OpenCode has not begun it");
      else return;
    }
    const next = this.#steers.shift() ?? (conversation.isBusy ? undefined : this.#queue.shift());
    if (!next) return;
    this.#starting = { ...next, at: Date.now() };
    conversation.idleError = undefined;
    this.target.send({ type: "text", text: next.text, metadata: { hail: next.id } })
      .catch((error) => this.#fail(next, wordsOf(error)));
  }

  /** Gives up those that OpenCode does not have yet. */
  dropAll(reason: string): void {
    for (const prompt of [...this.#steers.splice(0), ...this.#queue.splice(0)]) this.#fail(prompt, reason);
  }

  /** A steer that its turn has not read would go to the model with the next prompt, however much later that comes. */
  takeBackUnread(reason: string): void {
    const { conversation } = this.target;
    for (const [message, id] of conversation.unread) {
      this.#removals++;
      this.target.remove(message).then(() => {
        conversation.forget(message);
        this.#fail({ id }, reason);
      }, () => {
        // It stays, and is entered with the turn that reads it.
      }).finally(() => this.#removals--);
    }
  }

  #fail({ id }: Pick<Prompt, "id">, reason: string): void {
    if (this.#starting?.id === id) this.#starting = undefined;
    this.target.conversation.entries.add({ type: "dropped", request: id, reason });
  }
}
