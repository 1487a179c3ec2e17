import type * as z from "zod/mini";
import { shortHash } from "../../base/text/short_ids.ts";
import type { MessengerMemory } from "../messenger.ts";
import { parsedAs } from "./shapes.ts";

/** Checked values that outlast a restart. After a change of bot, nothing of the old one is recalled. */
export class DiscordMemory {
  readonly #bot: string;

  constructor(private readonly memory: MessengerMemory, token: string) {
    this.#bot = shortHash(token);
  }

  recall<T>(key: string, shape: z.ZodMiniType<T>): T | undefined {
    return parsedAs(shape, this.memory.recall(`${this.#bot}/${key}`));
  }

  remember(key: string, value: unknown): void {
    this.memory.remember(`${this.#bot}/${key}`, JSON.stringify(value ?? null));
  }
}
