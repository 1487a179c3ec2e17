import { HailError, messageOf } from "../base/errors.ts";
import { randomHex } from "../base/text/short_ids.ts";
import type { ChannelPolicy, Transport } from "../config/human.ts";
import { isName, PERSON, UNKNOWN_AGENT } from "../config/names.ts";
import { identify } from "../core/origin.ts";
import type { HumanServices } from "../core/services.ts";
import { waiterOf } from "../core/waiter.ts";
import { markWaiting } from "../runner/wait_marks.ts";
import type { Subject } from "../store/audit.ts";
import { followClock } from "../store/clock.ts";
import { addDecision, readDecision } from "../store/decisions.ts";
import { markDelivered } from "../store/deliveries.ts";
import { type Journal, SHORT_WAIT_MS } from "../store/journal.ts";
import { addMessage, masked } from "../store/messages.ts";
import { putOnPage } from "../store/page_notices.ts";
import { reapPayloads, recordPayload } from "../store/payloads.ts";
import type { QuestionOutcome } from "../store/question_outcome.ts";
import type { QuestionOrigin, QuestionRequest } from "../store/question_request.ts";
import { type Asker, attachQuestion, forgetAsker, readQuestion } from "../store/questions.ts";
import { ASKER_GONE, closeQuestion } from "../store/settle.ts";
import { isStopped } from "../store/threads.ts";
import { setWaiter, type Waiter } from "../store/waiters.ts";
import { addressesFor } from "./addresses.ts";
import { checkChannel } from "./channel.ts";
import { labelInContext, reportToHerdr } from "./herdr.ts";
import { type Content, hidesSomething, maskContent } from "./masked_content.ts";
import { exactOutcome, keepRequest } from "./question_files.ts";
import type { RelayOpening } from "./relay/protocol.ts";
import { checkRequest, threadText } from "./request.ts";
import { transportsFor } from "./transports.ts";
import { waitForAnswer } from "./wait_for_answer.ts";

/** What a face knows of a question. Whatever it leaves out comes from the settings. */
export interface QuestionDraft extends
  Content,
  Pick<
    QuestionRequest,
    "kind" | "allowsText" | "declineLabel" | "approveVia" | "source" | "bodyListsChoices"
  > {
  /** True for another try at a notice that its thread has already. */
  readonly isRepeat?: boolean;
  /** For a body that was cut from a longer text, which has to be masked before the cut. */
  readonly maskedBody?: string;
  readonly timeoutSeconds?: number;
  readonly transports?: readonly (Transport | "all")[];
  readonly channel?: ChannelPolicy;
  /** What the person sees as the asker's name. */
  readonly label?: string;
  readonly thread?: string;
  /** Where the asker works, if that is not where this process does. */
  readonly folder?: string;
  /** The approval or owner gate that it asks for. Without one, the question is a decision of its own. */
  readonly decision?: string;
  /** For a permission prompt: what the audit says that the answer was about. */
  readonly subject?: Subject;
}

export interface DatedOutcome extends QuestionOutcome {
  /** Unix seconds. */
  readonly at: number;
}

/** A question that is in the journal, and lives until it is released or this process ends. */
export interface HeldQuestion {
  readonly id: string;
  readonly thread: string;
  readonly request: QuestionRequest;
  /** Exact. A question whose signal aborts is withdrawn. */
  readonly outcome: Promise<DatedOutcome>;
  /** To be called once the outcome has been handed over. Never throws. */
  readonly release: () => Promise<void>;
}

function originOf(agent: string, folder: string | undefined, services: HumanServices): QuestionOrigin {
  const { variables, cwd } = services.environment;
  return {
    host: Deno.hostname(),
    user: variables.USER || variables.LOGNAME || undefined,
    cwd: folder || cwd,
    agent,
    workspace_id: variables.HERDR_WORKSPACE_ID || undefined,
    workspace_label: labelInContext(services),
    tab_id: variables.HERDR_TAB_ID || undefined,
    pane_id: variables.HERDR_PANE_ID || undefined,
  };
}

/** The name for the journal, where a script has only the label that it gave itself. */
export function senderFor(label: string | undefined): string {
  return label !== undefined && isName(label) && label !== PERSON ? label : UNKNOWN_AGENT;
}

/** A request that has no way to the person yet. Throws a `usage` error for one that cannot be asked. */
export function requestOf(
  draft: QuestionDraft,
  timeoutSeconds: number,
  origin: QuestionOrigin,
): QuestionRequest {
  const { kind, title, body, choices, allowsText, declineLabel, approveVia, uploads } = draft;
  const attachments = uploads.map(({ path, filename, size }) => ({ path, filename, size }));
  const content = { kind, title, body, choices, allowsText, declineLabel, approveVia, attachments };
  const { source, bodyListsChoices } = draft;
  const request = { ...content, source, bodyListsChoices, timeoutSeconds, transports: [], origin };
  checkRequest(request);
  return request;
}

interface NewQuestion extends Pick<QuestionDraft, "uploads" | "decision" | "subject" | "isRepeat"> {
  readonly id: string;
  /** Exact. */
  readonly request: QuestionRequest;
  readonly forChats: Content;
  readonly asker: Asker;
  readonly waiter?: Waiter;
  /** For a question that no process here holds: how long it stands. Without it, this process is its holder. */
  readonly seconds?: number;
}

