import type * as z from "zod/mini";
import type { Clock } from "../../base/clock.ts";
import { shortHash } from "../../base/text/short_ids.ts";
import type { DiscordSettings } from "../../config/messengers.ts";
import type { AnswerReceiver, MessengerMemory } from "../messenger.ts";
import type { Api } from "./api.ts";
import { parsedAs } from "./shapes.ts";

/** What the parts of the Discord messenger share. */
export interface DiscordContext {
  readonly settings: DiscordSettings;
  readonly token: string;
  readonly receiver: AnswerReceiver;
  readonly clock: Clock;
  readonly api: Api;
  readonly memory: DiscordMemory;
}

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
