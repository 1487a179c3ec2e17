import type { MessengerMemory } from "./messenger.ts";

const KEPT = 100;

/** A value for each of the latest few keys, kept across restarts under one `name`. */
export class RecentMessages {
  constructor(readonly memory: MessengerMemory, readonly name: string) {}

  #entries(): [string, string][] {
    return JSON.parse(this.memory.recall(this.name) || "[]");
  }

  get(key: string): string | undefined {
    return this.#entries().findLast(([at]) => at === key)?.[1];
  }

  set(key: string, value = ""): void {
    this.memory.remember(this.name, JSON.stringify([...this.#entries(), [key, value]].slice(-KEPT)));
  }
}
