import type { Event } from "../../base/event.ts";
import { parseObject } from "../../base/text/json.ts";
import { readDaemonMessage } from "../../ipc/protocol.ts";
import { BoundedText, type Exit, type Reading, type ReplyReader, type Trace } from "./reader.ts";

/** Reads what the daemon tells of a live session's turn. Each piece is one whole message of its protocol. */
export class LiveReader implements ReplyReader {
  readonly isPlainText = false;
  readonly isOverLimit = false;
  readonly isHopeless = false;
  readonly trace: Trace = { usage: {} };
  #events: Event[] = [];
  /** The turn's finished messages. */
  readonly #said = new BoundedText();
  /** What has been given of the message that is streaming, with the gap before it. */
  #draft = "";
  #reply = "";
  /** A daemon that has restarted tells the turn from its start. */
  #lastStep = 0;
  #need = "";

  #write(words: string): void {
    if (words === "" || this.#said.isOverLimit) return;
    const at = this.#said.text.length;
    const text = (at === 0 ? "" : "\n\n") + words;
    if (text === this.#draft) return;
    const isLonger = text.startsWith(this.#draft);
    this.#events.push(
      isLonger ? { kind: "text", text: text.slice(this.#draft.length) } : { kind: "text", text, at },
    );
    this.#draft = text;
  }

  #takeStep(step: Event): void {
    if (step.kind !== "text") return void this.#events.push(step);
    // A finished message may have lost the white space at its end.
    if (!this.#draft.trimEnd().endsWith(step.text)) this.#write(step.text);
    this.#said.append(this.#draft);
    this.#draft = "";
  }

  push(piece: string): void {
    const message = readDaemonMessage(parseObject(piece) ?? {}) ?? { done: true };
    if ("reply" in message) this.#reply = message.reply;
    if ("draft" in message && message.follows >= this.#lastStep) this.#write(message.draft);
    if ("need" in message && message.need !== this.#need) {
      this.#need = message.need;
      if (message.need) this.#events.push({ kind: "notice", text: message.need });
    }
    if ("step" in message && message.seq > this.#lastStep) {
      this.#lastStep = message.seq;
      this.#takeStep(message.step);
    }
  }

  takeEvents(): Event[] {
    return this.#events.splice(0);
  }

  isComplete(): boolean {
    return false;
  }

  partial(): string {
    return this.#said.text + this.#draft;
  }

  finish(_exit: Exit): Reading {
    return { text: this.#reply };
  }
}
