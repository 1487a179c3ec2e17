import { password, select } from "@clack/prompts";
import { orAfter } from "../../base/async.ts";
import { configError, HailError, usageError } from "../../base/errors.ts";
import { type JsonObject, listAt } from "../../base/text/json.ts";
import { randomHex } from "../../base/text/short_ids.ts";
import { configPath } from "../../config/environment.ts";
import { TELEGRAM_FIELDS } from "../../config/messengers.ts";
import { checkIsPerson } from "../../core/origin.ts";
import { journalMemory } from "../../decisions/answer_handler.ts";
import type { QuestionDraft } from "../../decisions/open_question.ts";
import { tableIn } from "../../setup/edit_config.ts";
import { editTables, tokenFileFor, writeTokenFile } from "../../setup/human/config.ts";
import { openQuestions } from "../../store/questions.ts";
import { flag, type FlagsOf } from "../command.ts";
import type { CliContext } from "../context.ts";
import { answerTo } from "../prompts.ts";
import { asking } from "./asking.ts";
import { choicesFlag, defineVerb, humanServices } from "./verb.ts";

const SETUP_FLAGS = {
  transport: choicesFlag("telegram|discord", "The messenger to set up", ["telegram", "discord"]),
  mirror: flag.switch("Also post every thread there, and take commands from you"),
  apiBase: flag.text("url", "Another server of the messenger's API"),
};

const WAIT_SECONDS = 600;
const BOTS = {
  telegram:
    "In Telegram, send /newbot to @BotFather. Make a new bot: one that another program uses will not do.",
  discord: "In Discord's developer portal, make an application, and copy the token from its Bot page.",
};

type Bot = keyof typeof BOTS;
/** Gives a messenger's table as it should be, from what it is. */
type Change = (existing: JsonObject) => JsonObject;

async function chooseBot({ terminal }: CliContext, flags: FlagsOf<typeof SETUP_FLAGS>): Promise<Bot> {
  const [named] = flags.transport ?? [];
  if (named || flags.mirror || !terminal.isInteractive) return named ?? "telegram";
  return await answerTo(select<Bot>({
    message: "Where should questions reach you?",
    options: [{ value: "telegram", label: "Telegram" }, { value: "discord", label: "Discord" }],
  }));
}

async function askForToken({ terminal }: CliContext, bot: Bot): Promise<string> {
  terminal.print(BOTS[bot]);
  const given = terminal.isInputTerminal
    ? await answerTo(password({ message: "Paste the bot's token" }))
    : await terminal.readInput(4096);
  const token = (given ?? "").trim();
  if (/^[\w.:-]{10,}$/.test(token)) return token;
  throw usageError("that is not a bot's token. Paste the token alone, or pipe it in.");
}

function including(list: readonly unknown[], id: number | string): unknown[] {
  return list.some((at) => String(at) === String(id)) ? [...list] : [...list, id];
}

/** The lists that let the person who runs setup answer and approve. Commands take `allowed_users`. */
function listsWith(existing: JsonObject, user: number | string): JsonObject {
  return {
    answerers: including(listAt(existing, "answerers"), user),
    approvers: including(listAt(existing, "approvers"), user),
  };
}

async function findTelegram(
  { journal, terminal, environment, warn }: CliContext,
  token: string,
  apiBase: string | undefined,
  wantsMirror: boolean,
  signal: AbortSignal,
): Promise<Change> {
  const [{ Bot }, { findTelegramChat }] = await Promise.all([
    import("../../messengers/telegram/bot.ts"),
    import("../../setup/human/find_telegram_chat.ts"),
  ]);
  if (openQuestions(journal()).some(({ request }) => request.transports.includes("telegram"))) {
    throw new HailError(
      "other",
      "a question is open on Telegram, and setup could swallow its answer. Settle it first: hail human pending",
    );
  }
  const memory = journalMemory(journal(), "telegram");
  const bot = new Bot(token, apiBase, memory);
  const { username } = await bot.call((api, signal) => api.getMe(signal), signal);
  const code = randomHex(8);
  terminal.print(
    wantsMirror
      ? `Make a group with Topics on, and add @${username} as an admin who may manage topics. Send this there:\n  /start@${username} ${code}`
      : `Open https://t.me/${username}?start=${code} and tap Start. Or, to use a group, add the bot to it as an admin, and send there:\n  /start@${username} ${code}`,
  );
  const { chat, user, hasTopics } = await findTelegramChat(bot, environment.clock, code, warn, signal);
  terminal.print(`Found chat ${chat} and user ${user}.`);
  return (existing) => {
    if (wantsMirror) {
      // Questions stay in the chat that they went to before the mirror.
      const question_chat_id = existing.question_chat_id ??
        (existing.mirror === false ? existing.chat_id : undefined);
      const allowed_users = including(listAt(existing, "allowed_users"), user);
      const mirror = { chat_id: chat, mirror: true, topics: hasTopics, allowed_users };
      return { ...existing, ...(question_chat_id !== undefined && { question_chat_id }), ...mirror };
    }
    const lists = listsWith(existing, user);
    const isMirroring = existing.chat_id !== undefined && existing.mirror !== false;
    if (isMirroring || existing.question_chat_id !== undefined) {
      return { ...existing, question_chat_id: chat, ...lists };
    }
    return { ...existing, chat_id: chat, mirror: false, ...lists };
  };
}

