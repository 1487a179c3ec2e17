import type { PermissionPrompt } from "../agents/permissions.ts";
import type { Plan } from "../calls/plan.ts";
import type { Services } from "../calls/services.ts";
import { messageOf } from "../errors.ts";
import { excerpt } from "../text/characters.ts";
import { visibleQuotation, visibleText } from "../text/visible_text.ts";
import { askForApproval } from "./approval_question.ts";
import { audit, HAIL_ITSELF } from "../calls/audit.ts";
import { sha256 } from "../text/sha256.ts";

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

/** Takes the prompt of an agent that hail runs to the person. Anything but their yes is a no. */
export async function askPermission(
  prompt: PermissionPrompt,
  { agent: { name: agent, host }, origin: { thread }, fresh: { job } }: Plan,
  services: Services,
  signal: AbortSignal,
): Promise<boolean> {
  const folder = job.cwd ?? (host ? "its home folder" : services.environment.cwd);
  const prompter: Prompter = { agent, thread, host, folder, unanswered: "rejected" };
  return await decidePermission(prompt, prompter, services, signal) === true;
}
