import { type Calls, type HookResult, isFromPerson, type Row, type TurnEnd } from "./claude.ts";
import { type Conversation, type Said, textOf } from "./conversation.ts";

const MOST_WAITING = 100;
/** Claude Code says nothing of a prompt until it runs, unless it refuses it outright. */
const REFUSAL_MS = 250;
const LIKELY_REFUSAL_MS = 3000;
const STOPPED = "the turn before it was stopped";
/** In Claude Code's reason for a refusal while `isHeld`. */
const HELD = /session was stopped/;

export interface PromptOrder {
  readonly id: string;
  readonly text: string;
  readonly ifBusy: "steer" | "queue" | "refuse";
  readonly isPersons: boolean;
  /** By `Date.now`. The daemon has given up by then, as when this program was suspended. */
  readonly expires: number;
}

/** What became of a prompt. One that was taken may still be refused later. */
export interface Verdict {
  readonly id: string;
  readonly refusal?: { readonly isBusy: boolean; readonly isHeld?: boolean; readonly reason: string };
}

/** The main loop's turns, and the prompts on their way into one. */
export class Turns {
  hasFailed = false;
  /**
   * After Esc, Claude Code refuses every mod's prompt until the person sends input, so that nothing undoes their stop.
   * A prompt is handed over all the same, since only Claude Code's answer is sure.
   */
  isHeld = false;
  #running?: string;
  #stopping?: { readonly commands: string[]; readonly onEnd: () => void };
  /** Prompts as they were written. Their rows have Claude Code's own words around them. */
  #waiting: Said[] = [];
  /** The prompts of the turn that is about to start. */
  #opening: Said[] = [];
  /** Prompts for a later turn. Claude Code's own queue would merge them, and leave them to the model after a stop. */
  readonly #queued: PromptOrder[] = [];
  /** hail's prompts that were waiting at a stop. A mod cannot take one back, so its turn is stopped as it starts. */
  readonly #calledOff = new WeakSet<Said>();
  /** The slash command that was submitted last, for the turn that it may start. */
  #command?: Said;

  constructor(readonly calls: Calls, readonly onVerdict: (verdict: Verdict) => void) {}

  get isRunning(): boolean {
    return this.#running !== undefined;
  }

  noteSubmitted(text: string, origin: Row["origin"]): void {
    if (text.startsWith("/")) this.#command = { text, isAutomatic: !isFromPerson(origin) };
    if (origin.kind !== "composer") return;
    const stale = this.#waiting.filter(({ request }) => !request).at(-MOST_WAITING);
    this.#waiting = [...this.#waiting.filter((said) => said !== stale), { text }];
  }