async function findDiscord(
  { terminal }: CliContext,
  token: string,
  apiBase: string | undefined,
  signal: AbortSignal,
): Promise<Change> {
  const { describeDiscordBot } = await import("../../messengers/discord/discord.ts");
  const { name, ownerId, inviteUrl } = await describeDiscordBot(token, apiBase, signal);
  if (!ownerId) {
    throw new HailError(
      "other",
      `Discord does not say who owns ${name}. Set user_id under [discord] by hand.`,
    );
  }
  terminal.print(
    `Found user ${ownerId}, who owns ${name}. It can write to you only if you share a server, even an empty one:\n  ${inviteUrl}`,
  );
  if (terminal.isInteractive) {
    const options = [{ value: true, label: "Yes, go on" }];
    await answerTo(select({ message: "Is the bot in a server of yours?", options }));
  }
  return (existing) => ({ ...existing, user_id: ownerId, ...listsWith(existing, ownerId) });
}

function askTestQuestion(cli: CliContext, bot: Bot): Promise<number | void> {
  cli.terminal.print("A test question is on its way. Tap its button.");
  const draft: QuestionDraft = {
    kind: "question",
    title: "Can you read this?",
    body: "This is hail's test question.",
    choices: [{ id: "yes", label: "Yes", style: "primary" }],
    allowsText: true,
    uploads: [],
    transports: [bot],
    channel: "messenger",
    label: "hail",
    timeoutSeconds: WAIT_SECONDS,
  };
  return asking(draft, cli, ({ status }) => {
    if (status === "timeout") {
      throw new HailError("other", "no answer came. The settings are saved. See: hail human doctor");
    }
    if (status !== "answered") {
      throw new HailError("interrupted", "the test question was not answered. The settings are saved.");
    }
    cli.terminal.print(
      'It works. Approvals now reach you there, and agents can ask you with "hail human ask" or, after "hail install all", the tool hail_ask_human.',
    );
  });
}

export const setupCommand = defineVerb({
  synopsis: "setup",
  brief: "Go from a bot's token to an answered question",
  access: "none",
  needs: "network",
  editsConfig: true,
  flags: SETUP_FLAGS,
  async run(cli, flags) {
    checkIsPerson(cli.environment.variables, "choose who answers");
    const { settings } = await humanServices(cli);
    if (settings.host) {
      throw configError(`questions go to ${settings.host}. Run this there, or take host out of [human].`);
    }
    const bot = await chooseBot(cli, flags);
    const wantsMirror = flags.mirror ?? false;
    if (wantsMirror && bot !== "telegram") {
      throw usageError("only Telegram has the mirror. Leave out --mirror.");
    }
    const given = flags.apiBase;
    const api_base = given === undefined ? settings.apiBases[bot] : TELEGRAM_FIELDS.api_base.read(given);
    if (given !== undefined && !api_base) {
      throw usageError(`--api-base must be ${TELEGRAM_FIELDS.api_base.expected}.`);
    }

    const token = await askForToken(cli, bot);
    const change = await cli.interruptible((interrupt) => {
      const signal = orAfter(interrupt, WAIT_SECONDS);
      const finding = bot === "telegram"
        ? findTelegram(cli, token, api_base, wantsMirror, signal)
        : findDiscord(cli, token, api_base, signal);
      return finding.catch((error) => {
        interrupt.throwIfAborted();
        throw signal.aborted ? new HailError("other", "no such message came. Nothing was written.") : error;
      });
    });
    const path = configPath(cli.environment);
    const token_file = tokenFileFor(path, bot, token);
    writeTokenFile(token_file, token);
    await editTables(path, (file) => {
      const { enabled: _, ...table } = change(tableIn(file, bot));
      const human = tableIn(file, "human");
      const listed = human.transports !== undefined &&
        { human: { ...human, transports: including(listAt(human, "transports"), bot) } };
      return { ...listed, [bot]: { ...table, token_file, ...(api_base && { api_base }) } };
    });
    cli.terminal.print(`Saved [${bot}] in ${path}, and the token in ${token_file}.`);
    return await askTestQuestion(cli, bot);
  },
});
