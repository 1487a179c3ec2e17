import assert from "node:assert/strict";
import { withMarkup } from "../../../src/messengers/telegram/message_text.ts";
import { RECORDER } from "../../support/delegating.ts";
import { FakeDiscord } from "../../support/discord/fake_discord.ts";
import * as discordWorld from "../../support/discord/world.ts";
import { untilPostRecorded } from "../../support/journal_rows.ts";
import { Machine } from "../../support/machine.ts";
import { endsWith, openTitles, startAsking } from "../../support/questions.ts";
import { GROUP, OWNER, startTelegram } from "../../support/telegram/fake.ts";
import { until } from "../../support/waiting.ts";

const FULL = "Drop the old tables. ".repeat(200).slice(0, 4096);

/** Entities for the first place of each text in `whole`. */
const entitiesIn = (whole: string, ...marks: [string, string, object?][]) =>
  marks.map(([type, text, more]) => ({ type, offset: whole.indexOf(text), length: text.length, ...more }));

async function setUp(machine: Machine, settings = {}) {
  const { telegram, table } = await startTelegram(machine, 100);
  machine.fake(RECORDER, {}, { telegram: { ...table, ...settings } });
  const told = async (text?: string, options = {}) =>
    (await telegram.replyTo(telegram.type(text, options))).text;
  const ask = async (title: string) => {
    const asker = startAsking(machine, title);
    const message = await telegram.post(new RegExp(`${title}[^]*Tap a choice`));
    await untilPostRecorded(machine, message.message_id);
    return { asker, message };
  };
  return { telegram, told, ask };
}

Deno.test("Telegram's entities come back as Markdown", () => {
  const cases: [string, string, ...[string, string, object?][]][] = [
    ["😀 use this one", "😀 use [this **one**](https://a.example/b)", ["bold", "one"], [
      "text_link",
      "this one",
      { url: "https://a.example/b" },
    ]],
    ["prod staging", "~~prod~~ staging", ["strikethrough", "prod"]],
    ["edit init.py", "edit __init__.py", ["italic", "init"]],
    ["Run a\n```\nb then stop", "Run \n````sh\na\n```\nb\n````\n then stop", ["pre", "a\n```\nb", {
      language: "sh",
    }]],
    ["you said\nthis\nNo", "> you said\n> this\nNo", ["expandable_blockquote", "you said\nthis"]],
    ["try a`b now", "try `` a`b `` now", ["code", "a`b"]],
    ["hunter2", "hunter2", ["spoiler", "hunter2"]],
    ["see a.example", "see a.example", ["url", "a.example"]],
  ];
  for (const [text, expected, ...marks] of cases) {
    assert.equal(withMarkup(text, entitiesIn(text, ...marks)), expected);
  }
});

Deno.test("an answer that Telegram split is joined, with its links and what it quotes", async () => {
  await using machine = new Machine();
  const { telegram, ask } = await setUp(machine);
  const { asker, message } = await ask("Drop them");
  const middle = `${"A line.\n".repeat(380)}End.`;
  const polls = telegram.count("getUpdates");
  telegram.type(FULL, { replyTo: message, quote: { text: "Drop them" } });
  await until("the first part is fetched", () => telegram.count("getUpdates") > polls || !telegram.isPolled);
  telegram.type(middle);
  const last = "BUT NOT IN PROD";
  telegram.type(last, { entities: entitiesIn(last, ["text_link", "PROD", { url: "https://db.example/" }]) });
  await endsWith(asker, 0, `> Drop them\n\n${FULL}${middle}\nBUT NOT IN [PROD](https://db.example/)\n`);
});

Deno.test("a split /ask runs once and whole, with the message that it replies to, and a captioned one not at all", async () => {
  await using machine = new Machine();
  const { telegram, told } = await setUp(machine, { allowed_users: [OWNER] });
  machine.start(["telegram", "watch"]);
  assert.match(
    await told(undefined, { photo: [], caption: "/ask fake What is this?" }),
    /cannot pass on a photo/,
  );
  assert.match(await told("/ask fake Wipe it", { forward_origin: { type: "user" } }), /a forwarded message/);
  const first = `/ask fake ${FULL}`.slice(0, 4096);
  const order = telegram.type(first, { replyTo: telegram.type("error 17 in the log") });
  telegram.type("BUT NOT IN PROD");
  assert.match((await telegram.replyTo(order)).text, /^Asking fake/);
  await until("the agent has run", () => machine.has("runs"));
  assert.ok(
    machine.read("prompt").includes(
      `${first.slice(10)}BUT NOT IN PROD\n\nIn reply to:\n> error 17 in the log`,
    ),
  );
  telegram.edit(order, "/ask fake Never mind");
  await telegram.post(/Your edit was not passed on/);
  assert.equal((await machine.json(["tasks"])).length, 1);
});

