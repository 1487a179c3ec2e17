// Over MCP an approved request always runs as a task, so that it does not depend on the client that asked.

import { orAfter, settlesBefore, until } from "../base/async.ts";
import { HailError } from "../base/errors.ts";
import { utcTime } from "../base/text/times.ts";
import { type AskHere, decide, runIfApproved } from "../calls/approval/await_approval.ts";
import { type Prepared, readPrepared } from "../calls/approval/prepare.ts";
import { contextTexts, formSummaryOf } from "../calls/approval/preview.ts";
import { submit } from "../calls/submit.ts";
import { waitForTask } from "../calls/tasks/follow.ts";
import { asTask } from "../calls/tasks/send.ts";
import { loadHumanSettings } from "../config/human.ts";
import { actorOf } from "../core/origin.ts";
import type { Services } from "../core/services.ts";
import { recordWait } from "../core/waiter.ts";
import { isAway } from "../decisions/away_status.ts";
import { routeFor } from "../decisions/channel.ts";
import { transportsFor } from "../decisions/transports.ts";
import { type Approval, lookAtApproval, rejectApproval, whyEnded } from "../store/approvals.ts";
import { hasHolder, isOpen } from "../store/decisions.ts";
import { takesAnswers } from "../store/deliveries.ts";
import type { Journal } from "../store/journal.ts";
import { taskResult } from "./results.ts";
import type { Form, ToolContext, ToolResult } from "./tool.ts";

/** More than this is no use in a form. */
const FORM_UNITS = 20_000;

const FORM_HEAD_START_MS = 60_000;

/** This server's wait for a decision, up to the start of its task. */
interface ApprovalWait {
  readonly done: Promise<unknown>;
  readonly cancelled: AbortController;
  /** To be called when the client answers the form that it was sent as a call's result. */
  readonly onFormClosed?: () => void;
}

/** By approval. */
const waits = new Map<string, ApprovalWait>();

/** Whether the caller waits for the task's result, or only for its start. */
export type WaitFor = "result" | "start";

/** For a person who has closed the form, and sees only the call's progress. */
const waitWords = (id: string): string => `Waiting for your answer, on the phone or by: hail approve ${id}`;

function nextStep(approval: Approval, journal: Journal): string {
  const { id, problem } = approval;
  const ways = `hail_approve(approval="${id}"), or at a terminal: hail approve ${id}`;
  return hasHolder(journal, approval)
    ? `The person is being asked, and silence is not approval. Do not ask again: call hail_wait(task="${id}").`
    : `Nothing has run. ${problem ?? `Have the person confirm it: ${ways}`}`;
}

export function approvalResult(approval: Approval, journal: Journal): ToolResult {
  const { id, state: status, subject: { agent, thread, request_sha256 } } = approval;
  const next = isOpen(approval) ? nextStep(approval, journal) : undefined;
  const expires = utcTime(approval.expires);
  const headline = `approval ${id}: ${status} (agent ${agent}, thread ${thread}, until ${expires})`;
  return {
    text: next ? `${headline}\n${next}` : headline,
    data: { approval: id, task: approval.task ?? id, status, agent, thread, expires, request_sha256, next },
  };
}

/** Waits, until `deadline`, while somebody is asking the person, and then for the task that the approval became. */
export async function waitForApproval(
  id: string,
  { services, signal, watch, describeWait }: ToolContext,
  { waitFor = "result", deadline = orAfter(signal, services.config.mcpWaitSeconds), offset = 0 } = {},
): Promise<ToolResult> {
  const journal = services.journal();
  describeWait(waitWords(id));
  await until(() => !hasHolder(journal, lookAtApproval(journal, id)) || undefined, deadline);
  signal.throwIfAborted();
  const approval = lookAtApproval(journal, id);
  if (isOpen(approval)) return approvalResult(approval, journal);
  if (approval.task === undefined) throw whyEnded(approval);
  describeWait("Approved");
  watch(journal, { task: approval.task });
  if (waitFor === "result") recordWait(approval.task, services);
  const task = await waitForTask(
    journal,
    approval.task,
    waitFor === "result" ? deadline : AbortSignal.abort(),
  );
  signal.throwIfAborted();
  const result = taskResult(task, services, offset);
  return { ...result, data: { ...result.data, approval: id } };
}

/** Starts a wait that outlasts the tool call, for as long as the client is there. Undefined if the approval has one. */
function startWait(
  id: string,
  { services, disconnected, stayFor }: ToolContext,
  here?: AskHere,
  onFormClosed?: () => void,
): ApprovalWait | undefined {
  if (waits.has(id) || !isOpen(lookAtApproval(services.journal(), id))) return undefined;
  const prepared = readPrepared(services.journal(), id);
  const cancelled = new AbortController();
  const options = { here, signal: AbortSignal.any([disconnected, cancelled.signal]) };
  const done = runIfApproved(prepared, services, options, () => submit(prepared.request, services, asTask))
    .finally(() => waits.delete(id));
  waits.set(id, { done, cancelled, onFormClosed });
  // With no call waiting, the failure is in the approval's record.
  stayFor(done.catch(() => {}));
  return waits.get(id);
}

