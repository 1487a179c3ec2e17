import { keepsConversations } from "../agents/conversations.ts";
import type { Invocation } from "../agents/invocation.ts";
import { jobFor } from "../agents/job_for.ts";
import { openInTerminalError } from "../agents/open_in_terminal.ts";
import type { HashedAttachment } from "../base/attachment.ts";
import { usageError } from "../base/errors.ts";
import { statOrNothing } from "../base/files.ts";
import { shellCommand } from "../base/text/shell_quote.ts";
import { randomHex, shortHash } from "../base/text/short_ids.ts";
import type { Agent } from "../config/agent.ts";
import { isReadOnly, type Mode } from "../config/modes.ts";
import { PERSON } from "../config/names.ts";
import { contextVariables, type Origin } from "../core/origin.ts";
import type { Assignment, Services } from "../core/services.ts";
import type { Job } from "../runner/job.ts";
import { type ConversationKey, findConversation, type KeptConversation } from "../store/conversations.ts";
import { checkMessage, lastMessageId } from "../store/messages.ts";
import { isHeldOpen } from "../store/open_conversations.ts";
import { checkAttachments } from "./attachments.ts";
import type { CallSettings } from "./call_settings.ts";
import { tryWords } from "./earlier_try.ts";
import { folderOf, type Inherited } from "./follow_up.ts";
import type { CallRequest } from "./frozen_call.ts";
import { readHistory, type ThreadHistory } from "./history.ts";
import { agentAsRun } from "./one_way.ts";
import { composePrompt, runsSlashCommands, slashCommandIn } from "./prompt.ts";
import { roomBeside } from "./prompt_size.ts";
import { checkHasProject } from "./workspace/choose_worktree.ts";

/** One way to put the message to the agent. */
export interface Attempt {
  readonly prompt: string;
  readonly history: ThreadHistory;
  /** The history's, and then the request's own. */
  readonly attachments: readonly HashedAttachment[];
  readonly job: Job;
  /** True for a correction that may not do what its call may. */
  readonly isReadOnly?: boolean;
  readonly resumed?: KeptConversation;
  /** For a program that lets hail name the conversation that it starts. */
  readonly newConversationId?: string;
}

/** A valid call that has not been recorded or started. */
export interface Plan extends Call {
  readonly mode: Mode;
  /** Where the agent runs. Absent where its host chooses that. */
  readonly folder?: string;
  /** The journal's last message when the prompts were composed. */
  readonly lastMessage: number;
  readonly slashCommand?: string;
  /** What the caller should know of how its request is applied. */
  readonly remarks: readonly string[];
  /** Starts a conversation, and sends it the thread's history. */
  readonly fresh: Attempt;
  /** Resumes the thread's conversation, if it has one. */
  readonly followUp?: Attempt;
  /** Absent for a program that cannot resume. */
  readonly conversationKey?: ConversationKey;
}

/**
 * Some programs cannot find a conversation from another folder, one hangs, and most keep their options. And a conversation
 * holds its asker's exchanges, which are not another asker's to see.
 */
function setupOf(
  { agent, origin, settings: { options, allowances = [], worktree } }: Call,
  folder?: string,
): string {
  const values = { ...Object.fromEntries(agent.settings), ...options };
  const program = [agent.preset.name, agent.command, agent.adviceCommand, values];
  const asker = origin.sender === PERSON ? [] : [origin.sender];
  return shortHash(
    JSON.stringify([agent.host, worktree ?? folder, program, allowances.includes("yolo"), ...asker]),
  );
}

function checkFolder({ agent: { target }, settings: { cwd }, request }: Call, folder = ""): void {
  if (cwd === undefined || !target.startsHere || statOrNothing(folder)?.isDirectory) return;
  const hint = request.cwd === undefined
    ? "The thread ran there. Name another with --cwd."
    : "Correct --cwd.";
  const next = request.frozen ? "Restore it, or ask anew." : hint;
  throw usageError(`there is no folder ${cwd} to run in. ${next}`);
}

/** What planning a call starts from. */
export interface Call {
  readonly request: CallRequest;
  readonly agent: Agent;
  readonly origin: Origin;
  readonly settings: CallSettings;
  /** The agents to name if this one cannot take the attachments. */
  readonly askable?: readonly Agent[];
  readonly assignment?: Assignment;
  readonly inherited?: Inherited;
  /** Its ask, where a worker plans a call that is already recorded. */
  readonly ownAsk?: number;
  /** The project's limit on a message with its header and history. */
  readonly maxChars?: number;
}

