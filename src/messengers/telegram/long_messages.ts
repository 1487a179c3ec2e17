// Telegram's apps send a long text as several messages, and nothing marks them as parts of one.

import { type TelegramMessage, topicOf, type Update } from "./updates.ts";

const LONGEST_UNITS = 4096;
/** An app looks for a line's end to cut at, as far back as this. */
const SHORTEST_PART_UNITS = LONGEST_UNITS / 2;
/** The most time between two parts, by Telegram's clock. */
const GAP_SECONDS = 10;

export function mayBeCut({ text, forward_origin }: TelegramMessage): boolean {
  return (text?.length ?? 0) >= SHORTEST_PART_UNITS && forward_origin === undefined;
}

function continues(last: TelegramMessage, next: TelegramMessage): boolean {
  const replied = next.reply_to_message?.message_id;
  return mayBeCut(last) && next.text !== undefined && next.forward_origin === undefined &&
    next.date - last.date <= GAP_SECONDS && !/^\/(?:ask|stop|resume|threads)(?:[@\s]|$)/i.test(next.text) &&
    [undefined, topicOf(next), last.reply_to_message?.message_id].includes(replied);
}

/** The messages of a batch, each as its parts. */
function partsIn(updates: readonly (Update | undefined)[]): TelegramMessage[][] {
  const latestBySender = new Map<string, TelegramMessage[]>();
  const all: TelegramMessage[][] = [];
  for (const message of updates.flatMap((update) => update?.message ?? [])) {
    const sender = `${message.chat.id} ${topicOf(message)} ${message.from?.id}`;
    const parts = latestBySender.get(sender);
    if (parts && continues(parts.at(-1)!, message)) parts.push(message);
    else latestBySender.set(sender, all[all.push([message]) - 1]!);
  }
  return all;
}

function joined(parts: readonly TelegramMessage[]): TelegramMessage {
  let text = "";
  const entities = parts.flatMap((part, i) => {
    // A cut before the limit was made at white space, which Telegram drops.
    if (i > 0 && parts[i - 1]!.text!.length < LONGEST_UNITS) text += "\n";
    const start = text.length;
    text += part.text;
    return (part.entities ?? []).map((entity) => ({ ...entity, offset: start + entity.offset }));
  });
  return { ...parts[0]!, text, entities, parts };
}

/** The batch with each long message whole, in its first part's place. The other parts become undefined. */
export function withPartsJoined(updates: readonly (Update | undefined)[]): (Update | undefined)[] {
  const byFirst = new Map(partsIn(updates).map((parts) => [parts[0], parts]));
  return updates.map((update) => {
    if (!update?.message) return update;
    const parts = byFirst.get(update.message);
    return parts && (parts.length > 1 ? { ...update, message: joined(parts) } : update);
  });
}

/** The id of the newest message of the batch that may have a next part, or 0. */
export function newestUnfinished(updates: readonly (Update | undefined)[]): number {
  const lastParts = partsIn(updates).map((parts) => parts.at(-1)!);
  return Math.max(0, ...lastParts.filter(mayBeCut).map(({ message_id }) => message_id));
}
