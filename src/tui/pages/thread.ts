import { type SearchWord, splitAtWords } from "../../base/text/search_words.ts";
import { changesText } from "../../base/changes.ts";
import { HailError } from "../../base/errors.ts";
import { type OutcomeName, outcomeWords } from "../../base/outcome.ts";
import { excerpt } from "../../base/text/characters.ts";
import { plainText } from "../../base/text/plain_text.ts";
import { formatDuration } from "../../base/text/times.ts";
import { CallOutputs, latestWork } from "../../calls/call_outputs.ts";
import { steer } from "../../calls/steering/steer.ts";
import { cancelTask } from "../../calls/tasks/follow.ts";
import { isReadOnly } from "../../config/modes.ts";
import { NOTE_AUTHOR, PERSON } from "../../config/names.ts";
import { actorOf, agentSign } from "../../core/origin.ts";
import { whatWaits } from "../../decisions/approvals/waiting.ts";
import { lastAsk } from "../../store/asks.ts";
import { type MessageWithChanges, withChanges } from "../../store/changes.ts";
import { lastMessageId, type MessageKind } from "../../store/messages.ts";
import { resumeThread, stopThread } from "../../store/stop_orders.ts";
import { isActive } from "../../store/tasks.ts";
import {
  membersOf,
  messageIdsAfter,
  outcomeEndedBy,
  readMessage,
  runningCalls,
} from "../../store/thread_contents.ts";
import { markErrorsSeen, markSeen, namedThreads } from "../../store/thread_lists.ts";
import { isStopped } from "../../store/threads.ts";
import type { Style, StyledSpan } from "../drawing/lines.ts";
import { BLANK, heading, type Paragraph, remark } from "../drawing/paragraphs.ts";
import { stamp } from "../drawing/stamps.ts";
import type { Action, Page, ScreenContext } from "../parts.ts";
import { composer } from "../prompts/composer.ts";
import { type Option, picker } from "../prompts/picker.ts";
import { textPrompt } from "../prompts/text_prompt.ts";
import { arriving, LONGEST_DRAFT, speaker, turn, Turns, YOU } from "./turns.ts";

/** A message that a search found, and what it looked for. */
export interface Match {
  readonly id: number;
  readonly words: readonly SearchWord[];
}

const KIND_COLORS: Partial<Record<MessageKind, Style["color"]>> = {
  error: "red",
  refused: "red",
  question: "yellow",
  unanswered: "yellow",
};

function messageTurn(
  message: MessageWithChanges,
  outcome: OutcomeName | undefined,
  now: number,
): Paragraph[] {
  const { ts, sender, recipient, kind, mode, text } = message;
  const named = (name: string): StyledSpan => name === PERSON || name === NOTE_AUTHOR ? YOU : speaker(name);
  const isAddressed = kind === "ask" || (recipient !== PERSON && recipient !== "");
  const what = kind === "ask" ? mode : kind === "human" ? "note" : kind;
  const label = outcome && outcome !== "failed" ? outcomeWords(outcome) : what;
  const color = outcome === "cancelled" ? undefined : KIND_COLORS[kind];
  const who = [
    named(sender),
    ...isAddressed ? [{ text: " → ", dim: true }, named(recipient)] : [],
    ...kind === "reply" ? [] : [{ text: `  ${label}`, color, dim: !color }],
  ];
  const changed = changesText(message.changes);
  return [...turn(who, stamp(ts, now), text), ...changed ? [...remark(changed), BLANK] : []];
}

function highlighted(paragraph: Paragraph, { words }: Match): Paragraph {
  const spans = paragraph.spans.flatMap((span) =>
    splitAtWords(span.text, words).map((text, i): StyledSpan =>
      i % 2 ? { text, color: "yellow", inverse: true } : { ...span, text }
    )
  );
  return { ...paragraph, spans };
}

function actionsOn(screen: ScreenContext, thread: string): Action[] {
  const { journal } = screen;
  const by = actorOf(screen.services());

  function reply(): void {
    const agent = lastAsk(journal, thread)?.agent;
    if (!agent) throw new HailError("usage", "no agent was asked in this thread. To start one, press n.");
    // A read-only thread stays so until the person says otherwise.
    const before = lastAsk(journal, thread, { sender: by.name })?.mode;
    const mode = before && isReadOnly(before) ? before : undefined;
    const agents = screen.config.agents.map(({ name }) => name);
    const others = [...membersOf(journal, thread).filter((name) => agents.includes(name)), ...agents];
    screen.ask(composer(screen, { agent, others, thread, mode }));
  }

  if (isStopped(journal, thread)) {
    const refuse = (): void => screen.say("This thread is stopped. To resume it, press s.");
    return [
      { keys: ["s"], label: "resume", run: () => resumeThread(journal, thread, by.name) },
      { keys: ["r", "i"], label: "", run: refuse },
    ];
  }
  const steering: Action = {
    keys: ["t"],
    label: "steer",
    needsPage: true,
    run: () => steerIn(screen, thread),
  };
  const cancel: Action = { keys: ["x"], label: "cancel", run: () => cancelCall(screen, thread) };
  return [
    { keys: ["r", "i"], label: "reply", needsPage: true, run: reply },
    ...runningCalls(journal, thread).length > 0 ? [steering, cancel] : [],
    { keys: ["s"], label: "stop", run: () => stopCalls(screen, thread) },
  ];
}

