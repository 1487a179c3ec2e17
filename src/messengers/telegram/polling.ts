// hail polls by itself, since grammY's polling deletes the bot's webhook.

import { pause } from "../../base/async.ts";
import type { Clock } from "../../base/clock.ts";
import type { Bot } from "./bot.ts";
import { newestUnfinished, withPartsJoined } from "./long_messages.ts";
import { readUpdate, type Update } from "./updates.ts";

export const POLL_SECONDS = 25;
/** Telegram keeps an update for a day. After a quiet week, ids start again at random, perhaps below an old offset. */
const OFFSET_LIFETIME_SECONDS = 2 * 86_400;
/** How long the next part of a long message is waited for. */
const QUIET_MS = 2000;
const KINDS = ["message", "edited_message", "message_reaction", "callback_query"] as const;

/** A message that was edited before hail read it counts as it now stands. */
function withEditsApplied(updates: readonly (Update | undefined)[]): (Update | undefined)[] {
  const result = [...updates];
  for (const [at, update] of updates.entries()) {
    const edited = update?.edited_message;
    if (!edited) continue;
    const first = result.findIndex((other) =>
      other?.message?.message_id === edited.message_id && other.message.chat.id === edited.chat.id
    );
    if (first >= 0) [result[first], result[at]] = [{ ...result[first]!, message: edited }, undefined];
  }
  return result;
}

/** Waits for updates, and gives each to `take`. One is confirmed only after it has been taken. Returns their number. */
export async function pollOnce(
  bot: Bot,
  clock: Clock,
  take: (update: Update) => void | Promise<void>,
  signal: AbortSignal,
  timeout = POLL_SECONDS,
): Promise<number> {
  const { memory } = bot;
  const key = `offset:${bot.id}`;
  const [stored, storedAt = 0] = memory.recall(key)?.split(" ").map(Number) ?? [];
  const offset = clock.now() - storedAt < OFFSET_LIFETIME_SECONDS ? stored : undefined;
  // Left out, the list would be whatever another program last asked for.
  const fetchBatch = async (timeout: number): Promise<{ id: number; update?: Update }[]> => {
    const request = { offset, timeout, allowed_updates: KINDS };
    const batch = await bot.call((api, signal) => api.getUpdates(request, signal), signal, timeout + 15);
    return batch.map((raw) => ({ id: raw.update_id, update: readUpdate(raw) }));
  };
  let batch = await fetchBatch(timeout);
  // The batch is fetched again while a long message in it grows. None of it is confirmed, so a crash loses nothing.
  for (let seen = 0;; batch = await fetchBatch(0)) {
    const newest = newestUnfinished(batch.map(({ update }) => update));
    if (newest === 0 || newest === seen) break;
    seen = newest;
    await pause(QUIET_MS, signal);
  }
  const updates = withPartsJoined(withEditsApplied(batch.map(({ update }) => update)));
  for (const [i, update] of updates.entries()) {
    if (update) await take(update);
    memory.remember(key, `${batch[i]!.id + 1} ${clock.now()}`);
  }
  return updates.length;
}
