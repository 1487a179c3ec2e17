import { EXIT_CODES } from "../../base/errors.ts";
import { quoteImitations } from "../../base/text/quoting.ts";
import { duration } from "../../base/text/times.ts";
import {
  convene,
  type Council,
  councilFailure,
  fullText,
  type MemberOpinion,
  membersOf,
  namedOpinions,
} from "../../calls/council.ts";
import { findAgent } from "../../calls/find_agent.ts";
import { LIVE_PREFIX } from "../../config/names.ts";
import { defineCommand, manyWords, textFlag } from "../command.ts";
import { jsonLine } from "../json_line.ts";
import { messageAndContext } from "../message_input.ts";
import { Spinner } from "../spinner.ts";
import type { Terminal } from "../terminal.ts";
import { CALL_FLAGS, FROM_STDIN } from "./ask.ts";

const SYNTHESIS = "synthesis by ";

/** On a terminal, a line for each member that says whether it is still working. */
class CouncilProgress {
  readonly #start = performance.now();
  /** Each member's opinion, or undefined while the member is working. */
  readonly #ends: Map<string, MemberOpinion & { seconds: number } | undefined>;
  readonly #synth?: string;
  readonly #spinner: Spinner;

  constructor(terminal: Terminal, members: readonly string[], synth: string | undefined) {
    this.#ends = new Map(members.map((name) => [name, undefined]));
    this.#synth = synth;
    this.#spinner = new Spinner(terminal, (frame, elapsed) =>
      [...this.#ends].map(([name, end]) => {
        if (!end) return `${frame} ${name} · ${elapsed}`;
        return `${end.ok ? `✓ ${name} answered in` : `✗ ${name} failed after`} ${duration(end.seconds)}`;
      }));
  }

  readonly onOpinion = (opinion: MemberOpinion): void => {
    const isSynthesis = this.#ends.get(opinion.agent) !== undefined || !this.#ends.has(opinion.agent);
    if (isSynthesis) return;
    this.#ends.set(opinion.agent, { ...opinion, seconds: (performance.now() - this.#start) / 1000 });
    if (this.#synth && ![...this.#ends.values()].includes(undefined)) {
      this.#ends.set(SYNTHESIS + this.#synth, undefined);
    }
  };

  close(): void {
    this.#spinner.stop();
  }
}

function councilJson({ thread, answers, synthesis }: Council): string {
  const fields = ({ agent, reply, ok, hop, footer, problem: error }: MemberOpinion): unknown => ({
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

export const councilCommand = defineCommand({
  synopsis: 'council "question"',
  brief: "Ask several agents at once (--agents a,b)",
  description: `Ask several agents at once.\n${FROM_STDIN}`,
  usage: ["--agents a,b [--synth c] [flags] [question...]"],
  access: "work",
  needs: "call",
  takesMessage: true,
  flags: {
    agents: textFlag("agents", "The 2 to 6 members, with commas"),
    synth: textFlag("agent", "An agent to sum up the answers"),
    ...CALL_FLAGS,
    mode: textFlag("mode", "Read-only: advice (the default), plan, draft. Or action"),
  },
  words: manyWords("word"),
  async run(cli, flags, ...words) {
    const { terminal } = cli;
    const agents = membersOf((flags.agents ?? "").split(","));
    const services = await cli.services();
    const mayNeedDaemon = [...agents, flags.synth].some((name) => name?.startsWith(LIVE_PREFIX)) ||
      [...services.config.agents.values()].some(({ permissions }) => permissions === "ask");
    if (!mayNeedDaemon) cli.host.drop("net");
    // A mistyped name must not sit waiting for stdin.
    if (flags.synth !== undefined) await findAgent(flags.synth, cli.caller, { ...services, warn() {} });
    const { message: question, context } = await messageAndContext(cli, words, flags.context);
    const request = {
      ...flags,
      agents,
      question,
      context,
      timeoutSeconds: flags.timeout,
    };

    const progress = new CouncilProgress(terminal, agents, flags.synth);
    const { council, wasInterrupted } = await cli.interruptible(async (signal) => ({
      council: await convene(request, services, { signal, onOpinion: progress.onOpinion }),
      wasInterrupted: signal.aborted,
    })).finally(() => progress.close());

    if (flags.json) terminal.print(councilJson(council));
    else printBlocks(council, terminal);
    const failure = wasInterrupted ? "interrupted" : councilFailure(council);
    return failure ? EXIT_CODES[failure] : 0;
  },
});
