import { GuardError, HailError, messageOf } from "../base/errors.ts";
import { counted } from "../base/text/amounts.ts";
import { countBytes, excerpt } from "../base/text/characters.ts";
import { sha256 } from "../base/text/sha256.ts";
import { canBeSteered } from "../config/agent.ts";
import { isRequestMode } from "../config/modes.ts";
import { runsIn } from "../core/origin.ts";
import type { Services } from "../core/services.ts";
import { waiterOf } from "../core/waiter.ts";
import { startDaemon } from "../ipc/start.ts";
import { addCall, type ContextRef, type NewCall } from "../store/asks.ts";
import { audit, type Subject } from "../store/audit.ts";
import { isUsable, useApproval } from "../store/decisions.ts";
import { type Journal, SHORT_WAIT_MS } from "../store/journal.ts";
import { addMessage, type Masked, masked } from "../store/messages.ts";
import { addToOutbox } from "../store/outbox.ts";
import { hasPayload, recordPayload, writePayload } from "../store/payloads.ts";
import { isDaemonRunning } from "../store/process_locks.ts";
import { deadlockRefusal, isTurnTaken } from "./turns/cost_turns.ts";
import { dailyCapRefusal } from "./daily_caps.ts";
import { repeatRefusal } from "./earlier_try.ts";
import { projectOf } from "./follow_up.ts";
import { ApprovalGone } from "./frozen_call.ts";
import { budgetRefusal, policyRefusal } from "./guards.ts";
import type { Plan } from "./plan.ts";
import { type AskRequest, isLongMessage } from "./request.ts";
import type { Routes } from "./routes.ts";
import { followsOpenCall } from "./turns/thread_turns.ts";
import { workTreeOf } from "./workspace/tree_turns.ts";

/** A call that has passed the guards and is in the journal. */
export interface Admission {
  readonly askId: number;
  readonly plan: Plan;
  /** The routes to try if this agent turns out to be out of reach. */
  readonly fallbacks: readonly Plan[];
  /** The agent was working on another call: in this thread, or under a cost cap. */
  readonly awaitsTurn?: boolean;
  /** The call has started already, under a holder that has died. */
  readonly isTakenOver?: boolean;
}

/** The call has passed the guards, and waits only for the person. `submit` throws it only to a face that cannot ask. */
export class ApprovalNeeded extends HailError {
  constructor(readonly plan: Plan) {
    super("refused", "this needs the person's approval, which cannot be asked for here. Nothing ran.");
  }
}

/** What the journal keeps of a request. Made before the write lock is taken. */
export interface Entry extends Pick<Subject, "message_sha256" | "context_sha256"> {
  readonly text: Masked;
  /** What later conversations of the thread are given exactly. */
  readonly kept: readonly (ContextRef & { readonly text: string })[];
}

export function entryOf({ message, context = [], attachments = [] }: AskRequest): Entry {
  const withHash = (text: string): Entry["kept"][number] => ({
    text,
    sha256: sha256(text),
    bytes: countBytes(text),
  });
  const own = withHash(message);
  const files = [
    ...context.map(({ name, text }) => ({ name, ...withHash(text) })),
    ...attachments.map(({ base64, ...file }) => ({ ...file, text: base64 })),
  ];
  const names = files.map(({ name, mediaType, bytes }) =>
    `[context: ${[excerpt(name, 200), mediaType, counted(bytes, "byte")].filter(Boolean).join(", ")}]`
  );
  return {
    text: masked([message.trim(), ...names].join("\n")),
    kept: isLongMessage(message) ? [own, ...files] : files,
    message_sha256: own.sha256,
    context_sha256: files.length > 0 ? files.map((file) => file.sha256) : undefined,
  };
}

export function subjectOf({ agent, mode, origin, settings, request }: Plan, entry: Entry): Subject {
  return {
    agent: agent.name,
    mode,
    thread: origin.thread,
    profile: settings.profile,
    yolo: request.yolo || undefined,
    permissions: settings.allowances?.includes("full") ? "full" : undefined,
    message_sha256: entry.message_sha256,
    context_sha256: entry.context_sha256,
    approval: request.frozen?.approval,
    request_sha256: request.frozen?.digest,
  };
}

/** For every ask, since a thread's context expires a week after the last one. */
function keepContext(journal: Journal, thread: string, texts: Entry["kept"]): void {
  const context = { kind: "context", id: thread } as const;
  for (const { sha256: name, text } of texts) {
    if (!hasPayload(journal, { ...context, name })) writePayload(journal, { ...context, name }, text);
  }
  if (hasPayload(journal, context)) recordPayload(journal, context);
}

/**
 * Whether the mirror of a live session's transcript shows this ask and its reply already. One from inside a call also
 * belongs in that call's topic, and what was asked on Telegram must be answered where it was asked.
 */
function isInSessionsMirror({ agent, origin }: Plan, { face }: Services): boolean {
  return agent.target.kind === "live" && origin.parent === undefined && face !== "telegram";
}

