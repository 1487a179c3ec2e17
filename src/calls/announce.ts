import { excerpt } from "../base/text/characters.ts";
import { typedDuration } from "../base/text/times.ts";
import type { Agent } from "../config/agent.ts";
import { isReadOnly } from "../config/modes.ts";
import { PERSON } from "../config/names.ts";
import type { Services } from "../core/services.ts";
import { hasAnyConversation } from "../store/conversations.ts";
import { folderOf } from "./follow_up.ts";
import type { Attempt, Plan } from "./plan.ts";

/** What the call has from its thread, and its caller would not expect from the command alone. */
function keptFromThread(plan: Plan, services: Services): string[] {
  const { agent, origin, request, mode, folder, settings, inherited = {} } = plan;
  const here = agent.host ? agent.cwd : folderOf(agent, ".", services.environment);
  const usualMode = origin.sender === PERSON ? agent.defaultMode ?? "action" : "advice";
  const { options, timeoutSeconds, permissions } = inherited;
  return [
    settings.worktree
      ? inherited.worktree && "in the worktree"
      : !request.cwd && inherited.cwd && folder !== here && `in ${folder}`,
    !request.mode && inherited.mode && mode !== usualMode && `in ${mode} mode`,
    !request.options?.model && options?.model && `with the model ${settings.options?.model}`,
    !request.permissions && permissions && !isReadOnly(mode) && `with ${permissions} permissions`,
    !request.check && settings.check && `with the check "${excerpt(settings.check, 60)}"`,
    !request.timeoutSeconds && timeoutSeconds && `for up to ${typedDuration(settings.timeoutSeconds)}`,
  ].filter((phrase) => typeof phrase === "string");
}

/** Tells the caller what is special about how its call will run. */
export function announce(plan: Plan, services: Services): void {
  const { agent, origin: { sender, mode: wanted }, mode, remarks, request, conversationKey, followUp } = plan;
  const { warn, inform = warn } = services;
  const kept = keptFromThread(plan, services);
  if (kept.length > 0) inform(`as earlier in this thread, ${agent.name} runs ${kept.join(", ")}.`);
  if (plan.inherited?.hasLostFolder && !request.cwd && !agent.cwd) {
    inform(
      `this thread is from before hail recorded folders, so ${agent.name} runs in ${plan.folder}. For another: --cwd`,
    );
  }
  if (
    request.thread && conversationKey && !followUp && !request.council &&
    hasAnyConversation(services.journal(), conversationKey)
  ) {
    inform(
      `${agent.name} starts a new session, with the thread's context and replies but not its tool results.`,
    );
  }
  remarks.forEach((remark) => warn(remark));
  if (wanted === "action" && mode !== wanted) {
    warn(`${sender} was asked for advice only, so this call is in advice mode too.`);
  }
}

export function warnOfLeftOut(
  { name }: Agent,
  { history }: Attempt,
  { warn, inform = warn }: Services,
): void {
  const again = history.attachments?.map((file) => excerpt(file.name, 60)).join(", ");
  if (again) inform(`${name} also gets this thread's ${again}.`);
  if (history.leftOut) warn(`${name} is told of this thread without ${history.leftOut}.`);
  if (history.untold) {
    warn(`${name} is not told of your last request in this thread, which ${history.untold}.`);
  }
}
