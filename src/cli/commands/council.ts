import { EXIT_CODES } from "../../base/errors.ts";
import { outcomeWords } from "../../base/outcome.ts";
import { costOfCalls } from "../../base/text/amounts.ts";
import { duration } from "../../base/text/times.ts";
import { Activities } from "../../calls/watching/activity.ts";
import type { Admission } from "../../calls/admit.ts";
import {
  convene,
  type Council,
  councilFailure,
  fullText,
  type MemberOpinion,
  membersOf,
  namedOpinions,
  opinionJson,
} from "../../calls/council.ts";
import { askableAgents, findAgent } from "../../calls/find_agent.ts";
import { LIVE_PREFIX } from "../../config/names.ts";
import { defineCommand, flag, manyWords } from "../command.ts";
import type { CliContext } from "../context.ts";
import { messageAndInputs } from "../message_input.ts";
import { replyPrinter } from "../reply_printer.ts";
import { showChanges } from "../show_changes.ts";
import type { Terminal } from "../terminal.ts";
import { CALL_FLAGS, FROM_STDIN } from "./ask.ts";

interface Progress {
  readonly onStart: (admission: Admission) => void;
  readonly onOpinion: (opinion: MemberOpinion) => void;
  readonly stop: () => void;
}

/** On a terminal, a line for each member that says what it is doing, or how it ended. */
function showProgress(
  { terminal, journal }: CliContext,
  members: readonly string[],
  synth: string | undefined,
): Progress {
  const start = performance.now();
  /** The line that says how each member ended. */
  const ends = new Map<string, string>();
  const onOpinion = ({ agent, ok, outcome }: MemberOpinion): void => {
    const isSynthesis = ends.has(agent) || !members.includes(agent);
    if (isSynthesis) return;
    const how = ok ? `✓ ${agent} answered in` : `✗ ${agent} ${outcomeWords(outcome)} after`;
    ends.set(agent, `${how} ${duration((performance.now() - start) / 1000)}`);
  };
  const synthesis = `synthesis by ${synth}`;
  const asks = new Map<string, number>();
  const onStart = ({ askId, plan }: Admission): void =>
    void asks.set(ends.size === members.length ? synthesis : plan.agent.name, askId);
  let activities: Activities | undefined;
  const doing = (name: string): string => {
    const ask = asks.get(name);
    try {
      const activity = ask === undefined ? undefined : (activities ??= new Activities(journal())).of({ ask });
      return activity && activity.doing !== "working" ? ` · ${activity.doing}` : "";
    } catch {
      // The member's own end reports a fault of the journal.
      return "";
    }
  };
  const stop = terminal.spin((frame, elapsed) => {
    const names = synth && ends.size === members.length ? [...members, synthesis] : members;
    return names.map((name) => ends.get(name) ?? `${frame} ${name} · ${elapsed}${doing(name)}`);
  });
  return { onStart, onOpinion, stop };
}

function councilJson({ thread, answers, synthesis }: Council): object {
  const withFooter = (opinion: MemberOpinion): object => ({
    ...opinionJson(opinion),
    footer: opinion.footer,
  });
  return { thread, answers: answers.map(withFooter), synthesis: synthesis && withFooter(synthesis) };
}

function costWords(council: Council): string {
  const costs = namedOpinions(council).map(([, { cost }]) => cost);
  const sum = costs.reduce((sum: number, cost = 0) => sum + cost, 0);
  return sum > 0 ? ` · ${costOfCalls(sum, costs.filter((cost) => cost === undefined).length)}` : "";
}

async function printBlocks(council: Council, terminal: Terminal): Promise<void> {
  for (const [i, [name, opinion]] of namedOpinions(council).entries()) {
    const { ok, outcome, footer, changes } = opinion;
    const how = ok || outcome === "failed" ? "" : ` · ${outcomeWords(outcome)}`;
    const heading = `${i > 0 ? "\n" : ""}== ${name}${ok ? "" : " (failed)"}${how}`;
    (await replyPrinter(terminal, heading)).print(fullText(opinion));
    if (footer) terminal.writeError(`${footer}\n`);
    showChanges(terminal, changes);
  }
  terminal.remark(`thread ${council.thread}${costWords(council)}`);
}

/** Where the caller can ask just two agents, only one council is possible. More would be a guess, and each costs a call. */
async function onlyPair(cli: CliContext): Promise<string[]> {
  const askable = await askableAgents(await cli.config(), cli.environment, cli.caller);
  const names = askable.map(({ name }) => name).filter((name) => name !== cli.caller);
  return names.length === 2 ? names : [];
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
    agents: flag.text("agents", "The 2 to 6 members, with commas"),
    synth: flag.text("agent", "An agent to sum up the answers"),
    ...CALL_FLAGS,
    mode: flag.text("mode", "Read-only: advice (the default), plan, draft. Or action"),
  },
  words: manyWords("word"),
  async run(cli, flags, ...words) {
    const { terminal } = cli;
    const agents = membersOf(flags.agents?.split(",") ?? await onlyPair(cli));
    const services = await cli.services();
    const mayNeedDaemon = [...agents, flags.synth].some((name) => name?.startsWith(LIVE_PREFIX)) ||
      [...services.config.agents.values()].some(({ permissions }) => permissions === "ask");
    if (!mayNeedDaemon) cli.host.drop("net");
    // A mistyped name must not sit waiting for stdin.
    if (flags.synth !== undefined) await findAgent(flags.synth, cli.caller, { ...services, warn() {} });
    const { message: question, context, attachments, schema } = await messageAndInputs(cli, words, flags);
    const request = {
      ...flags,
      agents,
      question,
      context,
      attachments,
      schema,
      timeoutSeconds: flags.timeout,
    };

    const { stop, ...progress } = showProgress(cli, agents, flags.synth);
    const { council, wasInterrupted } = await cli.interruptible(async (signal) => ({
      council: await convene(request, services, { signal, ...progress }),
      wasInterrupted: signal.aborted,
    })).finally(stop);

    // Whoever gives a schema expects JSON in a pipe.
    if (flags.json || (schema && !terminal.isOutputTerminal)) terminal.printJson(councilJson(council));
    else await printBlocks(council, terminal);
    const failure = wasInterrupted ? "interrupted" : councilFailure(council);
    return failure ? EXIT_CODES[failure] : 0;
  },
});
