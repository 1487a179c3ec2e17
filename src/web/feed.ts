import { whatWaits } from "../decisions/approvals/waiting.ts";
import { isOverdue } from "../store/listener_health.ts";
import { cardOf } from "./cards.ts";
import { ListFeed, type ListFocus } from "./list_feed.ts";
import type { ListedSession } from "./list_wire.ts";
import type { PageContext } from "./page_context.ts";
import { sessionTranscript } from "./session_transcript.ts";
import { threadTranscript } from "./thread_transcript.ts";
import { TranscriptFeed } from "./transcript_feed.ts";
import { previewOf } from "./session_previews.ts";
import type { PageFrame } from "./wire.ts";

const CARDS_AT_ONCE = 4;

/** What a page is looking at. */
export interface Focus extends ListFocus {
  /** The last line that it has of its thread or session. */
  readonly after?: number;
}

/**
 * What one page has yet to be told. It remembers only where to look, and reads when asked, so a slow phone costs no
 * more than a quick one.
 */
export class Feed {
  /** The last frame about each subject, so that nothing is said twice. */
  readonly #told = new Map<string, string>();
  readonly #staleSessions = new Set<string>();
  readonly #transcript?: TranscriptFeed;
  readonly #lists: ListFeed;
  #isAllStale = true;
  #shared = new Set<string>();
  #cards = new Set<string>();

  constructor(readonly context: PageContext, readonly focus: Focus) {
    const { session, thread, after } = focus;
    this.#lists = new ListFeed(context, focus);
    if (session) this.#transcript = new TranscriptFeed(sessionTranscript(context, session), after);
    else if (thread) this.#transcript = new TranscriptFeed(threadTranscript(context, thread), after);
  }

  /** Without `session`, anything in the journal may have changed. */
  markStale(session?: string): void {
    if (session === undefined) this.#isAllStale = true;
    else if (this.#shared.has(session)) this.#staleSessions.add(session);
    if (session === undefined || session === this.focus.session) this.#transcript?.markStale(!session);
  }

  get isStale(): boolean {
    return this.#isAllStale || this.#transcript?.isStale || this.#staleSessions.size > 0;
  }

  *#ifNew(frame: PageFrame, subject: string = frame.kind): Generator<PageFrame> {
    const json = JSON.stringify(frame);
    if (this.#told.get(subject) !== json) yield frame;
    this.#told.set(subject, json);
  }

  #followPreviews(sessions: readonly ListedSession[]): void {
    const shared = new Set(sessions.filter(({ isEarlier }) => !isEarlier).map(({ id }) => id));
    for (const id of shared.difference(this.#shared)) this.#staleSessions.add(id);
    for (const id of this.#shared.difference(shared)) {
      this.#staleSessions.delete(id);
      this.#told.delete(`preview ${id}`);
    }
    this.#shared = shared;
  }

  *#waiting(): Generator<PageFrame> {
    const { journal } = this.context;
    const waiting = whatWaits(journal);
    const unsent = waiting.filter(({ id }) => !this.#cards.has(id));
    for (const decision of unsent.slice(0, CARDS_AT_ONCE)) {
      yield { kind: "card", card: cardOf(this.context, decision) };
      this.#cards.add(decision.id);
    }
    if (unsent.length > CARDS_AT_ONCE) return this.markStale();
    this.#cards = new Set(waiting.map(({ id }) => id));
    const cards = waiting.map(({ id, deadline }) => (
      { id, deadline, isOverdue: isOverdue(journal, id) || undefined }
    ));
    yield* this.#ifNew({ kind: "waiting", cards });
  }

  /** The frames that bring the page up to date, or as far as one batch goes. */
  *read(): Generator<PageFrame> {
    const { context } = this;
    if (this.#isAllStale) {
      this.#isAllStale = false;
      for (const frame of this.#lists.read()) {
        if (frame.kind === "sessions") this.#followPreviews(frame.sessions);
        yield* this.#ifNew(frame);
      }
      yield* this.#waiting();
    }
    if (this.#transcript?.isStale) yield* this.#transcript.read();
    for (const id of this.#staleSessions) {
      yield* this.#ifNew({ kind: "preview", session: id, text: previewOf(context, id) }, `preview ${id}`);
    }
    this.#staleSessions.clear();
  }
}
