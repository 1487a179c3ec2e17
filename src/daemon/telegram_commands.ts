import { messageOf } from "../base/errors.ts";
import { counted } from "../base/text/amounts.ts";
import { localTime } from "../base/text/times.ts";
import { submit } from "../calls/submit.ts";
import { asTask } from "../calls/tasks/send.ts";
import type { TelegramSettings } from "../config/messengers.ts";
import { PERSON } from "../config/names.ts";
import type { Services } from "../core/services.ts";
import { journalMemory } from "../decisions/answer_handler.ts";
import type { LiveHub } from "../live/hub.ts";
import { nothingToStop, takenWords } from "../live/needs.ts";
import { isInTurn, listSessions } from "../live/sessions.ts";
import { submitTypedPrompt } from "../live/typed_prompt.ts";
import type { ChatInput, CommandHandler } from "../messengers/telegram/update_handler.ts";
import { hasOpenPostBefore } from "../store/deliveries.ts";
import type { LiveSession } from "../store/live_sessions.ts";
import { masked } from "../store/messages.ts";
import { threadOfTopic } from "../store/outbox.ts";
import { resumeThread, stopThread } from "../store/stop_orders.ts";
import { taskWithRef } from "../store/tasks.ts";
import { latestThreads } from "../store/thread_lists.ts";
import { addNote } from "../store/threads.ts";

/** A command waits at Telegram for a day, until somebody polls. */
const OLDEST_COMMAND_SECONDS = 600;
/** A prompt to a live session goes stale much sooner. */
const OLDEST_PROMPT_SECONDS = 120;
const TOO_OLD = "hail was not listening when you sent this. Send it again if you still want it.";
const HELP = "Commands: /ask AGENT MESSAGE starts a thread, and /threads lists the latest. " +
  "In a thread's topic: /stop, /resume, or any text as a note for its agents.";
const SESSION_HELP = "Here, any text is a prompt to the session, and steers it if it is working. " +
  "/queue TEXT waits for the end of its turn, and /stop ends that turn.";

/** A phone may turn two hyphens into a dash. */
const FLAG = /^(?:--?|[–—])[a-z]/i;
const MODE = /^(?:--|[–—])mode[=\s]\s*(advice|action)(?:\s+|$)/i;

/** The mode may stand before or after the agent's name. */
function readAsk(text: string): { agent?: string; mode?: string; message?: string } {
  const before = MODE.exec(text);
  const [, agent, rest = ""] = /^(\S+)\s+([^]+)$/.exec(text.slice(before?.[0].length)) ?? [];
  const after = before ? null : MODE.exec(rest);
  return { agent, mode: (before ?? after)?.[1]?.toLowerCase(), message: rest.slice(after?.[0].length) };
}

/** What the person can do to threads from Telegram. Each acts as the person, so only `allowed_users` may. */
export class TelegramCommands implements CommandHandler {
  constructor(
    readonly settings: TelegramSettings,
    readonly services: () => Promise<Services>,
    readonly isWatched: () => boolean,
    readonly hub: LiveHub,
  ) {}

  hasOpenQuestionFrom(time: number): boolean {
    return hasOpenPostBefore(this.hub.journal, "telegram", time);
  }

  async take(input: ChatInput): Promise<string | undefined> {
    if (!this.settings.allowedUsers.includes(input.userId)) return undefined;
    const { command, text, quotation, refusal, topic } = input;
    if (refusal && (command || topic)) return refusal;
    const whole = quotation ? `${text}\n\nIn reply to:\n${quotation}` : text;
    const words = await this.#execute({ ...input, text: whole })
      .catch((error) => masked(`That failed: ${messageOf(error)}`));
    const dropsText = words && text && (command === "stop" || command === "resume");
    return dropsText ? `${words} The words after /${command} were not passed on.` : words;
  }

