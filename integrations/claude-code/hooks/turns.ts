import type { Calls, HookResult, Row, TurnEnd } from "./claude.ts";
import { type Conversation, type Said, textOf } from "./conversation.ts";

const MOST_WAITING = 100;
/** Claude Code says nothing of a prompt until it runs, unless it refuses it outright. */
const REFUSAL_MS = 250;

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
  readonly refusal?: { readonly isBusy: boolean; readonly reason: string };
}

/** The main loop's turns, and the prompts on their way into one. */
export class Turns {
  hasFailed = false;
  #running?: string;
  #stopping?: { readonly commands: string[]; readonly onEnd: () => void };
  /** Prompts as they were written. Their rows have Claude Code's own words around them. */
  #waiting: Said[] = [];
  /** The prompts of the turn that is about to start. */
  #opening: Said[] = [];
  /** hail's prompts that were waiting at a stop. A mod cannot take one back, so its turn is stopped as it starts. */
  readonly #calledOff = new WeakSet<Said>();
  /** The slash command that was typed last, for the turn that it may start. */
  #command?: string;

  constructor(readonly calls: Calls, readonly onVerdict: (verdict: Verdict) => void) {}

  get isRunning(): boolean {
    return this.#running !== undefined;
  }

  typed(text: string): void {
    if (text.startsWith("/")) this.#command = text;
    const stale = this.#waiting.filter(({ request }) => !request).at(-MOST_WAITING);
    this.#waiting = [...this.#waiting.filter((said) => said !== stale), { text }];
  }

  async submit({ id, text, ifBusy, isPersons, expires }: PromptOrder): Promise<void> {
    const refuse = (reason: string, isBusy = false): void =>
      this.onVerdict({ id, refusal: { isBusy, reason } });
    if (Date.now() > expires) return refuse("it was suspended when the prompt came");
    const isBusy = this.isRunning || this.#waiting.some(({ request }) => request);
    if (isBusy && ifBusy === "refuse") return refuse("it is in the middle of a turn", true);
    const said = { text, request: id };
    this.#waiting.push(said);
    const timer = setTimeout(() => this.onVerdict({ id }), REFUSAL_MS);
    const wait = !(this.isRunning && ifBusy === "steer");
    const { drop } = await this.calls.submit({ text, wait, ...isPersons && { asUser: true } })
      .catch((error) => ({ drop: String(error?.message ?? error) }));
    clearTimeout(timer);
    if (drop === undefined) return this.onVerdict({ id });
    this.#waiting = this.#waiting.filter((other) => other !== said);
    refuse(drop);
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
    const prompt = said && (isHails || door === "delivery") ? said : { text };
    if (this.isRunning) conversation.add({ type: "prompt", ...prompt, joinsTurn: true });
    else this.#opening.push(prompt);
  }

  start(turnId: string, text: string, conversation: Conversation): void {
    const isCommand = text.includes("<command-name>");
    const prompts = this.#opening.splice(0);
    if (prompts.length === 0) prompts.push({ text: isCommand && this.#command || text });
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
  }

  stop(): Promise<void> {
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
