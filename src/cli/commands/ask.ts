import { type Answer, ask } from "../../calls/ask.ts";
import { EXIT_CODES } from "../../errors.ts";
import { dollars } from "../../text/dollars.ts";
import { readAskRequest } from "../ask_request.ts";
import type { AskFlags } from "../catalog/flags.ts";
import { jsonLine } from "../json_line.ts";
import { ReplyView } from "../reply_view.ts";
import type { Session } from "../session.ts";

function answerJson({ agent, reply, ok, thread, hop, footer, usage = {} }: Answer): string {
  const { inputTokens: input_tokens, outputTokens: output_tokens, cost: cost_usd } = usage;
  return jsonLine({ agent, reply, ok, thread, hop, footer, input_tokens, output_tokens, cost_usd });
}

export async function run(session: Session, flags: AskFlags, ...words: string[]): Promise<number | void> {
  const { terminal } = session;
  const services = await session.services();
  const request = await readAskRequest(session, flags, words);
  if (flags.dryRun) {
    return await (await import("../dry_run.ts")).showDryRun(request, services, terminal, flags.json);
  }

  const view = new ReplyView(terminal);
  const listeners = { onStart: view.onStart, onText: flags.json ? undefined : view.onText };
  const answer = await session.interruptible((signal) => ask(request, services, { signal, ...listeners }))
    .finally(() => view.close());
  if (flags.json) terminal.print(answerJson(answer));
  else view.show(answer);
  if (answer.problem) terminal.remark(answer.problem);
  const chosen = request.agent === undefined ? ` · answered by ${answer.agent}` : "";
  const cost = answer.usage?.cost ? ` · ${dollars(answer.usage.cost)}` : "";
  if (!flags.json) terminal.remark(`thread ${answer.thread} · hop ${answer.hop}${chosen}${cost}`);
  return answer.ok ? 0 : EXIT_CODES.agent_error;
}
