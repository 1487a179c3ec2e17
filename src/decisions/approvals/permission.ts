import type { PermissionPrompt } from "../../agents/permissions.ts";
import { messageOf } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { sha256 } from "../../base/text/sha256.ts";
import { visibleQuotation, visibleText } from "../../base/text/quoting.ts";
import type { Services } from "../../core/services.ts";
import { audit, HAIL_ITSELF } from "../../store/audit.ts";
import { askForApproval } from "./approval_question.ts";

/** The agent whose prompt it is. */
export interface Prompter {
  readonly agent: string;
  readonly thread: string;
  /** Absent for this machine. */
  readonly host?: string;
  readonly folder: string;
  /** What the audit says where the person says nothing: `expired` if the prompt then stays open elsewhere. */
  readonly unanswered: "rejected" | "expired";
}

/** The person's yes or no to a permission prompt, once it is in the audit. Otherwise undefined. Never throws. */
export async function decidePermission(
  { tool, details }: PermissionPrompt,
  { agent, thread, host = Deno.hostname(), folder, unanswered }: Prompter,
  services: Omit<Services, "config">,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  const name = excerpt(visibleText(tool), 100);
  const text = `On ${host}, in ${visibleText(folder)}:\n${visibleQuotation(details)}`;
  const subject = { agent, mode: "permission", thread, message_sha256: sha256(`${tool}\n${details}`) };
  const report = (error: unknown): undefined => {
    if (!signal.aborted) services.warn(`${agent} asked to use ${name}, and got no yes: ${messageOf(error)}`);
  };
  const question = { title: `Let ${agent} use ${name}?`, text, yes: "Allow", asker: agent, thread };
  const answer = await askForApproval(question, services, signal).catch(report);
  try {
    const event = !answer ? unanswered : answer.isApproved ? "approved" : "rejected";
    audit(services.journal(), event, answer?.by ?? HAIL_ITSELF, subject);
    return answer?.isApproved;
  } catch (error) {
    return report(error);
  }
}
