import type { RawFile } from "@discordjs/rest";
import type { Post } from "../../store/deliveries.ts";
import { NO_PINGS } from "./content.ts";
import { isRefusal, THREAD_IS_ARCHIVED, UNKNOWN_MESSAGE } from "./failures.ts";
import type { DiscordContext } from "./memory.ts";
import { HAS_ID, ID } from "./shapes.ts";

const NO_LINK_PREVIEWS = 1 << 2;
const NO_NOTIFICATION = 1 << 12;

export interface MessageToPost {
  /** At most 25 characters. For a few minutes, Discord answers a repeat with the message that it already has. */
  readonly nonce: string;
  readonly content: string;
  readonly components?: object[];
  readonly file?: RawFile;
  readonly replyTo?: string;
  readonly isSilent?: boolean;
}

export async function openDirectChannel(context: DiscordContext, signal: AbortSignal): Promise<string> {
  const body = { recipient_id: context.settings.userId };
  return (await context.api.call("POST", "/users/@me/channels", { body, expects: HAS_ID, signal })).id;
}

/** The channel or direct conversation that questions go to. */
export class Chat {
  constructor(private readonly context: DiscordContext) {}

  /** Undefined until a direct conversation has been opened. */
  get knownId(): string | undefined {
    const { settings, memory } = this.context;
    return settings.channelId ?? memory.recall(`direct/${settings.userId}`, ID);
  }

  /** A direct conversation is opened only once, since Discord limits how often that may be done. */
  async #open(signal: AbortSignal): Promise<string> {
    const id = await openDirectChannel(this.context, signal);
    this.context.memory.remember(`direct/${this.context.settings.userId}`, id);
    return id;
  }

  async post(draft: MessageToPost, signal: AbortSignal): Promise<Post> {
    const { nonce, content, components, file, replyTo, isSilent } = draft;
    const chat = this.knownId ?? await this.#open(signal);
    const body = {
      content,
      components,
      nonce,
      enforce_nonce: true,
      allowed_mentions: NO_PINGS,
      flags: NO_LINK_PREVIEWS | (isSilent ? NO_NOTIFICATION : 0),
      attachments: file && [{ id: 0, filename: file.name }],
      message_reference: replyTo && { message_id: replyTo, fail_if_not_exists: false },
    };
    const call = { body, files: file && [file], expects: HAS_ID, signal };
    return { chat, message: (await this.context.api.call("POST", `/channels/${chat}/messages`, call)).id };
  }

  /** Replaces the text and removes the controls. A message that has been deleted needs neither. */
  async close({ chat, message }: Post, content: string, signal: AbortSignal): Promise<void> {
    const body = { content, components: [], allowed_mentions: NO_PINGS };
    const edit = (): Promise<void> =>
      this.context.api.call("PATCH", `/channels/${chat}/messages/${message}`, { body, signal });
    try {
      await edit();
    } catch (error) {
      if (isRefusal(error, UNKNOWN_MESSAGE)) return;
      if (!isRefusal(error, THREAD_IS_ARCHIVED)) throw error;
      await this.context.api.call("PATCH", `/channels/${chat}`, { body: { archived: false }, signal });
      await edit();
    }
  }
}
