import { randomHex } from "../../../src/base/text/short_ids.ts";
import type { DiscordSettings } from "../../../src/config/messengers.ts";
import { openDiscord } from "../../../src/messengers/discord/discord.ts";
import type {
  AnswerReceiver,
  OutgoingMessage,
  Reaction,
  TypedMessage,
} from "../../../src/messengers/messenger.ts";
import { unpooledClient } from "../../../src/messengers/network.ts";
import { SYSTEM_CLOCK } from "../../../src/runner/system_clock.ts";
import type { Post } from "../../../src/store/deliveries.ts";
import { FakeDiscord } from "./fake_discord.ts";
import { OWNER, TOKEN } from "./world.ts";

// It lasts as long as the process, so the test that first used it would seem to leak it.
unpooledClient();

export function outgoingWith(fields: Partial<OutgoingMessage> = {}): OutgoingMessage {
  const choices = [{ id: "yes", label: "Yes" }, { id: "no", label: "No" }];
  const text = { title: "Deploy?", body: "", from: "agent on laptop" };
  return {
    id: randomHex(12),
    isQuestion: true,
    ...text,
    choices,
    allowsText: true,
    attachments: [],
    ...fields,
  };
}

/** Stands in for the daemon, where a test must see each error or each connection. It accepts every answer. */
export class Bench implements AnswerReceiver, AsyncDisposable {
  readonly discord = new FakeDiscord();
  readonly reactions: Reaction[] = [];
  readonly typed: TypedMessage[] = [];
  readonly kept = new Map<string, string>();
  readonly problems: string[] = [];
  problem?: string;
  messenger;
  #stopListening = () => Promise.resolve();

  constructor(
    readonly settings: Partial<DiscordSettings> = {},
    readonly token = TOKEN,
    readonly clock = SYSTEM_CLOCK,
  ) {
    this.discord.gateway.nowMs = () => Math.round(clock.now() * 1000);
    this.messenger = this.#open();
  }

  #open() {
    const settings = {
      userId: OWNER.id,
      answerers: [],
      approvers: [],
      allowedUsers: [],
      hasContentIntent: false,
    };
    return openDiscord(
      { ...settings, apiBase: this.discord.apiBase, ...this.settings },
      this.token,
      this,
      this.clock,
    );
  }

  react(_: string, reaction: Reaction) {
    this.reactions.push(reaction);
    return { isAccepted: true, words: "Taken." };
  }

  objectionTo() {
    return undefined;
  }

  read(message: TypedMessage) {
    this.typed.push(message);
    return undefined;
  }

  recall(key: string) {
    return this.kept.get(key);
  }

  remember(key: string, value: string) {
    this.kept.set(key, value);
  }

  recordLoss() {}

  recordCaughtUp() {}

  report(problem: string | undefined) {
    this.problem = problem;
    if (problem) this.problems.push(problem);
  }

  /** Makes each send once, and gives the last message as Discord holds it. */
  async send(outgoing = outgoingWith(), signal = new AbortController().signal) {
    let post: Post | undefined;
    for (const send of this.messenger.sendsFor(outgoing)) post = await send(signal);
    return this.discord.messages.find(({ id }) => id === post!.message);
  }

  settle({ channel_id, id }: { channel_id: string; id: string }, outgoing: OutgoingMessage, outcome: string) {
    return this.messenger.settle(
      { chat: channel_id, message: id },
      outgoing,
      outcome,
      new AbortController().signal,
    );
  }

  listen() {
    const stop = new AbortController();
    const listening = this.messenger.listen!(stop.signal);
    this.#stopListening = () => (stop.abort(), listening);
  }

  /** Like the end of a daemon: only what was remembered stays. */
  async stop() {
    await this.#stopListening();
    this.messenger = this.#open();
  }

  async [Symbol.asyncDispose]() {
    await this.#stopListening();
    await this.discord[Symbol.asyncDispose]();
  }
}
