import assert from "node:assert/strict";
import { FakeDiscord } from "../../support/discord/fake_discord.ts";
import { controlsOf } from "../../support/discord/rules.ts";
import { BOT, CHANNEL, DIRECT, OWNER, STRANGER, TOKEN } from "../../support/discord/world.ts";
import { untilPostRecorded } from "../../support/journal_rows.ts";
import { Machine } from "../../support/machine.ts";
import { filesHolding } from "../../support/questions.ts";
import { signal, until, untilGone } from "../../support/waiting.ts";

const SEND = "POST /channels/*/messages";
const RESPOND = "POST /interactions/*/*/callback";
const IN_CHANNEL = { channel_id: CHANNEL, answerers: [OWNER.id] };
const YES_OR_NO = ["-c", "yes=Yes", "-c", "no=No"];
const ACKNOWLEDGED = { type: 6 };

function setUp(settings: object = { user_id: OWNER.id }) {
  const discord = new FakeDiscord();
  const machine = new Machine();
  const token_file = machine.write("token", TOKEN, 0o600);
  machine.configure({ discord: { token_file, api_base: discord.apiBase, ...settings } });
  return {
    discord,
    machine,
    /** Resolves once the question is on Discord. `result` is what the asker printed, and its exit code. */
    async post(title: string, ...flags: string[]) {
      const { done: result } = machine.start(["human", "ask", "-t", title, ...flags], { limitMs: 30_000 });
      const message = await discord.post(title);
      await untilPostRecorded(machine, message.id);
      return { result, message };
    },
    /** The same, once answers are heard. */
    async ask(title: string, ...flags: string[]) {
      const asked = await this.post(title, ...flags);
      await discord.untilHeard();
      return asked;
    },
    async pending() {
      return JSON.parse(await machine.ok(["human", "pending", "-o", "json"]));
    },
    async [Symbol.asyncDispose]() {
      await using _ = discord;
      await machine[Symbol.asyncDispose]();
    },
  };
}

async function answerOf({ result }: { result: Promise<{ code: number; stdout: string; stderr: string }> }) {
  const { code, stdout, stderr } = await result;
  assert.equal(code, 0, stderr);
  return stdout.replace(/\n$/, "");
}

function assertPrivateRefusal(
  response: { type: number; data: { flags: number; content: string } },
  words: RegExp,
) {
  assert.deepEqual([response.type, response.data.flags], [4, 64]);
  assert.match(response.data.content, words);
}

Deno.test("a question goes by direct message, and each kind of control answers it", async (t) => {
  await using world = setUp();
  const { discord } = world;

  await t.step("a button", async () => {
    const korean = "배포".repeat(15);
    const flags = ["-c", `go=${korean}`, "-c", "Wipe", "-c", "Wait", "--primary", "go", "--danger", "wipe"];
    const asked = await world.ask("Deploy", ...flags, "-o", "json");
    const [{ id }] = await world.pending();
    assert.ok(asked.message.content.includes(id) && asked.message.channel_id === DIRECT);
    assert.deepEqual(
      controlsOf(asked.message).map(({ label, style }) => [label, style]),
      [[korean, 1], ["Wipe", 4], ["Wait", 2], ["Type an answer", 2], ["Decline", 2]],
    );
    assert.deepEqual(await discord.tap(asked.message, korean), ACKNOWLEDGED);
    const { choice_id, text, responder } = JSON.parse(await answerOf(asked));
    assert.deepEqual([choice_id, text], ["go", korean]);
    assert.deepEqual(responder, { transport: "discord", user_id: OWNER.id, username: "The Owner" });
    assert.match(await discord.settled(asked.message), new RegExp(`\\n\\*\\*Closed.*${korean}`));
  });

  await t.step("the menu", async () => {
    const asked = await world.ask(
      "Region",
      ...Array.from({ length: 25 }, (_, i) => `--choice=zone ${i}`),
      "--free=false",
    );
    assert.deepEqual(controlsOf(asked.message).map(({ label, options }) => label ?? options.length), [
      25,
      "Decline",
    ]);
    await discord.tap(asked.message, "zone 24");
    assert.equal(await answerOf(asked), "zone 24");
  });

  await t.step("the form, where @everyone pings nobody", async () => {
    const asked = await world.ask("Announce", "-m", "Tell @everyone?");
    const form = await discord.tap(asked.message, "Type an answer");
    assert.deepEqual(await discord.submit(asked.message, form, "not @everyone\njust ops"), ACKNOWLEDGED);
    assert.equal(await answerOf(asked), "not @everyone\njust ops");
    assert.match(await discord.settled(asked.message), /not @everyone just ops/);
    assertPrivateRefusal(await discord.submit(asked.message, form, "@everyone"), /already has its answer/);
  });

  await t.step("Decline", async () => {
    const { message, result } = await world.ask("Delete", ...YES_OR_NO);
    await discord.tap(message, "Decline");
    assert.deepEqual([(await result).code, (await result).stdout], [4, ""]);
    assert.match(await discord.settled(message), /declined/i);
  });

  await t.step("a tap answers only its own question, and only once", async () => {
    const first = await world.ask("First", ...YES_OR_NO);
    const second = await world.ask("Second", ...YES_OR_NO);
    const onPhone = structuredClone(second.message);
    await discord.tap(onPhone, "Yes");
    assertPrivateRefusal(await discord.tap(onPhone, "Yes"), /already has its answer/);
    assert.equal(await answerOf(second), "Yes");
    await discord.tap(first.message, "No");
    assert.equal(await answerOf(first), "No");
  });

  await t.step("a tap after the deadline is refused", async () => {
    const { message, result } = await world.ask("Quick", ...YES_OR_NO, "--timeout", "1s");
    const onPhone = structuredClone(message);
    assert.equal((await result).code, 3);
    assertPrivateRefusal(await discord.tap(onPhone, "Yes"), /expired/i);
    assert.match(await discord.settled(message), /expired/i);
  });

  await t.step("a reply answers the question that it names, and never another", async () => {
    const closed = await discord.post("Quick");
    const asked = await world.ask("Name");
    await discord.replyTo(discord.write("too late", { replyTo: closed }));
    discord.write("a bot", { user: { ...OWNER, bot: true }, replyTo: asked.message });
    discord.write(" blue ", { replyTo: asked.message });
    assert.equal(await answerOf(asked), "blue");
  });

  assert.equal(discord.gateway.identifies.length, 1);
});

