import { randomUUID } from "node:crypto";
import process from "node:process";
import { setTimeout as delay } from "node:timers/promises";
import { parseArgs } from "node:util";
import { type Fields, fieldsOf, stringOf } from "../common/fields.ts";
import { Conversation } from "./conversation.ts";
import type { Dialogs } from "./dialogs.ts";
import { HISTORY_MESSAGES, historyOf } from "./history.ts";
import { type ConversationInfo, dataOf, type DialogRequest, type OpenCode, rootOf } from "./opencode.ts";
import { Prompts } from "./prompts.ts";

const HISTORY_LIMIT_MS = 5000;
const STOPPED = "the turn before it was stopped";

/** The agent and model that OpenCode was started with. A plugin cannot see what is chosen on the screen. */
function startingChoices(): Fields {
  const options = { agent: { type: "string" }, model: { type: "string", short: "m" } } as const;
  const { agent, model } = parseArgs({ args: process.argv.slice(2), options, strict: false }).values;
  const [, providerID, modelID] = /^([^/]+)\/(.+)$/.exec(stringOf(model) ?? "") ?? [];
  return { agent: stringOf(agent), model: modelID && { providerID, modelID } };
}

/** What hail lists as one session: a conversation, from the empty screen on which it began. */
export class Session {
  id = randomUUID();
  readonly conversation = new Conversation((isStopped) => this.#dropPrompts(isStopped));
  readonly prompts = new Prompts({
    conversation: this.conversation,
    send: (part) => this.#send(part),
    remove: (messageID) =>
      dataOf(
        this.#api.client.session.deleteMessage({
          sessionID: this.conversationId,
          directory: this.dir,
          messageID,
        }),
      ),
  });
  hasBeenShown = false;
  /** Whether it has a past that is not among the entries yet. That is read only once it is shared. */
  lacksHistory = false;
  readonly #followedSince = Date.now();
  #history?: Promise<void>;
  readonly #api: OpenCode;
  readonly #dialogs: Dialogs;
  /** The conversation's count of runs when hail last stopped it, and whether OpenCode has carried that out. */
  #stop?: { readonly run: number; isDone: boolean };

  /** `conversationId` is absent until it has a prompt. */
  constructor(api: OpenCode, dialogs: Dialogs, public conversationId?: string) {
    this.#api = api;
    this.#dialogs = dialogs;
  }

  get info(): ConversationInfo | undefined {
    return this.conversationId === undefined ? undefined : this.#api.state.session.get(this.conversationId);
  }

  get isUnused(): boolean {
    return this.conversationId === undefined && !this.prompts.isBusy && this.conversation.entries.count === 0;
  }

  get dir(): string {
    return this.info?.directory || this.#api.state.path.directory || process.cwd();
  }

  /** Those that wait for the person. */
  get dialogs(): DialogRequest[] {
    return this.#dialogs.list(this.owns).filter((dialog) => !this.#isOfStoppedTurn(dialog));
  }

  get describedDialogs(): Fields[] {
    return this.dialogs.map((dialog) => this.#dialogs.described(dialog)).filter((at) => at !== undefined);
  }

  /** Whether the conversation is this one, or a subagent's of it. */
  readonly owns = (id: string): boolean =>
    this.conversationId !== undefined && rootOf(this.#api, id) === this.conversationId;

  #isOfStoppedTurn({ tool }: DialogRequest): boolean {
    return tool !== undefined && this.#stop?.run === this.conversation.runs;
  }

  /** To be called after each of the conversation's events, and from time to time. */
  advance(): void {
    // OpenCode leaves a stopped turn's dialogs open, and a tool that had just begun can still open one.
    for (const dialog of this.#stop?.isDone ? this.#dialogs.list(this.owns) : []) {
      if (this.#isOfStoppedTurn(dialog)) this.#dialogs.dismiss(dialog, this.dir);
    }
    this.prompts.advance();
  }

  /** Puts the past ahead of the entries, once. */
  readHistory(): Promise<void> {
    return this.#history ??= this.#readHistory();
  }

  async #readHistory(): Promise<void> {
    const query = { sessionID: this.conversationId, directory: this.dir, limit: HISTORY_MESSAGES };
    const stored = await Promise.race([
      this.#api.client.session.messages(query).then(({ data }) => data, () => undefined),
      delay(HISTORY_LIMIT_MS, undefined, { ref: false }),
    ]);
    // The store may be ahead of the events.
    const isLater = ({ id, time }: Fields): boolean =>
      this.conversation.has(id) || Number(fieldsOf(time).created) >= this.#followedSince ||
      id === this.info?.revert?.messageID;
    this.lacksHistory = false;
    this.conversation.entries.prepend(historyOf(stored, isLater));
  }

  async answer({ id, ...given }: Fields): Promise<void> {
    const dialog = this.dialogs.find((open) => open.id === id);
    if (dialog) await this.#dialogs.answer(dialog, this.dir, given);
  }

  /** OpenCode also stops its subagents, and kills their commands. */
  async stop(): Promise<void> {
    this.prompts.dropAll(STOPPED);
    // A turn that is only about to begin would miss the abort.
    while (this.prompts.isHandingOver) await delay(20, undefined, { ref: false });
    if (this.conversationId === undefined) return;
    const stop = { run: this.conversation.runs, isDone: false };
    this.#stop = stop;
    try {
      await dataOf(this.#api.client.session.abort({ sessionID: this.conversationId, directory: this.dir }));
    } catch (error) {
      this.#stop = undefined;
      throw error;
    }
    stop.isDone = true;
    this.advance();
  }

  #dropPrompts(isStopped: boolean): void {
    if (isStopped) this.prompts.dropAll(STOPPED);
    this.prompts.takeBackUnread(isStopped ? STOPPED : "the turn ended before it was read");
  }

  async #send(part: Fields): Promise<void> {
    const { client, route } = this.#api;
    // Without its agent, a conversation in Plan would go on in Build, which may write.
    const choices = this.conversationId === undefined ? startingChoices() : this.#lastChoices();
    if (this.conversationId === undefined) {
      const sessionID = String((await dataOf(client.session.create({}))).id);
      this.conversationId = sessionID;
      if (route.current.name === "home") route.navigate("session", { sessionID });
    }
    const { conversationId: sessionID, dir: directory } = this;
    await dataOf(client.session.promptAsync({ sessionID, directory, ...choices, parts: [part] }));
  }

  #lastChoices(): Fields {
    const { agent, model } = this.info ?? {};
    return {
      agent,
      model: model && { providerID: model.providerID, modelID: model.id },
      variant: model?.variant,
    };
  }
}
