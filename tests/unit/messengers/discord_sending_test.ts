import assert from "node:assert/strict";
import * as fc from "fast-check";
import { describeDiscordBot, openDiscord } from "../../../src/messengers/discord/discord.ts";
import type { AnswerReceiver, MessengerError } from "../../../src/messengers/messenger.ts";
import { SYSTEM_CLOCK } from "../../../src/runner/system_clock.ts";
import { Bench, outgoingWith } from "../../support/discord/bench.ts";
import { controlsOf } from "../../support/discord/rules.ts";
import { BOT, CHANNEL, FORUM, OWNER, STRANGER, THREAD, TOKEN } from "../../support/discord/world.ts";
import { freePort } from "../../support/free_port.ts";
import { until } from "../../support/waiting.ts";

const LEAKS_FAIL = { sanitizeOps: true, sanitizeResources: true };
const SEND = "POST /channels/*/messages";
const never = new AbortController().signal;

async function failure(work: Promise<unknown>, kind: MessengerError["kind"], words: RegExp) {
  const error: MessengerError = await work.then(() => assert.fail("it succeeded"), (error) => error);
  assert.equal(error.kind, kind, error.message);
  assert.match(error.message, words);
  assert.ok(!Deno.inspect(error, { depth: 9 }).includes(TOKEN));
  return error;
}

Deno.test("an agent's markup hides nothing, inside a quotation that it cannot leave", async () => {
  await using bench = new Bench();
  const body = [
    "||hidden|| [docs](https://a.example/x_y) <@1> :ok: `a_b`\r**Closed.** Answered",
    "# big\n- item\n3. third",
    "```js\nlet a_b = '```';\n```",
    "```\n\n```",
    "``` never closed \u202e",
  ].join("\n");
  const outgoing = outgoingWith({ title: "a**\nb", from: "me_\n**Question**", body });
  const message = await bench.send(outgoing);
  await bench.settle(message, outgoing, "Answered by *x*:\n> yes");
  assert.deepEqual(message.content.split("\n"), [
    `**Question** \`${outgoing.id}\``,
    String.raw`> -# me\_ \*\*Question\*\*`,
    String.raw`> **a\*\* b**`,
    String.raw`> \|\|hidden\|\| docs (<https://a.example/x_y>) \<@1\> \:ok: ` + "`a_b`",
    "> **Closed.** Answered",
    String.raw`> **\# big**`,
    String.raw`> \- item`,
    String.raw`> 3\. third`,
    "> ```js",
    "> let a_b = '`\u200b`\u200b`';",
    "> ```",
    "> ",
    "> never closed",
    "> ",
    String.raw`**Closed.** Answered by \*x\*: \> yes`,
  ]);
});

Deno.test("any message is within Discord's limits, and all its words arrive", async () => {
  const piece = fc.constantFrom(
    ..."*_`|>\\\n 😀한\x1b\u202e",
    "```",
    "\n```\n",
    "https://a.example/",
    "@everyone",
    "x",
  );
  const text = (longest: number) =>
    fc.tuple(fc.array(piece, { minLength: 1, maxLength: 8 }), fc.nat(longest)).map(([pieces, length]) =>
      Array.from(pieces.join("").repeat(length)).slice(0, length).join("")
    );
  const style = fc.constantFrom(undefined, "primary" as const, "danger" as const);
  const choices = fc.array(fc.record({ id: fc.constant("c"), label: text(80), style }), {
    maxLength: 25,
    size: "max",
  });
  const body = fc.oneof(text(1500), text(100_000));
  const messages = fc.record({ title: text(200), body, from: text(400), choices, allowsText: fc.boolean() });

  const property = fc.asyncProperty(messages, text(4000), async (fields, outcome) => {
    await using bench = new Bench({ channelId: CHANNEL });
    const outgoing = outgoingWith({ ...fields, body: `${fields.body}\nTHE END` });
    const message = await bench.send(outgoing);
    const asked = message.content;
    const [file] = message.files;
    if (file) {
      assert.ok(asked.endsWith(`question-${outgoing.id}.md.`) && (await file.text()).includes(outgoing.body));
    } else assert.match(asked, /THE END/);
    const ownLines = asked.split("\n").filter((line: string) => !line.startsWith("> "));
    assert.equal(ownLines.length, file ? 2 : 1);

    await bench.settle(message, outgoing, outcome);
    assert.ok(message.content.startsWith(`${asked}\n**Closed.**`));
    assert.deepEqual([message.components, message.files.length], [[], file ? 1 : 0]);
  });
  await fc.assert(property, { seed: 20261225, numRuns: 80 });
});

