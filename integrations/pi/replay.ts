import { type Fields, fieldsOf } from "../common/fields.ts";
import { isSendable, trimMessage } from "./trim.ts";

function messageIn(entry: Fields): Fields {
  if (entry.type === "custom_message") return { ...entry, role: "custom" };
  return entry.type === "message" ? fieldsOf(entry.message) : {};
}

/** The frames that answer a `resend`. A cursor is an entry's position, from 1. It stops if sharing does. */
export function* replay(
  entries: readonly Fields[],
  marks: ReadonlyMap<number, Fields>,
  { since, limit, claim }: Fields,
  isShared: () => boolean,
): Generator<Fields> {
  const refusal = { resend: "done", claim, error: "the session is not shared" };
  if (!isShared()) return yield refusal;
  const missed = entries
    .map((entry, i) => ({ message: messageIn(entry), cursor: i + 1 }))
    .filter(({ message, cursor }) => cursor > Number(since ?? 0) && isSendable(message));
  const skipped = typeof limit === "number" && limit > 0 ? Math.max(0, missed.length - limit) : 0;
  if (skipped > 0) {
    const event = { type: "hail_history_trimmed", skipped };
    yield { event, replay: true, cursor: missed[skipped - 1]?.cursor, claim };
  }
  for (const { message, cursor } of missed.slice(skipped)) {
    if (!isShared()) return yield refusal;
    const event = { type: "message_end", message: trimMessage(message) };
    yield { event, replay: true, cursor, ...marks.get(cursor), claim };
  }
  yield { resend: "done", claim };
}
