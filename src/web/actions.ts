// What the person can do from the page. Each acts as the person, through the same functions as any other face.

import { type JsonObject, listAt, stringAt } from "../base/text/json.ts";
import { approveAndSend, denyApproval, sendOrPrepare } from "../calls/approval/in_background.ts";
import { readPrepared } from "../calls/approval/prepare.ts";
import { loadHumanSettings } from "../config/human.ts";
import { PERSON } from "../config/names.ts";
import { answer, NOT_BY_PHONE } from "../decisions/answering.ts";
import { submitTypedPrompt } from "../live/typed_prompt.ts";
import type { Reaction } from "../messengers/messenger.ts";
import { openApprovals } from "../store/approvals.ts";
import type { Actor } from "../store/audit.ts";
import type { Device } from "../store/devices.ts";
import type { Journal } from "../store/journal.ts";
import { recordPageReport } from "../store/page_delivery.ts";
import { markAlerts } from "../store/push_subscriptions.ts";
import { resumeThread, stopThread } from "../store/stop_orders.ts";
import { taskWithRef } from "../store/tasks.ts";
import { clearMarks } from "./list_requests.ts";
import type { OpenPages } from "./open_pages.ts";
import type { PageContext } from "./page_context.ts";
import { pushActions } from "./push_actions.ts";
import type { AlertSettings } from "./push_wire.ts";
import { HttpRefusal, requiredText } from "./requests.ts";
import { applyWork, discardWork, followUp, markRead, retry } from "./talk_actions.ts";
import { sharedSession } from "./talk_reads.ts";
import type { ApplyResult, Said } from "./talk_wire.ts";

const REMEMBERED_REFS = 200;

/** `thread` is where the work can be followed. */
type Result = { readonly thread: string } | Said | ApplyResult | AlertSettings | void;
type Action = (body: JsonObject, device: Device) => Result | Promise<Result>;

function actorOf({ id }: Device): Actor {
  return { name: PERSON, via: `page:${id}` };
}

function reactionIn({ choice, text, declines }: JsonObject): Reaction {
  if (declines === true) return { declines };
  if (typeof choice === "number") return { choice };
  if (typeof text === "string") return { text };
  throw new HttpRefusal(400, "Give a choice or a text, or decline.");
}

/** The thread of what `ref` started or prepared, whatever became of it. */
function threadOfRef(journal: Journal, ref: string): string | undefined {
  const task = taskWithRef(journal, ref);
  if (task) return task.thread;
  return openApprovals(journal).find(({ id }) => {
    try {
      return readPrepared(journal, id).request.ref === ref;
    } catch {
      // It has ended, or can never run.
      return false;
    }
  })?.subject.thread;
}

export function pageActions(context: PageContext, pages: OpenPages): ReadonlyMap<string, Action> {
  const { journal, hub, services } = context;
  const recent = new Map<string, Promise<Result>>();

  /** A phone that lost the response sends the same ref again, and gets the first one's result. */
  function once(action: (body: JsonObject, device: Device, ref: string) => Promise<Result>): Action {
    return (body, device) => {
      const ref = `page:${requiredText(body, "ref").slice(0, 50)}`;
      const result = recent.get(ref) ?? action(body, device, ref);
      recent.set(ref, result);
      result.catch(() => recent.delete(ref));
      if (recent.size > REMEMBERED_REFS) recent.delete(recent.keys().next().value!);
      return result;
    };
  }

  async function prompt(body: JsonObject, device: Device, ref: string): Promise<void> {
    const session = sharedSession(context, requiredText(body, "session"));
    const ifBusy = body.ifBusy === "queue" ? "queue" : "steer";
    const typed = { message: requiredText(body, "text"), device: device.name, ifBusy, ref } as const;
    await submitTypedPrompt(hub, session, typed, await services());
    pages.notePrompt(session.id, device.id);
  }

  async function ask(body: JsonObject, _: Device, ref: string): Promise<Result> {
    const earlier = threadOfRef(journal, ref);
    if (earlier) return { thread: earlier };
    const [agent, message] = [requiredText(body, "agent"), requiredText(body, "message")];
    const request = { agent, message, ref, mode: stringAt(body, "mode"), thread: stringAt(body, "thread") };
    return { thread: (await sendOrPrepare(request, await services())).thread };
  }

  function answerCard(body: JsonObject, device: Device): void {
    const [id, reaction] = [requiredText(body, "id"), reactionIn(body)];
    const by = { transport: "page", user_id: device.id, username: device.name };
    const objection = answer(journal, id, reaction, by);
    if (objection) throw new HttpRefusal(objection === NOT_BY_PHONE ? 403 : 409, objection);
  }

  async function approve(body: JsonObject, device: Device): Promise<Result> {
    const id = requiredText(body, "id");
    const given = await services();
    if (!(await loadHumanSettings(given.environment)).approveVia.includes("phone")) {
      throw new HttpRefusal(403, NOT_BY_PHONE);
    }
    return { thread: await approveAndSend(id, actorOf(device), given) };
  }

  function deny(body: JsonObject, device: Device): void {
    denyApproval(journal, requiredText(body, "id"), actorOf(device));
  }

  /** The page's own word, since a stream looks open for minutes after a phone has lost its network. */
  function seen(body: JsonObject, device: Device): void {
    const idsAt = (key: string): string[] => listAt(body, key).filter((id) => typeof id === "string");
    recordPageReport(journal, {
      page: `${device.id} ${stringAt(body, "page")?.slice(0, 40) ?? ""}`,
      turn: typeof body.turn === "number" ? body.turn : 0,
      shown: idsAt("ids"),
      unanswered: idsAt("unanswered"),
    });
    markAlerts(journal, device.id, idsAt("ids"), "told");
  }

  return new Map(Object.entries<Action>({
    "prompt": once(prompt),
    "stop": (body) => hub.stop(sharedSession(context, requiredText(body, "session")).id),
    "follow-up": once((body, _, ref) => followUp(context, body, ref)),
    "read-thread": (body) => markRead(context, body),
    "apply": (body) => applyWork(context, body),
    "discard": (body) => discardWork(context, body),
    "retry": (body) => retry(context, body),
    "ask": once(ask),
    "stop-thread": async (body, device) => {
      await stopThread(journal, requiredText(body, "thread"), actorOf(device), AbortSignal.abort());
    },
    "resume-thread": (body) => resumeThread(journal, requiredText(body, "thread"), PERSON),
    "answer": answerCard,
    approve,
    deny,
    seen,
    "mark-read": (body) => clearMarks(journal, body),
    ...pushActions(context),
  }));
}
