import assert from "node:assert/strict";
import { SYSTEM_CLOCK } from "../../../src/runner/system_clock.ts";
import { Journal } from "../../../src/store/journal.ts";
import { speedUpClock } from "../../support/clock.ts";
import { FakeDiscord } from "../../support/discord/fake_discord.ts";
import { OWNER, TOKEN } from "../../support/discord/world.ts";
import { Machine } from "../../support/machine.ts";
import { startAsking } from "../../support/questions.ts";
import { addStaleButtons } from "../../support/stale_buttons.ts";
import { BOT_TOKEN, GROUP, OWNER as PERSON, startTelegram } from "../../support/telegram/fake.ts";
import { Refusal } from "../../support/telegram/rules.ts";
import { until } from "../../support/waiting.ts";

const NOTIFY = ["human", "notify", "-t", "Done"];
const limitOf = (retry_after: number) =>
  new Refusal(429, `Too Many Requests: retry after ${retry_after}`, { retry_after });

Deno.test("a rate limit of an hour fails each send at once, and is not asked again", async () => {
  await using discord = new FakeDiscord();
  await using machine = new Machine();
  const { telegram, table } = await startTelegram(machine);
  const token_file = machine.write("token", TOKEN, 0o600);
  machine.configure({
    telegram: table,
    discord: { token_file, api_base: discord.apiBase, user_id: OWNER.id },
  });
  telegram.failNext("sendMessage", limitOf(3600));
  discord.fail("POST /channels/*/messages", { retryAfter: 3600 });
  await machine.fails(1, NOTIFY, /(?=.*Telegram.*3\d{3})(?=.*Discord asks the bot to wait 3\d{3} s)/);
  await machine.fails(1, ["human", "ask", "-t", "Go?", "--default=Yes"], /rate limit lasts 3\d{3} s more/);
  assert.deepEqual([telegram.count("sendMessage"), discord.count("POST /channels/*/messages")], [1, 1]);
});

Deno.test("the asker is told of a rate limit that is waited out", async () => {
  await using machine = new Machine();
  await speedUpClock(machine);
  const { telegram } = await startTelegram(machine);
  telegram.failNext("sendMessage", limitOf(50));
  const { soFar } = machine.start(NOTIFY);
  await until("the asker is told", () => /Telegram.* \d\d\b.*goes on trying/.test(soFar.stderr), 30_000);
});

/** A daemon that has begun on 100 messages in `chat` whose questions ended an hour ago. */
async function startWithStaleButtons(machine: Machine, chat: number, mishap?: "hang") {
  const { telegram, table } = await startTelegram(machine);
  machine.fake("echo Mirrored.", {}, {
    telegram: { ...table, chat_id: chat, answerers: [PERSON], mirror: true },
  });
  const from = { id: parseInt(BOT_TOKEN) };
  const ids = Array.from({ length: 100 }, (_, i) => 9000 + i);
  telegram.messages.push(
    ...ids.map((message_id) => ({ message_id, chat: { id: chat }, from, text: "Ship?" })),
  );
  const journal = new Journal(machine.path(".hail"), SYSTEM_CLOCK);
  addStaleButtons(journal, ids.map((id) => ({ chat: String(chat), message: String(id) })));
  journal.run("UPDATE decisions SET ended = ended - 3600");
  journal.close();
  if (mishap) telegram.failNext("editMessageText", mishap);
  await machine.ok(["daemon", "start"]);
  await until("buttons are being taken off", () => telegram.count("editMessageText") >= (mishap ? 1 : 7));
  return telegram;
}

for (const chat of [PERSON, GROUP]) {
  Deno.test(`a backlog of buttons in chat ${chat} holds up no question, answer or post of the mirror`, async () => {
    await using machine = new Machine();
    const telegram = await startWithStaleButtons(machine, chat);
    const asker = startAsking(machine, "Deploy?");
    telegram.tap(await telegram.post(/Deploy\?/), "Yes");
    assert.equal((await asker.done).code, 0);
    await telegram.post(/Deploy\?[^]*Answered by/);
    await machine.ok(["fake", "x"]);
    await telegram.post(/Mirrored\./);
    assert.equal(telegram.timesLimited, 0);
  });
}

Deno.test("a new question does not wait for the response to an edit", async () => {
  await using machine = new Machine();
  const telegram = await startWithStaleButtons(machine, PERSON, "hang");
  startAsking(machine, "Deploy?");
  await telegram.post(/Deploy\?/);
  // When the edit times out, hail looks whether Telegram is up.
  const methods = telegram.calls.map(({ method }) => method);
  assert.ok(
    !methods.slice(methods.indexOf("editMessageText"), methods.indexOf("sendMessage")).includes("getMe"),
  );
});
