import type { Clock } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { Environment } from "../config/environment.ts";
import type { HumanSettings } from "../config/human.ts";
import type { MessengerName } from "../config/messengers.ts";
import { readToken } from "../config/tokens.ts";
import { type AnswerReceiver, type Messenger, MessengerError } from "./messenger.ts";

/** Throws a `refused` error that says where the token was looked for. Only ntfy can do without one. */
export function tokenFor(name: MessengerName, settings: HumanSettings, environment: Environment): string {
  try {
    const token = readToken(settings.tokens[name], environment)?.value;
    if (token !== undefined || name === "ntfy") return token ?? "";
  } catch (error) {
    throw new MessengerError("refused", messageOf(error));
  }
  const unset = `token_file is not set under [${name}], and neither is ${settings.tokens[name].variables[1]}`;
  throw new MessengerError("refused", `there is no ${name} token: ${unset}.`);
}

/** Loads the messenger's library. Connects to nothing yet. */
export async function openMessenger(
  name: MessengerName,
  settings: HumanSettings,
  token: string,
  receiver: AnswerReceiver,
  clock: Clock,
): Promise<Messenger> {
  const { telegram, discord, ntfy } = settings;
  if (name === "telegram" && telegram) {
    return new (await import("./telegram/telegram.ts")).Telegram(telegram, token, receiver, clock);
  }
  if (name === "discord" && discord) {
    return (await import("./discord/discord.ts")).openDiscord(discord, token, receiver, clock);
  }
  if (name === "ntfy" && ntfy) return new (await import("./ntfy.ts")).Ntfy(ntfy, token || undefined);
  const problem = `${name} is no longer set up in ${settings.path}, or has enabled = false.`;
  throw new MessengerError("refused", `${problem} Put that right, or use: hail human answer`);
}
