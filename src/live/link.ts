import { settlesWithin } from "../base/async.ts";
import { HailError } from "../base/errors.ts";
import type { Event } from "../base/event.ts";
import { counted } from "../base/text/amounts.ts";
import { type JsonObject, stringAt, valueAt } from "../base/text/json.ts";
import { maskCutSecret, maskedExcerpt } from "../base/text/mask_secrets.ts";
import { randomHex } from "../base/text/short_ids.ts";
import type { Connection } from "../ipc/connection.ts";
import { appendEvent } from "../store/events.ts";
import type { Journal } from "../store/journal.ts";
import { type LiveSession, readSession, saveSession } from "../store/live_sessions.ts";
import { addToOutbox } from "../store/outbox.ts";
import { eventsOf, wordsOf } from "./pi_messages.ts";
import { cursorIn, type Registration, threadOf } from "./registration.ts";
import { mirrorHeading, transcribed } from "./transcript.ts";

const ACCEPT_LIMIT_MS = 10_000;
const CATCH_UP_LIMIT_MS = 10_000;
const CATCH_UP_MESSAGES = 500;
const DRAFT_UNITS = 100_000;
const EXACT_REPLIES = 4;

export type NewsKind = "state" | "entries" | "draft";

export interface LinkHost {
  readonly journal: Journal;
  readonly isMirrored: () => boolean;
  readonly tell: (session: string, kind: NewsKind) => void;
}

/** A finished message. One with a place in its conversation is stored once, however often it comes. */
interface FinishedMessage {
  readonly events: readonly Event[];
  readonly cursor?: number;
}

/** A prompt that the session provably did not take. */
export class PromptRefused extends HailError {}

/** One connected session: what it sends goes into the journal, and prompts go to it. */
export class Link {
  session: Omit<LiveSession, "seen">;
  /** The last replies as they were said, by `seq`, for an asker. The journal's are masked. */
  readonly exactReplies = new Map<number, string>();
  /** True once a message could not be stored. The session sends it again when it has registered anew. */
  #hasGap = false;
  #draft: { readonly words: string; shown?: string } = { words: "" };
  /** While missed messages are being sent again, new ones wait, so that the transcript stays in order. */
  #catchUp?: { readonly claim: string; readonly since: number; readonly held: FinishedMessage[] };
  readonly #prompts = new Map<string, (refusal?: HailError) => void>();

  constructor(
    readonly connection: Connection,
    readonly registration: Registration,
    name: string,
    readonly host: LinkHost,
  ) {
    const { id, dir, conversation, cursor = 0, since = cursor, isBusy, share, isNamedForSharing } =
      registration;
    const earlier = readSession(host.journal, id);
    this.session = {
      id,
      name,
      dir,
      thread: threadOf(name),
      state: isBusy ? "busy" : "idle",
      isShared: share ?? earlier?.isShared ?? isNamedForSharing,
      conversation,
      cursor: Math.min(earlier?.conversation === conversation ? earlier.cursor : since, cursor),
    };
    // Once for the link: a wait on `closed` for each prompt would be kept for as long as the session lasts.
    connection.closed.then(() => this.#prompts.forEach((settle) => settle(this.#unconfirmed())));
  }

  get isCatchingUp(): boolean {
    return this.#catchUp !== undefined;
  }

  /** The reply that is streaming. Masking waits until somebody reads it. */
  get draft(): string {
    return this.#draft.shown ??= transcribed({ kind: "text", text: maskCutSecret(this.#draft.words) }).text;
  }

  /** To be called once the registration has had its reply. */
  begin(): void {
    this.#share(this.session.isShared, (this.registration.cursor ?? 0) > this.session.cursor);
  }

  change(changes: Partial<LiveSession>): void {
    this.session = { ...this.session, ...changes };
    if (this.session.state !== "busy" || !this.session.isShared) this.#setDraft("");
    saveSession(this.host.journal, this.session);
    this.host.tell(this.session.id, "state");
  }

  #share(isShared: boolean, isBehind: boolean): void {
    this.connection.send({ connection: isShared ? "connected" : "disconnected" });
    // What was held is sent again by the next catch-up.
    this.#catchUp = undefined;
    if (isShared && isBehind) {
      const claim = randomHex(12);
      this.#catchUp = { claim, since: performance.now(), held: [] };
      this.connection.send({ resend: { since: this.session.cursor, limit: CATCH_UP_MESSAGES, claim } });
    }
    this.change({ isShared });
  }

  #setDraft(words: string): void {
    if (words === this.#draft.words) return;
    this.#draft = { words };
    this.host.tell(this.session.id, "draft");
  }

