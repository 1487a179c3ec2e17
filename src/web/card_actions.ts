// The person's answers to cards.

import { type JsonObject, stringAt } from "../base/text/json.ts";
import { approveAndSend, checkCanRun } from "../calls/approval/in_background.ts";
import { loadHumanSettings } from "../config/human.ts";
import { severalAsText } from "../decisions/agent_question.ts";
import { answer, NOT_BY_PHONE } from "../decisions/answering.ts";
import { exactRequest } from "../decisions/question_files.ts";
import type { Reaction } from "../messengers/messenger.ts";
import { lookAtApproval } from "../store/approvals.ts";
import type { Actor } from "../store/audit.ts";
import type { Device } from "../store/devices.ts";
import type { Journal } from "../store/journal.ts";
import { readQuestion } from "../store/questions.ts";
import { markCardSeen } from "../store/thread_lists.ts";
import type { Placed } from "./ask_wire.ts";
import type { PageContext } from "./page_context.ts";
import { HttpRefusal, requiredText } from "./requests.ts";

/** The ticked options, and then any typed words. */
function several(journal: Journal, id: string, picks: readonly unknown[], text = ""): Reaction {
  // Of a question that has ended the options are gone, and `answer` says how it ended.
  if (readQuestion(journal, id)?.outcome) return { text };
  const source = exactRequest(journal, id)?.source;
  const options = source?.kind === "options" && source.allowsSeveral ? source.options : [];
  const labels = picks.flatMap((pick) => typeof pick === "number" ? options[pick]?.label ?? [] : []);
  if (labels.length < picks.length) throw new HttpRefusal(400, "This question has no such choices to tick.");
  return { text: severalAsText(text.trim() === "" ? labels : [...labels, text]) };
}

function reactionIn(journal: Journal, id: string, body: JsonObject): Reaction {
  const { choice, choices, declines } = body;
  const text = stringAt(body, "text");
  if (declines === true) return { declines };
  if (typeof choice === "number") return { choice };
  if (Array.isArray(choices)) return several(journal, id, choices, text);
  if (text !== undefined) return { text };
  throw new HttpRefusal(400, "Give a choice or a text, or decline.");
}

/** A yes that starts a request gives its thread. */
export function answerCard(journal: Journal, body: JsonObject, device: Device): Placed | undefined {
  const id = requiredText(body, "id");
  const reaction = reactionIn(journal, id, body);
  const objection = answer(journal, id, reaction, {
    transport: "page",
    user_id: device.id,
    username: device.name,
  });
  if (objection) throw new HttpRefusal(objection === NOT_BY_PHONE ? 403 : 409, objection);
  const question = readQuestion(journal, id);
  if (question) markCardSeen(journal, question.thread);
  return question?.kind === "approval" && "choice" in reaction ? { thread: question.thread } : undefined;
}

export async function approveCard(context: PageContext, body: JsonObject, by: Actor): Promise<Placed> {
  const id = requiredText(body, "id");
  const services = await context.services();
  if (!(await loadHumanSettings(services.environment)).approveVia.includes("phone")) {
    throw new HttpRefusal(403, NOT_BY_PHONE);
  }
  // A phone that lost the response taps again.
  const { state, subject: { thread } } = lookAtApproval(context.journal, id);
  if (state === "used") return { thread };
  // A yes that was recorded would still stand once the obstacle had gone.
  await checkCanRun(id, services);
  return { thread: await approveAndSend(id, by, services) };
}
