import { type Fields, stringOf } from "./fields.ts";
import { memory } from "./memory.ts";
import type { Context, Input, Pi } from "./pi.ts";
import { oneLine } from "./text.ts";

/** pi does not say when a prompt fails to start, as it does without a model. */
const START_LIMIT_MS = 5000;
const REMEMBERED_PROMPTS = 10_000;
const SHOWN_LINES = 5;

/** A turn, from its prompt to the end of its run. pi itself counts as idle for the first part of that. */
interface Turn {
  /** Present where the prompt came through the daemon. */
  readonly requestId?: string;
  /** Present where the prompt had been held. */
  readonly replayed?: Input;
  isStopped?: boolean;
}

/** The soft lock: the terminal and the phone never write into each other's turn. */
export class Turns {
  readonly #pi: Pi;
  readonly #context: Context;
  readonly #send: (frame: Fields) => void;
  readonly #held: Input[] = [];
  #turn?: Turn;
  #isRunning = false;
  #startLimit?: NodeJS.Timeout;

  constructor(pi: Pi, context: Context, send: (frame: Fields) => void) {
    this.#pi = pi;
    this.#context = context;
    this.#send = send;
  }

  get isRunning(): boolean {
    return this.#isRunning;
  }

  /** Tells the daemon of the run that is going on, if one is. */
  announce(): void {
    if (!this.#isRunning) return;
    this.#send({ turn: "start" });
    this.#send({ lock: "held" });
  }

  prompt({ requestId: id, text: given }: Fields, isShared: boolean): void {
    const [requestId, text] = [stringOf(id), stringOf(given)];
    if (requestId === undefined) return;
    if (memory.prompts.has(requestId)) return this.#send({ accepted: { requestId } });
    if (!isShared) return this.#fail(requestId, "the session is not shared");
    if (!text?.trim()) return this.#fail(requestId, "the prompt is empty");
    if (this.#turn || !this.#context.isIdle()) {
      return this.#send({ refused: { requestId, reason: "turn_running" } });
    }
    memory.prompts.add(requestId);
    if (memory.prompts.size > REMEMBERED_PROMPTS) memory.prompts.delete([...memory.prompts][0] ?? "");
    this.#begin({ requestId });
    this.#send({ accepted: { requestId } });
    // Should another extension start a run first, a plain send would be dropped.
    this.#pi.sendUserMessage(text, { deliverAs: "followUp" });
  }

  stop(): void {
    if (this.#turn) this.#turn.isStopped = true;
    if (!this.#context.isIdle()) this.#context.abort();
  }

  /** True if the input is held, and pi must not act on it now. */
  onInput(input: Input): boolean {
    if (input.source !== "interactive") return false;
    const isReplayStarting = this.#turn?.replayed !== undefined && !this.#isRunning;
    if (this.#turn?.requestId === undefined && this.#held.length === 0 && !isReplayStarting) {
      if (!this.#turn) this.#begin({});
      return false;
    }
    this.#held.push(input);
    this.#showHeld();
    return true;
  }

  /** A retry starts the agent again within one run. */
  onStart(): void {
    if (this.#isRunning) return;
    clearTimeout(this.#startLimit);
    this.#turn ??= {};
    this.#isRunning = true;
    this.announce();
    if (this.#turn.isStopped) this.#context.abort();
  }

  onSettled(): void {
    if (this.#isRunning) {
      this.#send({ turn: "end" });
      this.#send({ lock: "released" });
    }
    this.#isRunning = false;
    this.#next();
  }

  /** Puts held input back into the editor, since it was not meant for another conversation. */
  giveBack(): void {
    if (this.#held.length === 0) return;
    const { ui } = this.#context;
    const texts = [...this.#held.splice(0).map(({ text }) => text), ui.getEditorText()];
    ui.setEditorText(texts.filter(Boolean).join("\n\n"));
    this.#showHeld();
  }

  close(): void {
    clearTimeout(this.#startLimit);
    this.giveBack();
  }

  #fail(requestId: string, error: string): void {
    this.#send({ refused: { requestId, reason: "error", error } });
  }

  #begin(turn: Turn): void {
    this.#turn = turn;
    this.#startLimit = setTimeout(() => {
      if (!this.#context.isIdle()) return this.#begin(turn);
      if (turn.requestId !== undefined) this.#fail(turn.requestId, "pi did not start it. See its terminal");
      if (turn.replayed) this.#held.unshift(turn.replayed);
      this.#turn = undefined;
      this.giveBack();
    }, START_LIMIT_MS).unref();
  }

  #next(): void {
    clearTimeout(this.#startLimit);
    this.#turn = undefined;
    const replayed = this.#held.shift();
    if (!replayed) return;
    this.#begin({ replayed });
    this.#showHeld();
    const content = [{ type: "text", text: replayed.text }, ...replayed.images ?? []];
    this.#pi.sendUserMessage(content, { deliverAs: "followUp", expandPromptTemplates: true });
  }

  #showHeld(): void {
    const lines = this.#held.slice(0, SHOWN_LINES).map(({ text }) => `  ${oneLine(text, 70)}`);
    const more = this.#held.length - lines.length;
    if (more > 0) lines.push(`  and ${more} more`);
    const whose = this.#turn?.requestId === undefined ? "this turn" : "the phone's turn";
    this.#context.ui.setWidget(
      "hail",
      lines.length > 0 ? [`hail: held until ${whose} ends`, ...lines] : undefined,
    );
  }
}
