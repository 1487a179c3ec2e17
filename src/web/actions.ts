// What the person can do from the page. Each acts as the person, through the same functions as any other face.

import { type JsonObject, listAt, stringAt } from "../base/text/json.ts";
import { denyApproval } from "../calls/approval/in_background.ts";
import { PERSON } from "../config/names.ts";
import { submitTypedPrompt } from "../live/typed_prompt.ts";
import type { Actor } from "../store/audit.ts";
import type { Device } from "../store/devices.ts";
import { recordPageReport } from "../store/page_delivery.ts";
import { markAlerts } from "../store/push_subscriptions.ts";
import { resumeThread, stopThread } from "../store/stop_orders.ts";
import { currentAlerts } from "./alerts.ts";
import { askFromPage, foreseeAsk } from "./ask_action.ts";
import type { AskOutlook, Placed } from "./ask_wire.ts";
import { answerCard, approveCard } from "./card_actions.ts";
import { clearMarks } from "./list_requests.ts";
import type { OpenPages } from "./open_pages.ts";
import type { PageContext } from "./page_context.ts";
import { pushActions } from "./push_actions.ts";
import type { AlertSettings, StandingAlerts } from "./push_wire.ts";
import { requiredText } from "./requests.ts";
import { applyWork, discardWork, followUp, markRead, retry } from "./talk_actions.ts";
import { sharedSession } from "./talk_reads.ts";
import type { ApplyResult, Said } from "./talk_wire.ts";

const REMEMBERED_REFS = 200;

type Result = Placed | AskOutlook | Said | ApplyResult | AlertSettings | StandingAlerts | void;
type Action = (body: JsonObject, device: Device) => Result | Promise<Result>;

function actorOf({ id }: Device): Actor {
  return { name: PERSON, via: `page:${id}` };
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
    "ask": once(async (body, _, ref) => askFromPage(body, ref, await services())),
    "foresee-ask": async (body) => foreseeAsk(body, await services()),
    "stop-thread": async (body, device) => {
      await stopThread(journal, requiredText(body, "thread"), actorOf(device), AbortSignal.abort());
    },
    "resume-thread": (body) => resumeThread(journal, requiredText(body, "thread"), PERSON),
    "answer": (body, device) => answerCard(journal, body, device),
    "approve": (body, device) => approveCard(context, body, actorOf(device)),
    deny,
    seen,
    "mark-read": (body) => clearMarks(journal, body),
    "alerts-standing": () => ({ tags: [...currentAlerts(context.hub, true).keys] }),
    ...pushActions(context),
  }));
}
