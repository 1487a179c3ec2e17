// What a conversation is told of its thread: the person's notes, the context and the exchanges that it has not seen.

import type { HashedAttachment } from "../base/attachment.ts";
import { checkFailureText } from "../base/check.ts";
import { counted } from "../base/text/amounts.ts";
import { clip, countBytes, countCharacters } from "../base/text/characters.ts";
import { sha256 } from "../base/text/sha256.ts";
import type { Agent } from "../config/agent.ts";
import { REQUEST_BYTES } from "../config/config.ts";
import {
  type ContextRef,
  type Exchange,
  exchangesOf,
  lastAsk,
  latestNotes,
  readAsk,
  startOfMessage,
} from "../store/asks.ts";
import { wasEndedByOthers } from "../store/calls.ts";
import type { KeptConversation } from "../store/conversations.ts";
import type { Journal } from "../store/journal.ts";
import { readPayload } from "../store/payloads.ts";
import { steersOf } from "../store/steers.ts";
import { endOfCall } from "../store/watched_calls.ts";
import { earlierAttachments } from "./attachments.ts";
import { contextBlock, quoted } from "./prompt.ts";
import type { Room } from "./prompt_size.ts";
import { type AskRequest, isLongMessage } from "./request.ts";

/** About a quarter of a usual model's window, which leaves room for a large diff and for the work. */
export const HISTORY_CHARACTERS = 200_000;
/** Held back for the headings, and for the line that says what is left out. */
const HEADINGS_SIZE = 300;
const SHORTEST_CLIPPED_ENTRY = 60;

export interface ThreadHistory {
  /** Lines for the prompt. */
  readonly text: string;
  /** The thread's images and PDFs that go along again. */
  readonly attachments?: readonly HashedAttachment[];
  /** What did not fit or has expired, as a phrase for the caller. */
  readonly leftOut?: string;
  /** Why the asker's last request is no part of it. Continues "which". */
  readonly untold?: string;
}

export interface HistoryQuery
  extends Pick<AskRequest, "message" | "context" | "attachments" | "council" | "earlierTry"> {
  readonly thread: string;
  readonly asker: string;
  readonly agent: Agent;
  /** The ask at hand, if it is already recorded. */
  readonly ownAsk?: number;
  /** The conversation that is resumed, which needs only what it has missed. */
  readonly conversation?: KeptConversation;
}

function noteLines(journal: Journal, thread: string): string[] {
  const notes = latestNotes(journal, thread, 3).map((text) => `- ${quoted(clip(text, 500))}`);
  return notes.length > 0 ? ["Notes from the person on this thread:", ...notes] : [];
}

/** The conversation holds the request, and a model takes up an unanswered one unless it is told otherwise. */
function cancelLines(journal: Journal, conversation: KeptConversation | undefined): string[] {
  const last = conversation && readAsk(journal, conversation.ask);
  if (!wasEndedByOthers(last?.outcome)) return [];
  return [
    "The last request in this conversation was cancelled. Go on with it only if the message below says so.",
  ];
}

/** The check ran after the conversation's last turn, and the follow-up is most likely about what it printed. */
function checkLines(journal: Journal, conversation: KeptConversation | undefined): string[] {
  const check = conversation && endOfCall(journal, conversation.ask)?.check;
  return check && !check.passed ? [`After your last answer, ${quoted(checkFailureText(check))}`] : [];
}

/** A follow-up is most likely about the request before it, so its asker must know if that one is missing. */
function whyLastIsUntold(journal: Journal, query: HistoryQuery): string | undefined {
  const { thread, asker, conversation, ownAsk } = query;
  const last = lastAsk(journal, thread, { sender: asker, before: ownAsk });
  if (!last || last.id === conversation?.ask || last.id === query.earlierTry?.ask) return undefined;
  if (last.state !== "ended") {
    return `${last.agent} has not finished${last.task ? `. See: hail status ${last.task}` : ""}`;
  }
  return wasEndedByOthers(last.outcome) ? "was cancelled. Send it again if it is still wanted" : undefined;
}

function nameOf({ name, sha256 }: ContextRef): string {
  return name ?? `message ${sha256.slice(0, 8)}`;
}

/** The newest context that fits, oldest first, and the names of the rest. `has` holds what the agent now has. */
function contextBlocks(
  journal: Journal,
  { thread, message, context = [] }: HistoryQuery,
  missed: readonly Exchange[],
  has: Set<string>,
  room: Room,
): { blocks: string[]; leftOut: string[] } {
  const texts = missed.map((exchange) => exchange.context.filter((ref) => ref.mediaType === undefined));
  const refs = texts.flat().filter((ref) => !has.has(ref.sha256));
  if (refs.length === 0) return { blocks: [], leftOut: [] };
  const own = [message, ...context.map(({ text }) => text)];
  for (const text of own) has.add(sha256(text));
  const sizes = texts.map((ofExchange) => ofExchange.reduce((sum, { bytes }) => sum + bytes, 0));
  const ownBytes = context.length > 0 || isLongMessage(message) ? countBytes(own.join("")) : 0;
  let left = sizes.reduce((a, b) => Math.max(a, b), REQUEST_BYTES) - ownBytes;
  const [blocks, leftOut]: [string[], string[]] = [[], []];
  for (const ref of new Map(refs.toReversed().map((ref) => [ref.sha256, ref])).values()) {
    if (has.has(ref.sha256)) continue;
    const text = ref.bytes <= left
      ? readPayload(journal, { kind: "context", id: thread, name: ref.sha256 })
      : undefined;
    const block = text === undefined ? undefined : contextBlock({ name: nameOf(ref), text });
    // A tenth of a tight prompt stays for the exchanges, without which the context says little.
    if (block && countBytes(block) <= room.bytes * 0.9) {
      blocks.unshift(block);
      has.add(ref.sha256);
      left -= ref.bytes;
      room.bytes -= countBytes(block) + 1;
    } else if (ref.name !== undefined) {
      const why = text === undefined && ref.bytes <= left ? "expired" : `${ref.bytes} bytes, too large`;
      leftOut.unshift(`${ref.name} (${why})`);
    }
  }
  return { blocks, leftOut };
}