Deno.test("on Telegram, whatever cannot be passed on gets a reply at once, and the question stays open", async () => {
  await using machine = new Machine();
  const { telegram, told, ask } = await setUp(machine);
  const { asker, message } = await ask("Which one");
  for (
    const content of [{ voice: {} }, { sticker: {} }, { photo: [], caption: "the blue one" }, {
      document: {},
    }, { location: {} }]
  ) {
    for (const replyTo of [message, undefined]) {
      assert.match(await told(undefined, { ...content, replyTo }), /cannot pass on a .*Type what you mean/);
    }
  }
  assert.match(await told("Yes", { forward_origin: { type: "user" } }), /a forwarded message/);
  assert.match(await told("/ask fake Do it"), /Nothing was done/);
  telegram.react(message, "👍");
  await telegram.post(/A reaction is no answer/);
  assert.deepEqual(await openTitles(machine), ["Which one"]);

  const answer = telegram.type("the bleu one");
  telegram.edit(answer, "the blue one");
  await endsWith(asker, 0, "the blue one\n");
  assert.match(await told("but not in prod"), /reached nobody/);
  telegram.edit(answer, "the red one");
  await telegram.post(/Your edit was not passed on/);
});

Deno.test("in a group with privacy mode, typing opens a reply, and the doctor says why", async () => {
  await using machine = new Machine();
  const { telegram, told, ask } = await setUp(machine, { chat_id: GROUP, answerers: [OWNER] });
  telegram.isAdmin = false;
  assert.match(await machine.ok(["human", "doctor"]), /^WARN telegram .*privacy mode.*admin/m);
  const { asker } = await ask("Which one");
  const replyTo = telegram.posts.find(({ opensReply }) => opensReply);
  assert.match(replyTo.text, /^Which one\n.*only replies/);
  const cut = told(FULL, { chat: GROUP, replyTo });
  telegram.type("BUT NOT IN PROD", { chat: GROUP });
  assert.match(await cut, /may have split that message/);
  telegram.type("the blue one", { chat: GROUP, replyTo });
  await endsWith(asker, 0, "the blue one\n");
  await until("the prompt is deleted", () => !telegram.posts.includes(replyTo));

  telegram.isAdmin = true;
  assert.match(await machine.ok(["human", "doctor"]), /^OK +telegram /m);
  await ask("And now");
  assert.ok(!telegram.posts.some(({ opensReply }) => opensReply));
});

Deno.test("on Discord, whatever cannot be passed on gets a reply at once, and the question stays open", async () => {
  await using discord = new FakeDiscord();
  await using machine = new Machine();
  const token_file = machine.write("token", discordWorld.TOKEN, 0o600);
  machine.configure({ discord: { token_file, api_base: discord.apiBase, user_id: discordWorld.OWNER.id } });
  const asker = startAsking(machine, "Which one");
  const message = await discord.post("Which one");
  await untilPostRecorded(machine);
  await discord.untilHeard();
  const told = async (text: string, options = {}) =>
    (await discord.replyTo(discord.write(text, options))).content;
  const file = (filename: string) => ({ attachments: [{ filename }] });
  assert.match(await told("Do it, but:", file("message.txt")), /message.*txt.*nothing of it counts/);
  assert.match(await told("the blue one", { ...file("a.png"), replyTo: message }), /cannot pass on a file/);
  assert.match(await told("", file("voice-message.ogg")), /voice message/);
  assert.match(await told("", { sticker_items: [{ id: "1" }] }), /a sticker/);
  assert.match(await told("", { message_reference: { type: 1, message_id: "1" } }), /a forwarded message/);
  discord.react(message, "👍");
  await discord.post("A reaction is no answer");
  assert.deepEqual(await openTitles(machine), ["Which one"]);

  const answer = discord.write("see https://a.example");
  await endsWith(asker, 0, "see https://a.example\n");
  discord.edit(answer);
  assert.match(await told("but not in prod"), /reached nobody/);
  assert.ok(!discord.posts.some(({ content }) => content.includes("Your edit")));
  discord.edit(answer, "no");
  await discord.post("Your edit was not passed on");
});
