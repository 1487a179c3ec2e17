import { plainText } from "../base/text/plain_text.ts";
import type { Journal } from "../store/journal.ts";
import { type Masked, masked } from "../store/messages.ts";
import { addToOutbox } from "../store/outbox.ts";
import { clipped, type Piece } from "./pi_messages.ts";
import { addEntry, type LiveSession } from "./records.ts";

/** Cut last, since a secret that is cut in two may no longer look like one. */
export function storedText(piece: Pick<Piece, "role" | "text">): Masked {
  return clipped(piece, masked(plainText(piece.text.slice(0, 500_000))).trim()) as Masked;
}

/** A finished message. One with a key is stored once, however often it comes. */
export interface Arrival {
  readonly pieces: readonly Piece[];
  readonly key?: string;
}

function headingOf({ role, ending }: Piece, name: string): string | undefined {
  if (role === "user") return `❓ user → ${name}`;
  return ending === null ? undefined : `${ending === "reply" ? "💬" : "⚠️"} ${name} → user`;
}

/** Stores the pieces that are new, and returns them by `seq`. `isMirrored` has prompts and replies posted too. */
export function store(
  journal: Journal,
  { id: session, name, thread }: Pick<LiveSession, "id" | "name" | "thread">,
  { pieces, key }: Arrival,
  isMirrored: boolean,
): [seq: number, piece: Piece][] {
  return pieces.flatMap((piece, i): [number, Piece][] => {
    const text = storedText(piece);
    const seq = addEntry(journal, { ...piece, session }, text, key === undefined ? null : `${key}:${i}`);
    if (seq === undefined) return [];
    const heading = isMirrored && text !== "" && headingOf(piece, name);
    if (heading) addToOutbox(journal, { thread, heading, content: text });
    return [[seq, piece]];
  });
}
