// A live session's events as the entries that a person reads, and the reply that is not an event yet.

import type { Event } from "../base/event.ts";
import { clip } from "../base/text/characters.ts";
import { maskedExcerpt } from "../base/text/mask_secrets.ts";
import { plainText } from "../base/text/plain_text.ts";
import { toolName } from "../base/tool_name.ts";
import { maskedStep } from "../calls/events/masked_step.ts";
import type { Environment } from "../config/environment.ts";
import { isName, PERSON } from "../config/names.ts";
import { connectToDaemon, type DaemonConnection } from "../ipc/client.ts";
import {
  EventFollower,
  type MaskedEvent,
  maskedEvent,
  STEP_CHARACTERS,
  type StoredEvent,
} from "../store/events.ts";
import type { Journal } from "../store/journal.ts";
import type { Masked } from "../store/messages.ts";

const MESSAGE_CHARACTERS = 200_000;
/** Of the input of a tool that edits, so that its diff can be shown. */
const EDIT_UNITS = 50_000;
const TITLE_CHARACTERS = 80;
/** A program that makes its title from a prompt's start has nothing but the header in it. */
const HEADER = /^\[hail\] from: (\S{0,64})[^]*?(\n---\n|$)/;

export interface TranscriptEntry {
  readonly seq: number;
  readonly ts: number;
  readonly role: "user" | "assistant" | "tool" | "notice";
  readonly text: string;
  /** The agent that sent a prompt, where the person did not. */
  readonly from?: string;
  /** Set on the last of a turn: its answer, or why there is none. */
  readonly ending?: "reply" | "problem";
}

function roleOf(event: Event): TranscriptEntry["role"] {
  if (event.kind === "prompt") return event.isAutomatic ? "notice" : "user";
  if (event.kind === "text" || (event.kind === "ending" && event.isOk)) return "assistant";
  return "tool" in event ? "tool" : "notice";
}

function textOf(event: Event): string {
  if (event.kind === "file") return `Changed ${event.text}`;
  if (!("tool" in event)) return event.text;
  if (event.kind === "tool_end") {
    return `${event.tool} ${event.isOk ? "gave" : "failed"}:\n${event.text}`.trim();
  }
  return clip(`${event.tool} ${event.text}`.trim(), STEP_CHARACTERS);
}

export function entryOf(event: StoredEvent): TranscriptEntry {
  const ending = event.kind !== "ending" ? undefined : event.isOk ? "reply" : "problem";
  const from = event.kind === "prompt" ? event.from : undefined;
  return { seq: event.seq, ts: event.ts, role: roleOf(event), text: textOf(event), from, ending };
}

export function isFailedPrompt(event: Event): boolean {
  return event.kind === "notice" && event.request !== undefined;
}

/** A program's own title or a first prompt, as a title. hail's header is left out. */
export function sessionTitle(text: string): string {
  const words = text.replace(HEADER, "");
  return maskedExcerpt(plainText(words.slice(0, MESSAGE_CHARACTERS)), TITLE_CHARACTERS);
}

/** The title that the first prompt among `events` gives. An automatic one gives none. */
export function titleAmong(events: readonly Event[]): string {
  return sessionTitle(events.find((event) => roleOf(event) === "user")?.text ?? "");
}

/** The title that a stored transcript's start gives. */
export function firstTitle(journal: Journal, session: string): string {
  return titleAmong(new EventFollower(journal, { session }).read(20));
}

/** The header is for the model. It is also all that a program keeps of who sent a prompt, which a catch-up needs. */
function withoutHeader(prompt: Event & { kind: "prompt" }): Event {
  const [header = "", sender = "", separator] = HEADER.exec(prompt.text) ?? [];
  if (!separator || !isName(sender)) return prompt;
  return { ...prompt, text: prompt.text.slice(header.length), from: sender === PERSON ? undefined : sender };
}

/** The event as a transcript stores it. */
export function transcribed(given: Event): MaskedEvent {
  const event = given.kind === "prompt" ? withoutHeader(given) : given;
  const role = roleOf(event);
  if ("tool" in event) {
    const isEdit = event.kind !== "tool_end" && /^(?:Edit|Write|NotebookEdit)$/.test(toolName(event.tool));
    return maskedStep(event, isEdit ? EDIT_UNITS : STEP_CHARACTERS);
  }
  const stored = maskedEvent(
    event,
    role === "notice" && !isFailedPrompt(event) ? STEP_CHARACTERS : MESSAGE_CHARACTERS,
  );
  return { ...stored, text: stored.text.trim() as Masked } as MaskedEvent;
}

/** The reply that a live session is streaming. Only the daemon has it, until it is finished and becomes an event. */
export class LiveDraft {
  #connection?: DaemonConnection;
  #isConnecting = false;
  #isClosed = false;
  #latest?: { readonly draft: string; readonly follows: number };

  constructor(readonly environment: Environment, readonly session: string, readonly onChange: () => void) {}

  /** What has been written since the event at `cursor`. Connects to the daemon, again if the last one has gone. */
  after(cursor: number): string {
    if (!this.#isConnecting && this.#connection?.isClosed !== false) this.#connect();
    return this.#latest?.follows === cursor ? this.#latest.draft : "";
  }

  async #connect(): Promise<void> {
    this.#isConnecting = true;
    this.#connection = await connectToDaemon(this.environment, (message) => {
      if ("draft" in message) this.#latest = message;
      this.onChange();
    });
    this.#isConnecting = false;
    if (this.#isClosed) this.close();
    else this.#connection?.send({ op: "live_follow", session: this.session });
  }

  close(): void {
    this.#isClosed = true;
    this.#connection?.close();
  }
}