Deno.test("in a channel, only the listed people answer, and only there", async () => {
  await using world = setUp(IN_CHANNEL);
  const { discord } = world;
  const buttons = await world.ask("Buttons", ...YES_OR_NO);
  const menu = await world.ask("Menu", ...Array.from({ length: 21 }, (_, i) => `--choice=zone ${i}`));

  const form = await discord.tap(buttons.message, "Type an answer");
  const refusals = [
    await discord.submit(buttons.message, form, "mine", STRANGER),
    await discord.tap(menu.message, "zone 1", STRANGER),
    ...await Promise.all(
      ["Yes", "Type an answer", "Decline"].map((label) => discord.tap(buttons.message, label, STRANGER)),
    ),
  ];
  for (const refusal of refusals) assertPrivateRefusal(refusal, /not among those/);
  await discord.replyTo(discord.write("yes", { user: STRANGER, replyTo: buttons.message }));
  const withheld = await discord.replyTo(discord.write("yes", { replyTo: buttons.message, pings: false }));
  assert.match(withheld.content, /sees no text/);
  assert.equal((await world.pending()).length, 2);

  discord.write("by reply", { replyTo: buttons.message });
  assert.equal(await answerOf(buttons), "by reply");
  await discord.tap(menu.message, "zone 1");
  assert.equal(await answerOf(menu), "zone 1");

  const lone = await world.ask("Lone");
  discord.write("in another chat", { channel: DIRECT });
  discord.write(`<@${BOT.id}> by ping`, { channel: CHANNEL });
  assert.equal(await answerOf(lone), "by ping");
});

Deno.test("files and long text arrive whole, and only the last message rings", async () => {
  await using world = setUp();
  const { discord, machine } = world;
  const large = new Uint8Array(10 * 2 ** 20).fill(7);
  const paths = ["a.bin", "b.bin", "그림.png"].map((name) => machine.write(name, large));
  const body = Array.from({ length: 5000 }, (_, i) => `line ${i} 😀`).join("\n");
  await machine.ok(["human", "notify", "-t", "Report", "-m", "-", ...paths.flatMap((path) => ["-a", path])], {
    stdin: body,
  });

  const notice = await discord.post("Report");
  assert.deepEqual(
    discord.posts.map((
      { files: [{ name, size }], flags },
    ) => [name.replace(/-\w{12}/, ""), size === large.length, flags & 4096]),
    [["a.bin", true, 4096], ["b.bin", true, 4096], ["그림.png", true, 4096], ["notice.md", false, 0]],
  );
  assert.equal(await notice.files[0].text(), `# Report\n\n${body}`);
  assert.deepEqual([notice.components, discord.gateway.connections], [[], []]);
});

