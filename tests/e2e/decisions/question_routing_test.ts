import assert from "node:assert/strict";
import { stringify } from "smol-toml";
import { Machine } from "../../support/machine.ts";
import { endsWith, openTitles, startAsking } from "../../support/questions.ts";
import { BOT_TOKEN, GROUP, OWNER, startTelegram, STRANGER } from "../../support/telegram/fake.ts";
import { until } from "../../support/waiting.ts";

const TEAM = { HITL_TELEGRAM_CHAT_ID: `${GROUP}`, HITL_TELEGRAM_ALLOWED_USER_IDS: `${STRANGER}` };
const notify = (title: string) => ["human", "notify", "-t", title];

Deno.test("each question goes where its own asker's variables or config say, whoever started the daemon", async () => {
  await using machine = new Machine();
  const { telegram, table } = await startTelegram(machine, 10);
  const other = stringify({ telegram: { ...table, chat_id: GROUP, answerers: [STRANGER] } });
  for (const [i, env] of [TEAM, { HAIL_CONFIG: machine.write("other.toml", other) }].entries()) {
    await machine.ok(notify(`Team ${i}`), { env });
    assert.equal((await telegram.post(new RegExp(`Team ${i}`))).chat.id, GROUP);
    const asker = startAsking(machine, `Private ${i}`);
    const message = await telegram.post(new RegExp(`Private ${i}`));
    assert.equal(message.chat.id, OWNER);
    assert.match(await telegram.tap(message, "Yes", STRANGER)(), /not among/);
    telegram.tap(message, "No");
    await endsWith(asker, 0, "No\n");
  }
});

Deno.test("a busy daemon refuses other settings, and takes the same ones however they are given", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine, 10);
  startAsking(machine, "Open");
  await telegram.post(/Open/);
  for (
    const env of [TEAM, { HITL_TELEGRAM_ALLOWED_USER_IDS: "43" }, { HITL_TELEGRAM_BOT_TOKEN: "8:other" }]
  ) {
    await machine.fails(1, notify("Other"), /cannot be replaced while another question is open/, { env });
  }
  await machine.ok(notify("Same"), { env: { HITL_TELEGRAM_CHAT_ID: `${OWNER}` } });
  assert.deepEqual([telegram.posts.length, machine.daemons().length], [2, 1]);
});

Deno.test("a daemon with other answerers takes no answer to a question from before it", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine, 10);
  const first = startAsking(machine, "Mine");
  const message = await telegram.post(/Mine/);
  await machine.ok(["daemon", "stop"]);
  const second = startAsking(machine, "Theirs", [], { env: { HITL_TELEGRAM_ALLOWED_USER_IDS: "43" } });
  const theirs = await telegram.post(/Theirs/);
  await until("its asker is warned", () => /cannot be replaced/.test(first.soFar.stderr));
  assert.match(await telegram.tap(message, "Yes", STRANGER)(), /other settings/);
  await until("its asker hears of the tap", () => /turned away/.test(first.soFar.stderr));
  telegram.tap(theirs, "Yes", STRANGER);
  await endsWith(second, 0, "Yes\n");
  await until("the first asker has its own daemon", () => machine.daemons().length === 3);
  telegram.tap(message, "No");
  await endsWith(first, 0, "No\n");
});

Deno.test("a script with only variables works, even after a daemon was started without them", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  Deno.removeSync(machine.configPath);
  await machine.ok(["daemon", "start"]);
  const env = { ...TEAM, HITL_TELEGRAM_BOT_TOKEN: BOT_TOKEN, HITL_TELEGRAM_API_BASE: telegram.url };
  const asker = startAsking(machine, "Bare", [], { env });
  telegram.tap(await telegram.post(/Bare/), "Yes", STRANGER);
  await endsWith(asker, 0, "Yes\n");
});

Deno.test("an open question follows a change of chat_id, and its asker is told", async () => {
  await using machine = new Machine();
  const { telegram, table } = await startTelegram(machine);
  const asker = startAsking(machine, "Moving");
  const old = await telegram.post(/Moving/);
  machine.configure({ telegram: { ...table, chat_id: GROUP, answerers: [OWNER] } });
  const moved = await until("it is in the group", () => telegram.posts.find(({ chat }) => chat.id === GROUP));
  await until("its asker is warned", () => /posted again/.test(asker.soFar.stderr));
  assert.match(await telegram.tap(old, "Yes")(), /answer in the new one/);
  assert.deepEqual(await openTitles(machine), ["Moving"]);
  telegram.tap(moved, "No");
  await endsWith(asker, 0, "No\n");
  assert.equal(machine.daemons().length, 1);
});
