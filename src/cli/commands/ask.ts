import { type Answer, ask, planAsk } from "../../calls/ask.ts";
import { findAgent } from "../../calls/find_agent.ts";
import type { AskRequest } from "../../calls/request.ts";
import { PERSON } from "../../config/names.ts";
import { EXIT_CODES, HailError } from "../../errors.ts";
import { jsonLine } from "../json_line.ts";
import { messageFrom } from "../message_input.ts";
import { ReplyView } from "../reply_view.ts";
import type { AskFlags } from "../flags.ts";
import type { Session } from "../session.ts";

async function readRequest(
  session: Session,
  flags: AskFlags,
  [agent, ...words]: string[],
): Promise<AskRequest> {
  if (agent === undefined) throw new HailError("usage", 'name an agent, as in: hail claude "your message"');
  // A mistyped command must not sit waiting for stdin.
  if (words.length === 0) await findAgent(agent, PERSON, { ...await session.services(), warn() {} });
  const { thread, mode, from, hop, cwd, model, timeout: timeoutSeconds } = flags;
  return {
    agent,
    message: await messageFrom(words, session.terminal),
    thread,
    mode,
    from,
    hop,
    cwd,
    model,
    timeoutSeconds,
  };
}

function answerJson({ agent, reply, ok, thread, hop, footer }: Answer): string {
  return jsonLine({ agent, reply, ok, thread, hop, footer });
}

export async function run(session: Session, flags: AskFlags, ...words: string[]): Promise<number> {
  const { terminal } = session;
  const services = await session.services();
  const request = await readRequest(session, flags, words);
  if (flags.dryRun) {
    const { showDryRun } = await import("../dry_run.ts");
    showDryRun(await planAsk(request, services), services.config.policy, terminal, flags.json);
    return 0;
  }

  const view = new ReplyView(terminal, request.agent ?? "");
  const onText = flags.json ? undefined : view.onText;
  const answer = await session.interruptible((signal) => ask(request, services, { signal, onText }))
    .finally(() => view.close());
  if (flags.json) terminal.print(answerJson(answer));
  else view.show(answer);
  if (answer.problem) terminal.remark(answer.problem);
  if (!flags.json) terminal.remark(`thread ${answer.thread} · hop ${answer.hop}`);
  return answer.ok ? 0 : EXIT_CODES.agent_error;
}
