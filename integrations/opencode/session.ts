import { randomUUID } from "node:crypto";
import process from "node:process";
import { setTimeout as delay } from "node:timers/promises";
import { parseArgs } from "node:util";
import { type Fields, fieldsOf, stringOf } from "../common/fields.ts";
import { Conversation } from "./conversation.ts";
import type { ConversationInfo, OpenCode } from "./opencode.ts";
import { Prompts } from "./prompts.ts";

/** The agent and model that OpenCode was started with. A plugin cannot see what is chosen on the screen. */
function startingChoices(): Fields {
  const options = { agent: { type: "string" }, model: { type: "string", short: "m" } } as const;
  const { agent, model } = parseArgs({ args: process.argv.slice(2), options, strict: false }).values;
  const [, providerID, modelID] = /^([^/]+)\/(.+)$/.exec(stringOf(model) ?? "") ?? [];
  return { agent: stringOf(agent), model: modelID && { providerID, modelID } };
}

/** OpenCode's client returns an error, where one would expect it to throw. */
export async function dataOf(call: Promise<{ data?: unknown; error?: unknown }>): Promise<Fields> {
  const { data, error } = await call;
  if (error) throw error;
  return fieldsOf(data);
}

/** What hail lists as one session: a conversation, from the empty screen on which it began. */
export class Session {
  id = randomUUID();
  readonly conversation = new Conversation(() => this.prompts.dropAll("the turn before it was stopped"));
  readonly prompts = new Prompts({ conversation: this.conversation, send: (part) => this.#send(part) });
  /** The entries up to here are from before the person opened it, such as the copies in a fork. */
  since?: number;
  readonly #api: OpenCode;

  /** `conversationId` is absent until it has a prompt. */
  constructor(api: OpenCode, public conversationId?: string) {
    this.#api = api;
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

  /** OpenCode also stops its subagents, and kills their commands. */
  async stop(): Promise<void> {
    this.prompts.dropAll("the turn before it was stopped");
    // A turn that is only about to begin would miss the abort.
    while (this.prompts.isHandingOver) await delay(20, undefined, { ref: false });
    if (this.conversationId === undefined) return;
    await dataOf(this.#api.client.session.abort({ sessionID: this.conversationId, directory: this.dir }));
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