Deno.test("a label too long for a button is numbered, and listed whole", async () => {
  await using bench = new Bench();
  const long = "🚀".repeat(60);
  const message = await bench.send(
    outgoingWith({ choices: [{ id: "a", label: `${long}a` }, { id: "b", label: `${long}b` }] }),
  );
  assert.deepEqual(controlsOf(message).slice(0, 2).map(({ label }) => label.slice(0, 5)), ["1. 🚀", "2. 🚀"]);
  assert.ok(message.content.endsWith(`> 1\\. ${long}a\n> 2\\. ${long}b`));
});

Deno.test(
  "a send whose response was lost leaves one copy, even when a new daemon repeats it",
  LEAKS_FAIL,
  async () => {
    await using bench = new Bench();
    const outgoing = outgoingWith();
    bench.discord.fail(SEND, "lose");
    await failure(bench.send(outgoing), "unavailable", /HTTP 502/);
    assert.equal(bench.discord.count(SEND), 1);
    await bench.stop();
    assert.deepEqual([await bench.send(outgoing)], bench.discord.posts);
    assert.equal(bench.discord.count("POST /users/@me/channels"), 1);
  },
);

Deno.test("announced limits and 429s are waited out", LEAKS_FAIL, async () => {
  await using bench = new Bench({ channelId: CHANNEL });
  const { discord } = bench;
  discord.channelLimit = { requests: 2, seconds: 0.4 };
  await bench.send();
  await Promise.all([1, 2, 3, 4].map(() => bench.send()));

  discord.fail(SEND, { retryAfter: 0.35 });
  const { waitSeconds } = await failure(bench.send(), "limited", /wait 1 s/);
  assert.ok(waitSeconds > 0.1 && waitSeconds < 0.5, String(waitSeconds));
  const message = await bench.send();

  discord.fail(SEND, { retryAfter: 90, isGlobal: true });
  await failure(bench.send(), "limited", /wait 9\d s/);
  await failure(bench.settle(message, outgoingWith(), "Done"), "limited", /wait \d\d s/);
  assert.equal(discord.posts.length, 6);
});

Deno.test("a 429 that names no wait is not repeated at once", LEAKS_FAIL, async () => {
  await using bench = new Bench();
  bench.discord.fail(SEND, { status: 429 });
  assert.ok((await failure(bench.send(), "limited", /wait/)).waitSeconds > 4);
  assert.equal(bench.discord.count(SEND), 1);
});

