import { pause } from "../../base/async.ts";
import type { Clock } from "../../base/clock.ts";
import { MessengerError } from "../../messengers/messenger.ts";
import { type Bot, isConflict } from "../../messengers/telegram/bot.ts";
import { pollOnce } from "../../messengers/telegram/polling.ts";
import { isAnonymous, type Update } from "../../messengers/telegram/updates.ts";

export interface FoundChat {
  readonly chat: number;
  readonly user: number;
  readonly hasTopics: boolean;
}

/** Waits for a message with `code` in it. Anybody can write to a bot, and the code shows which one is the person. */
export async function findTelegramChat(
  bot: Bot,
  clock: Clock,
  code: string,
  tell: (message: string) => void,
  signal: AbortSignal,
): Promise<FoundChat> {
  let found: FoundChat | undefined;
  const take = ({ message }: Update): void => {
    if (!message?.text?.includes(code) || !message.from) return;
    if (isAnonymous(message)) return tell("that was sent anonymously. Send it again as yourself.");
    found ??= { chat: message.chat.id, user: message.from.id, hasTopics: message.chat.is_forum === true };
  };
  while (!found) {
    await pollOnce(bot, clock, take, signal).catch(async (error) => {
      signal.throwIfAborted();
      if (!(error instanceof MessengerError) || error.kind === "refused" || isConflict(error)) {
        throw error;
      }
      await pause(1000 * Math.max(1, error.waitSeconds), signal);
    });
  }
  return found;
}