/** Does all the checking that can fail with a `usage` error, so that an invalid ask spends no budget. */
export function planCall(given: Call, services: Services): Plan {
  const call = { ...given, agent: agentAsRun(given, services.environment.variables) };
  const { request, agent, origin, settings, assignment, ownAsk } = call;
  const { sender, thread } = origin;
  const { message, context, attachments: own = [], schema, frozen } = request;
  const { secretVariables, policy: { maxHops } } = services.config;
  const folder = folderOf(agent, settings.cwd, services.environment);
  checkMessage(message);
  checkFolder(call, folder);
  checkHasProject(call, folder);
  checkAttachments(agent, own, call.askable ?? []);
  const { mode } = settings;
  const isAdvice = isReadOnly(mode);
  const isNewThread = sender === PERSON && request.thread === undefined;
  const parts = {
    agent,
    origin,
    mode,
    maxHops,
    message,
    context,
    schema,
    missionLines: assignment?.missionLines,
    isInWorktree: settings.worktree !== undefined,
  };
  const room = roomBeside({ ...parts, attachments: own }, call.maxChars);
  const command = slashCommandIn(parts);
  const slashCommand = runsSlashCommands(parts) ? command : undefined;
  const remarks = [
    settings.remark,
    command !== slashCommand &&
    `${agent.name} runs no slash command in a read-only mode, so it gets /${command} as text.`,
  ].filter((remark) => typeof remark === "string");
  // Read before the history, so that an exchange that ends in between is told twice rather than never.
  const lastMessage = isNewThread ? 0 : lastMessageId(services.journal());

  const attempt = (conversation: Invocation["conversation"], resumed?: KeptConversation): Attempt => {
    const query = { ...request, thread, asker: sender, agent, ownAsk, conversation: resumed };
    const history = frozen || isNewThread || !agent.target.getsHistory
      ? { text: frozen?.history ?? "", attachments: frozen?.historyAttachments }
      : readHistory(services.journal(), query, room);
    const { lines: tryLines, carryOn } = request.earlierTry
      ? tryWords(services.journal(), request.earlierTry.ask, resumed)
      : { lines: [] };
    const hasOwn = carryOn !== undefined && !agent.preset.attachments.isForgotten;
    const attachments = [...history.attachments ?? [], ...hasOwn ? [] : own];
    const words = carryOn === undefined ? { tryLines } : { message: carryOn, context: [] };
    const prompt = composePrompt({ ...parts, ...words, attachments, history: history.text });
    const variables = contextVariables(agent.name, origin, mode);
    const job = jobFor(agent, {
      ...settings,
      prompt,
      attachments,
      isAdvice,
      hasContext: Boolean(context?.length || history.text),
      slashCommand: carryOn === undefined ? slashCommand : undefined,
      conversation,
      variables,
      secretVariables,
    });
    return { prompt, history, attachments, job, resumed };
  };
  const plan = { ...call, mode, folder, lastMessage, slashCommand, remarks };
  if (!keepsConversations(agent, isAdvice)) return { ...plan, fresh: attempt(undefined) };

  const setup = setupOf(call, folder);
  const conversationKey = { thread, agent: agent.name, mode: isAdvice ? "advice" : "action", setup };
  // A conversation holds words that the person was not shown, so an approved call starts its own.
  const resumed = isNewThread || settings.needsApproval
    ? undefined
    : findConversation(services.journal(), conversationKey);
  if (resumed && isHeldOpen(services.journal(), resumed.id)) throw openInTerminalError(agent);
  const id = agent.preset.session.uuid ? crypto.randomUUID() : `hail-${randomHex(16)}`;
  const newConversationId = agent.preset.session.start.length > 0 ? id : undefined;
  const fresh = { ...attempt({ id, isNew: true }), newConversationId };
  const followUp = resumed && attempt({ id: resumed.id, isNew: false }, resumed);
  return { ...plan, conversationKey, fresh, followUp };
}

/** The same call in another folder. */
export function movedTo(plan: Plan, folder: string): Plan {
  const moved = (attempt: Attempt): Attempt => ({ ...attempt, job: { ...attempt.job, cwd: folder } });
  const attempts = { fresh: moved(plan.fresh), followUp: plan.followUp && moved(plan.followUp) };
  return { ...plan, ...attempts, folder, settings: { ...plan.settings, cwd: folder } };
}

/** The command line, with PROMPT where the prompt would be. */
export function commandShown({ agent, fresh, followUp }: Plan): string {
  const { job, prompt } = followUp ?? fresh;
  return agent.target.fixed?.command ?? shellCommand(job.argv.map((word) => word.replace(prompt, "PROMPT")));
}
