// A daemon has the config and variables of whoever started it. So each question carries what its own asker's
// settings say, and a daemon whose settings say otherwise neither sends it nor takes its answer.

import { shortHash } from "../base/text/short_ids.ts";
import { configPath, type Environment } from "../config/environment.ts";
import { type HumanSettings, type Transport, VARIABLES } from "../config/human.ts";
import { MESSENGER_NAMES, type MessengerName } from "../config/messengers.ts";
import { readToken, type Token, type TokenSource } from "../config/tokens.ts";
import type { Address, Addresses } from "../store/question_request.ts";

const hash = (value: unknown): string => shortHash(JSON.stringify(value));

function chatOf(name: MessengerName, { telegram, discord, ntfy }: HumanSettings): unknown {
  if (name === "telegram") return telegram && [telegram.apiBase, telegram.questionChat];
  return name === "discord" ? discord && [discord.apiBase, discord.channelId ?? discord.userId] : ntfy;
}

function tokenIfAny(source: TokenSource, environment: Environment): Token | undefined {
  try {
    return readToken(source, environment);
  } catch {
    // The delivery reports it.
    return undefined;
  }
}

/** `settings` is absent where they cannot be read. */
export function addressOf(
  name: MessengerName,
  settings: HumanSettings | undefined,
  environment: Environment,
): Address {
  const { variables } = environment;
  const names = Object.keys(VARIABLES[name]);
  const overrides = names.flatMap((bare) => [variables[`HITL_${bare}`], variables[bare]]);
  const chat = settings && chatOf(name, settings);
  const token = settings && tokenIfAny(settings.tokens[name], environment);
  const people = name === "ntfy" ? undefined : settings?.[name];
  return {
    source: hash([configPath(environment), overrides]),
    chat: chat ? hash(chat) : undefined,
    answerers: hash([people?.answerers.toSorted(), people?.approvers.toSorted()]),
    // A bot's token starts with the bot's id, which is no secret.
    bot: token && hash(/^[^:.]*(?=[:.])/.exec(token.value)?.[0] ?? ""),
    isTokenInVariable: token?.variable !== undefined,
  };
}

export function addressesFor(
  transports: readonly Transport[],
  { settings, environment }: { readonly settings: HumanSettings; readonly environment: Environment },
): Addresses {
  const names = MESSENGER_NAMES.filter((name) => transports.includes(name));
  return Object.fromEntries(names.map((name) => [name, addressOf(name, settings, environment)]));
}

function isSameBot(own: Address, asked: Address): boolean {
  return asked.bot === undefined || asked.bot === own.bot;
}

/** Whether a daemon with the address `own` does with a question what its asker's settings say. */
export function serves(own: Address, asked: Address): boolean {
  return own.source === asked.source
    ? isSameBot(own, asked) || !(own.isTokenInVariable || asked.isTokenInVariable)
    : isSameBot(own, asked) && own.chat === asked.chat && own.answerers === asked.answerers;
}

/** Whether an edit of the settings has given a question that `own` serves another chat or bot. */
export function hasMoved(own: Address, asked: Address): boolean {
  return own.chat !== undefined &&
    (own.chat !== asked.chat || (own.bot !== undefined && !isSameBot(own, asked)));
}
