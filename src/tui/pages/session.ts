import { LIVE_PREFIX } from "../../config/names.ts";
import { Draft } from "../../live/draft.ts";
import { canBeAsked, listSessions } from "../../live/records.ts";
import { type Entry, entryOf } from "../../live/transcript.ts";
import { EventFollower, seqsAfter } from "../../store/events.ts";
import type { LiveSession } from "../../store/live_sessions.ts";
import { type Paragraph, prose } from "../drawing/paragraphs.ts";
import { stamp } from "../drawing/stamps.ts";
import type { Page, Stage } from "../parts.ts";
import { composer } from "../prompts/composer.ts";
import { arriving, speaker, turn, Turns, YOU } from "./conversation.ts";

const NOT_SHARED = "This session is not shared. In its terminal, type: /hail connect";

function entryTurn({ ts, role, text, ending }: Entry, name: string): Paragraph[] {
  if (role === "user") return turn([YOU], stamp(ts), text);
  if (role === "assistant") return turn([speaker(name)], stamp(ts), text);
  const isProblem = ending === "problem";
  return turn([{ text: role, color: isProblem ? "red" : "blue" }], stamp(ts), text, { dim: !isProblem });
}

export function sessionPage(stage: Stage, { id, name }: LiveSession): Page {
  const { journal } = stage;
  const draft = new Draft(stage.environment, id, () => stage.update());
  const current = (): LiveSession | undefined => listSessions(journal).find((session) => session.id === id);
  const turns = new Turns((seq) =>
    new EventFollower(journal, { session: id }, seq - 1).read(1).flatMap((event) =>
      entryTurn(entryOf(event), name)
    )
  );
  const prompt = (): void => stage.ask(composer(stage, { agent: LIVE_PREFIX + name }));
  return {
    key: id,
    title: name,
    follows: true,
    open: () => "end",
    content() {
      const { state = "ended", isShared = true } = current() ?? {};
      if (!isShared) return [prose(NOT_SHARED, { dim: true })];
      const cursor = (): number => turns.ids.at(-1) ?? 0;
      turns.append(seqsAfter(journal, id, cursor()));
      return turns.followedBy(
        state === "busy"
          ? arriving(name, "working", draft.after(cursor()))
          : prose(`(${state})`, { dim: true }),
      );
    },
    actions() {
      const session = current();
      const isReachable = session && canBeAsked(session);
      return isReachable ? [{ keys: ["r", "i"], label: "reply", needsPage: true, run: prompt }] : [];
    },
    close: () => draft.close(),
  };
}