  /** Returns the event's `seq`, unless it was stored before. */
  #append(event: Event, key: string | null): number | undefined {
    const [{ journal, isMirrored }, { id, name, thread }] = [this.host, this.session];
    const stored = transcribed(event);
    const seq = appendEvent(journal, { session: id }, stored, key);
    const heading = seq !== undefined && isMirrored() && stored.text !== "" && mirrorHeading(event, name);
    if (heading) addToOutbox(journal, { thread, heading, content: stored.text });
    return seq;
  }

  #store({ events, cursor }: FinishedMessage): void {
    const { journal, tell } = this.host;
    if (this.#hasGap) return;
    const session = { ...this.session, cursor: Math.max(this.session.cursor, cursor ?? 0) };
    // Until the commit has held, so that nothing that comes after a failure moves the cursor past it.
    this.#hasGap = true;
    const seqs = journal.transaction(() => {
      saveSession(journal, session);
      return events.map((event, i) =>
        this.#append(event, cursor === undefined ? null : `${session.conversation}:${cursor}:${i}`)
      );
    });
    this.#hasGap = false;
    this.session = session;
    const [seq, last] = [seqs.at(-1), events.at(-1)];
    if (seq !== undefined && last?.kind === "ending" && last.isOk) this.exactReplies.set(seq, last.text);
    for (const seq of [...this.exactReplies.keys()].slice(0, -EXACT_REPLIES)) this.exactReplies.delete(seq);
    if (seqs.some((seq) => seq !== undefined)) tell(session.id, "entries");
  }

  #endCatchUp(): void {
    const held = this.#catchUp?.held ?? [];
    this.#catchUp = undefined;
    for (const message of held) this.#store(message);
    this.host.tell(this.session.id, "state");
  }

  /** Drops a session whose message could not be stored, and gives up on a catch-up that is not finished in time. */
  tick(): void {
    if (this.#hasGap) return void this.connection.close();
    if (performance.now() - (this.#catchUp?.since ?? Infinity) > CATCH_UP_LIMIT_MS) this.#endCatchUp();
  }

  #takeEvent(frame: JsonObject): void {
    const { event } = frame;
    const [type, message] = [valueAt(event, "type"), valueAt(event, "message")];
    const isReplay = frame.replay === true || type === "hail_history_trimmed";
    if (isReplay && frame.claim !== this.#catchUp?.claim) return;
    if (!isReplay && valueAt(message, "role") === "assistant") {
      this.#setDraft(type === "message_end" ? "" : wordsOf(message).slice(0, DRAFT_UNITS));
    }
    const skipped = valueAt(event, "skipped");
    const text = `Left out: ${counted(typeof skipped === "number" ? skipped : 0, "message")}.`;
    const events = type === "message_end" ? eventsOf(message) : [];
    if (type === "hail_history_trimmed") events.push({ kind: "notice", text });
    if (events.length === 0) return;
    const finished = { events, cursor: cursorIn(frame) };
    if (isReplay || !this.#catchUp) this.#store(finished);
    else if (this.#catchUp.held.push(finished) >= CATCH_UP_MESSAGES) this.#endCatchUp();
  }

  #unconfirmed(): HailError {
    const advice = "Look whether it arrived before you send it again.";
    return new HailError("temporary", `${this.session.name} did not confirm the prompt. ${advice}`);
  }

  #refusal(refused: unknown): HailError {
    const { name } = this.session;
    if (valueAt(refused, "reason") === "turn_running") {
      const problem = `${name} is in the middle of a turn, so nothing was sent. Try again after it.`;
      return new PromptRefused("temporary", problem);
    }
    const reason = maskedExcerpt(stringAt(refused, "error") ?? "it gave no reason", 300);
    return new PromptRefused("could_not_run", `${name} did not take the prompt: ${reason}`);
  }

  /** Unknown frames are passed over, since they may be a newer extension's. */
  take(frame: JsonObject): void {
    const { event, turn, connection, resend, claim, accepted, refused, exit } = frame;
    if (event && this.session.isShared) this.#takeEvent(frame);
    if (turn === "start" || turn === "end") this.change({ state: turn === "start" ? "busy" : "idle" });
    if (connection === "connect" || connection === "disconnect") this.#share(connection === "connect", true);
    if (resend === "done" && claim === this.#catchUp?.claim) this.#endCatchUp();
    if (accepted) this.#prompts.get(stringAt(accepted, "requestId") ?? "")?.();
    if (refused) this.#prompts.get(stringAt(refused, "requestId") ?? "")?.(this.#refusal(refused));
    if (exit) this.change({ state: "ended" });
  }

  /** Resolves once the session has taken the prompt. */
  async prompt(text: string, from: string): Promise<void> {
    if (this.session.state === "busy" || this.#prompts.size > 0) {
      throw this.#refusal({ reason: "turn_running" });
    }
    const requestId = randomHex(16);
    const verdict = Promise.withResolvers<HailError | undefined>();
    this.#prompts.set(requestId, verdict.resolve);
    this.connection.send({ prompt: { text, from, requestId } });
    const refusal = await settlesWithin(verdict.promise, ACCEPT_LIMIT_MS)
      ? await verdict.promise
      : this.#unconfirmed();
    this.#prompts.delete(requestId);
    if (refusal) throw refusal;
  }
}
