import { orAfter } from "../../base/async.ts";
import type { Clock } from "../../base/clock.ts";
import type { DiscordSettings } from "../../config/messengers.ts";
import type { Post } from "../../store/deliveries.ts";
import {
  type AnswerReceiver,
  type Messenger,
  MessengerError,
  type OutgoingFile,
  type OutgoingMessage,
} from "../messenger.ts";
import { Api } from "./api.ts";
import { Chat, type MessageToPost } from "./chat.ts";
import { attachmentCaption, openContentOf, settledContentOf } from "./content.ts";
import { controlsFor } from "./controls.ts";
import { type BotDescription, describe, diagnose } from "./diagnose.ts";
import { DiscordListener } from "./listener.ts";
import { oneLine } from "./markup.ts";
import { DiscordMemory } from "./memory.ts";
import { APPLICATION } from "./shapes.ts";
import { TypedMessages } from "./typed_messages.ts";

const LIMIT_SECONDS = 58;

async function fileFor({ path, filename, mediaType }: OutgoingFile): Promise<MessageToPost["file"]> {
  const name = oneLine(filename) || "file";
  try {
    return { name, contentType: mediaType, data: await Deno.readFile(path) };
  } catch {
    throw new MessengerError("refused", `hail's copy of ${name} can no longer be read. Send it again.`);
  }
}

function draftOf(outgoing: OutgoingMessage): MessageToPost {
  const { text, overflow } = openContentOf(outgoing);
  const contentType = "text/markdown; charset=utf-8";
  const file = overflow && { name: overflow.name, contentType, data: overflow.text };
  return { nonce: outgoing.id, content: text, components: controlsFor(outgoing), file };
}

export function openDiscord(
  settings: DiscordSettings,
  token: string,
  receiver: AnswerReceiver,
  clock: Clock,
): Messenger {
  const api = new Api(token, settings.apiBase);
  const context = { settings, token, receiver, clock, api, memory: new DiscordMemory(receiver, token) };
  const chat = new Chat(context);
  const typed = new TypedMessages(context, chat);
  const withLimit = (signal: AbortSignal): AbortSignal => orAfter(signal, LIMIT_SECONDS);
  let listener: DiscordListener | undefined;

  return {
    // Each file has a message of its own, which no request limit can then refuse. Only the last send notifies.
    sendsFor: (outgoing) => [
      ...outgoing.attachments.map((attachment, index) => async (signal: AbortSignal): Promise<Post> => {
        const draft = { nonce: `${outgoing.id}-${index}`, content: attachmentCaption(outgoing, index) };
        return chat.post({ ...draft, file: await fileFor(attachment), isSilent: true }, withLimit(signal));
      }),
      async (signal): Promise<Post> => {
        const post = await chat.post(draftOf(outgoing), withLimit(signal));
        if (outgoing.isQuestion) typed.beginAt(post);
        return post;
      },
    ],
    settle: (post, outgoing, outcome, signal) =>
      chat.close(post, settledContentOf(outgoing, outcome), withLimit(signal)),
    listen: (signal) => (listener = new DiscordListener(context, typed, signal)).run(),
    checkConnection: () => listener?.checkConnection(),
    dropsEarlyTaps: true,
    diagnose: (signal) => diagnose(context, withLimit(signal)),
  };
}

/** Who the bot is and who made it. Throws `MessengerError`. */
export async function describeDiscordBot(
  token: string,
  apiBase: string | undefined,
  signal: AbortSignal,
): Promise<BotDescription> {
  const api = new Api(token, apiBase);
  return describe(await api.call("GET", "/applications/@me", { expects: APPLICATION, signal }));
}
