// The form in which hail's own MCP server asks for an approval. Codex holds the turn for as long as it is open, and a
// server cannot withdraw it.

import { greet } from "../../../agents/readers/codex_thread.ts";
import { settlesWithin } from "../../../base/async.ts";
import { type JsonObject, valueAt } from "../../../base/text/json.ts";
import type { Environment } from "../../../config/environment.ts";
import { approvalOfForm } from "../../../decisions/approvals/form_mark.ts";
import { CodexConnection } from "./connection.ts";
import { subscribe } from "./history.ts";
import { isWorking, statusOf } from "./loaded_thread.ts";
import { codexSocket } from "./terminals.ts";

const FIND_MS = 10_000;

/** Dismisses the form as Esc would. Rejects if the thread is not on Codex's daemon. */
export async function closeApprovalForm(
  approval: string,
  threadId: string,
  environment: Environment,
): Promise<void> {
  const closed = Promise.withResolvers<void>();
  let isFound = false;
  const answer = (_: string, params: unknown): Promise<JsonObject | null> => {
    const isOwn = approvalOfForm(params) === approval;
    isFound ||= isOwn;
    return Promise.resolve(isOwn ? { action: "cancel" } : null);
  };
  const onNotification = (method: string): void => {
    if (isFound && method === "serverRequest/resolved") closed.resolve();
  };
  const connection = new CodexConnection(codexSocket(environment), onNotification, answer);
  try {
    await connection.open();
    await greet(connection);
    const status = valueAt(await connection.request("thread/read", { threadId }), "thread", "status");
    // Subscribing would load a thread that the person has left.
    if (!isWorking(statusOf(status))) return;
    await subscribe(connection, threadId);
    await settlesWithin(closed.promise, FIND_MS);
  } finally {
    connection.close();
  }
}
