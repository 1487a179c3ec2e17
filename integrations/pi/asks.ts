import { type Fields, stringOf } from "../common/fields.ts";

export type Verdict = "allow" | "deny";

export interface Ask {
  readonly requestId: string;
  readonly title: string;
  readonly message: string;
  readonly toolName?: string;
  readonly surface?: string;
  readonly value?: string;
}

/** The permission prompts that are on the screen, as the phone is told of them. */
export class Asks {
  readonly #send: (frame: Fields) => void;
  readonly #open = new Map<string, { readonly ask: Ask; readonly onAnswer: (verdict: Verdict) => void }>();
  #isShared = false;

  constructor(send: (frame: Fields) => void) {
    this.#send = send;
  }

  /** The daemon forgets a session's asks when sharing ends, so each start announces those still open. */
  setShared(isShared: boolean): void {
    if (isShared && !this.#isShared) { for (const { ask } of this.#open.values()) this.#send({ ask }); }
    this.#isShared = isShared;
  }

  open(ask: Ask, onAnswer: (verdict: Verdict) => void): void {
    if (this.#open.has(ask.requestId)) return;
    this.#open.set(ask.requestId, { ask, onAnswer });
    if (this.#isShared) this.#send({ ask });
  }

  answer({ requestId, value }: Fields): void {
    if (!this.#isShared || (value !== "allow" && value !== "deny")) return;
    this.#open.get(stringOf(requestId) ?? "")?.onAnswer(value);
  }

  /** The protocol calls the terminal `mac` on every system. */
  close(requestId: string, isAllowed: boolean, by: "mac" | "phone"): void {
    if (!this.#open.delete(requestId) || !this.#isShared) return;
    this.#send({ askDone: { requestId, outcome: isAllowed ? "allowed" : "denied", by } });
  }

  closeAll(): void {
    for (const requestId of this.#open.keys()) this.close(requestId, false, "mac");
  }
}
