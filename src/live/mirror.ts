import type { Event } from "../base/event.ts";
import { counted } from "../base/text/amounts.ts";
import type { MaskedEvent } from "../store/events.ts";
import type { Journal } from "../store/journal.ts";
import type { LiveSession } from "../store/live_sessions.ts";
import { masked } from "../store/messages.ts";
import { addToOutbox } from "../store/outbox.ts";
import { isFailedPrompt } from "./transcript.ts";

/** How much of a catch-up is posted. A long day's past would bury the chat, and hold up what is new. */
const PAST_POSTS = 10;

function headingOf(event: Event, name: string): string | undefined {
  if (event.kind === "prompt") return event.isAutomatic ? `🔔 ${name}` : `❓ user → ${name}`;
  if (isFailedPrompt(event)) return `⚠️ ${name} → user`;
  return event.kind === "ending" ? `${event.isOk ? "💬" : "⚠️"} ${name} → user` : undefined;
}

/** Posts one session's prompts, and the ends of its turns, to Telegram. */
export class SessionMirror {
  #past: MaskedEvent[] = [];
  #leftOut = 0;

  constructor(readonly journal: Journal, readonly session: Pick<LiveSession, "name" | "thread">) {}

  /** What `isPast` waits for `postPast`. */
  add(event: MaskedEvent, isPast: boolean): void {
    const { name, thread } = this.session;
    const heading = event.text !== "" && headingOf(event, name);
    if (!heading) return;
    if (isPast) {
      if (this.#past.push(event) > PAST_POSTS) this.#leftOut += this.#past.splice(0, 1).length;
      return;
    }
    this.postPast();
    addToOutbox(this.journal, { thread, heading, content: event.text });
  }

  /** For a session that is no longer shared, of which nothing more may be posted. */
  forgetPast(): void {
    this.#past = [];
    this.#leftOut = 0;
  }

  /** True if there was something to post. */
  postPast(): boolean {
    const [past, leftOut, { name, thread }] = [this.#past.splice(0), this.#leftOut, this.session];
    this.#leftOut = 0;
    const content = masked(`Left out here: ${counted(leftOut, "earlier message")}. See: hail attach ${name}`);
    if (leftOut > 0) addToOutbox(this.journal, { thread, heading: name, content });
    for (const event of past) this.add(event, false);
    return past.length > 0;
  }
}
