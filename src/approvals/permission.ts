import type { PermissionPrompt } from "../agents/permissions.ts";
import type { Plan } from "../calls/plan.ts";
import type { Services } from "../calls/services.ts";
import { messageOf } from "../errors.ts";
import { excerpt } from "../text/characters.ts";
import { visibleQuotation, visibleText } from "../text/visible_text.ts";
import { askForApproval } from "./approval_question.ts";
import { type Actor, audit, HAIL_ITSELF } from "../calls/audit.ts";
import { sha256 } from "../text/sha256.ts";

/** Takes a running agent's permission prompt to the person. Anything but their yes is a no. */
export async function askPermission(
  { tool, details }: PermissionPrompt,
  { agent, origin: { thread }, fresh: { job } }: Plan,
  services: Services,
  signal: AbortSignal,
): Promise<boolean> {
  const name = excerpt(visibleText(tool), 100);
  const folder = job.cwd ?? (agent.host ? "its home folder" : services.environment.cwd);
  const text = `On ${agent.host ?? Deno.hostname()}, in ${visibleText(folder)}:\n${
    visibleQuotation(details)
  }`;
  const subject = {
    agent: agent.name,
    mode: "permission",
    thread,
    message_sha256: sha256(`${tool}\n${details}`),
  };
  const unanswered = (error: unknown): { isApproved: boolean; by: Actor } => {
    if (!signal.aborted) {
      services.warn(`${agent.name} asked to use ${name}, and got no yes: ${messageOf(error)}`);
    }
    return { isApproved: false, by: HAIL_ITSELF };
  };
  const question = { title: `Let ${agent.name} use ${name}?`, text, yes: "Allow", asker: agent.name, thread };
  const { isApproved, by } = await askForApproval(question, services, signal).catch(unanswered);
  try {
    audit(services.journal(), isApproved ? "approved" : "rejected", by, subject);
    return isApproved;
  } catch (error) {
    return unanswered(error).isApproved;
  }
}