  #refuse(id: string, reason: string, isBusy = false): void {
    this.onVerdict({ id, refusal: { isBusy, reason } });
  }

  async submit(order: PromptOrder): Promise<void> {
    const { id, text, ifBusy, expires } = order;
    if (Date.now() > expires) return this.#refuse(id, "it was suspended when the prompt came");
    const hasTurnAhead = this.isRunning || this.#queued.length > 0;
    if (ifBusy === "refuse" && (hasTurnAhead || this.#waiting.some(({ request }) => request))) {
      return this.#refuse(id, "it is in the middle of a turn", true);
    }
    // Claude Code refuses these outright, which their sender should hear at once.
    if (ifBusy === "queue" && hasTurnAhead && !text.startsWith("/") && !this.isHeld) {
      this.#queued.push(order);
      return this.onVerdict({ id });
    }
    await this.#hand(order);
  }

  /** A prompt that is refused begins no turn, whose end would bring on the next. */
  async #handQueued(): Promise<void> {
    for (let next; !this.isRunning && (next = this.#queued.shift());) if (await this.#hand(next)) return;
  }

  dropQueued(reason: string): void {
    for (const { id } of this.#queued.splice(0)) this.#refuse(id, reason);
  }

  /** Gives Claude Code the prompt. False if it refuses. */
  async #hand({ id, text, ifBusy, isPersons }: PromptOrder): Promise<boolean> {
    const said = { text, request: id };
    const wasHeld = this.isHeld;
    this.#waiting.push(said);
    const timer = setTimeout(() => this.onVerdict({ id }), wasHeld ? LIKELY_REFUSAL_MS : REFUSAL_MS);
    const wait = !(this.isRunning && ifBusy === "steer");
    const { drop } = await this.calls.submit({ text, wait, ...isPersons && { asUser: true } })
      .catch((error) => ({ drop: String(error?.message ?? error) }));
    clearTimeout(timer);
    if (drop === undefined) {
      if (wasHeld) this.isHeld = false;
      this.onVerdict({ id });
      return true;
    }
    this.#waiting = this.#waiting.filter((other) => other !== said);
    const isHeld = HELD.test(drop);
    this.isHeld ||= isHeld;
    this.onVerdict({ id, refusal: { isBusy: false, isHeld, reason: drop } });
    return false;
  }

  /** Takes a row that begins a turn, or is delivered into one. */
  addPrompt({ door, origin, message }: Row, conversation: Conversation): void {
    const [text, isHails] = [textOf(message.content), origin.kind === "plugin" && origin.name === "hail"];
    const own = this.#waiting.filter(({ request }) => (request !== undefined) === isHails);
    const [longest] = own.filter((said) => text.includes(said.text.trim()))
      .sort((one, other) => other.text.length - one.text.length);
    // Another mod may have reworded it.
    const said = isHails ? longest ?? own[0] : origin.kind === "composer" ? longest : undefined;
    this.#waiting = this.#waiting.filter((other) => other !== said);
    if (door === "delivery" && !said) return;
    const isAutomatic = !isHails && !isFromPerson(origin);
    const prompt = said && (isHails || door === "delivery") ? said : { text, isAutomatic };
    if (this.isRunning) conversation.add({ type: "prompt", ...prompt, joinsTurn: true });
    else this.#opening.push(prompt);
  }

  start(turnId: string, text: string, conversation: Conversation): void {
    const isCommand = text.includes("<command-name>");
    const prompts = this.#opening.splice(0);
    if (prompts.length === 0) prompts.push(isCommand && this.#command || { text, isAutomatic: true });
    prompts.forEach((said, i) => conversation.add({ type: "prompt", ...said, joinsTurn: i > 0 }));
    this.#running = turnId;
    this.hasFailed = false;
    if (prompts.every((said) => this.#calledOff.has(said))) {
      setTimeout(() => this.#abort().catch(() => {}), 0);
    }
  }

  end({ reason, answer }: TurnEnd, conversation: Conversation): void {
    if (conversation.draft) conversation.add({ type: "text", text: conversation.draft });
    conversation.draft = "";
    conversation.add({ type: "end", reason, text: answer });
    this.#running = undefined;
    this.#endStop();
    this.hasFailed = reason === "error" || reason === "refusal";
    if (reason === "aborted") this.dropQueued(STOPPED);
    else setTimeout(() => this.#handQueued(), 0);
  }

  stop(): Promise<void> {
    this.dropQueued(STOPPED);
    for (const said of [...this.#waiting, ...this.#opening]) if (said.request) this.#calledOff.add(said);
    return this.#abort();
  }

  /** Unlike Esc, a mod's abort only moves the running commands to the background. */
  async #abort(): Promise<void> {
    if (!this.#running || this.#stopping) return;
    const commands: string[] = [];
    const ended = new Promise<void>((onEnd) => this.#stopping = { commands, onEnd });
    await this.calls.abort({ turnId: this.#running }).catch(() => this.#endStop());
    // A call that is made from within the aborted turn would be aborted too.
    await ended;
    await Promise.all(commands.map((task_id) => this.calls.callTool({ tool: "TaskStop", task_id })));
  }

  #endStop(): void {
    this.#stopping?.onEnd();
    this.#stopping = undefined;
  }

  noteCommand({ result }: HookResult): void {
    if (!result?.backgroundedByTurnAbort || !result.backgroundTaskId) return;
    this.#stopping?.commands.push(result.backgroundTaskId);
  }
}
