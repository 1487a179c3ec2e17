import { HailError } from "../../base/errors.ts";
import { clip } from "../../base/text/characters.ts";
import { type HumanSettings, loadHumanSettings } from "../../config/human.ts";
import { PERSON } from "../../config/names.ts";
import type { Services } from "../../core/services.ts";
import type { Actor } from "../../store/audit.ts";
import { uploadOf } from "../attachments.ts";
import { maskQuotedSecrets } from "../masked_content.ts";
import { type Draft, pose, type Posed } from "../open_question.ts";
import { type Answerer, withoutAnswer } from "../question_outcome.ts";

/** With its heading and its outcome, this fits one message of either messenger. */
const BODY_CHARACTERS = 1500;
/** The attachment that holds all of a longer text. */
export const WHOLE_TEXT_FILE = "request.txt";

export interface ApprovalQuestion {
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
  /** The asker shows it too. It then waits in the journal, for the page, even where no messenger may be told. */
  readonly isOnTerminalToo?: boolean;
}

export function approvalDraft(question: ApprovalQuestion, settings: HumanSettings): Draft {
  const { title, text, summary = text, yes, no, asker: label, thread, folder } = question;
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
    declineLabel: no,
    allowsText: false,
    approveVia: settings.approveVia,
    timeoutSeconds: question.timeoutSeconds ?? settings.approvalSeconds,
    label,
    folder,
    thread,
  };
}

/** As `telegram:42`. */
export function viaOf({ transport, user_id }: Answerer): string {
  return [transport === "cli" ? "terminal" : transport, user_id].filter(Boolean).join(":");
}

/** The person's own word. Throws a `HailError` if there is none: nobody to ask, no answer in time, or `signal`. */
export async function askForApproval(
  question: ApprovalQuestion,
  services: Omit<Services, "config">,
  signal: AbortSignal,
): Promise<{ isApproved: boolean; by: Actor }> {
  const settings = await loadHumanSettings(services.environment);
  const draft = approvalDraft(question, settings);
  const ask = (changes: Partial<Draft> = {}): Promise<Posed> =>
    pose({ ...draft, ...changes }, { ...services, settings }, signal);
  const posed = question.isOnTerminalToo
    ? await ask({ transports: [...settings.transports, "local"] }).catch(() =>
      ask({ transports: ["local"], channel: "messenger" })
    )
    : await ask();
  const outcome = await posed.outcome.finally(posed.release);
  const { status, choice, by } = outcome;
  if (!by) throw new HailError("refused", withoutAnswer(outcome, posed.request));
  return { isApproved: status === "answered" && choice === 0, by: { name: PERSON, via: viaOf(by) } };
}
