import { excerpt } from "../base/text/characters.ts";
import { plainText } from "../base/text/plain_text.ts";
import { indented } from "../base/text/quoting.ts";
import { localTime, utcTime } from "../base/text/times.ts";
import type { Message } from "../store/messages.ts";
import { jsonLine } from "./json_line.ts";

function heading({ ts, thread, hop, kind, sender, recipient }: Message): string {
  return `${localTime(ts)} ${thread} h${hop} ${kind} ${sender} → ${recipient || "-"}:`;
}

export function briefLine(message: Message): string {
  return `${heading(message)} ${excerpt(plainText(message.text.slice(0, 4000)), 140)}`;
}

export function fullLines(message: Message): string {
  return `${heading(message)} ${indented(message.text.trimEnd())}`;
}

export function messageJson({ id, ts, thread, hop, sender, recipient, kind, mode, text }: Message): string {
  const date = utcTime(ts);
  return jsonLine({
    id,
    date,
    thread,
    hop,
    sender,
    recipient: recipient || undefined,
    kind,
    mode: mode || undefined,
    text,
  });
}
