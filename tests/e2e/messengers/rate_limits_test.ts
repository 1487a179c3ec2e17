import assert from "node:assert/strict";
import { speedUpClock } from "../../support/clock.ts";
import { FakeDiscord } from "../../support/discord/fake_discord.ts";
import { OWNER, TOKEN } from "../../support/discord/world.ts";
import { Machine } from "../../support/machine.ts";
import { startTelegram } from "../../support/telegram/fake.ts";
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