  async #execute(input: ChatInput): Promise<string | undefined> {
    const { command, text, topic, sentAt, key } = input;
    const { journal } = this.hub;
    const startsWork = command === "ask" || command === "resume";
    if (startsWork && journal.clock.now() - sentAt > OLDEST_COMMAND_SECONDS) return TOO_OLD;
    if (command === "ask") return await this.#ask(text, key);
    if (command === "threads") return this.#listThreads();

    const thread = topic && threadOfTopic(journal, topic);
    const live = thread ? listSessions(journal).find((session) => session.thread === thread) : undefined;
    if (!thread || command === "help" || command === "start" || (!command && text.startsWith("/"))) {
      return live ? SESSION_HELP : command || this.isWatched() ? HELP : undefined;
    }
    if (live) return await this.#promptLiveSession(live, input);
    if (command === "queue") return `/queue is for a live session's topic, so nothing was done. ${HELP}`;
    if (command === "stop") {
      const by = { name: PERSON, via: "telegram" } as const;
      const { inFlight } = await stopThread(journal, thread, by, AbortSignal.abort());
      const running = inFlight > 0 ? `, with ${counted(inFlight, "running call")}` : "";
      return `Thread ${thread} is stopped${running}.`;
    }
    if (command === "resume") {
      resumeThread(journal, thread, PERSON);
      return `Thread ${thread} is open again.`;
    }
    addNote(journal, thread, text, PERSON);
    return "Noted. Agents see it on their next call in this thread.";
  }

  async #promptLiveSession(session: LiveSession, input: ChatInput): Promise<string | undefined> {
    const { command, text, sentAt, key } = input;
    const { id, name } = session;
    // An update may come twice, and must not run twice. The last one that was taken is enough to tell.
    const memory = journalMemory(this.hub.journal, "telegram");
    const [bot, update] = key.split(":");
    const [lastBot, lastUpdate, lastSentAt] = (memory.recall("prompted") ?? "").split(":");
    if (bot === lastBot && Number(update) <= Number(lastUpdate) && sentAt <= Number(lastSentAt)) return;
    memory.remember("prompted", `${key}:${sentAt}`);
    if (this.hub.journal.clock.now() - sentAt > OLDEST_PROMPT_SECONDS) return TOO_OLD;
    if (command === "stop") {
      this.hub.stop(id);
      return isInTurn(session) ? `Stopping ${name}.` : nothingToStop(this.hub.journal, session);
    }
    if (command && (command !== "queue" || !text)) return SESSION_HELP;
    const prompt = { message: text, device: "telegram", ifBusy: command ? "queue" : "steer" } as const;
    await submitTypedPrompt(this.hub, session, prompt, await this.services());
    // The mirror posts a prompt once it is in the transcript, which in mid-turn may take long.
    return isInTurn(session) ? takenWords(session, prompt.ifBusy) : undefined;
  }

  async #ask(text: string, key: string): Promise<string> {
    const { agent, mode, message } = readAsk(text);
    if (agent?.match(FLAG) || message?.match(FLAG)) {
      return "Nothing was asked: /ask takes only --mode advice or --mode action, as in: /ask claude --mode advice Is this safe?";
    }
    if (!agent || !message) {
      return "Name an agent and say what you want, as in: /ask claude Why is the build red?";
    }
    // The ref keeps an update that comes twice from running twice, whatever became of the first task.
    const ref = `telegram:${key}`;
    if (taskWithRef(this.hub.journal, ref)) return "This was started already.";
    const request = { agent: agent.toLowerCase(), message, mode, ref };
    const { task } = await submit(request, await this.services(), asTask);
    return `Asking ${agent} in thread ${task.thread} (task ${task.id}).`;
  }

  #listThreads(): string {
    const lines = latestThreads(this.hub.journal, 10).map(({ thread, last, messages, stopped }) =>
      `${thread} · ${localTime(last)} · ${counted(messages, "message")}${stopped ? " · stopped" : ""}`
    );
    return lines.join("\n") || "There are no threads yet.";
  }
}
