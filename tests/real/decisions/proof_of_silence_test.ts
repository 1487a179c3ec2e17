import assert from "node:assert/strict";
import { button, follow, pairPhone } from "../../support/browser.ts";
import { skippingClock, takeClock } from "../../support/clock.ts";
import { FakeDiscord } from "../../support/discord/fake_discord.ts";
import { OWNER as DISCORD_OWNER, TOKEN } from "../../support/discord/world.ts";
import { isQuestionOverdue, questionTimes, untilDelivered } from "../../support/journal_rows.ts";
import { Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { endsWith, idOf, openTitles, startAsking } from "../../support/questions.ts";
import { OWNER, startTelegram, STRANGER } from "../../support/telegram/fake.ts";
import { startUnsteadyLink } from "../../support/telegram/unsteady_link.ts";
import { until } from "../../support/waiting.ts";

const askWithDefault = (machine: Machine, title: string, seconds = 2, ...flags: string[]) =>
  startAsking(machine, title, ["--default=Yes", `--timeout=${seconds}s`, ...flags]);

/** Returns the clock that hail and the fake share. */
async function configureDiscord(machine: Machine, discord: FakeDiscord) {
  const clock = await skippingClock(machine);
  discord.gateway.nowMs = () => clock.now() * 1000;
  const token_file = machine.write("token", TOKEN, 0o600);
  machine.configure({ discord: { token_file, api_base: discord.apiBase, user_id: DISCORD_OWNER.id } });
  return clock;
}

/** Each mostly waits for a deadline, so they run side by side. */
function sideBySide(
  name: string,
  options: object,
  cases: Record<string, (machine: Machine) => Promise<void>>,
) {
  Deno.test(name, options, async (t) => {
    const running = Object.entries(cases).map(([name, run]) => {
      const done = (async () => {
        await using machine = new Machine();
        await run(machine);
      })();
      done.catch(() => {});
      return { name, done };
    });
    for (const { name, done } of running) await t.step(name, () => done);
  });
}

sideBySide("silence needs proof from after the deadline", needs("faketime"), {
  async "real silence on a sound link gives the default promptly"(machine) {
    const { telegram } = await startTelegram(machine);
    const asker = askWithDefault(machine, "Quiet");
    await endsWith(asker, 0, "Yes\n", /this is the default/);
    const [{ ended, deadline }] = questionTimes(machine);
    const late = ended - deadline;
    assert.ok(late >= 0 && late < 4, `it ended ${late} s after its deadline`);
    assert.ok(telegram.count("getUpdates") < 10);
  },

  async "a tap behind a poll that hangs is fetched, and wins over the default"(machine) {
    const { telegram, table } = await startTelegram(machine);
    const link = await startUnsteadyLink(machine, telegram.url);
    const clock = await skippingClock(machine);
    machine.configure({ telegram: { ...table, api_base: link.url } });
    const asker = askWithDefault(machine, "Hung", 4);
    const message = await telegram.post(/Hung/);
    await untilDelivered(machine);
    await until("it is polled", () => telegram.isPolled);
    link.set("hung");
    link.set("sound");
    telegram.tap(message, "No");
    clock.advance(4);
    await endsWith(asker, 0, "No\n");
  },

  async "a tap that a hung Discord connection swallowed is replayed, and wins"(machine) {
    await using discord = new FakeDiscord();
    const clock = await configureDiscord(machine, discord);
    const asker = askWithDefault(machine, "Hung", 4);
    const message = await discord.post("Hung");
    for (const socket of discord.gateway.sockets) socket.send = () => {};
    discord.startTap(message, "No");
    await untilDelivered(machine);
    clock.advance(4);
    await endsWith(asker, 0, "No\n");
    await endsWith(askWithDefault(machine, "Quiet", 1), 0, "Yes\n", /this is the default/);
  },

  async "a Discord session that was lost, with a tap in it, leaves no default"(machine) {
    await using discord = new FakeDiscord();
    const clock = await configureDiscord(machine, discord);
    const asker = askWithDefault(machine, "Lost", 4);
    const message = await discord.post("Lost");
    discord.gateway.expireSessions();
    discord.startTap(message, "No");
    discord.gateway.closeAll(4009);
    await untilDelivered(machine);
    clock.advance(4);
    await endsWith(asker, 1, "", /gone unheard/);
  },

  async "a step of the clock neither shortens a wait nor prolongs it"(machine) {
    const { telegram } = await startTelegram(machine);
    const setClock = await takeClock(machine);
    const [phone, terminal] = [
      askWithDefault(machine, "Phone", 600),
      askWithDefault(machine, "Terminal", 600, "--transport=local"),
    ];
    await Promise.all(["Phone", "Terminal"].map((title) => untilDelivered(machine, title)));
    setClock(86_400);
    const short = askWithDefault(machine, "Short", 3);
    await untilDelivered(machine, "Short");
    setClock(3600);
    await endsWith(short, 0, "Yes\n", /this is the default/);
    telegram.tap(await telegram.post(/Phone/), "No");
    await machine.ok(["human", "answer", await idOf(machine, "Terminal"), "--choice=no"]);
    for (const asker of [phone, terminal]) await endsWith(asker, 0, "No\n");
  },

  async "at the terminal, the time for which the machine slept is given back"(machine) {
    const clock = await skippingClock(machine);
    const asker = askWithDefault(machine, "Asleep", 4, "--transport=local");
    await idOf(machine, "Asleep");
    await until("the asker is waiting", () => asker.soFar.stderr);
    const deadline = () => Number(questionTimes(machine)[0].deadline);
    const first = deadline();
    asker.kill("SIGSTOP");
    clock.advance(6);
    await until("the deadline is long past", () => clock.now() > first + 2);
    await machine.ok(["human", "pending"]);
    asker.kill("SIGCONT");
    await until("the deadline has moved", () => deadline() > first + 4);
    assert.deepEqual(await openTitles(machine), ["Asleep"]);
    // A longer skip would count as sleep too.
    clock.advance(2);
    await endsWith(asker, 0, "Yes\n", /this is the default/);
  },

  async "a tap that is taken just as the settings change is acknowledged"(machine) {
    const { telegram, table } = await startTelegram(machine);
    // The acknowledgement is on its way for as long as the test holds it.
    const held = Promise.withResolvers<void>();
    let isHolding = false;
    const proxy = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
      const [{ pathname }, body] = [new URL(request.url), await request.text()];
      const isAcknowledgement = pathname.endsWith("answerCallbackQuery");
      isHolding ||= isAcknowledgement;
      if (isAcknowledgement) await held.promise;
      const { headers, signal } = request;
      return await fetch(telegram.url + pathname, { method: "POST", headers, body, signal })
        .then(async (response) => new Response(await response.text(), response))
        .catch(() => new Response(null, { status: 502 }));
    });
    machine.defer(() => {
      held.resolve();
      // The daemon, which ends last, still has a poll open.
      proxy.shutdown();
    });
    const settings = { ...table, api_base: `http://127.0.0.1:${proxy.addr.port}` };
    machine.configure({ telegram: settings });
    startAsking(machine, "Who?");
    const toast = telegram.tap(await telegram.post(/Who/), "No", STRANGER);
    await until("the tap is taken, and hail polls again", () => isHolding && telegram.isPolled);
    const polls = telegram.count("getUpdates");
    machine.configure({ telegram: { ...settings, answerers: [OWNER, STRANGER] } });
    await until(
      "the old listener has stopped",
      () => !telegram.isPolled || telegram.count("getUpdates") > polls,
    );
    held.resolve();
    assert.match(await toast(), /not among those/);
  },
});

Deno.test("a page's silence counts only by its own word", needs("chromium", "tmux"), async () => {
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  const page = await pairPhone(machine);
  await follow(page, "Home");
  const card = (title: string) => page.getByRole("article").filter({ hasText: title });
  await page.route("**/api/answer", () => {});
  const [stuck, quiet] = [askWithDefault(machine, "Stuck", 4), askWithDefault(machine, "Quiet", 1)];
  await button(card("Stuck"), "No").click();
  await endsWith(quiet, 0, "Yes\n", /this is the default/);

  const putAway = askWithDefault(machine, "Put away", 3);
  await untilDelivered(machine, "Put away");
  await page.goto("about:blank");
  await endsWith(putAway, 0, "Yes\n", /this is the default/);
  await until("the stuck one waits for proof", () => isQuestionOverdue(machine, "Stuck"));
  clock.advance(8);
  await endsWith(stuck, 1, "", /gone unheard: a phone that showed the question/);
});
