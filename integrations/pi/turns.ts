import { type Fields, stringOf } from "../common/fields.ts";
import { memory } from "./memory.ts";
import type { Context, Input, Pi } from "./pi.ts";
import { oneLine } from "../common/text.ts";
import { wordsOf } from "./trim.ts";

/** pi does not say when a prompt fails to start, as it does without a key. */
const START_LIMIT_MS = 5000;
const REMEMBERED_PROMPTS = 10_000;
const SHOWN_LINES = 5;
const STOPPED = "the turn was stopped first";

interface Prompt extends Pick<Input, "text" | "images"> {
  /** Present where the prompt came through the daemon. */
  readonly requestId?: string;
  readonly isSteer?: boolean;
}

const isTyped = ({ requestId }: Prompt): boolean => requestId === undefined;

/** A turn, from its prompt to the end of its run. pi itself counts as idle for the first part of that. */
interface Turn {
  /** Present where this extension gave pi the prompt. */
  readonly prompt?: Prompt;
  isStopped?: boolean;
  /** What its newest message is. An `answer` is the model's, with no tool call. */
  last?: "work" | "answer" | "failure";
}

/** The soft lock: the terminal never writes into the phone's turn, and the phone joins a turn only by a steer. */
export class Turns {
  readonly #pi: Pi;
  readonly #context: Context;
  readonly #send: (frame: Fields) => void;
  /** Each waits for a turn of its own, or, if it is a steer, for a run to start. */
  #held: Prompt[] = [];
  /** In pi's own queue, and not yet given to the model. */
  readonly #steers: Prompt[] = [];
  #turn?: Turn;
  #isRunning = false;
  #run?: AbortSignal;
  #hasDialog = false;
  #hasFailed = false;
  #startLimit?: NodeJS.Timeout;

  constructor(pi: Pi, context: Context, send: (frame: Fields) => void) {
    this.#pi = pi;
    this.#context = context;
    this.#send = send;
  }

  get isRunning(): boolean {
    return this.#isRunning;
  }