Deno.test("each refusal names its cause and the next step", LEAKS_FAIL, async () => {
  const cases: [ConstructorParameters<typeof Bench>, (discord: Bench["discord"]) => unknown, RegExp][] = [
    [[{}, "wrong"], () => {}, /refused the bot's token/],
    [[{}, `${TOKEN}\n한`], () => {}, /refused the bot's token/],
    [[{ userId: STRANGER.id }], () => {}, /Check user_id/],
    [[{ channelId: "42" }], () => {}, /Check channel_id/],
    [[{ channelId: FORUM }], () => {}, /takes no messages/],
    [[{ channelId: THREAD }], ({ channels }) => channels[THREAD].thread_metadata.locked = true, /Unlock it/],
    [[], (discord) => discord.sharesServer = false, /Invite the bot/],
    [[], (discord) => discord.acceptsDirectMessages = false, /allow direct messages/],
    [[], (discord) => discord.fail(SEND, { status: 403, code: 50001 }), /View Channel/],
    [[], (discord) => discord.fail(SEND, { status: 403, code: 50013 }), /Send Messages/],
    [[], (discord) => discord.fail(SEND, { status: 413 }), /too large/],
    [
      [],
      (discord) => discord.fail(SEND, { status: 400, code: 7, message: `no ${TOKEN}` }),
      /no \[redacted\]/,
    ],
  ];
  for (const [options, arrange, words] of cases) {
    await using bench = new Bench(...options);
    arrange(bench.discord);
    await failure(bench.send(), "refused", words);
    await failure((arrange(bench.discord), bench.send()), "refused", words);
  }

  await using bench = new Bench();
  bench.discord.fail("POST /users/@me/channels", { status: 400, code: 40003 });
  await failure(bench.send(), "limited", /wait/);
  const attachments = [{
    path: "/no/such",
    filename: "a.md",
    kind: "document" as const,
    mediaType: "text/markdown",
  }];
  await failure(bench.send(outgoingWith({ attachments })), "refused", /copy of a\.md/);
});

Deno.test("a service that is absent, strange or hanging may be tried again", LEAKS_FAIL, async () => {
  await using absent = new Bench({ apiBase: `http://127.0.0.1:${freePort()}/api` });
  await failure(absent.send(), "unavailable", /cannot be reached \(.*refused/i);

  await using bench = new Bench({ channelId: CHANNEL });
  bench.discord.fail(SEND, { status: 200 }, "hang");
  await failure(bench.send(), "unavailable", /not Discord's/);
  const stop = new AbortController();
  const hanging = failure(bench.send(outgoingWith(), stop.signal), "unavailable", /did not respond/);
  await until("the request has come", () => bench.discord.count(SEND) === 2);
  stop.abort();
  await hanging;
});

Deno.test("a message is settled in a thread that was archived, and may have been deleted", async () => {
  await using bench = new Bench({ channelId: THREAD });
  const outgoing = outgoingWith();
  const message = await bench.send(outgoing);
  bench.discord.channels[THREAD].thread_metadata.archived = true;
  await bench.settle(message, outgoing, "Expired");
  assert.match(await bench.discord.settled(message), /Expired$/);

  bench.discord.messages.pop();
  await bench.settle(message, outgoing, "Expired");
});

Deno.test("a diagnosis finds what would keep a question from being answered, and posts nothing", async () => {
  type Arrange = (discord: Bench["discord"]) => unknown;
  const cases: [object, Arrange, string, RegExp][] = [
    [{}, () => {}, "ok", /^hailbot writes to user \d+ by direct message$/],
    [{ channelId: CHANNEL }, () => {}, "ok", /#agents$/],
    [
      { channelId: CHANNEL, hasContentIntent: true },
      ({ gateway }) => gateway.grantsContentIntent = true,
      "ok",
      /#agents/,
    ],
    [{ channelId: CHANNEL, hasContentIntent: true }, () => {}, "fail", /Message Content intent/],
    [{ channelId: FORUM }, () => {}, "fail", /takes no messages/],
    [
      { channelId: THREAD },
      ({ channels }) => channels[THREAD].thread_metadata.locked = true,
      "fail",
      /locked/,
    ],
    [{ channelId: "42" }, () => {}, "fail", /Check channel_id/],
    [{}, (discord) => discord.sharesServer = false, "fail", /share a server.*oauth2\/authorize/],
    [
      {},
      ({ application }) => application.interactions_endpoint_url = "https://example.com",
      "fail",
      /Endpoint URL/,
    ],
    [{}, ({ gateway }) => gateway.identifiesLeft = 40, "warn", /only 40 logins/],
    [{}, ({ gateway }) => gateway.identifiesLeft = 1, "fail", /used up the day's logins/],
  ];
  for (const [settings, arrange, state, detail] of cases) {
    await using bench = new Bench();
    const { discord } = bench;
    arrange(discord);
    const base = {
      userId: OWNER.id,
      answerers: [],
      allowedUsers: [],
      hasContentIntent: false,
      apiBase: discord.apiBase,
    };
    const diagnosis = await openDiscord(
      { ...base, ...settings },
      TOKEN,
      {} as AnswerReceiver,
      SYSTEM_CLOCK,
    ).diagnose(
      never,
    );
    assert.match(diagnosis.detail, detail);
    assert.equal(diagnosis.state, state, diagnosis.detail);
    assert.deepEqual([discord.messages, discord.gateway.connections], [[], []]);
  }
});

Deno.test("a token tells the bot's name, its invitation, and its owner even in a team", async () => {
  await using bench = new Bench();
  const { application, apiBase } = bench.discord;
  assert.deepEqual(await describeDiscordBot(TOKEN, apiBase, never), {
    name: "hailbot",
    ownerId: OWNER.id,
    inviteUrl: `https://discord.com/oauth2/authorize?client_id=${BOT.id}&scope=bot&permissions=274878008320`,
  });
  application.team = { owner_user_id: STRANGER.id };
  assert.equal((await describeDiscordBot(TOKEN, apiBase, never)).ownerId, STRANGER.id);
  await failure(describeDiscordBot("wrong", apiBase, never), "refused", /token/);
});
