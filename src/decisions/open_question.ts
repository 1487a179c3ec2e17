import { messageOf } from "../base/errors.ts";
import { randomHex } from "../base/text/short_ids.ts";
import type { ChannelPolicy, Transport } from "../config/human.ts";
import { isName, PERSON, UNKNOWN_AGENT } from "../config/names.ts";
import { identify } from "../core/origin.ts";
import { markWaiting } from "../runner/wait_marks.ts";
import { addressesFor } from "./addresses.ts";
import type { Upload } from "./attachments.ts";
import { checkChannel } from "./channel.ts";
import { labelInContext, showInHerdr } from "./herdr.ts";
import { hidesSomething, maskContent } from "./masked_content.ts";
import { type Outcome, outcomeLine } from "./question_outcome.ts";
import {
  type Asker,
  closeQuestion,
  createQuestion,
  exactOutcome,
  openQuestions,
  readQuestion,
  releaseQuestion,
} from "./questions.ts";
import { checkRequest, type QuestionOrigin, type QuestionRequest } from "./request.ts";
import type { HumanServices } from "./services.ts";
import { transportsFor } from "./transports.ts";
import { attend } from "./wait_for_answer.ts";

/** What a face knows of a question. Whatever it leaves out comes from the settings. */
export interface Draft extends
  Pick<
    QuestionRequest,
    "kind" | "title" | "body" | "choices" | "allowsText" | "declineLabel" | "approveVia"
  > {
  readonly uploads: readonly Upload[];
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
}

export interface Ended extends Outcome {
  /** Unix seconds. */
  readonly at: number;
}

/** A question that is in the journal, and lives until it is released or this process ends. */
export interface Posed {
  readonly id: string;
  readonly thread: string;
  readonly request: QuestionRequest;
  /** Exact. A question whose signal aborts is withdrawn. */
  readonly outcome: Promise<Ended>;
  /** To be called once the outcome has been handed over. Never throws. */
  readonly release: () => Promise<void>;
}

function originOf(agent: string, services: HumanServices): QuestionOrigin {
  const { variables, cwd } = services.environment;
  return {
    host: Deno.hostname(),
    user: variables.USER || variables.LOGNAME || undefined,
    cwd,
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

function requestOf(draft: Draft, label: string, services: HumanServices): QuestionRequest {
  const {
    kind,
    title,
    body,
    choices,
    allowsText,
    uploads,
    timeoutSeconds = services.settings.timeoutSeconds,
  } = draft;
  const attachments = uploads.map(({ path, filename, size }) => ({ path, filename, size }));
  const request = {
    kind,
    title: title.trim(),
    body,
    choices,
    allowsText,
    declineLabel: draft.declineLabel,
    approveVia: draft.approveVia,
    attachments,
    timeoutSeconds,
    transports: [],
    origin: { ...originOf(label, services), ...(draft.folder && { cwd: draft.folder }) },
  };
  checkRequest(request);
  return request;
}

/** Records a question and sends it on its way. Throws, with nothing recorded, if it cannot be asked. */
export async function pose(draft: Draft, services: HumanServices, signal: AbortSignal): Promise<Posed> {
  const { settings, environment: { variables } } = services;
  const label = draft.label || variables.HITL_AGENT || variables.HAIL_SELF || "agent";
  const checked = requestOf(draft, label, services);
  await checkChannel(draft.channel, services);
  const isRelayed = settings.host !== undefined && draft.transports?.join() !== "local";
  const transports = isRelayed ? [] : transportsFor(draft, draft.transports ?? [], services);
  const request = isRelayed
    ? { ...checked, relayHost: settings.host }
    : { ...checked, transports, addresses: addressesFor(transports, services) };

  const { sender, thread, hop } = identify({ thread: draft.thread }, services);
  const asker: Asker = { thread, hop: hop - 1, sender: sender === PERSON ? senderFor(label) : sender };
  const relay = isRelayed
    ? new (await import("./relay/client.ts")).Relay(settings.host!, services)
    : undefined;
  const id = relay?.id ?? randomHex(12);
  const journal = services.journal();
  const { uploads, maskedBody: body = request.body } = draft;
  const forChats = maskContent({ ...request, body, uploads });
  createQuestion(journal, id, request, { uploads, forChats }, asker);
  if (request.kind === "notice" && hidesSomething(forChats, { ...request, uploads })) {
    services.warn("the notice holds a secret, which is masked for the chat. The person will not see it.");
  }

  const inHerdr = (ending?: string): Promise<void> =>
    request.kind === "notice"
      ? Promise.resolve()
      : showInHerdr(request, ending, () => openQuestions(journal).map((open) => open.request), services);
  const shown = inHerdr();
  const reason = (): string => signal.aborted ? messageOf(signal.reason) : "its asker has gone";

  async function awaitOutcome(): Promise<Ended> {
    if (relay) await relay.pass(request, { ...draft, forChats }, asker, signal);
    else await attend(id, services, signal);
    closeQuestion(journal, id, { status: "canceled", reason: reason() });
    const { outcome, ended } = readQuestion(journal, id)!;
    return { ...exactOutcome(journal, id, outcome!), at: ended! };
  }

  async function release(): Promise<void> {
    try {
      releaseQuestion(journal, id, reason());
      const ending = outcomeLine(readQuestion(journal, id)!.outcome!, request);
      await Promise.all([shown.then(() => inHerdr(ending)), relay?.withdraw()]);
    } catch (error) {
      services.warn(`question ${id} was not tidied away: ${messageOf(error)}`);
    }
  }
  const unmark = request.kind === "question" ? markWaiting(services.environment, asker) : undefined;
  return { id, thread, request, outcome: awaitOutcome().finally(unmark), release };
}
