import assert from "node:assert/strict";
import { skippingClock, skipWaitForProof } from "../../support/clock.ts";
import { FakeDiscord } from "../../support/discord/fake_discord.ts";
import { OWNER, TOKEN } from "../../support/discord/world.ts";
import { deliveryProblems, questionTimes, untilDelivered } from "../../support/journal_rows.ts";
import { Machine } from "../../support/machine.ts";
import { LINK, pair } from "../../support/paired_page.ts";
import { endsWith, idOf, startAsking } from "../../support/questions.ts";
import { startTelegram } from "../../support/telegram/fake.ts";
import { Refusal } from "../../support/telegram/rules.ts";
import { until } from "../../support/waiting.ts";

const daemonIsUp = (machine: Machine) =>
  until(
    "the daemon hears the page",
    () => machine.query("SELECT 1 FROM meta WHERE key = 'page:problem'").length,
  );

Deno.test("a closed page delivers nothing, so the asker gets no timeout and no default", async () => {
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  pair(machine, { clock });
  const asker = startAsking(machine, "Unseen", ["--timeout=4s", "--default=Maybe"]);
  await daemonIsUp(machine);
  clock.advance(4);
  await endsWith(
    asker,
    1,
    "",
    /until the phone page is opened[^]*not delivered: the phone page was not opened within 4s/,
  );
});

Deno.test("opening the page starts the clock of the questions that it was sent", async () => {
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  const page = pair(machine, { clock });
  const asker = startAsking(machine, "Seen", ["--timeout=4s", "--default=Maybe"]);
  await daemonIsUp(machine);
  page.open([]);
  assert.deepEqual(questionTimes(machine).map(({ deadline }) => deadline), [null]);
  page.open();
  clock.advance(5);
  await endsWith(asker, 0, "Maybe\n", /this is the default/);
});

Deno.test("silence at an open page does not count once the daemon is stopped or the device revoked", async () => {
  for (const reason of [/daemon was not running/, /no device is paired any more/]) {
    await using machine = new Machine();
    const clock = await skippingClock(machine);
    const page = pair(machine, { clock });
    const asker = startAsking(machine, "Cut off", ["--timeout=4s", "--default=Maybe"]);
    await daemonIsUp(machine);
    page.open();
    if (/daemon/.test(reason.source)) await machine.ok(["daemon", "stop"]);
    else {
      page.revoke();
      await until("the daemon has noticed", () => reason.test(deliveryProblems(machine).join()));
    }
    await skipWaitForProof(machine, clock, 4);
    await endsWith(asker, 1, "", reason);
  }
});

Deno.test("the page needs a paired device", async () => {
  await using machine = new Machine();
  await machine.fails(1, ["human", "ask", "-t", "x", "--transport=page"], /Run: hail pair/);
  const page = pair(machine);
  const asker = startAsking(machine, "For ever", ["--transport=all", "--timeout=0"]);
  await idOf(machine, "For ever");
  page.revoke();
  await endsWith(asker, 1, "", /no device is paired any more/);
  machine.configure({ human: { transports: ["page", "local"] } });
  await endsWith(startAsking(machine, "Still asked", ["--timeout=1s"]), 3);
});

Deno.test("a notice waits on the page with its file, also where Telegram refuses it", async () => {
  await using machine = new Machine();
  await machine.fails(1, ["human", "notify", "-t", "x"], /no transport is set up[^]*hail pair/);
  pair(machine);
  await machine.ok(["human", "notify", "-t", "Alone", "-a", machine.write("log.txt", "All green")]);
  await machine.ok(["daemon", "stop"]);
  const { telegram } = await startTelegram(machine);
  telegram.failNext("sendMessage", new Refusal(403, "Forbidden: bot was blocked by the user"));
  const { code, stderr } = await machine.hail(["human", "notify", "-t", "Refused"]);
  assert.deepEqual([code, /blocked/.test(stderr)], [0, true]);
  const waiting = machine.query("SELECT id FROM decisions WHERE on_page_until IS NOT NULL ORDER BY created");
  assert.equal(waiting.length, 2);
  assert.equal(machine.read(`.hail/payloads/question-${waiting[0].id}/0`), "All green");
});

Deno.test("Telegram links to the page and delivers by itself, and the page outlasts its refusal", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  const clock = await skippingClock(machine);
  const page = pair(machine, { clock });
  const ignored = startAsking(machine, "Linked", ["--timeout=3s"]);
  await telegram.post(new RegExp(`Linked[^]*Also on your page: ${LINK}$`));
  await untilDelivered(machine, "Linked");
  clock.advance(4);
  await endsWith(ignored, 3);

  telegram.failNext("sendMessage", new Refusal(403, "Forbidden: bot was blocked by the user"));
  const asker = startAsking(machine, "Blocked");
  await until("the asker is told", () => /page is opened[^]*blocked/.test(asker.soFar.stderr));
  page.tap(await idOf(machine, "Blocked"));
  await endsWith(asker, 0, "Yes\n");
});

Deno.test("Discord links to the page, even under the longest question", async () => {
  await using discord = new FakeDiscord();
  await using machine = new Machine();
  const token_file = machine.write("token", TOKEN, 0o600);
  machine.configure({ discord: { token_file, api_base: discord.apiBase, user_id: OWNER.id } });
  pair(machine);
  startAsking(machine, "Linked", ["-m", "word ".repeat(900)]);
  assert.ok((await discord.post("Linked")).content.endsWith(`<${LINK}>`));
});

Deno.test("an approval goes to the page only where approve_via has the phone", async () => {
  await using machine = new Machine();
  const page = pair(machine);
  const execute = ["fake", "--mode", "execute", "Delete the cache"];
  machine.fake("echo done", {}, { human: { approve_via: ["terminal"] } });
  await machine.fails(7, execute, /leaves out the phone/);
  machine.fake("echo done");
  const asker = machine.start(execute);
  page.tap(await idOf(machine));
  await endsWith(asker, 0, "done\n");
});
