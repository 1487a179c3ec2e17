import { changesText } from "../../base/changes.ts";
import { EXIT_CODES, usageError } from "../../base/errors.ts";
import { dollars } from "../../base/text/amounts.ts";
import { exactValue, orAbsent } from "../../base/text/json.ts";
import { likelyName } from "../../base/text/likely_name.ts";
import { shellWords } from "../../base/text/shell_quote.ts";
import type { Admission } from "../../calls/admit.ts";
import { type Answer, asAsk, type AskHooks } from "../../calls/ask.ts";
import { findAgent } from "../../calls/find_agent.ts";
import { type AskRequest, missionPart } from "../../calls/request.ts";
import type { Routes } from "../../calls/routes.ts";
import { submit } from "../../calls/submit.ts";
import { PERMISSION_LEVELS, type PermissionLevel } from "../../config/agent.ts";
import { givenOptions } from "../../config/profiles.ts";
import { agentSign } from "../../core/origin.ts";
import { CONFIG_FLAG, defineCommand, flag, type FlagsOf, JSON_FLAG, manyWords } from "../command.ts";
import type { CliContext } from "../context.ts";
import { messageAndInputs } from "../message_input.ts";
import { ReplyView } from "../reply_view.ts";
import { showChanges, showCheckPass } from "../show_changes.ts";
import { jsonLine } from "../terminal.ts";

function readPermissionLevel(texts: readonly string[]): PermissionLevel {
  const text = texts.at(-1)!;
  const level = PERMISSION_LEVELS.find((level) => level === text);
  if (level) return level;
  const likely = likelyName(text, PERMISSION_LEVELS);
  const hint = likely ? `, did you mean "${likely}"?` : "";
  throw usageError(`Expected "${text}" to be one of (${PERMISSION_LEVELS.join("|")})${hint}`);
}

/** What every command that calls an agent takes. */
export const CALL_FLAGS = {
  thread: flag.text("thread", "Continue a thread, with its exchanges, folder, mode and model"),
  mode: flag.text(
    "mode",
    "Read-only: advice, plan, draft. Or action (your default), execute (once approved), request-approval",
  ),
  context: flag.list("file", "Send this text file, image or PDF along, or with - what is piped in"),
  schema: flag.text("file", "Get the reply as bare JSON that fits this JSON Schema"),
  timeout: flag.seconds("End the agent after this long: seconds, or such as 10m"),
  from: flag.text("name", "For an agent: its own name, from the [hail] header"),
  hop: flag.count("n", "For an agent: its hop, from the [hail] header", 0),
  config: CONFIG_FLAG,
  json: JSON_FLAG,
};

export const ASK_FLAGS = {
  continue: { ...flag.switch("Continue your last thread with this agent in this project"), short: "c" },
  skill: flag.text("name", "Name no agent, and ask the cheapest one with this skill"),
  cwd: flag.text("folder", "Run the agent in this folder, on its own machine"),
  worktree: flag.switch("Let it edit a git worktree of its own, for hail diff and hail apply"),
  profile: flag.text("profile", "Use the options of this profile. See: hail profiles"),
  preset: { ...flag.text("name", "The same as --profile"), isHidden: true },
  model: { ...flag.text("name", "Use this model"), short: "m" },
  provider: flag.text("name", "Use this provider of models"),
  maxTurns: flag.count("n", "Allow the agent this many turns"),
  source: flag.text("name", "Label the agent's session"),
  permissions: {
    value: "level",
    brief: "What it may do: inherit (its own settings), edit (files), ask (you each time) or full",
    read: readPermissionLevel,
  },
  check: flag.text("command", "Run this in the agent's folder afterwards. If it fails, so does the call"),
  extraArgs: flag.list("words", 'Hand these to the agent\'s program, as in --extra-args "--effort high"'),
  yolo: flag.switch("Execute without your approval, and without Hermes' own prompts"),
  mission: flag.switch("Work under the active mission's contract, and check for drift"),
  criterion: flag.list("id", "With --mission: work only on this done criterion"),
  dryRun: flag.switch("Show the command and the prompt, and run nothing"),
  ...CALL_FLAGS,
};

export const FROM_STDIN =
  "What is piped in goes along as context, or is the message if there is none. Flags may stand anywhere before --.";

function extraWords(text: string): string[] {
  const words = shellWords(text);
  if (words) return words;
  throw usageError("--extra-args has a quote that is not closed. Close it, or put \\ before it.");
}

