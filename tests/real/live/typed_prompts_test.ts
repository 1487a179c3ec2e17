import assert from "node:assert/strict";
import { auditTrail, startPhone } from "../../support/delegating.ts";
import { said, startSession } from "../../support/live_session.ts";
import { Machine } from "../../support/machine.ts";
import { pairClient } from "../../support/pairing.ts";
import { needs } from "../../support/programs.ts";
import { GROUP, OWNER } from "../../support/telegram/fake.ts";
import { until } from "../../support/waiting.ts";

const onlyThread = async (machine: Machine) => (await machine.json(["threads"]))[0].thread;

async function finishTurn(machine: Machine, session, reply: string) {
  session.finish(reply);
  await until("it is idle", async () => (await machine.json(["sessions"]))[0].state === "idle");
}

Deno.test("a prompt from the page is audited, and a stop or a guard refuses it", needs("tmux"), async () => {
  await using machine = new Machine();
  const phone = await pairClient(machine);
  const session = await startSession(machine);
  const prompt = (text: string) => phone.post("prompt", { session: "shop/fix", text, ref: text });
  const [sent, taken] = await Promise.all([prompt("Go"), session.takePrompt()]);
  assert.deepEqual([sent.status, taken], [200, "Go"]);
  assert.deepEqual(await auditTrail(machine), ["started user page", "completed hail"]);
  const steered = prompt("Again");
  session.send({ accepted: await session.next("prompt") });
  assert.equal((await steered).status, 200);
  session.add(said("user", "Again"));
  await finishTurn(machine, session, "Done");

  await machine.ok(["daemon", "restart"]);
  await session.connect();
  assert.equal((await prompt("Go")).status, 200, "a phone that lost the response sends the same ref again");
  assert.ok(!session.wire.frames.some(({ prompt }) => prompt));

  const thread = await onlyThread(machine);
  await machine.ok(["stop", thread]);
  assert.match((await prompt("Stopped")).text, new RegExp(`hail resume ${thread}`));
  assert.equal((await auditTrail(machine)).at(-1), "refused user page");
  await machine.fails(7, ["live:shop/fix", "From another thread"], /was stopped/);
  await machine.ok(["resume", thread]);
  await Promise.all([prompt("Resumed"), session.takePrompt()]);
  await finishTurn(machine, session, "Done too");

  machine.configure({ policy: { rate_per_minute: 1 } });
  assert.match((await prompt("Too soon")).text, /rate_per_minute/);
  session.send({ exit: true });
  await until("it has ended", async () => (await machine.json(["sessions"])).length === 0);
  assert.deepEqual(session.wire.frames.filter((frame) => frame.prompt), []);
  const transcript = await machine.json(["attach", "shop/fix"]);
  assert.deepEqual(transcript.map(({ text }) => text), ["Go", "Again", "Done", "Resumed", "Done too"]);
});

Deno.test("a prompt from Telegram is audited and posted once, and a stop refuses it", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.configure({
    telegram: { ...tables.telegram, chat_id: GROUP, mirror: true, allowed_users: [OWNER] },
  });
  const session = await startSession(machine);
  session.begin("Fix it");
  session.finish("Fixed");
  const { message_thread_id: topic } = await telegram.post(/Fixed/);
  const type = (text: string) => telegram.type(text, { chat: GROUP, topic });

  type("Test it");
  assert.equal(await session.takePrompt(), "Test it");
  await finishTurn(machine, session, "Tested");
  await telegram.post(/Tested/);
  assert.deepEqual(telegram.posts.slice(2).map(({ text }) => text), [
    "❓ user → shop/fix\nTest it",
    "💬 shop/fix → user\nTested",
  ]);

  await machine.ok(["stop", await onlyThread(machine)]);
  assert.match((await telegram.replyTo(type("More"))).text, /hail resume live-shop-fix/);
  assert.deepEqual(await auditTrail(machine), [
    "started user telegram",
    "completed hail",
    "refused user telegram",
  ]);
  assert.deepEqual(session.wire.frames.filter((frame) => frame.prompt), []);
});
