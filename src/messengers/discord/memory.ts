import type * as z from "zod/mini";
import { shortHash } from "../../base/text/short_ids.ts";
import type { AnswerReceiver } from "../messenger.ts";
import { parsedAs } from "./shapes.ts";

/** What is kept on the desk across restarts. After a change of bot, nothing of the old one is recalled. */
export class Memory {
  readonly #receiver: AnswerReceiver;
  readonly #bot: string;

  constructor(receiver: AnswerReceiver, token: string) {
    this.#receiver = receiver;
    this.#bot = shortHash(token);
  }

  recall<T>(key: string, shape: z.ZodMiniType<T>): T | undefined {
    return parsedAs(shape, this.#receiver.recall(`${this.#bot}/${key}`));
  }

  remember(key: string, value: unknown): void {
    this.#receiver.remember(`${this.#bot}/${key}`, JSON.stringify(value ?? null));
  }
}
