import { orAfter } from "../../base/async.ts";
import type { DiscordSettings } from "../../config/messengers.ts";
import {
  type Attachment,
  type Desk,
  type Messenger,
  MessengerError,
  type OutgoingMessage,
  type Post,
} from "../messenger.ts";
import { Api } from "./api.ts";
import { Chat, type Draft } from "./chat.ts";
import { attachmentCaption, openContentOf, settledContentOf } from "./content.ts";
import { controlsFor } from "./controls.ts";
import { type BotDescription, describe, diagnose } from "./diagnose.ts";
import { Listener } from "./listener.ts";
import { oneLine } from "./markup.ts";
import { Memory } from "./memory.ts";
import { APPLICATION } from "./shapes.ts";
import { TypedMessages } from "./typed_messages.ts";

const PATIENCE_SECONDS = 58;

async function fileFor({ path, filename, mediaType }: Attachment): Promise<Draft["file"]> {
  const name = oneLine(filename) || "file";
  try {
    return { name, contentType: mediaType, data: await Deno.readFile(path) };
  } catch {
    throw new MessengerError("refused", `hail's copy of ${name} can no longer be read. Send it again.`);
  }
}

function draftOf(letter: OutgoingMessage): Draft {
  const { text, overflow } = openContentOf(letter);
  return {
    nonce: letter.id,
    content: text,
    components: controlsFor(letter),
    file: overflow &&
      { name: overflow.name, contentType: "text/markdown; charset=utf-8", data: overflow.text },
  };
}

export function openDiscord(settings: DiscordSettings, token: string, desk: Desk): Messenger {
  const api = new Api(token, settings.apiBase);
  const memory = new Memory(desk, token);
  const chat = new Chat(settings, api, memory);
  const typed = new TypedMessages(desk, api, chat, memory);
  const patiently = (signal: AbortSignal): AbortSignal => orAfter(signal, PATIENCE_SECONDS);
  let listener: Listener | undefined;

  return {
    // Each file has a message of its own, which no request limit can then refuse. Only the last send rings.
    sendsFor: (letter) => [
      ...letter.attachments.map((attachment, index) => async (signal: AbortSignal): Promise<Post> => {
        const draft = {
          nonce: `${letter.id}-${index}`,
          content: attachmentCaption(letter, index),
          isSilent: true,
        };
        return await chat.post({ ...draft, file: await fileFor(attachment) }, patiently(signal));
      }),
      async (signal): Promise<Post> => {
        const post = await chat.post(draftOf(letter), patiently(signal));
        if (letter.isQuestion) typed.beginAt(post);
        return post;
      },
    ],
    settle: (post, letter, outcome, signal) =>
      chat.close(post, settledContentOf(letter, outcome), patiently(signal)),
    listen: (signal) =>
      (listener = new Listener({ settings, token, desk, api, memory, typed }, signal)).run(),
    checkHearing: () => listener?.checkHearing(),
    dropsEarlyTaps: true,
    diagnose: (signal) => diagnose(settings, api, patiently(signal)),
  };
}

/** Who the bot is and who made it. Throws `MessengerError`. */
export async function describeDiscordBot(
  token: string,
  apiBase: string | undefined,
  signal: AbortSignal,
): Promise<BotDescription> {
  return describe(
    await new Api(token, apiBase).call("GET", "/applications/@me", { expects: APPLICATION, signal }),
  );
}
