import { settlesWithin } from "../base/async.ts";
import { HailError } from "../base/errors.ts";
import { counted } from "../base/text/amounts.ts";
import { type JsonObject, stringAt, valueAt } from "../base/text/json.ts";
import { maskCutSecret, maskedExcerpt } from "../base/text/mask_secrets.ts";
import { randomHex } from "../base/text/short_ids.ts";
import type { Connection } from "../ipc/connection.ts";
import type { Journal } from "../store/journal.ts";
import { piecesOf, wordsOf } from "./pi_messages.ts";
import { type LiveSession, readSlot, saveSession } from "./records.ts";
import { cursorIn, type Registration, threadOf } from "./registration.ts";
import { type Arrival, store, storedText } from "./transcript.ts";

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

/** A prompt that the session provably did not take. */
export class PromptRefused extends HailError {}

/** One connected session: what it sends goes into the journal, and prompts go to it. */
export class Link {
  session: Omit<LiveSession, "seen">;
  /** The last replies as they were said, by `seq`, for an asker. The journal's are masked. */
  readonly exactReplies = new Map<number, string>();
  readonly #conversation: string;
  /** Up to here, nothing of the conversation is missing. */
  #cursor: number;
  /** True once a message could not be stored. The session sends it again when it has registered anew. */
  #hasGap = false;
  #draft: { readonly words: string; shown?: string } = { words: "" };
  /** While missed messages are being sent again, new ones wait, so that the transcript stays in order. */
  #catchUp?: {
    readonly claim: string;
    readonly since: number;
    readonly held: [Arrival, number | undefined][];
  };
  readonly #prompts = new Map<string, (refusal?: HailError) => void>();

  constructor(
    readonly connection: Connection,
    readonly registration: Registration,
    name: string,
    readonly host: LinkHost,
  ) {
    const { id, dir, conversation, cursor = 0, since = cursor, isBusy, share, isNamedForSharing } =
      registration;
    const slot = readSlot(host.journal, id);
    const isShared = share ?? (slot ? slot.isShared === 1 : isNamedForSharing);
    this.#conversation = conversation;
    this.#cursor = Math.min(slot?.conversation === conversation ? slot.cursor : since, cursor);
    this.session = { id, name, dir, thread: threadOf(name), state: isBusy ? "busy" : "idle", isShared };
    // Once for the link: a wait on `closed` for each prompt would be kept for as long as the session lasts.
    connection.closed.then(() => this.#prompts.forEach((settle) => settle(this.#unconfirmed())));
  }

  get cursor(): number {
    return this.#cursor;
  }

  get isCatchingUp(): boolean {
    return this.#catchUp !== undefined;
  }

  /** Masked only when somebody looks. */
  get draft(): string {
    return this.#draft.shown ??= storedText({ role: "assistant", text: maskCutSecret(this.#draft.words) });
  }

  /** To be called once the registration has had its reply. */
  begin(): void {
    this.#share(this.session.isShared, (this.registration.cursor ?? 0) > this.#cursor);
  }

  change(changes: Partial<LiveSession>): void {
    this.session = { ...this.session, ...changes };
    if (this.session.state !== "busy" || !this.session.isShared) this.#setDraft("");
    this.#save();
    this.host.tell(this.session.id, "state");
  }

  #save(cursor = this.#cursor): void {
    saveSession(this.host.journal, this.session, { conversation: this.#conversation, cursor });
  }

  #share(isShared: boolean, isBehind: boolean): void {
    this.connection.send({ connection: isShared ? "connected" : "disconnected" });
    // What was held is sent again by the next catch-up.
    this.#catchUp = isShared && isBehind
      ? { claim: randomHex(12), since: performance.now(), held: [] }
      : undefined;
    if (this.#catchUp) {
      this.connection.send({
        resend: { since: this.#cursor, limit: CATCH_UP_MESSAGES, claim: this.#catchUp.claim },
      });
    }
    this.change({ isShared });
  }

  #setDraft(words: string): void {
    if (words === this.#draft.words) return;
    this.#draft = { words };
    this.host.tell(this.session.id, "draft");
  }

  #store(arrival: Arrival, cursor: number | undefined): void {
    const { journal, isMirrored, tell } = this.host;
    if (this.#hasGap) return;
    const reached = Math.max(this.#cursor, cursor ?? 0);
    // Until the commit has held, so that nothing that comes after a failure moves the cursor past it.
    this.#hasGap = true;
    const stored = journal.transaction(() => {
      const stored = store(journal, this.session, arrival, isMirrored());
      this.#save(reached);
      return stored;
    });
    this.#hasGap = false;
    this.#cursor = reached;
    for (const [seq, { text, ending }] of stored) if (ending === "reply") this.exactReplies.set(seq, text);
    for (const seq of [...this.exactReplies.keys()].slice(0, -EXACT_REPLIES)) this.exactReplies.delete(seq);
    if (stored.length > 0) tell(this.session.id, "entries");
  }

  #endCatchUp(): void {
    const held = this.#catchUp?.held ?? [];
    this.#catchUp = undefined;
    for (const [arrival, cursor] of held) this.#store(arrival, cursor);
    this.host.tell(this.session.id, "state");
  }

  /** Gives up on a catch-up that the session does not finish. */
  tend(): void {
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
    const pieces = type === "hail_history_trimmed"
      ? [{ role: "notice", text, ending: null } as const]
      : type === "message_end"
      ? piecesOf(message)
      : [];
    if (pieces.length === 0) return;
    const cursor = cursorIn(frame);
    const arrival = { pieces, key: cursor === undefined ? undefined : `${this.#conversation}:${cursor}` };
    if (isReplay || !this.#catchUp) this.#store(arrival, cursor);
    else if (this.#catchUp.held.push([arrival, cursor]) >= CATCH_UP_MESSAGES) this.#endCatchUp();
  }

  #unconfirmed(): HailError {
    return new HailError(
      "temporary",
      `${this.session.name} did not confirm the prompt. Look whether it arrived before you send it again.`,
    );
  }

  #refusal(refused: unknown): HailError {
    const { name } = this.session;
    if (valueAt(refused, "reason") === "turn_running") {
      return new PromptRefused(
        "temporary",
        `${name} is in the middle of a turn, so nothing was sent. Try again after it.`,
      );
    }
    const reason = maskedExcerpt(stringAt(refused, "error") ?? "it gave no reason", 300);
    return new PromptRefused("could_not_run", `${name} did not take the prompt: ${reason}`);
  }

  /** Frames that it does not know are passed over, since they may be a newer extension's. */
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

  /** Resolves once the session has taken it. */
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