/** What follows the last message: the replies that are arriving, and what holds the thread up. */
function present({ journal }: ScreenContext, thread: string, outputs: CallOutputs): Paragraph[] {
  const running = runningCalls(journal, thread);
  const work = outputs.read(running.map(({ ask }) => ask)).map((output) => latestWork(output, LONGEST_DRAFT));
  const waits = whatWaits(journal).some((decision) => decision.thread === thread);
  return [
    ...running.flatMap(({ recipient, ts, isQueued }, i) => {
      const elapsed = formatDuration(Math.max(0, Math.floor(journal.clock.now() - ts)));
      return arriving(recipient, `${isQueued ? "queued" : "working"} ${elapsed}`, ...work[i]!);
    }),
    ...waits ? [heading("? This waits for you. Press w.", { color: "yellow" })] : [],
    ...isStopped(journal, thread) ? [heading("■ This thread is stopped.", { color: "red" })] : [],
  ];
}

export function threadPage(screen: ScreenContext, thread: string, match?: Match): Page {
  const { journal, environment } = screen;
  const firstUnread = (): number | undefined => namedThreads(journal, [thread])[0]?.unread;
  const outputs = new CallOutputs(journal);
  let firstNew: number | undefined;
  const turns: Turns = new Turns((id) => {
    const message = readMessage(journal, id);
    const paragraphs = message
      ? messageTurn(withChanges(journal, message), outcomeEndedBy(journal, id), journal.clock.now())
      : [];
    return [
      ...id === firstNew && id !== turns.ids[0] ? [heading("● new", { color: "green" })] : [],
      ...match ? paragraphs.map((paragraph) => highlighted(paragraph, match)) : paragraphs,
    ];
  });

  const catchUp = (): void => turns.append(messageIdsAfter(journal, thread, turns.ids.at(-1) ?? 0));

  return {
    key: thread,
    title: thread,
    follows: true,
    open() {
      firstNew = firstUnread();
      catchUp();
      const block = turns.ids.indexOf(match?.id ?? firstNew ?? 0);
      return block < 0 ? "end" : block;
    },
    content() {
      catchUp();
      // The unread marks are the person's, so an agent that looks leaves them.
      if (firstUnread() && !agentSign(environment.variables)) {
        screen.attempt(() => markSeen(journal, thread, turns.ids.at(-1) ?? 0));
      }
      return turns.followedBy(present(screen, thread, outputs));
    },
    actions: () => actionsOn(screen, thread),
  };
}

// What t, x and s do to the calls that run in a thread.

function steerIn(screen: ScreenContext, thread: string): void {
  screen.ask(
    textPrompt(screen, { title: "Steer the working agent", draft: `steer ${thread}` }, async (message) => {
      screen.config.checkCanSend();
      const steered = await steer({ target: thread, message }, screen.services(), screen.signal);
      screen.say(steered.map(({ text }) => text).join(" "));
    }),
  );
}

/** An ended call leaves a message in its agent's name, which is no news to the person who ended it. */
async function withoutMark<T>(screen: ScreenContext, thread: string, end: () => Promise<T>): Promise<T> {
  const { journal, environment } = screen;
  const before = lastMessageId(journal);
  const result = await end();
  if (!agentSign(environment.variables)) markErrorsSeen(journal, thread, before);
  return result;
}

async function stopCalls(screen: ScreenContext, thread: string): Promise<void> {
  const stop = (): ReturnType<typeof stopThread> =>
    stopThread(screen.journal, thread, actorOf(screen.services()), screen.signal);
  const { stillRunning } = await withoutMark(screen, thread, stop);
  if (stillRunning > 0) screen.say(`Stopped ${thread}, but its agent has not ended yet.`);
}

/** Cancels the thread's running task. Where it has several, it asks which. */
function cancelCall(screen: ScreenContext, thread: string): void | Promise<void> {
  const { journal, signal } = screen;
  async function cancel(task: string): Promise<void> {
    const by = actorOf(screen.services());
    const ended = await withoutMark(screen, thread, () => cancelTask(journal, task, by, signal));
    if (ended.isOutOfReach) {
      screen.say("The agent is out of reach. The cancel is kept until it can be delivered.");
    } else if (isActive(ended)) screen.say("The agent has been told to end, but has not yet.");
  }
  const tasks = Map.groupBy(runningCalls(journal, thread), ({ task }) => task);
  const options = [...tasks].flatMap(([task, calls]): Option[] =>
    task === undefined ? [] : [{
      label: calls.map(({ recipient }) => recipient).join(", "),
      detail: plainText(excerpt(readMessage(journal, calls[0]!.ask)?.text ?? "", 200)),
      choose: () => cancel(task),
    }]
  );
  if (options.length > 1) return screen.ask(picker("Cancel the reply of", options));
  if (options[0]) return options[0].choose();
  throw new HailError("usage", "this call runs in another terminal. To end it, stop the thread with s.");
}
