import { counted } from "../base/text/amounts.ts";
import { PERSON } from "../config/names.ts";
import { lastTurnEvent, type MaskedEvent } from "../store/events.ts";
import type { Journal } from "../store/journal.ts";
import { isInNamesake, type LiveSession } from "../store/live_sessions.ts";
import { type Masked, masked } from "../store/messages.ts";
import { addToOutbox } from "../store/outbox.ts";
import { isFailedPrompt } from "./transcript.ts";

/** How much of a catch-up is posted. A long day's past would bury the chat, and hold up what is new. */
const PAST_POSTS = 10;

interface Post {
  readonly heading: string;
  readonly content: Masked;
}

/** Posts one session's prompts, and the ends of its turns, to Telegram. */
export class SessionMirror {
  #past: Post[] = [];
  #leftOut = 0;
  /** Who began the turn. */
  #asker: string;

  constructor(readonly journal: Journal, readonly link: { readonly session: LiveSession }) {
    const last = lastTurnEvent(journal, link.session.id);
    this.#asker = last?.kind === "prompt" && last.from || PERSON;
  }

  #headingOf(event: MaskedEvent): string | undefined {
    const { name } = this.link.session;
    if (event.kind === "prompt") {
      return event.isAutomatic ? `🔔 ${name}` : `❓ ${event.from ?? PERSON} → ${name}`;
    }
    if (isFailedPrompt(event)) return `⚠️ ${name} → ${PERSON}`;
    return event.kind === "ending" ? `${event.isOk ? "💬" : "⚠️"} ${name} → ${this.#asker}` : undefined;
  }

  /** What `isPast` waits for `postPast`. */
  add(event: MaskedEvent, isPast: boolean): void {
    if (event.kind === "prompt" && !event.joinsTurn) this.#asker = event.from ?? PERSON;
    const heading = event.text !== "" && this.#headingOf(event);
    if (!heading) return;
    if (this.#past.push({ heading, content: event.text }) > PAST_POSTS && isPast) {
      this.#leftOut += this.#past.splice(0, 1).length;
    }
    if (!isPast) this.postPast();
  }

  /** For a session that is no longer shared, of which nothing more may be posted. */
  forgetPast(): void {
    this.#past = [];
    this.#leftOut = 0;
  }

  /** For a resumed conversation, whose past an earlier session may have posted to this topic. */
  forgetRepeats(): void {
    const last = this.#past.findLastIndex(({ content }) =>
      isInNamesake(this.journal, this.link.session, content)
    );
    if (this.#past.splice(0, last + 1).length > 0) this.#leftOut = 0;
  }

  /** True if there was something to post. */
  postPast(): boolean {
    const [past, leftOut, { name, thread }] = [this.#past.splice(0), this.#leftOut, this.link.session];
    this.#leftOut = 0;
    const content = masked(`Left out here: ${counted(leftOut, "earlier message")}. See: hail attach ${name}`);
    if (leftOut > 0) addToOutbox(this.journal, { thread, heading: name, content });
    for (const post of past) addToOutbox(this.journal, { thread, ...post });
    return past.length > 0;
  }
}
