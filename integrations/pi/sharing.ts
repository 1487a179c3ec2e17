import { type Fields, fieldsOf, isFields, stringOf } from "../common/fields.ts";
import { memory } from "./memory.ts";
import { oneLine } from "../common/text.ts";

/** Whether the session is shared, and with whom. */
export class Sharing {
  /** The session's name, as the daemon gave it. */
  name?: string;
  /** As the daemon last said. Undefined without one. */
  #state?: string;
  #phones: readonly Fields[] = [];

  /** The person's "disconnect" holds at once, before the daemon has heard of it. */
  get isShared(): boolean {
    return this.#state === "connected" && !(memory.isChoiceUnheard && !memory.share);
  }

  /** Undefined, for no status line, while there is no daemon. */
  get status(): string | undefined {
    if (this.#state === undefined) return undefined;
    if (this.#state === "unavailable" && memory.share !== false) return "hail: unavailable";
    if (!this.isShared) return "hail: disconnected · /hail connect";
    for (const wanted of ["driving", "connected"]) {
      const phone = this.#phones.find(({ state }) => state === wanted);
      if (phone) return `hail: shared · ${oneLine(stringOf(phone.name) || "a phone", 30)} is ${wanted}`;
    }
    return "hail: shared";
  }

  onFrame({ connection, name, presence }: Fields): void {
    if (connection === (memory.share ? "connected" : "disconnected")) memory.isChoiceUnheard = false;
    this.name = stringOf(name) ?? this.name;
    this.#state = stringOf(connection) ?? this.#state;
    const { phones } = fieldsOf(presence);
    if (Array.isArray(phones)) this.#phones = phones.filter(isFields);
  }

  choose(share: boolean): void {
    memory.share = share;
    memory.isChoiceUnheard = true;
    // So that a quick "connect" after it waits for the daemon's word.
    if (!share && this.#state === "connected") this.#state = "disconnected";
  }

  /** A choice stays with its conversation, though a "connect" moves on to a new one. */
  enter(conversation: string, isNew: boolean): void {
    const left = memory.conversation ?? conversation;
    memory.conversation = conversation;
    if (left === conversation) return;
    if (memory.share === false && memory.isChoiceUnheard) {
      (memory.unshared ??= new Set()).add(left);
      memory.followsUnshare = true;
    }
    if (!isNew || !memory.share) memory.share = memory.isChoiceUnheard = undefined;
    if (memory.unshared?.delete(conversation)) this.choose(false);
  }

  onLost(): void {
    this.#state = undefined;
    this.#phones = [];
  }
}
