import assert from "node:assert/strict";
import { fastForward, skippingClock } from "../../support/clock.ts";
import { FakeDiscord } from "../../support/discord/fake_discord.ts";
import { OWNER, TOKEN } from "../../support/discord/world.ts";
import { gate, Machine } from "../../support/machine.ts";
import { pair } from "../../support/paired_page.ts";
import { send } from "../../support/tasks.ts";
import { FakeTelegram, startTelegram } from "../../support/telegram/fake.ts";
import { signal, until, untilGone } from "../../support/waiting.ts";

const AGENTS = { quick: "echo The secret plan", slow: `echo $$ >"$HOME/slow.pid"; ${gate()}; echo Done` };

const owed = (machine: Machine) =>
  machine.query("SELECT id FROM tasks WHERE owes_notice").map(({ id }) => id);
const untilSettled = (machine: Machine) => until("no notice is owed", () => owed(machine).length === 0);

async function killDaemon(machine: Machine) {
  const daemons = machine.daemons();
  daemons.forEach((pid) => signal(pid, "SIGKILL"));
  await untilGone(...daemons);
}

Deno.test("the person is told of an unseen end, also an interruption, and of none that they waited for or cancelled", async () => {
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  const { telegram, table } = await startTelegram(machine);
  machine.agents(AGENTS, { telegram: table });
  const killed = await send(machine, "slow", "Migrate the tables");
  await machine.pid("slow");
  const [waited, tailed, cancelled] = await Promise.all([1, 2, 3].map(() => send(machine, "slow", "Seen")));
  await machine.ok(["cancel", cancelled.id]);
  await machine.ok(["send", "quick", "Of an agent"], { env: { HAIL_SELF: "helper" } });
  signal(machine.ownerOf(killed.id), "SIGKILL");
  const first = await fastForward(clock, telegram.post(/A task has ended/));
  assert.match(first.text, RegExp(`Migrate the tables\nslow · interrupted · hail retry ${killed.id}$`));

  const early = await send(machine, "quick", "Seen, though it ends first");
  const watching = [machine.ok(["wait", waited.id, early.id]), machine.ok(["tail", tailed.id])];
  await until("the wait has seen it", () => !owed(machine).includes(early.id));
  machine.write("go", "");
  await Promise.all(watching);
  const { id } = await send(machine, "quick", "Make a plan");
  clock.advance(55);
  const second = await fastForward(clock, telegram.post(/Make a plan/));
  assert.match(second.text, RegExp(`A task has ended\n+Make a plan\nquick · answered · hail wait ${id}$`));
  await untilSettled(machine);
  assert.equal(telegram.posts.length, 2);
});

Deno.test("the page lists a notice where it is the only way, and none is made while the person is afk", async () => {
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  machine.agents(AGENTS);
  await machine.ok(["wait", (await send(machine, "quick", "Nothing is set up")).id]);
  assert.deepEqual(machine.daemons(), []);

  pair(machine);
  await machine.ok(["human", "afk"]);
  await send(machine, "quick", "While afk");
  await fastForward(clock, untilSettled(machine));
  await machine.ok(["human", "here"]);
  await send(machine, "quick", "On the page");
  clock.advance(60);
  await fastForward(clock, until("the notice is made", () => machine.kinds().includes("notice")));
  const notices = await machine.messages("notice");
  assert.deepEqual(notices.map(({ thread, text }) => [thread, text.split("\n")[1]]), [
    ["ended-tasks", "On the page"],
  ]);

  await untilSettled(machine);
  machine.agents(AGENTS, { human: { task_notices: false } });
  await send(machine, "slow", "Turned off");
  assert.deepEqual(owed(machine), []);
});

Deno.test("a notice outlasts an outage and a killed daemon, and arrives once, without what was seen meanwhile", async () => {
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  const { telegram, table } = await startTelegram(machine);
  const port = Number(new URL(telegram.url).port);
  await telegram[Symbol.asyncDispose]();
  machine.agents(AGENTS, { telegram: table });
  const [seen] = [await send(machine, "quick", "Seen meanwhile"), await send(machine, "quick", "Unseen")];
  const notices = (where: string) => machine.query(`SELECT 1 FROM questions WHERE ${where}`).length;
  await fastForward(clock, until("a try has been given up", () => notices("ended") > 0));
  clock.advance(120);
  const failing = "ended IS NULL AND id IN (SELECT question FROM deliveries WHERE failing_since)";
  await until("the next try is failing", () => notices(failing) > 0);
  await killDaemon(machine);
  await machine.ok(["wait", seen.id]);

  const back = new FakeTelegram();
  await back.start(port);
  machine.defer(() => back[Symbol.asyncDispose]());
  await machine.ok(["daemon", "start"]);
  clock.advance(60);
  const { text } = await fastForward(clock, back.post(/has ended/));
  assert.match(text, /A task has ended\n+Unseen\n/);
  await untilSettled(machine);
  assert.equal(back.posts.length, 1);
  assert.ok((await machine.messages("notice")).length <= 2);
});

Deno.test("a notice that Telegram never got is sent again, after a kill in mid-send and after a lost response", async () => {
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  const { telegram, table } = await startTelegram(machine);
  machine.agents(AGENTS, { telegram: table });
  telegram.failNext("sendMessage", "hang");
  await send(machine, "quick", "Killed in mid-send");
  await fastForward(clock, until("the send is under way", () => telegram.count("sendMessage") > 0));
  await killDaemon(machine);
  await machine.ok(["daemon", "start"]);
  await telegram.post(/Killed in mid-send/);
  await untilSettled(machine);

  telegram.failNext("sendMessage", "cut");
  await send(machine, "quick", "Response lost");
  clock.advance(60);
  const isUncertain = () => machine.query("SELECT 1 FROM deliveries WHERE state = 'uncertain'").length > 0;
  await fastForward(clock, until("the delivery is uncertain", isUncertain));
  clock.advance(900);
  await fastForward(clock, telegram.post(/Response lost/));
  await untilSettled(machine);
  assert.deepEqual([telegram.posts.length, (await machine.messages("notice")).length], [2, 2]);
});

Deno.test("a notice that Discord got from a daemon which was killed in mid-send is not posted twice", async () => {
  await using discord = new FakeDiscord();
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  const token_file = machine.write("token", TOKEN, 0o600);
  machine.agents(AGENTS, { discord: { token_file, api_base: discord.apiBase, user_id: OWNER.id } });
  const route = "POST /channels/*/messages";
  discord.fail(route, "stall");
  await send(machine, "quick", "Killed in mid-send");
  await fastForward(clock, discord.post("Killed in mid-send"));
  await killDaemon(machine);
  await machine.ok(["daemon", "start"]);
  await untilSettled(machine);
  assert.deepEqual([discord.count(route), discord.posts.length], [2, 1]);
});