function record(
  services: Services,
  plan: Plan,
  life: Pick<NewCall, "state" | "waitsInThread">,
  entry: Entry,
): number {
  const { config, face, environment } = services;
  const journal = services.journal();
  const kind = life.state === "refused" ? "refused" : "ask";
  const { agent, origin, folder } = plan;
  const mode = kind === "ask" ? plan.mode : excerpt(origin.mode, 40);
  const id = addMessage(journal, { ...origin, recipient: agent.name, kind, mode, text: entry.text });
  const isMirrored = config.mirror !== undefined && !(kind === "ask" && isInSessionsMirror(plan, services));
  const by = { name: origin.sender, via: face };
  const audited = mode === "advice" || !isRequestMode(mode)
    ? undefined
    : audit(journal, kind === "ask" ? "started" : "refused", by, { ...subjectOf(plan, entry), mode }, id);
  const kept = kind === "ask" ? entry.kept : [];
  if (kind === "ask") keepContext(journal, origin.thread, kept);
  const project = projectOf(environment.cwd);
  const localFolder = agent.host ? undefined : folder || undefined;
  addCall(journal, {
    ask: id,
    ...life,
    parent: origin.parent,
    isMirrored,
    audit: audited,
    lease: plan.assignment?.lease,
    host: agent.host,
    folder,
    worktree: plan.settings.worktree,
    workTree: kind === "ask" ? workTreeOf(plan, services) : undefined,
    project,
    folderProject: localFolder === environment.cwd ? project : localFolder && projectOf(localFolder),
    choices: plan.settings.choices ?? {},
    context: kept,
    earlierTry: kind === "ask" ? plan.request.earlierTry?.ask : undefined,
    hasSchema: plan.request.schema !== undefined,
    runsIn: runsIn(agent),
    isSteerable: canBeSteered(agent),
    waiter: kind === "ask" ? waiterOf(services) : undefined,
  });
  if (isMirrored) {
    const pair = `${origin.sender} → ${agent.name}`;
    const heading = kind === "ask"
      ? `❓ ${pair} · hop ${origin.hop}/${config.policy.maxHops} · ${mode}`
      : `⛔ ${pair}`;
    addToOutbox(journal, { thread: origin.thread, heading, content: id });
  }
  return id;
}

/**
 * Checks the guards and records the ask or its refusal in one transaction, which keeps the budgets exact however
 * many processes ask at once. A refusal is returned, since throwing it would undo an enclosing transaction. A
 * queued call is checked again when it starts.
 */
export function tryToAdmit(
  routes: Routes,
  entry: Entry,
  services: Services,
  start: "now" | "queued" = "now",
): Admission | HailError {
  const journal = services.journal();
  const { policy } = services.config;
  return journal.transaction(() => {
    const affordable = routes.length === 1
      ? routes
      : routes.filter(({ agent }) => !dailyCapRefusal(journal, agent));
    const plan = affordable.find(({ agent }) => start === "queued" || !isTurnTaken(journal, agent)) ??
      affordable[0] ?? routes[0];
    const { agent, origin, settings, request: { frozen } } = plan;
    if (frozen && !isUsable(journal, frozen.approval)) return new ApprovalGone(frozen.approval);
    const repeat = repeatRefusal(journal, plan.request.earlierTry?.ask);
    if (repeat) return repeat;
    const awaitsApproval = settings.needsApproval && !frozen;
    const awaitsCostTurn = start === "now" && !awaitsApproval && isTurnTaken(journal, agent);
    const refusal = policyRefusal(policy, origin, agent) ?? budgetRefusal(journal, policy, origin, agent) ??
      (awaitsCostTurn ? deadlockRefusal(services, origin, agent) : undefined) ??
      (awaitsApproval ? undefined : plan.assignment?.takeLease(origin.thread));
    if (refusal) {
      const text = masked(refusal instanceof GuardError ? refusal.reason : refusal.message);
      record(services, plan, { state: "refused" }, { ...entry, text });
      return refusal;
    }
    if (awaitsApproval) return new ApprovalNeeded(plan);
    const waitsInThread = followsOpenCall(journal, plan);
    const awaitsTurn = awaitsCostTurn || waitsInThread;
    const state = awaitsTurn || start === "queued" ? "queued" : "running";
    const askId = record(services, plan, { state, waitsInThread }, entry);
    if (frozen) useApproval(journal, frozen.approval, askId);
    return { askId, plan, fallbacks: routes.slice(routes.indexOf(plan) + 1), awaitsTurn };
  });
}

export function admit(routes: Routes, services: Services): Admission {
  const [{ request, settings }] = routes;
  const admission = services.journal().waitingAtMost(
    Math.ceil(Math.max(SHORT_WAIT_MS, settings.timeoutSeconds * 1000)),
    () => tryToAdmit(routes, entryOf(request), services),
  );
  wakeMirror(services);
  if (admission instanceof HailError) throw admission;
  return admission;
}

/**
 * A call only leaves a row in the outbox, and the daemon posts it, so no call ever waits for Telegram. A daemon that runs
 * finds new posts by itself. Without a token, they wait for a hail that has one.
 */
export function wakeMirror({ config, journal, runner, warn }: Services): void {
  if (!config.mirror?.hasToken || isDaemonRunning(journal().home)) return;
  startDaemon(runner, false).catch((error) => warn(`the Telegram mirror did not start: ${messageOf(error)}`));
}
