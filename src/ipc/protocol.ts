// What the daemon and its clients say to each other. Each side checks a message once, with the reader here, and
// ignores what it does not know. A live session's frames share the socket, and are read in live/.

import { type ErrorKind, EXIT_CODES } from "../base/errors.ts";
import type { Event } from "../base/event.ts";
import { countAt, isObject, type JsonObject, listAt, stringAt, valueAt } from "../base/text/json.ts";
import { randomHex } from "../base/text/short_ids.ts";

export interface DaemonStatus {
  readonly pid: number;
  readonly version: string;
  readonly socket: string;
  readonly transports: readonly string[];
  readonly pending: number;
  /** Mirror posts that wait to be sent. */
  readonly outbox: number;
  /** Asks that wait for a live session, if there are any. They start a daemon whenever they lose theirs. */
  readonly live_asks?: number;
  /** Where the phone page listens, if it does. */
  readonly page?: string;
  /** Present if `hail daemon run` started it, as a service does. */
  readonly foreground?: true;
  readonly started_at: string;
  readonly uptime: string;
  /** Why the page is not served, which is also among `problems`. */
  readonly page_problem?: string;
  /** Why something cannot be sent or received. Absent while all is well. */
  readonly problems?: readonly string[];
}

export type DaemonRequest =
  /** The first two are answered with the status. `listen` keeps Telegram polled while its client is connected. */
  | { readonly op: "status" | "stop" | "listen" }
  /** As `stop`, for a daemon that another will follow. Its askers are told nothing, and a foreground one exits 75. */
  | { readonly op: "leave" }
  /** Asks for a `changed` event at each change of the question. */
  | { readonly op: "watch"; readonly question: string }
  | { readonly op: "live_follow"; readonly session: string }
  /** With `after`, the prompt went through an earlier daemon, and is only waited for. `request` is its id. */
  | {
    readonly op: "live_ask";
    readonly session: string;
    readonly text: string;
    readonly request: string;
    readonly call?: number;
    readonly isPersons: boolean;
    readonly waitsForIdle?: boolean;
    readonly after?: number;
  }
  /** Stops the turn of this connection's `live_ask`. */
  | { readonly op: "live_stop" }
  /** These three are answered with `done`, or with an error. */
  | {
    readonly op: "live_prompt";
    readonly session: string;
    readonly text: string;
    readonly ifBusy: "steer" | "queue" | "refuse";
    readonly isPersons: boolean;
    readonly from?: string;
    readonly ref?: string;
  }
  | { readonly op: "live_stop_turn"; readonly session: string }
  | { readonly op: "live_share"; readonly session: string; readonly isShared: boolean };

/** The last message for a `live_ask`. `isProven` says that the session provably did not take the prompt. */
export type LiveAskResult =
  | { readonly reply: string; readonly problem?: string }
  | { readonly error: string; readonly kind: ErrorKind; readonly isProven: boolean };

/** What happens in a session's turn. */
export type TurnProgress =
  /** The reply that is streaming, and the transcript's entry that it follows. */
  | { readonly draft: string; readonly follows: number }
  /** For a `live_ask`: a finished message, or a tool's start or end. */
  | { readonly step: Event; readonly seq: number }
  /** For a `live_ask`: where to answer the session, repeated while it needs the person. Empty once it does not. */
  | { readonly need: string };

export type DaemonMessage =
  | { readonly status: DaemonStatus }
  | { readonly done: true }
  | { readonly event: "stopped" }
  | { readonly event: "changed"; readonly listenerProblems: readonly string[] }
  | TurnProgress
  /** Where the transcript stands, sent before the prompt of a `live_ask` is. */
  | { readonly after: number }
  | LiveAskResult;

export function readDaemonRequest(json: JsonObject): DaemonRequest | undefined {
  const { op, question, session, text } = json;
  if (op === "status" || op === "stop" || op === "leave" || op === "listen" || op === "live_stop") {
    return { op };
  }
  if (op === "watch" && typeof question === "string") return { op, question };
  if (typeof session !== "string") return undefined;
  if (op === "live_follow" || op === "live_stop_turn") return { op, session };
  if (op === "live_share") return { op, session, isShared: json.isShared === true };
  const isPersons = json.isPersons === true;
  if (op === "live_prompt" && typeof text === "string") {
    const ifBusy = json.ifBusy === "steer" || json.ifBusy === "queue" ? json.ifBusy : "refuse";
    return { op, session, text, ifBusy, isPersons, from: stringAt(json, "from"), ref: stringAt(json, "ref") };
  }
  if (op === "live_ask" && typeof text === "string") {
    const request = stringAt(json, "request") ?? randomHex(16);
    const [call, after] = [countAt(json, "call"), countAt(json, "after")];
    return { op, session, text, request, call, isPersons, waitsForIdle: json.waitsForIdle === true, after };
  }
}

function readStep(step: unknown): Event | undefined {
  const [kind, text = "", tool = "", id = ""] = ["kind", "text", "tool", "id"].map((key) =>
    stringAt(step, key)
  );
  if (kind === "text") return { kind, text };
  if (kind === "tool_start") return { kind, text, tool, id };
  if (kind === "tool_end") return { kind, text, tool, id, isOk: valueAt(step, "isOk") === true };
}

export function readDaemonMessage(json: JsonObject): DaemonMessage | undefined {
  const { status, event, draft, follows, after, reply, error } = json;
  // A status is only shown, and a daemon of another version may give other fields.
  if (isObject(status)) return { status: status as unknown as DaemonStatus };
  if (json.done === true) return { done: true };
  if (event === "stopped") return { event };
  if (event === "changed") return { event, listenerProblems: listAt(json, "listenerProblems").map(String) };
  if (typeof draft === "string" && typeof follows === "number") return { draft, follows };
  const step = readStep(json.step);
  if (step && typeof json.seq === "number") return { step, seq: json.seq };
  if (typeof json.need === "string") return { need: json.need };
  if (typeof after === "number") return { after };
  if (typeof reply === "string") return { reply, problem: stringAt(json, "problem") };
  if (typeof error !== "string") return undefined;
  const kind = Object.keys(EXIT_CODES).find((known): known is ErrorKind => known === json.kind) ?? "other";
  return { error, kind, isProven: json.isProven === true };
}