function entriesOf(
  journal: Journal,
  { asker, agent }: HistoryQuery,
  exchange: Exchange,
  has: ReadonlySet<string>,
): [ask: string, outcome: string] {
  const textOf = (id: number): string => quoted(startOfMessage(journal, id, HISTORY_CHARACTERS + 1));
  const long = exchange.context.find((ref) => ref.name === undefined && has.has(ref.sha256));
  const asked = long ? `(the long ${nameOf(long)}, which you have in full)` : textOf(exchange.ask);
  const steers = steersOf(journal, exchange.ask).map((id) => `\n[added meanwhile] ${textOf(id)}`).join("");
  return [
    `[${asker}${exchange.agent === agent.name ? "" : ` to ${exchange.agent}`}] ${asked}${steers}`,
    `[${exchange.agent}${exchange.isAnswered ? "" : ", unfinished"}] ${textOf(exchange.outcome)}`,
  ];
}

function fits(text: string, { characters, bytes }: Room): boolean {
  return countCharacters(text) < characters && countBytes(text) < bytes;
}

/** The start of `text`, in as much of `room` as it can fill. */
export function clipTo(text: string, room: Room): string {
  let limit = Math.min(room.characters, room.bytes) - 1;
  let clipped = clip(text, limit);
  while (countBytes(clipped) >= room.bytes && limit > 1) {
    clipped = clip(clipped, limit = Math.floor(limit * 0.9));
  }
  return clipped;
}

/** The newest exchanges that fit whole, and the start of the one before them. `whole` counts the former. */
function exchangeLines(
  exchanges: readonly Exchange[],
  entries: (exchange: Exchange) => [string, string],
  room: Room,
): { lines: string[]; whole: number } {
  const lines: string[] = [];
  const take = (entry: string): string => {
    room.characters -= countCharacters(entry) + 1;
    room.bytes -= countBytes(entry) + 1;
    return entry;
  };
  for (const [whole, exchange] of exchanges.toReversed().entries()) {
    const [ask, outcome] = entries(exchange);
    if (fits(`${ask}\n${outcome}`, room)) {
      lines.unshift(take(ask), take(outcome));
      continue;
    }
    if (Math.min(room.characters, room.bytes / 4) > 2 * SHORTEST_CLIPPED_ENTRY) {
      const askRoom = {
        characters: Math.max(room.characters >> 1, room.characters - countCharacters(outcome) - 2),
        bytes: Math.max(Math.floor(room.bytes / 2), room.bytes - countBytes(outcome) - 2),
      };
      lines.unshift(take(clipTo(ask, askRoom)), take(clipTo(outcome, room)));
    }
    return { lines, whole };
  }
  return { lines, whole: exchanges.length };
}

/** `given` is the room that the prompt has left. Context does not count against its characters. */
export function readHistory(journal: Journal, query: HistoryQuery, given: Room): ThreadHistory {
  const { thread, asker, agent, conversation, council } = query;
  const remarks = [
    ...cancelLines(journal, conversation),
    ...checkLines(journal, conversation),
    ...noteLines(journal, thread),
  ];
  const room = {
    characters: Math.min(HISTORY_CHARACTERS, given.characters - HEADINGS_SIZE - remarks.join("\n").length),
    bytes: given.bytes - HEADINGS_SIZE - countBytes(remarks.join("\n")),
  };
  const all = exchangesOf(journal, thread, asker, agent.name);
  const isMissed = ({ ask, outcome }: Exchange): boolean =>
    !conversation || (outcome > conversation.seen && ask !== conversation.ask);
  const has = new Set(all.flatMap((at) => isMissed(at) ? [] : at.context.map(({ sha256 }) => sha256)));
  const missed = all.filter(isMissed);
  const unseen = all.flatMap(({ context }) => context)
    .filter(({ sha256 }) => agent.preset.attachments.isForgotten || !has.has(sha256));
  const attached = earlierAttachments(journal, { thread, agent, own: query.attachments ?? [] }, unseen);
  const context = contextBlocks(journal, query, missed, has, room);
  const told = missed.filter(({ ask }) => !council?.quotedAsks.includes(ask));
  const { lines, whole } = exchangeLines(told, (exchange) => entriesOf(journal, query, exchange, has), room);
  const leftOut = [
    whole < told.length && `all or part of the ${counted(told.length - whole, "oldest exchange")}`,
    context.leftOut.length > 0 && clip(`the context ${context.leftOut.join(", ")}`, 150),
    attached.leftOut.length > 0 && clip(attached.leftOut.join(", "), 100),
  ].filter(Boolean).join(", and ");
  const text = [
    ...remarks,
    ...leftOut && Math.min(given.characters, given.bytes) > HEADINGS_SIZE
      ? [`Left out of this thread's history: ${quoted(leftOut)}.`]
      : [],
    ...context.blocks,
    ...lines.length > 0 ? ["Earlier in this thread, oldest first:", ...lines] : [],
  ].join("\n");
  const untold = council ? undefined : whyLastIsUntold(journal, query);
  return { text, attachments: attached.files, leftOut: leftOut || undefined, untold };
}
