import { skippingClock, skipWaitForProof, speedUpClock } from "../../support/clock.ts";
import { untilDelivered } from "../../support/journal_rows.ts";
import { Machine } from "../../support/machine.ts";
import { endsWith, startAsking } from "../../support/questions.ts";
import { startTelegram } from "../../support/telegram/fake.ts";
import { Refusal } from "../../support/telegram/rules.ts";
import { until } from "../../support/waiting.ts";

const CONFLICT = new Refusal(409, "Conflict: terminated by other getUpdates request");
const askWithDefault = (machine: Machine, timeout = "2s") =>
  startAsking(machine, "Deploy?", ["--default", "Yes", "--timeout", timeout]);

Deno.test("the default is used when hail listened and nobody answered", async () => {
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  await startTelegram(machine);
  const asker = askWithDefault(machine);
  await untilDelivered(machine);
  clock.advance(3);
  await endsWith(asker, 0, "Yes\n", /this is the default/);
});

Deno.test("no default is used if every poll hangs", async () => {
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  const { telegram } = await startTelegram(machine);
  telegram.failNext("getUpdates", "hang", Infinity);
  const asker = askWithDefault(machine);
  await untilDelivered(machine);
  await until("a poll hangs", () => telegram.count("getUpdates"));
  await skipWaitForProof(machine, clock, 2);
  await endsWith(asker, 1, "", /gone unheard: .*not listening/);
});

const FROM_THE_START = {
  "every poll meets a 409": [(telegram) => telegram.failNext("getUpdates", CONFLICT, Infinity), /409/],
  "a webhook is set": [(telegram) => telegram.webhook = "https://example.com/hook", /webhook/],
  "delivery is uncertain": [(telegram) => telegram.failNext("sendMessage", "cut"), /uncertain/],
} as const;

for (const [name, [arrange, reason]] of Object.entries(FROM_THE_START)) {
  Deno.test(`no default is used if ${name}`, async () => {
    await using machine = new Machine();
    await speedUpClock(machine);
    arrange((await startTelegram(machine)).telegram);
    await endsWith(askWithDefault(machine), 1, "", new RegExp(`gone unheard: .*${reason.source}`));
  });
}

const MIDWAY = {
  "the daemon is stopped": [(machine) => machine.ok(["daemon", "stop"]), /daemon was not/],
  "the messenger is turned off": [
    async (machine, { table, telegram }) => {
      machine.configure({ telegram: { ...table, enabled: false } });
      await until("the daemon has noticed", () => !telegram.isPolled);
    },
    /enabled = false. Put that right/,
  ],
} as const;

for (const [name, [disturb, reason]] of Object.entries(MIDWAY)) {
  Deno.test(`no default is used if ${name} before the deadline`, async () => {
    await using machine = new Machine();
    const clock = await skippingClock(machine);
    const world = await startTelegram(machine);
    const asker = askWithDefault(machine, "16s");
    await untilDelivered(machine);
    await until("answers are heard", () => world.telegram.isPolled);
    await disturb(machine, world);
    await skipWaitForProof(machine, clock, 16);
    await endsWith(asker, 1, "", new RegExp(`gone unheard: .*${reason.source}`));
  });
}

Deno.test("no default is used if another program had the updates for a while before the deadline", async () => {
  await using machine = new Machine();
  await speedUpClock(machine);
  const { telegram } = await startTelegram(machine);
  const asker = askWithDefault(machine, "16s");
  await untilDelivered(machine);
  await until("answers are heard", () => telegram.isPolled);
  telegram.failNext(
    "getUpdates",
    new Refusal(409, "Conflict: can't use getUpdates method while webhook is active"),
  );
  telegram.type("/start");
  await telegram.caughtUp();
  await endsWith(asker, 1, "", /gone unheard: .*webhook/);
});
