import { EXIT_CODES } from "../../base/errors.ts";
import { dollars } from "../../base/text/amounts.ts";
import { type Admission, ApprovalNeeded } from "../../calls/admit.ts";
import { type Answer, ask } from "../../calls/ask.ts";
import type { ClearedRequest } from "../../calls/frozen_call.ts";
import { readAskRequest } from "../ask_request.ts";
import type { AskFlags } from "../catalog/flags.ts";
import { jsonLine } from "../json_line.ts";
import { dropNetUnlessNeeded } from "../permissions.ts";
import { ReplyView } from "../reply_view.ts";
import type { Session } from "../session.ts";

function answerJson({ agent, reply, ok, thread, hop, footer, mission, usage = {} }: Answer): string {
  const { inputTokens: input_tokens, outputTokens: output_tokens, cost: cost_usd } = usage;
  return jsonLine({ agent, reply, ok, thread, hop, footer, input_tokens, output_tokens, cost_usd, mission });
}

/** Asks, prints the reply, and returns the exit code. */
export async function askAndShow(
  session: Session,
  request: ClearedRequest,
  asJson: boolean,
  signal: AbortSignal,
): Promise<number> {
  const { terminal } = session;
  const view = new ReplyView(terminal);
  const onStart = (admission: Admission): void => {
    if (!request.clearance) dropNetUnlessNeeded(admission);
    view.onStart(admission);
  };
  const listeners = { onStart, onText: asJson ? undefined : view.onText };
  const answer = await ask(request, await session.services(), { signal, ...listeners }).finally(() =>
    view.close()
  );
  if (asJson) terminal.print(answerJson(answer));
  else view.show(answer);
  if (answer.problem) terminal.remark(answer.problem);
  const chosen = request.agent === undefined ? ` · answered by ${answer.agent}` : "";
  const cost = answer.usage?.cost ? ` · ${dollars(answer.usage.cost)}` : "";
  const drift = answer.mission?.checked && answer.mission.drift_count === 0
    ? ` · no drift${(await import("../../missions/drift/drift_line.ts")).skippedRemark(answer.mission)}`
    : "";
  if (!asJson) terminal.remark(`thread ${answer.thread} · hop ${answer.hop}${chosen}${cost}${drift}`);
  return answer.ok ? 0 : EXIT_CODES.agent_error;
}

export async function run(session: Session, flags: AskFlags, ...words: string[]): Promise<number | void> {
  const { json = false } = flags;
  const request = await readAskRequest(session, flags, words);
  if (flags.dryRun) {
    return await (await import("../dry_run.ts")).showDryRun(
      request,
      await session.services(),
      session.terminal,
      json,
    );
  }
  const show = (request: ClearedRequest, signal: AbortSignal): Promise<number> =>
    askAndShow(session, request, json, signal);
  try {
    return await session.interruptible((signal) => show(request, signal));
  } catch (error) {
    if (!(error instanceof ApprovalNeeded)) throw error;
    return await (await import("../approving.ts")).seekApproval(session, error, json, show);
  }
}