Deno.test("a struggling Discord costs no answer, and gets no second copy", async () => {
  await using world = setUp();
  const { discord } = world;
  discord.fail(SEND, "lose", { retryAfter: 0.3 });
  const first = await world.ask("First", ...YES_OR_NO);
  assert.equal(discord.count(SEND), 3);
  const second = await world.ask("Second", ...YES_OR_NO);
  assert.equal(discord.posts.length, 2);

  discord.fail(RESPOND, "hang");
  discord.startTap(first.message, "Yes");
  assert.equal(await answerOf(first), "Yes");
  await discord.settled(first.message);

  discord.fail(SEND, "hang");
  world.machine.start(["human", "notify", "-t", "Stalled"]);
  await until("a send hangs", () => discord.count(SEND) === 5);
  assert.equal((await discord.tap(second.message, "Type an answer")).type, 9);
  discord.fail(RESPOND, { status: 502 });
  assert.deepEqual(await discord.tap(second.message, "No"), ACKNOWLEDGED);
  assert.equal(await answerOf(second), "No");
});

Deno.test("a question outlives a killed daemon, whose successor resumes the session", async () => {
  await using world = setUp();
  const { discord, machine } = world;
  const asked = await world.ask("Survive", ...YES_OR_NO);
  await discord.tap(asked.message, "Type an answer");
  const { pid } = JSON.parse(await machine.ok(["human", "daemon", "status", "-o", "json"]));
  signal(pid, "SIGKILL");
  discord.write("while it was down", { replyTo: asked.message });
  await untilGone(pid);

  assert.equal(await answerOf(asked), "while it was down");
  await discord.settled(asked.message);
  assert.deepEqual([discord.gateway.identifies.length, discord.gateway.resumes.length], [1, 1]);
  assert.equal(discord.posts.filter(({ content }) => content.includes("Survive")).length, 1);
});

Deno.test("with two logins left and every session refused, a restart spends no more, and says why", async () => {
  await using world = setUp();
  const { machine, discord: { gateway } } = world;
  gateway.identifiesLeft = 2;
  gateway.failsIdentifyWith = "invalid session";
  await world.post("Deaf", ...YES_OR_NO);
  await until("a login is tried", () => gateway.identifies.length);
  await machine.ok(["daemon", "restart"]);

  await until("status says why", async () => {
    const { stdout, stderr } = await machine.hail(["daemon", "status"]);
    return /used up the day's logins/.test(stdout + stderr);
  });
  const doctor = await machine.hail(["human", "doctor"]);
  assert.equal(doctor.code, 1);
  assert.match(doctor.stdout, /used up the day's logins/);
  assert.equal(gateway.identifies.length, 1);
});

Deno.test("a refusal reaches the asker, and the token is in no output or file of hail's", async () => {
  await using world = setUp();
  const { discord, machine } = world;
  discord.sharesServer = false;
  const said = [await machine.fails(1, ["human", "ask", "-t", "Hello"], /Invite the bot/)];
  discord.fail(SEND, { status: 502 }, { status: 400, code: 7, message: `bad header Bot ${TOKEN}` });
  said.push(await machine.fails(1, ["human", "ask", "-t", "Hello", "-o", "json"], /bad header/));
  for (const command of [["doctor"], ["config", "show"], ["daemon", "status"], ["daemon", "stop"]]) {
    const { stdout, stderr } = await machine.hail(["human", ...command]);
    said.push(stdout, stderr);
  }
  assert.ok(filesHolding(machine, "Hello").some((path) => path.startsWith(".hail/hail.db")));
  assert.deepEqual([said.filter((text) => text.includes(TOKEN)), filesHolding(machine, TOKEN)], [[], []]);
});

Deno.test("setup leads from a token to an answered question", async () => {
  await using discord = new FakeDiscord();
  await using machine = new Machine();
  const args = ["human", "setup", "--transport", "discord", "--api-base", discord.apiBase];
  const setup = { result: machine.hail(args, { stdin: `${TOKEN}\n` }) };
  const message = await discord.post("Can you read this?");
  await discord.untilHeard();
  await discord.tap(message, "Yes");

  const said = await answerOf(setup);
  assert.match(said, new RegExp(`oauth2/authorize\\?client_id=${BOT.id}[^]*It works`));
  assert.ok(!(said + machine.read(machine.configPath)).includes(TOKEN));
  assert.match(await machine.ok(["human", "doctor"]), new RegExp(`hailbot writes to user ${OWNER.id}`));
});
