// Asking the person for a yes or a no: for an approval, an owner gate or an agent's permission prompt.

import type { PermissionPrompt } from "../../agents/permissions.ts";
import { HailError, messageOf } from "../../base/errors.ts";
import { clip, excerpt } from "../../base/text/characters.ts";
import { visibleText } from "../../base/text/quoting.ts";
import { sha256 } from "../../base/text/sha256.ts";
import { type HumanSettings, loadHumanSettings } from "../../config/human.ts";
import type { Services } from "../../core/services.ts";
import { audit, HAIL_ITSELF, type Subject } from "../../store/audit.ts";
import { withoutAnswer } from "../../store/question_outcome.ts";
import type { BodySource } from "../../store/question_request.ts";
import { recordPendingAnswer } from "../../store/settle.ts";
import { uploadOf } from "../attachments.ts";
import { maskQuotedSecrets } from "../masked_content.ts";
import { openQuestion, type QuestionDraft } from "../open_question.ts";

/** With its heading and its outcome, this fits one message of either messenger. */
const BODY_CHARACTERS = 1500;
/** The attachment that holds all of a longer text. */
export const WHOLE_TEXT_FILE = "request.txt";

export interface ApprovalQuestion extends Pick<QuestionDraft, "decision" | "subject" | "source"> {
  readonly title: string;
  readonly text: string;
  /** For the message and the journal, in place of a text that holds files. */
  readonly summary?: string;
  /** The label of the button that says yes. */
  readonly yes: string;
  readonly no?: string;
  readonly asker: string;
  readonly thread?: string;
  readonly folder?: string;
  /** By default `[human] approval_timeout`. */
  readonly timeoutSeconds?: number;
  /** Takes the question to the person, in place of the usual ways. */
  readonly open?: typeof openQuestion;
}

export function approvalDraft(question: ApprovalQuestion, settings: HumanSettings): QuestionDraft {
  const { title, text, summary = text, yes, no, asker: label, thread, folder, decision, subject } = question;
  const isWhole = clip(summary, BODY_CHARACTERS) === text;
  const startOf = (whole: string): string =>
    `${clip(whole, BODY_CHARACTERS)}\n\nThat is only the start. All of it is in ${WHOLE_TEXT_FILE}.`;
  return {
    kind: "question",
    title,
    body: isWhole ? text : startOf(summary),
    maskedBody: isWhole ? undefined : startOf(maskQuotedSecrets(summary)),
    uploads: isWhole ? [] : [uploadOf(WHOLE_TEXT_FILE, new TextEncoder().encode(text))],
    choices: [{ id: "approve", label: yes, style: "primary" }],
    source: question.source,
    declineLabel: no,
    allowsText: false,
    approveVia: settings.approveVia,
    timeoutSeconds: question.timeoutSeconds ?? settings.approvalSeconds,
    label,
    folder,
    thread,
    decision,
    subject,
  };
}

/**
 * The person's own yes or no, once it is recorded with its effect. Throws a `HailError` if there is none: nobody to
 * ask, no answer in time, or `signal`.
 */
export async function askForApproval(
  question: ApprovalQuestion,
  services: Omit<Services, "config">,
  signal: AbortSignal,
): Promise<boolean> {
  const settings = await loadHumanSettings(services.environment);
  const draft = approvalDraft(question, settings);
  const held = await (question.open ?? openQuestion)(draft, { ...services, settings }, signal);
  const outcome = await held.outcome.finally(held.release);
  if (!outcome.by) throw new HailError("refused", withoutAnswer(outcome, held.request));
  // An answer that came under another program's lock may not be acted on before it is in the audit.
  recordPendingAnswer(services.journal(), held.id);
  return outcome.status === "answered" && outcome.choice === 0;
}

/** The agent whose prompt it is. */
export interface Prompter extends Pick<ApprovalQuestion, "open"> {
  readonly agent: string;
  readonly thread: string;
  /** Absent for this machine. */
  readonly host?: string;
  readonly folder: string;
  /** What the audit says where the person says nothing: `expired` if the prompt then stays open elsewhere. */
  readonly unanswered: "rejected" | "expired";
}

/** What the audit says of a permission prompt. */
export function permissionSubject(
  { tool, details }: PermissionPrompt,
  { agent, thread }: Pick<Prompter, "agent" | "thread">,
): Subject {
  return { agent, mode: "permission", thread, message_sha256: sha256(`${tool}\n${details}`) };
}

export function promptSource(
  { tool, details, fields }: PermissionPrompt,
  folder: string,
  host?: string,
): BodySource {
  return { kind: "tool", tool, input: fields ? JSON.stringify(fields) : details, folder, host };
}

/** The person's yes or no to a permission prompt, once it is in the audit. Otherwise undefined. Never throws. */
export async function decidePermission(
  prompt: PermissionPrompt,
  prompter: Prompter,
  services: Omit<Services, "config">,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  const { agent, thread, host = Deno.hostname(), folder, unanswered, open } = prompter;
  const name = excerpt(visibleText(prompt.tool), 100);
  const { storedQuotation } = await import("../prompt_text.ts");
  const text = `On ${host}, in ${visibleText(folder)}:\n${storedQuotation(prompt, folder)}`;
  const subject = permissionSubject(prompt, prompter);
  const report = (error: unknown): undefined => {
    if (!signal.aborted) services.warn(`${agent} asked to use ${name}, and got no yes: ${messageOf(error)}`);
  };
  const question = {
    title: `Let ${agent} use ${name}?`,
    text,
    source: promptSource(prompt, folder, prompter.host),
    yes: "Allow",
    asker: agent,
    thread,
    subject,
    open,
  };
  const isAllowed = await askForApproval(question, services, signal).catch(report);
  try {
    if (isAllowed === undefined) audit(services.journal(), unanswered, HAIL_ITSELF, subject);
  } catch (error) {
    report(error);
  }
  return isAllowed;
}
