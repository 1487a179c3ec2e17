// An ask from the page: a new one, or a follow-up in a thread.

import { ATTACHMENT_BYTES, type HashedAttachment } from "../base/attachment.ts";
import { excerpt } from "../base/text/characters.ts";
import { type JsonObject, listAt, orAbsent, stringAt } from "../base/text/json.ts";
import { sendOrPrepare } from "../calls/approval/in_background.ts";
import { asAttachment } from "../calls/context.ts";
import { findAgent } from "../calls/find_agent.ts";
import { folderOf } from "../calls/follow_up.ts";
import type { AskRequest } from "../calls/request.ts";
import { planAsk } from "../calls/routes.ts";
import { cannotEdit } from "../calls/tasks/permission_warning.ts";
import { PERMISSION_LEVELS, type PermissionLevel } from "../config/agent.ts";
import { loadHumanSettings } from "../config/human.ts";
import { isExecution } from "../config/modes.ts";
import { PERSON } from "../config/names.ts";
import type { Services } from "../core/services.ts";
import { approvalWithRef } from "../store/approvals.ts";
import type { Journal } from "../store/journal.ts";
import { taskWithRef } from "../store/tasks.ts";
import { servicesIn } from "./ask_choices.ts";
import type { AskOutlook, Placed } from "./ask_wire.ts";
import { HttpRefusal, requiredText } from "./requests.ts";
import { shownText } from "./transcript.ts";

/** Room for all of a message's attachments in base64, and for its words. */
export const LARGEST_ASK_MIB = Math.ceil(ATTACHMENT_BYTES * 4 / 3 / 2 ** 20) + 1;

/** What `ref` started or prepared, whatever became of it. */
function earlierTry(journal: Journal, ref: string): Placed | undefined {
  const task = taskWithRef(journal, ref);
  if (task) return { thread: task.thread };
  const approval = approvalWithRef(journal, ref);
  return approval && { thread: approval.subject.thread, approval: approval.id };
}

function bytesOf(base64: string): Uint8Array {
  try {
    return Uint8Array.fromBase64(base64);
  } catch {
    return new Uint8Array();
  }
}

async function attachmentOf(photo: unknown): Promise<HashedAttachment> {
  const name = excerpt(stringAt(photo, "name") ?? "", 100) || "photo";
  const file = await asAttachment(name, bytesOf(stringAt(photo, "base64") ?? ""));
  if (!file) throw new HttpRefusal(400, `The photo ${name} is no PNG, JPEG, GIF or WebP. Choose another.`);
  return file;
}

export function permissionsIn({ permissions }: JsonObject): PermissionLevel | undefined {
  const level = PERMISSION_LEVELS.find((known) => known === permissions);
  if (level || permissions === undefined) return level;
  throw new HttpRefusal(400, `The permissions must be one of: ${PERMISSION_LEVELS.join(", ")}.`);
}

/** Full permissions say yes to every prompt, which a phone that may not approve cannot do. */
export async function checkMayAllow(
  { permissions, mode = "" }: Pick<AskRequest, "permissions" | "mode">,
  services: Services,
): Promise<void> {
  if (permissions !== "full" || isExecution(mode)) return;
  if ((await loadHumanSettings(services.environment)).approveVia.includes("phone")) return;
  const rule = "approve_via under [human] leaves out the phone, so it cannot give full permissions.";
  throw new HttpRefusal(403, `The setting ${rule} Choose Execute, and approve it elsewhere.`);
}

/** The request that the page's choices make, and the services of a person who stands in its folder. */
async function chosenAsk(
  body: JsonObject,
  message: string,
  given: Services,
): Promise<[AskRequest, Services]> {
  const name = requiredText(body, "agent");
  const agent = await findAgent(name, PERSON, given);
  const chosen = stringAt(body, "folder");
  const cwd = chosen ? folderOf(agent, chosen, given.environment) : undefined;
  const request: AskRequest = {
    agent: name,
    message,
    cwd,
    mode: stringAt(body, "mode"),
    thread: stringAt(body, "thread"),
    permissions: permissionsIn(body),
    worktree: body.worktree === true || undefined,
  };
  return [request, cwd && !agent.host ? servicesIn(cwd, given) : given];
}

/** What would come of an ask with these choices. Nothing is recorded, and no agent runs. */
export async function foreseeAsk(body: JsonObject, given: Services): Promise<AskOutlook> {
  const quiet = (): void => {};
  const [request, services] = await chosenAsk(body, "Any message", { ...given, warn: quiet, inform: quiet });
  const [plan] = await planAsk(request, services);
  return { cannotEdit: await cannotEdit(plan, services) };
}

/** The same `ref` again gives what it gave before, also after a restart of the daemon. */
export async function askFromPage(body: JsonObject, ref: string, given: Services): Promise<Placed> {
  const earlier = earlierTry(given.journal(), ref);
  if (earlier) return earlier;
  const [chosen, services] = await chosenAsk(body, requiredText(body, "message"), given);
  const attachments = orAbsent(await Promise.all(listAt(body, "photos").map(attachmentOf)));
  const request = { ...chosen, ref, attachments };
  await checkMayAllow(request, given);
  const warnings: string[] = [];
  const { thread, approval } = await sendOrPrepare(request, {
    ...services,
    warn: (warning) => void warnings.push(shownText(warning)),
    inform: given.warn,
  });
  return { thread, approval: approval?.id, warnings: orAbsent(warnings) };
}