async function resultAfterWait(
  id: string,
  context: ToolContext,
  waitFor: WaitFor,
  wait: ApprovalWait | undefined,
): Promise<ToolResult> {
  const { services, signal, disconnected } = context;
  const deadline = orAfter(signal, services.config.mcpWaitSeconds);
  context.describeWait(waitWords(id));
  if (wait) {
    const hasEnded = await settlesBefore(wait.done, deadline);
    if (signal.aborted) wait.cancelled.abort(signal.reason);
    // A cancel ends the request, as Ctrl-C does. A client that has only gone may come back for it.
    if (signal.aborted && !disconnected.aborted) rejectApproval(services.journal(), id, actorOf(services));
    if (hasEnded) await wait.done;
  }
  return await waitForApproval(id, context, { waitFor, deadline });
}

/** An agent that hail started has nobody at its client. */
export async function hasPersonAtClient({ client, services }: ToolContext): Promise<boolean> {
  const { environment } = services;
  return client.showsForms && !environment.variables.HAIL_MODE &&
    (await loadHumanSettings(environment)).approveVia.includes("client");
}

/** Whether the person is away, with a phone on which they can approve. */
async function isWithPhone({ services }: ToolContext): Promise<boolean> {
  if (!isAway(services.environment)) return false;
  const human = { ...services, settings: await loadHumanSettings(services.environment) };
  try {
    return (await routeFor(undefined, human)).channel === "messenger" &&
      transportsFor({ kind: "question", approveVia: human.settings.approveVia }, [], human)
        .some((name) => name !== "local" && takesAnswers(name));
  } catch {
    return false;
  }
}

function formFor(prepared: Prepared): Form {
  const { approval: { id }, preview: { title } } = prepared;
  const summary = formSummaryOf(prepared, id);
  const whole = [summary, ...contextTexts(prepared)].join("\n\n");
  const text = whole.length <= FORM_UNITS
    ? whole
    : `${summary}\n\nThe context is too long for this form. Read it with: hail approvals ${id}`;
  return { approval: id, message: `${title}\n${text}` };
}

const viaForm = ({ face }: Services): string => `${face}:form`;

/** Once the form is not needed, it is closed through Codex's daemon. Only Codex names its conversation with a call. */
function askByForm(id: string, services: Services, waitForForm: AskHere["ask"]): AskHere {
  const { conversation, environment } = services;
  const ask: AskHere["ask"] = async (signal) => {
    const isApproved = await waitForForm(signal);
    if (signal.aborted && conversation !== undefined) {
      import("../live/drivers/codex/approval_form.ts")
        .then(({ closeApprovalForm }) => closeApprovalForm(id, conversation, environment)).catch(() => {});
    }
    return isApproved;
  };
  return { via: viaForm(services), headStartMs: FORM_HEAD_START_MS, ask };
}

/** Has the person decide, at the client or else on their phone, and runs the request on a yes. */
export async function confirm(
  id: string,
  context: ToolContext,
  waitFor: WaitFor,
): Promise<ToolResult | Form> {
  const { client: { answer, showForm }, services } = context;
  const journal = services.journal();
  const isAtClient = await hasPersonAtClient(context);
  if (answer && answer.approval !== id) {
    throw new HailError("refused", `the form was not about ${id}. Nothing ran.`);
  }
  const isUnasked = isAtClient && !answer && lookAtApproval(journal, id).state === "awaiting";
  // Not every client can withdraw a form. After a yes on the phone, it would hold the agent until the person is back.
  if (isUnasked && !await isWithPhone(context)) {
    const form = formFor(readPrepared(journal, id));
    if (showForm) {
      const here = askByForm(id, services, (signal) => showForm(form, signal));
      return await resultAfterWait(id, context, waitFor, startWait(id, context, here));
    }
    // No call is open while this form is, and the phone must be asked all the same.
    const closed = Promise.withResolvers<void>();
    const here = askByForm(
      id,
      services,
      (signal) => settlesBefore(closed.promise, signal).then(() => undefined),
    );
    startWait(id, context, here, closed.resolve);
    return form;
  }
  if (isAtClient && answer?.isApproved !== undefined) {
    await decide(id, answer.isApproved, viaForm(services), services);
  }
  const besideForm = answer && waits.get(id);
  besideForm?.onFormClosed?.();
  return await resultAfterWait(id, context, waitFor, besideForm ?? startWait(id, context));
}
