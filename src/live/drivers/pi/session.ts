// A session that speaks pi-hail's protocol. Each frame is one JSON object on a line, and is named by its key.
// - The session first sends {"cmd": "session.register", "args": …}. Then it sends `event`, `turn`, `accepted`,
//   `refused`, `ask`, `askDone`, `connection`, `resend`, `diag` and `exit`.
// - The daemon first sends {"ok": …}. Then it sends `connection`, `resend`, `prompt`, `answer`, `ctl`, `presence` and
//   `superseded`.
// hail's own additions are optional. The session may send the frames `title` and `waiting`, `failed` beside `turn`,
// `request` and `joinsTurn` beside `event`, and `busy`, `share`, `since`, `isNew`, `followsUnshare`, `pid` and
// `process` in `args`. The daemon sends `ifBusy` in `prompt`, and `name` beside `connection`.
// An unknown frame is ignored. A line that is not a JSON object, or is too large, ends the connection. A catch-up
// holds the last 500 messages.

import type { Event } from "../../../base/event.ts";
import { counted } from "../../../base/text/amounts.ts";
import { excerpt } from "../../../base/text/characters.ts";
import { countAt, type JsonObject, stringAt, valueAt } from "../../../base/text/json.ts";
import { randomHex, shortHash } from "../../../base/text/short_ids.ts";
import { hailHome } from "../../../config/environment.ts";
import type { Connection } from "../../../ipc/connection.ts";
import { VERSION } from "../../../runner/self.ts";
import type {
  DriverContext,
  Phone,
  PromptRefusal,
  SessionDriver,
  SessionPrompt,
  SessionReports,
} from "../../driver.ts";
import { OpenDialogs } from "../open_dialogs.ts";
import { PendingVerdicts } from "../verdicts.ts";
import { eventsOf, hasFailed, wordsOf } from "./messages.ts";
import type { Registration } from "./registration.ts";

const CATCH_UP_LIMIT_MS = 10_000;
const CATCH_UP_MESSAGES = 500;

interface FinishedMessage {
  readonly events: readonly Event[];
  readonly cursor?: number;
}

/** A prompt with what hail's own extension adds to its frame. */
function marked(event: Event, frame: JsonObject): Event {
  if (event.kind !== "prompt") return event;
  return { ...event, request: stringAt(frame, "request"), joinsTurn: frame.joinsTurn === true || undefined };
}

