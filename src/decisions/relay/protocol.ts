// One request on stdin, and one marked line on stdout. Nothing here can answer a question, or read another's.

import * as z from "zod";
import { sha256 } from "../../base/text/sha256.ts";
import { APPROVAL_WAYS, TRANSPORTS } from "../../config/human.ts";
import { isThreadId } from "../../config/names.ts";
import { LIMITS } from "../request.ts";

/** A login's start-up files may print too. */
export const RESPONSE_MARK = "hail-relay ";
/** How long a question stands after its asker's last request, so that a lost connection can come back. */
export const STANDING_SECONDS = 900;
/** How long one request waits for news. */
export const WAIT_SECONDS = 20;

/** A secret that the asker made up. Only with it can the question be waited for or withdrawn. */
const ticket = z.string().regex(/^[0-9a-f]{32}$/);
const short = z.string().max(4096).optional();
const approveVia = z.array(z.enum(APPROVAL_WAYS)).readonly().optional();
const style = z.enum(["primary", "danger"]).optional();
const choice = z.object({ id: z.string().min(1).max(64), label: z.string(), style });
const options = z.array(z.object({ label: z.string(), description: z.string().optional() })).readonly();
const source = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("tool"), tool: z.string(), input: z.string(), folder: z.string(), host: short }),
  z.object({ kind: z.literal("options"), body: z.string(), options, allowsSeveral: z.boolean() }),
]);
const TEXTS = { title: z.string(), body: z.string(), choices: z.array(choice) };

export const RelayRequest = z.discriminatedUnion("op", [
  z.object({
    op: z.enum(["ask", "notify"]),
    ticket,
    thread: z.string().refine(isThreadId),
    // These, and the files, are masked.
    ...TEXTS,
    bodyListsChoices: z.boolean().optional(),
    allowsText: z.boolean(),
    declineLabel: z.string().min(1).max(LIMITS.label).optional(),
    approveVia,
    timeoutSeconds: z.number().min(0).max(1e10),
    transports: z.array(z.enum([...TRANSPORTS, "all"])),
    origin: z.object({ host: short, user: short, cwd: short, agent: short, workspace_label: short }),
    files: z.array(z.object({ path: z.string().max(4096), base64: z.string() })).max(LIMITS.attachments),
    /** Exact, for the page there. */
    source: source.optional(),
    /** For the terminal and the page there, if masking changed anything. A file that it did not change is null. */
    exact: z.optional(z.object({ ...TEXTS, files: z.array(z.string().nullable()).max(LIMITS.attachments) })),
  }),
  z.object({ op: z.enum(["wait", "withdraw"]), ticket }),
  z.object({ op: z.literal("ping"), approveVia }),
]);
export type RelayRequest = z.infer<typeof RelayRequest>;
/** The request that passes a question on. Sending it again asks nothing twice. */
export type RelayOpening = RelayRequest & { readonly op: "ask" | "notify" };

export const RelayResponse = z.object({
  isDelivered: z.boolean().optional(),
  outcome: z.object({
    status: z.enum(["answered", "timeout", "canceled", "failed", "delivered"]),
    choice: z.int().min(0).optional(),
    text: z.string().optional(),
    by: z.object({ transport: short, user_id: short, username: short }).optional(),
    reason: z.string().optional(),
  }).optional(),
  warnings: z.array(z.string()).optional(),
  /** Why the request was not carried out. */
  error: z.string().optional(),
  /** Set with `error` where the same request may well work later. */
  isTemporary: z.boolean().optional(),
  isAfk: z.boolean().optional(),
});
export type RelayResponse = z.infer<typeof RelayResponse>;

/** The question's id, from which the ticket cannot be worked out. */
export function idOfTicket(ticket: string): string {
  return sha256(ticket).slice(0, 12);
}
