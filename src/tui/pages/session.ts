// A live session's transcript, with the keys that prompt, stop and share it.

import { Steps } from "../../base/steps.ts";
import { shareSession, steerSession, stopSession } from "../../live/controls.ts";
import { decisionsOf, heldWords } from "../../live/needs.ts";
import { isConnected, isInTurn, listSessions } from "../../live/sessions.ts";
import { entryOf, LiveDraft } from "../../live/transcript.ts";
import { EventFollower, seqsAfter, type StoredEvent } from "../../store/events.ts";
import type { LiveSession } from "../../store/live_sessions.ts";
import { heading, type Paragraph, remark } from "../drawing/paragraphs.ts";
import { stamp } from "../drawing/stamps.ts";
import type { Action, Page, Prompt, ScreenContext } from "../parts.ts";
import { picker } from "../prompts/picker.ts";
import { textPrompt } from "../prompts/text_prompt.ts";
import { arriving, speaker, stepParagraphs, turn, Turns, YOU } from "./turns.ts";

const NOT_SHARED = "This session is not shared. To share it, press S.";

/** Each event is read alone, so a step shows as it starts, and its tool's name again if it goes badly. */
function eventBlock(event: StoredEvent, { name, dir }: LiveSession, now: number): Paragraph[] {
  const { ts, role, text, from, ending } = entryOf(event);
  if (role === "user") return turn([from ? speaker(from) : YOU], stamp(ts, now), text);
  if (role === "assistant") return text ? turn([speaker(name)], stamp(ts, now), text) : [];
  if (ending) return turn([{ text: "no reply", color: "red" }], stamp(ts, now), text);
  if (event.kind === "notice" || event.kind === "prompt") {
    return turn([{ text: role, color: "blue" }], stamp(ts, now), text, { dim: true });
  }
  const step = event.kind === "permission" ? undefined : new Steps(dir).take(event);
  if (!step || step.state === "done") return [];
  return stepParagraphs(step.state === "running" ? { ...step, state: "done" } : step);
}

/** What follows the last event. */
function present({ journal }: ScreenContext, session: LiveSession, draft: string): Paragraph[] {
  const { name, state } = session;
  if (state === "busy") return arriving(name, "working", draft);
  if (state === "held") return remark(heldWords(session));
  if (state !== "waiting") return remark(`(${state})`);
  const how = decisionsOf(journal, session).length > 0 ? "Press w." : "Answer in its terminal, or press w.";
  return [heading(`? This waits for you. ${how}`, { color: "yellow" })];
}

function sessionPrompt(screen: ScreenContext, session: LiveSession, current: () => LiveSession): Prompt {
  const { name } = session;
  let ifBusy: "steer" | "queue" = "steer";
  const prompt = textPrompt(screen, { title: name, draft: `live ${name}` }, async (message) => {
    screen.config.checkCanSend();
    screen.say((await steerSession(session, { message, ifBusy }, screen.services(), screen.signal)).text);
  });
  return {
    ...prompt,
    get title() {
      if (!isInTurn(current())) return `Prompt ${name}`;
      return ifBusy === "steer" ? `Steer ${name}` : `Queue for ${name}`;
    },
    hints: prompt.hints.toSpliced(1, 0, ["tab", "steer or queue"]),
    take(key) {
      if (key.name !== "tab") return prompt.take(key);
      ifBusy = ifBusy === "steer" ? "queue" : "steer";
    },
  };
}

function actionsOn(screen: ScreenContext, current: () => LiveSession): Action[] {
  const session = current();
  const { name, isShared } = session;
  const { signal } = screen;
  const toggle = async (): Promise<void> =>
    screen.say(await shareSession(session, !isShared, screen.services(), signal));
  // What has left the agent cannot be called back, so a stray key must not share it.
  const confirm = (): void =>
    screen.ask(picker(`Share ${name}, with its conversation so far?`, [
      { label: "No", choose() {} },
      { label: "Yes", choose: toggle },
    ]));
  if (!isShared) return [{ keys: ["S"], label: "share", run: confirm }];
  const write = (): void => screen.ask(sessionPrompt(screen, session, current));
  const stop = async (): Promise<void> => screen.say(await stopSession(session, screen.services(), signal));
  const label = isInTurn(session) ? "steer" : "prompt";
  return [
    ...isConnected(session) ? [{ keys: ["r", "i", "t"], label, needsPage: true, run: write }] : [],
    ...isInTurn(session) ? [{ keys: ["x"], label: "stop", run: stop }] : [],
    { keys: ["S"], label: "unshare", run: toggle },
  ];
}

export function sessionPage(screen: ScreenContext, opened: LiveSession): Page {
  const { journal } = screen;
  const { id, name } = opened;
  const draft = new LiveDraft(screen.environment, id, () => screen.update());
  const current = (): LiveSession =>
    listSessions(journal).find((session) => session.id === id) ??
      { ...opened, state: "ended", isShared: false };
  const turns = new Turns((seq) =>
    new EventFollower(journal, { session: id }, seq - 1).read(1)
      .flatMap((event) => eventBlock(event, opened, journal.clock.now()))
  );
  const cursor = (): number => turns.ids.at(-1) ?? 0;
  return {
    key: id,
    title: name,
    follows: true,
    open: () => "end",
    content() {
      const session = current();
      if (!session.isShared) return [remark(NOT_SHARED)];
      turns.append(seqsAfter(journal, id, cursor()));
      return turns.followedBy(
        present(screen, session, session.state === "busy" ? draft.after(cursor()) : ""),
      );
    },
    actions: () => actionsOn(screen, current),
    close: () => draft.close(),
  };
}
