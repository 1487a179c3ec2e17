import assert from "node:assert/strict";
import { fastForward, skippingClock } from "../../support/clock.ts";
import { Machine } from "../../support/machine.ts";
import { endsWith } from "../../support/questions.ts";
import { startTelegram } from "../../support/telegram/fake.ts";
import { Refusal } from "../../support/telegram/rules.ts";
import { signal, until } from "../../support/waiting.ts";

Deno.test("100 askers each get their own answer once, through three kills of the daemon, 429s and 502s", async () => {
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  const { telegram } = await startTelegram(machine, 100);
  let requests = 0;
  const limited = new Refusal(429, "Too Many Requests: retry after 1", { retry_after: 1 });
  telegram.mishap = () => ++requests % 47 === 0 ? limited : requests % 13 === 0 && "502";
  const numbers = Array.from({ length: 100 }, (_, i) => i);
  const ask = (i: number) =>
    machine.start(["human", "ask", "-t", `Question ${i}.`, "-c", `Yes ${i},No ${i}`], { limitMs: 240_000 });
  // The first start fills the code cache for the others.
  await machine.ok(["human", "pending"]);
  const askers = numbers.map(ask);
  const killDaemon = async () => {
    const started = machine.daemons().length;
    signal(machine.daemons().at(-1)!, "SIGKILL");
    await until("an asker starts another daemon", () => machine.daemons().length > started, 60_000);
  };
  await until("a third are posted", () => telegram.posts.length > 33, 120_000);
  await killDaemon();
  const messageOf = (i: number) => telegram.posts.find(({ text }) => text.includes(`Question ${i}.`));
  await until("all are posted", () => numbers.every(messageOf), 120_000);

  const shuffled = numbers.map((i) => i * 37 % 100);
  for (const [turn, i] of shuffled.entries()) {
    const message = structuredClone(messageOf(i));
    if (i % 3 === 0) telegram.type(`Typed ${i}`, { replyTo: message });
    else telegram.tap(message, `Yes ${i}`);
    telegram.tap(message, `No ${i}`);
    if (turn !== 30 && turn !== 60) continue;
    await askers[shuffled[turn - 10]].done;
    await killDaemon();
  }
  for (const i of numbers) await endsWith(askers[i], 0, `${i % 3 === 0 ? "Typed" : "Yes"} ${i}\n`);
  assert.equal(machine.kinds().filter((kind) => kind === "answer").length, 100);
  // The edits keep below Telegram's rate limit, and so take minutes.
  const areSettled = () => numbers.every((i) => /Answered/.test(messageOf(i).text));
  await fastForward(clock, until("all are settled", areSettled, 300_000));
  assert.equal(machine.daemons().length, 4);
});