/** Records a question, unless its id is there already. Throws `refused` in a stopped thread. */
export function createQuestion(journal: Journal, question: NewQuestion): void {
  const { id, request, uploads, forChats, asker, waiter, decision, subject, seconds } = question;
  // A notice may still tell of what became of a stopped thread's work.
  if (request.kind === "question" && isStopped(journal, asker.thread)) {
    throw new HailError(
      "refused",
      `thread ${asker.thread} was stopped, so nothing was asked. This is not an approval. Do not retry.`,
    );
  }
  const { title, body, choices } = forChats;
  const isMasked = hidesSomething(forChats, { ...request, uploads }) || undefined;
  const shown = { ...request, title, body, choices, isMasked, relayOpening: undefined, source: undefined };
  const text = masked(threadText(shown));
  // A question that is passed on has its files kept on the other machine.
  keepRequest(journal, id, request, request.relayHost ? [] : uploads, forChats.uploads);
  journal.transaction(() => {
    if (readQuestion(journal, id)) return;
    if (decision === undefined) {
      const created = followClock(journal);
      const kind = request.approveVia ? "permission" : request.kind;
      const life = seconds === undefined ? { holder: journal.locks.id } : { expires: created + seconds };
      addDecision(journal, { id, kind, sender: asker.sender, subject, created, ...life });
    } else {
      const current = readDecision(journal, decision);
      if (current?.state !== "awaiting" || current.isAsking) {
        throw new HailError("refused", `${decision} was decided or asked meanwhile.`);
      }
    }
    attachQuestion(journal, decision ?? id, { ...asker, id, request: shown });
    if (waiter) setWaiter(journal, id, waiter);
    recordPayload(journal, { kind: "question", id }, decision);
    if (!question.isRepeat) {
      addMessage(journal, { ...asker, recipient: PERSON, kind: request.kind, mode: "", text });
    }
    const { kind, transports } = request;
    const isForPage = kind === "notice" && transports.includes("page");
    if (isForPage) putOnPage(journal, id, transports.length === 1);
    if (transports.includes("local") || (isForPage && transports.length === 1)) markDelivered(journal, id);
  });
}

/** The asker is done with the question: it is withdrawn if it is open, and an exact answer is no longer kept. */
export function releaseQuestion(journal: Journal, id: string, reason: string): void {
  const release = (): void =>
    journal.transaction(() => {
      closeQuestion(journal, id, { status: "canceled", reason });
      forgetAsker(journal, id);
    });
  if (!journal.unlessBusy(SHORT_WAIT_MS, release)) journal.defer(release);
  reapPayloads(journal);
}

/** Routes, checks and masks a draft. Throws if it cannot be asked. `opening` is for a question that is passed on. */
export async function composeQuestion(
  draft: QuestionDraft,
  services: HumanServices,
): Promise<NewQuestion & { readonly opening?: RelayOpening }> {
  const { settings, environment: { variables } } = services;
  const label = draft.label || variables.HITL_AGENT || variables.HAIL_SELF || "agent";
  const origin = originOf(label, draft.folder, services);
  const timeoutSeconds = draft.timeoutSeconds ?? settings.timeoutSeconds;
  const checked = requestOf({ ...draft, title: draft.title.trim() }, timeoutSeconds, origin);
  await checkChannel(draft.channel, services);
  const isRelayed = settings.host !== undefined && draft.transports?.join() !== "local";
  const transports = isRelayed ? [] : transportsFor(draft, draft.transports ?? [], services);
  const request = isRelayed
    ? { ...checked, relayHost: settings.host }
    : { ...checked, transports, addresses: addressesFor(transports, services) };

  const { sender, thread, hop } = identify({ thread: draft.thread }, services);
  const asker: Asker = { thread, hop: hop - 1, sender: sender === PERSON ? senderFor(label) : sender };
  const { isRepeat, uploads, decision, subject, maskedBody: body = request.body } = draft;
  const forChats = maskContent({ ...request, body, uploads });
  const question = { id: randomHex(12), isRepeat, request, uploads, forChats, asker, decision, subject };
  if (!isRelayed) return question;
  const { openingOf } = await import("./relay/client.ts");
  return { ...question, ...openingOf(request, draft, forChats, thread) };
}

/** Records a question and sends it on its way. Throws, with nothing recorded, if it cannot be asked. */
export async function openQuestion(
  draft: QuestionDraft,
  services: HumanServices,
  signal: AbortSignal,
): Promise<HeldQuestion> {
  const question = await composeQuestion(draft, services);
  const { id, request, uploads, forChats, asker, opening } = question;
  const relay = opening &&
    new (await import("./relay/client.ts")).Relay(request.relayHost!, opening, services);
  const journal = services.journal();
  createQuestion(journal, { ...question, waiter: waiterOf(services) });
  if (
    request.kind === "notice" && !request.transports.includes("page") &&
    hidesSomething(forChats, { ...request, uploads })
  ) {
    services.warn("the notice holds a secret, which is masked for the chat. The person will not see it.");
  }
  const shown = reportToHerdr(id, request, services);
  const reason = (): string => signal.aborted ? messageOf(signal.reason) : ASKER_GONE;

  async function awaitOutcome(): Promise<DatedOutcome> {
    await relay?.withdrawAtDeath();
    await (relay ? relay.pass(signal) : waitForAnswer(id, services, signal));
    closeQuestion(journal, id, { status: "canceled", reason: reason() });
    const { outcome, ended } = readQuestion(journal, id)!;
    return { ...exactOutcome(journal, id, outcome!), at: ended! };
  }

  async function release(): Promise<void> {
    try {
      releaseQuestion(journal, id, reason());
      await Promise.all([shown.then(() => reportToHerdr(id, request, services)), relay?.withdraw()]);
    } catch (error) {
      services.warn(`question ${id} was not tidied away: ${messageOf(error)}`);
    }
  }
  const unmark = request.kind === "question" ? markWaiting(services.environment, asker) : undefined;
  return { id, thread: asker.thread, request, outcome: awaitOutcome().finally(unmark), release };
}
