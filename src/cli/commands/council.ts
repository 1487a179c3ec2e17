import { EXIT_CODES } from "../../base/errors.ts";
import { quoteImitations } from "../../base/text/quoting.ts";
import {
  convene,
  type Council,
  councilFailure,
  fullText,
  membersOf,
  namedOpinions,
  type Opinion,
} from "../../calls/council.ts";
import { findAgent } from "../../calls/find_agent.ts";
import { LIVE_PREFIX } from "../../config/names.ts";
import type { CouncilFlags } from "../catalog/flags.ts";
import { CouncilProgress } from "../council_progress.ts";
import { jsonLine } from "../json_line.ts";
import { messageAndContext } from "../message_input.ts";
import { drop } from "../permissions.ts";
import type { Session } from "../session.ts";
import type { Terminal } from "../terminal.ts";

function councilJson({ thread, answers, synthesis }: Council): string {
  const fields = ({ agent, reply, ok, hop, footer, problem: error }: Opinion): unknown => ({
    agent,
    reply,
    ok,
    hop,
    footer,
    error,
  });
  return jsonLine({ thread, answers: answers.map(fields), synthesis: synthesis && fields(synthesis) });
}

function printBlocks(council: Council, terminal: Terminal): void {
  for (const [i, [name, opinion]] of namedOpinions(council).entries()) {
    const { ok, footer } = opinion;
    terminal.print(
      `${i > 0 ? "\n" : ""}== ${name}${ok ? "" : " (failed)"}\n${quoteImitations(fullText(opinion), /== /)}`,
    );
    if (footer) terminal.writeError(`${footer}\n`);
  }
  terminal.remark(`thread ${council.thread}`);
}

export async function run(session: Session, flags: CouncilFlags, ...words: string[]): Promise<number> {
  const { terminal } = session;
  const agents = membersOf((flags.agents ?? "").split(","));
  const services = await session.services();
  const mayNeedDaemon = [...agents, flags.synth].some((name) => name?.startsWith(LIVE_PREFIX)) ||
    [...services.config.agents.values()].some(({ permissions }) => permissions === "ask");
  if (!mayNeedDaemon) drop("net");
  // A mistyped name must not sit waiting for stdin.
  if (flags.synth !== undefined) await findAgent(flags.synth, session.caller, { ...services, warn() {} });
  const { message: question, context } = await messageAndContext(session, words, flags.context);
  const request = {
    ...flags,
    agents,
    question,
    context,
    timeoutSeconds: flags.timeout,
  };

  const progress = new CouncilProgress(terminal, agents, flags.synth);
  const { council, wasInterrupted } = await session.interruptible(async (signal) => ({
    council: await convene(request, services, { signal, onOpinion: progress.onOpinion }),
    wasInterrupted: signal.aborted,
  })).finally(() => progress.close());

  if (flags.json) terminal.print(councilJson(council));
  else printBlocks(council, terminal);
  const failure = wasInterrupted ? "interrupted" : councilFailure(council);
  return failure ? EXIT_CODES[failure] : 0;
}
