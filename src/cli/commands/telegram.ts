import { Wakeup } from "../../base/async.ts";
import { configError, HailError, messageOf, usageError } from "../../base/errors.ts";
import { type HumanSettings, loadHumanSettings } from "../../config/human.ts";
import type { TelegramSettings } from "../../config/messengers.ts";
import { askDaemon } from "../../ipc/client.ts";
import { Subscription } from "../../ipc/subscription.ts";
import { MessengerError } from "../../messengers/messenger.ts";
import { tokenFor } from "../../messengers/open.ts";
import { defineCommand, oneWord } from "../command.ts";
import type { CliContext } from "../context.ts";

const LOOK_MS = 3000;

function tokenOf(settings: HumanSettings, { environment }: CliContext): string {
  try {
    return tokenFor("telegram", settings, environment);
  } catch (error) {
    throw configError(messageOf(error));
  }
}

async function test(
  { journal, terminal }: CliContext,
  { chat, apiBase }: TelegramSettings,
  token: string,
  signal: AbortSignal,
): Promise<void> {
  const [{ Bot }, { sendText }] = await Promise.all([
    import("../../messengers/telegram/bot.ts"),
    import("../../messengers/telegram/sending.ts"),
  ]);
  const { journalMemory } = await import("../../decisions/answer_handler.ts");
  const bot = new Bot(token, apiBase, journalMemory(journal(), "telegram"));
  await sendText(bot, { chat }, { text: "hail can post here.", entities: [] }, signal).catch((error) => {
    signal.throwIfAborted();
    const isTemporary = error instanceof MessengerError && error.kind !== "refused";
    throw new HailError(isTemporary ? "temporary" : "other", messageOf(error));
  });
  terminal.print(`Posted a test message to chat ${chat}.`);
}

/** The daemon does the polling, for as long as this stays connected. */
async function watch(cli: CliContext, signal: AbortSignal): Promise<void> {
  const { environment, runner, terminal, warn } = cli;
  const wakeup = new Wakeup();
  const daemon = new Subscription(environment, runner, { op: "listen" }, wakeup.ring);
  await daemon.renew(signal);
  terminal.remark("taking commands from Telegram, until Ctrl-C.");
  for (let known: readonly string[] = []; !signal.aborted; await wakeup.wait(LOOK_MS, signal)) {
    const problems = await daemon.renew(signal).then(() => askDaemon(environment, "status")).then(
      (status) =>
        status ? status.problems ?? [] : ['the daemon was stopped. Commands wait for "hail daemon start".'],
      (error) => signal.aborted ? [] : [messageOf(error)],
    );
    problems.filter((problem) => !known.includes(problem)).forEach(warn);
    known = problems;
  }
  daemon.close();
}

export const telegramCommand = defineCommand({
  synopsis: "telegram <test|watch>",
  brief: "Test the Telegram mirror, or take commands from it",
  access: "all",
  needs: "network",
  words: oneWord("verb", "test or watch"),
  async run(cli, _, verb) {
    if (verb !== "test" && verb !== "watch") {
      throw usageError("say what to do: hail telegram test, or hail telegram watch.");
    }
    const settings = await loadHumanSettings(cli.environment);
    const { telegram, path } = settings;
    if (!telegram) {
      throw configError(`${path} has no [telegram] table with a chat_id. Run: hail human setup --mirror`);
    }
    if (verb === "watch" && telegram.allowedUsers.length === 0) {
      throw configError(
        `nobody may give commands. Add allowed_users = [YOUR_USER_ID] under [telegram] in ${path}.`,
      );
    }
    const token = tokenOf(settings, cli);
    cli.journal();
    await cli.interruptible((signal) =>
      verb === "test" ? test(cli, telegram, token, signal) : watch(cli, signal)
    );
  },
});