  /** Tells the daemon of the run that is going on, or else that the last one failed. */
  announce(): void {
    if (!this.#isRunning) return this.#hasFailed ? this.#send({ turn: "end", failed: true }) : undefined;
    this.#send({ turn: "start" });
    this.#send({ lock: "held" });
    if (this.#hasDialog) this.#send({ waiting: true });
  }

  prompt({ requestId: id, text: given, ifBusy }: Fields, isShared: boolean): void {
    const [requestId, text] = [stringOf(id), stringOf(given)];
    if (requestId === undefined) return;
    if (memory.prompts.has(requestId)) return this.#send({ accepted: { requestId } });
    if (!isShared) return this.#fail({ requestId }, "the session is not shared");
    if (!text?.trim()) return this.#fail({ requestId }, "the prompt is empty");
    const isBusy = this.#turn !== undefined || !this.#context.isIdle();
    if (isBusy && ifBusy !== "steer" && ifBusy !== "queue") {
      return this.#send({ refused: { requestId, reason: "turn_running" } });
    }
    memory.prompts.add(requestId);
    if (memory.prompts.size > REMEMBERED_PROMPTS) memory.prompts.delete([...memory.prompts][0] ?? "");
    this.#send({ accepted: { requestId } });
    const prompt = { text, requestId, isSteer: ifBusy === "steer" };
    if (!isBusy) return this.#start(prompt);
    const isEnding = this.#turn?.isStopped || this.#run?.aborted;
    if (prompt.isSteer && this.#isRunning && !isEnding) return this.#steer(prompt);
    // pi is busy outside a run, as with /compact, and will not say when that ends.
    if (!this.#turn) this.#begin({});
    this.#hold(prompt);
  }

  stop(): void {
    if (this.#turn) this.#turn.isStopped = true;
    if (!this.#context.isIdle()) this.#context.abort();
    this.#dropRequests(STOPPED);
  }

  /** True if the input is held, and pi must not act on it now. */
  onInput({ source, text, images }: Input): boolean {
    if (source !== "interactive") return false;
    const given = this.#turn?.prompt;
    const isOthers = given && (!isTyped(given) || !this.#isRunning);
    if (!isOthers && !this.#held.some(isTyped)) {
      if (!this.#turn) this.#begin({});
      return false;
    }
    this.#hold({ text, images });
    return true;
  }

  /** A retry starts the agent again within one run. */
  onStart(): void {
    this.#run = this.#context.signal;
    this.#run?.addEventListener("abort", () => this.#dropRequests(STOPPED));
    if (this.#isRunning) return;
    clearTimeout(this.#startLimit);
    this.#turn ??= {};
    this.#isRunning = true;
    this.announce();
    if (this.#turn.isStopped) return this.#context.abort();
    for (const prompt of this.#release(({ isSteer }) => isSteer)) this.#steer(prompt);
  }

  /** Any extension's dialog. In a run, it means that pi waits for the person. */
  onDialog(isOpen: boolean): void {
    this.#hasDialog = isOpen;
    if (this.#isRunning) this.#send({ waiting: isOpen });
  }

  /** Takes each finished message. For a prompt, returns which request it was, and whether it joins a turn. */
  onMessage(message: Fields): Fields | undefined {
    const turn = this.#turn;
    if (!turn) return undefined;
    const { last } = turn;
    if (message.role === "assistant") {
      const { stopReason } = message;
      const isFailure = stopReason === "error" || stopReason === "length";
      turn.last = stopReason === "toolUse" ? "work" : isFailure ? "failure" : "answer";
    }
    if (message.role !== "user") return undefined;
    turn.last = "work";
    if (!last && turn.prompt) return { request: turn.prompt.requestId };
    const at = this.#steers.findIndex(({ text }) => wordsOf(message).includes(text));
    const [steer] = at < 0 ? [] : this.#steers.splice(at, 1);
    return { request: steer?.requestId, joinsTurn: last === "work" || undefined };
  }

  onSettled(isStopped: boolean): void {
    if (this.#isRunning) {
      this.#hasFailed = this.#turn?.last === "failure" && !isStopped;
      this.#send({ turn: "end", failed: this.#hasFailed });
      this.#send({ lock: "released" });
    }
    this.#isRunning = false;
    this.#run = undefined;
    if (isStopped) this.#dropSteers(STOPPED);
    this.#next();
  }

  /** What waits was not meant for another conversation. */
  leave(): void {
    this.#dropRequests("the person left that conversation");
    this.#giveBack();
  }

  close(): void {
    clearTimeout(this.#startLimit);
    this.leave();
  }

  #fail({ requestId }: Pick<Prompt, "requestId">, error: string): void {
    this.#send({ refused: { requestId, reason: "error", error } });
  }

  #steer(prompt: Prompt): void {
    this.#steers.push(prompt);
    this.#pi.sendUserMessage(prompt.text, { deliverAs: "steer" });
  }

  #dropRequests(reason: string): void {
    this.#dropSteers(reason);
    for (const queued of this.#release((prompt) => !isTyped(prompt))) this.#fail(queued, reason);
  }

  #dropSteers(reason: string): void {
    for (const steer of this.#steers.splice(0)) {
      const { ui } = this.#context;
      this.#fail(steer, reason);
      // On an abort, pi puts its queue in front of the person's draft.
      const draft = ui.getEditorText();
      if (`${draft}\n\n`.startsWith(`${steer.text}\n\n`)) {
        ui.setEditorText(draft.slice(steer.text.length + 2));
      }
    }
  }

  /** Puts the lines that were typed and held back into the editor. */
  #giveBack(): void {
    const { ui } = this.#context;
    const texts = this.#release(isTyped).map(({ text }) => text);
    if (texts.length > 0) ui.setEditorText([...texts, ui.getEditorText()].filter(Boolean).join("\n\n"));
  }

  #hold(prompt: Prompt): void {
    this.#held.push(prompt);
    this.#showHeld();
  }

  #release(isWanted: (prompt: Prompt) => unknown): Prompt[] {
    const released = this.#held.filter(isWanted);
    this.#held = this.#held.filter((prompt) => !isWanted(prompt));
    if (released.length > 0) this.#showHeld();
    return released;
  }

  #begin(turn: Turn): void {
    this.#turn = turn;
    this.#startLimit = setTimeout(() => {
      if (!this.#context.isIdle()) return this.#begin(turn);
      const { prompt } = turn;
      if (prompt?.requestId !== undefined) this.#fail(prompt, this.#whyNotStarted());
      else if (prompt) this.#held.unshift(prompt);
      this.#giveBack();
      this.#next();
    }, START_LIMIT_MS).unref();
  }

  #whyNotStarted(): string {
    const { model, modelRegistry } = this.#context;
    if (model && modelRegistry.hasConfiguredAuth(model)) return "pi did not start it. See its terminal";
    return "pi has no model with a key. Type /login in it";
  }

  #start(prompt: Prompt): void {
    this.#begin({ prompt });
    const content = [{ type: "text", text: prompt.text }, ...prompt.images ?? []];
    // Should another extension start a run first, a plain send would be dropped.
    this.#pi.sendUserMessage(content, { deliverAs: "followUp", expandPromptTemplates: isTyped(prompt) });
  }

  #next(): void {
    clearTimeout(this.#startLimit);
    this.#turn = undefined;
    // A steer that reached pi as the run ended starts the next one by itself.
    const late = this.#steers.shift();
    if (late) return this.#begin({ prompt: late });
    const prompt = this.#held.shift();
    if (!prompt) return;
    this.#start(prompt);
    this.#showHeld();
  }

  #showHeld(): void {
    const lines = this.#held.slice(0, SHOWN_LINES).map(({ text }) => `  ${oneLine(text, 70)}`);
    const more = this.#held.length - lines.length;
    if (more > 0) lines.push(`  and ${more} more`);
    const whose = this.#turn?.prompt?.requestId === undefined ? "this turn" : "the phone's turn";
    this.#context.ui.setWidget(
      "hail",
      lines.length > 0 ? [`hail: held until ${whose} ends`, ...lines] : undefined,
    );
  }
}
