import type { Journal } from "./journal.ts";

/** What an entry is about, without its content. The names are those of the JSON output. */
export interface Subject {
  readonly agent: string;
  readonly mode: string;
  readonly thread: string;
  readonly profile?: string;
  readonly yolo?: true;
  readonly permissions?: "full";
  readonly message_sha256: string;
  readonly context_sha256?: readonly string[];
  readonly ref?: string;
  readonly approval?: string;
  /** Covers all that an approval is bound to. */
  readonly request_sha256?: string;
}

/** What an entry about hail's own settings or history says. It names settings, and never their values. */
export type Change = { readonly command: string; readonly keys: readonly string[] } | {
  readonly days: number;
  readonly messages: number;
};

type About = Subject | Change;

export type AuditEvent =
  | "config_changed"
  | "pruned"
  | "prepared"
  | "approved"
  | "rejected"
  | "expired"
  | "started"
  | "refused"
  | "steered"
  | "cancel_requested"
  | "completed"
  | "failed"
  | "cancelled";

/** Who did something, and the way that it reached hail. */
export interface Actor {
  readonly name: string;
  readonly via: string;
}

/** For what follows from the clock, or from a program's end. */
export const HAIL_ITSELF: Actor = { name: "hail", via: "" };

export interface AuditEntry {
  readonly ts: number;
  readonly event: AuditEvent;
  readonly actor: string;
  readonly via: string;
  readonly subject: About;
  readonly ask?: number;
  readonly task?: string;
}

/** Returns the entry's id. */
export function audit(journal: Journal, event: AuditEvent, by: Actor, subject: About, ask?: number): number {
  return journal.insert("audit", {
    ts: journal.clock.now(),
    event,
    actor: by.name,
    via: by.via,
    subject,
    ask,
  }).id;
}

/** Adds an entry about a call, if its start has one. */
export function auditCall(journal: Journal, event: AuditEvent, by: Actor, ask: number): void {
  const sql = `INSERT INTO audit (ts, event, actor, via, subject, ask, task)
    SELECT ?, ?, ?, ?, subject, calls.ask, calls.task FROM calls JOIN audit ON id = calls.audit WHERE calls.ask = ?`;
  journal.run(sql, journal.clock.now(), event, by.name, by.via, ask);
}

/** The last `limit` entries, or all of them, oldest first. */
export function readAudit(journal: Journal, limit = -1): AuditEntry[] {
  const sql =
    "SELECT ts, event, actor, via, subject AS subjectJson, ask, task FROM audit ORDER BY id DESC LIMIT ?";
  return journal.all<AuditEntry>(sql, limit).reverse();
}