/** The request that the flags and words of `ask` or `send` stand for. */
export async function readAskRequest(
  cli: CliContext,
  flags: FlagsOf<typeof ASK_FLAGS>,
  given: string[],
  mayRace = false,
): Promise<AskRequest> {
  const { skill, thread, mode, from, hop, cwd, yolo, permissions, continue: continuesThread } = flags;
  const { model, provider, source, maxTurns, preset, profile = preset } = flags;
  const services = await cli.services();
  // With a skill, the first word is an agent only if it is one's name and is not the whole message.
  const isNamed = skill === undefined || (given.length > 1 && services.config.agents.has(given[0]!));
  const agent = isNamed ? given[0] : undefined;
  const words = isNamed ? given.slice(1) : given;
  if (isNamed && agent === undefined) throw usageError('name an agent, as in: hail claude "your message"');
  // Codex takes a setting after -c, and other programs the id of a conversation.
  if (continuesThread && words.length > 1 && /^(?:[\w.]+=.*|t-[\da-f]{2,8})$/.test(words[0]!)) {
    const meant = words[0]!.includes("=") ? `--extra-args "-c ${words[0]}"` : `--thread ${words[0]}`;
    throw usageError(
      `-c is --continue, and takes no value. Did you mean ${meant}? As text, put it in the message's quotes.`,
    );
  }
  const names = agent?.split(",") ?? [];
  if (names.length > 1 && !mayRace) {
    throw usageError(
      `an ask has one agent. To race them: hail send ${agent}. For opinions: hail council --agents ${agent}`,
    );
  }
  // A mistyped command must not sit waiting for stdin.
  for (const name of names.filter(Boolean)) await findAgent(name, cli.caller, { ...services, warn() {} });
  const options = givenOptions({ model, provider, source, max_turns: maxTurns?.toString() });
  const content = await messageAndInputs(cli, words, flags);
  const placement = { thread, continuesThread, mode, from, hop };
  const extraArguments = flags.extraArgs?.flatMap(extraWords);
  const settings = {
    cwd,
    worktree: flags.worktree,
    profile,
    options,
    yolo,
    permissions,
    extraArguments,
    check: flags.check,
  };
  const mission = missionPart(flags.mission, flags.criterion);
  return { agent, skill, ...content, ...placement, ...settings, mission, timeoutSeconds: flags.timeout };
}

function answerJson(answer: Answer): string {
  const { agent, reply, ok, outcome, problem: error, warnings, thread, hop, footer, mission } = answer;
  const { inputTokens: input_tokens, outputTokens: output_tokens, cost: cost_usd } = answer.usage ?? {};
  const end = { ok, outcome, error, warnings: orAbsent(warnings) };
  return jsonLine({
    agent,
    reply,
    value: answer.isJson ? exactValue(reply) : undefined,
    ...end,
    thread,
    hop,
    footer,
    input_tokens,
    output_tokens,
    cost_usd,
    mission,
    changes: answer.changes,
    check: answer.check,
  });
}

/** What a command does with a call: it runs the call, prints the result, and returns the exit code. */
export type Show = (cli: CliContext, routes: Routes, asJson: boolean, signal: AbortSignal) => Promise<number>;

export const askAndShow: Show = async (cli, routes, asJson, signal) => {
  const [{ request }] = routes;
  const { terminal } = cli;
  const view = new ReplyView(terminal);
  const onStart = (admission: Admission): void => {
    if (!request.frozen) cli.dropNetUnlessNeeded(admission);
    view.onStart(admission);
  };
  const openTerminal: AskHooks["openTerminal"] = async () =>
    (await import("../agent_prompts.ts")).personsTerminal(cli, (work) => view.whilePaused(work));
  const ask = asAsk({
    signal,
    onStart,
    openTerminal,
    onStep: view.onStep,
    onText: asJson || request.schema ? undefined : view.onText,
  });
  const answer = await ask(routes, await cli.services()).finally(() => view.close());
  if (asJson) terminal.print(answerJson(answer));
  else view.show(answer);
  if (answer.problem) terminal.remark(answer.problem);
  const chosen = request.agent === undefined ? ` · answered by ${answer.agent}` : "";
  const cost = answer.usage?.cost ? ` · ${dollars(answer.usage.cost)}` : "";
  const drift = answer.mission?.checked && answer.mission.drift_count === 0
    ? ` · no drift${(await import("../../missions/drift/drift_line.ts")).skippedRemark(answer.mission)}`
    : "";
  const unchanged = answer.changes && changesText(answer.changes) === "" ? " · no files changed" : "";
  // A program may read the hop from this line. To a person, the first hop says nothing.
  const hop = answer.hop === 1 && request.isFromTerminal ? "" : ` · hop ${answer.hop}`;
  if (!asJson) {
    showChanges(terminal, answer.changes);
    showCheckPass(terminal, answer.check);
    terminal.remark(`thread ${answer.thread}${hop}${chosen}${cost}${unchanged}${drift}`);
  }
  return answer.ok ? 0 : EXIT_CODES.agent_error;
};

/** Submits the request of `ask` or `send`, unless it is a dry run. */
export async function submitAndShow(
  cli: CliContext,
  request: AskRequest,
  { json = false, dryRun }: FlagsOf<typeof ASK_FLAGS>,
  show: Show,
): Promise<number | void> {
  const services = await cli.services();
  if (dryRun) return await (await import("../dry_run.ts")).showDryRun(cli, request, json);
  return await cli.interruptible((signal) =>
    submit(request, services, (routes) => show(cli, routes, json, signal), {
      wait: async (prepared) => await (await import("../approving.ts")).waysToAsk(cli, prepared, signal),
      leave: async ({ approval }) => (await import("../approving.ts")).showRequested(cli, approval, json),
    })
  );
}

export const askCommand = defineCommand({
  synopsis: '<agent> "message"',
  brief: "Ask an agent, and print its reply",
  description: `Ask an agent, and print its reply. The word "ask" may be left out.\n${FROM_STDIN}`,
  usage: ["<agent> [flags] [message...]", "--skill name [flags] [message...]"],
  access: "work",
  needs: "call",
  takesMessage: true,
  takesHabits: true,
  flags: ASK_FLAGS,
  words: manyWords("word"),
  async run(cli, flags, ...words) {
    const isFromTerminal = cli.terminal.isErrorTerminal && !agentSign(cli.environment.variables) || undefined;
    const request = { ...await readAskRequest(cli, flags, words), isFromTerminal };
    return await submitAndShow(cli, request, flags, askAndShow);
  },
});
