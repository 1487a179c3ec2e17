import type * as z from "zod/mini";
import { shortHash } from "../../base/text/short_ids.ts";
import type { Desk } from "../messenger.ts";
import { parsedAs } from "./shapes.ts";

/** What is kept on the desk across restarts. After a change of bot, nothing of the old one is recalled. */
export class Memory {
  readonly #desk: Desk;
  readonly #bot: string;

  constructor(desk: Desk, token: string) {
    this.#desk = desk;
    this.#bot = shortHash(token);
  }

  recall<T>(key: string, shape: z.ZodMiniType<T>): T | undefined {
    return parsedAs(shape, this.#desk.recall(`${this.#bot}/${key}`));
  }

  remember(key: string, value: unknown): void {
    this.#desk.remember(`${this.#bot}/${key}`, JSON.stringify(value ?? null));
  }
}