/** One connection of the extension. */
export class PiSession implements SessionDriver {
  readonly #reports: SessionReports;
  /** The conversation's length, known only until the first `share`. */
  #length?: number;
  #hasFailed = false;
  /** While missed messages are being sent again, new ones wait, so that the transcript stays in order. */
  #catchUp?: {
    readonly claim: string;
    readonly held: FinishedMessage[];
    readonly limit: ReturnType<typeof setTimeout>;
  };

  readonly #verdicts: PendingVerdicts;
  readonly #dialogs = new OpenDialogs();

  constructor(readonly connection: Connection, registration: Registration, readonly context: DriverContext) {
    this.#length = registration.length;
    this.#reports = context.host.join(registration.found, this);
    this.#verdicts = new PendingVerdicts(this.#reports);
    const hostId = shortHash(Deno.hostname() + hailHome(context.environment));
    const have = Math.min(this.#reports.cursor, registration.length);
    connection.send({ ok: true, data: { hostId, daemonVersion: VERSION, accepted: true, have } });
    connection.closed.then(() => {
      this.#forgetCatchUp();
      this.#verdicts.abandon();
      this.#reports.leave("offline");
    });
  }

  share(isShared: boolean, cursor: number): void {
    const isBehind = (this.#length ?? Infinity) > cursor;
    this.#length = undefined;
    this.connection.send({ connection: isShared ? "connected" : "disconnected", name: this.#reports.name });
    // What was held is sent again by the next catch-up.
    this.#forgetCatchUp();
    if (!isShared) return this.#dialogs.closeAll();
    if (!isBehind) return this.#reports.caughtUp();
    const claim = randomHex(12);
    this.#catchUp = { claim, held: [], limit: setTimeout(() => this.#endCatchUp(), CATCH_UP_LIMIT_MS) };
    this.connection.send({ resend: { since: cursor, limit: CATCH_UP_MESSAGES, claim } });
  }

  prompt({ id: requestId, text, ifBusy, from = "hail" }: SessionPrompt): Promise<PromptRefusal | undefined> {
    const verdict = this.#verdicts.expect(requestId);
    // pi gives the model every prompt in one role, so another agent's is told apart by hail's header in its text.
    this.connection.send({ prompt: { text, from, requestId, ifBusy } });
    return verdict;
  }

  stop(): void {
    this.connection.send({ ctl: "stop" });
  }

  showPhones(phones: readonly Phone[]): void {
    this.connection.send({ presence: { phones } });
  }

  close(isReplaced?: boolean): void {
    if (isReplaced) this.connection.sendLast({ superseded: true });
    else this.connection.close();
  }

  #forgetCatchUp(): void {
    clearTimeout(this.#catchUp?.limit);
    this.#catchUp = undefined;
  }

  #endCatchUp(): void {
    const held = this.#catchUp?.held ?? [];
    this.#forgetCatchUp();
    for (const { events, cursor } of held) this.#reports.message(events, cursor);
    this.#reports.caughtUp();
  }

  #takeEvent(frame: JsonObject): void {
    const { event } = frame;
    const [type, message] = [valueAt(event, "type"), valueAt(event, "message")];
    const isReplay = frame.replay === true || type === "hail_history_trimmed";
    if (isReplay && frame.claim !== this.#catchUp?.claim) return;
    if (!isReplay && valueAt(message, "role") === "assistant") {
      this.#reports.draft(type === "message_end" ? "" : wordsOf(message));
      this.#hasFailed = hasFailed(message);
    }
    const skipped = valueAt(event, "skipped");
    const text = `Left out: ${counted(typeof skipped === "number" ? skipped : 0, "message")}.`;
    const events = type === "message_end" ? eventsOf(message).map((each) => marked(each, frame)) : [];
    if (type === "hail_history_trimmed") events.push({ kind: "notice", text });
    if (events.length === 0) return;
    const cursor = countAt(frame, "cursor");
    if (isReplay || !this.#catchUp) this.#reports.message(events, cursor);
    else if (this.#catchUp.held.push({ events, cursor }) >= CATCH_UP_MESSAGES) this.#endCatchUp();
  }

  /** pi-hail's extension sends neither `failed` nor `waiting`. */
  #takeStatus({ turn, failed = this.#hasFailed, waiting }: JsonObject): void {
    if (typeof waiting === "boolean") this.#reports.status(waiting ? "waiting" : "busy");
    if (turn !== "start" && turn !== "end") return;
    this.#reports.status(turn === "start" ? "busy" : failed === true ? "failed" : "idle");
    this.#hasFailed = false;
  }

  #takeVerdict(verdict: unknown, isAccepted: boolean): void {
    const isBusy = valueAt(verdict, "reason") === "turn_running";
    const reason = stringAt(verdict, "error") ?? (isBusy ? "a turn was running" : "it gave no reason");
    this.#verdicts.settle(stringAt(verdict, "requestId") ?? "", isAccepted ? undefined : { isBusy, reason });
  }

  async #mirror(ask: unknown): Promise<void> {
    const [requestId, title, message = "", toolName, surface, value = ""] = [
      "requestId",
      "title",
      "message",
      "toolName",
      "surface",
      "value",
    ].map((key) => stringAt(ask, key));
    const closed = requestId !== undefined && this.#reports.isShared && this.#dialogs.add(requestId);
    if (!closed) return;
    const tool = toolName ?? surface;
    const details = [!tool && title, message, !message.includes(value) && value].filter(Boolean).join("\n");
    const isAllowed = await this.#reports.askPermission({ tool: tool ?? "this", details }, closed);
    if (isAllowed === undefined) return;
    await this.connection.send({ answer: { requestId, value: isAllowed ? "allow" : "deny" } });
  }

  /** Unknown frames are passed over, since they may be a newer extension's. */
  take(frame: JsonObject): void {
    const { event, title, connection, resend, claim, accepted, refused, ask, askDone, exit } = frame;
    if (event && this.#reports.isShared) this.#takeEvent(frame);
    this.#takeStatus(frame);
    if (typeof title === "string") this.#reports.title(title);
    if (connection === "connect" || connection === "disconnect") {
      this.#reports.choose(connection === "connect");
    }
    if (resend === "done" && claim === this.#catchUp?.claim) this.#endCatchUp();
    if (accepted) this.#takeVerdict(accepted, true);
    if (refused) this.#takeVerdict(refused, false);
    if (askDone) this.#dialogs.close(stringAt(askDone, "requestId") ?? "");
    if (ask) this.#mirror(ask);
    const where = stringAt(frame, "diag", "where");
    if (where) this.context.warn(`${this.#reports.name} reports a fault in ${excerpt(where, 80)}`);
    if (exit) this.#reports.leave("ended");
  }
}
