// Long: scripts/check starts this file early.

import assert from "node:assert/strict";
import { skippingClock } from "../../support/clock.ts";
import { freePort } from "../../support/free_port.ts";
import { deliveryProblems, questionTimes } from "../../support/journal_rows.ts";
import { Machine } from "../../support/machine.ts";
import { endsWith, filesHolding, openTitles, startAsking } from "../../support/questions.ts";
import {
  BOT_TOKEN,
  FakeTelegram,
  GROUP,
  OWNER,
  startTelegram,
  STRANGER,
} from "../../support/telegram/fake.ts";
import { Refusal } from "../../support/telegram/rules.ts";
import { until } from "../../support/waiting.ts";

const CONFLICT = new Refusal(409, "Conflict: terminated by other getUpdates request");
const PNG = Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 0, 0xff, 13, 10);

Deno.test("a tap gives the whole label, and the message is settled with who chose it", async () => {
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  const { telegram } = await startTelegram(machine);
  const label = "배".repeat(30);
  const flags = [
    "-c",
    `ko=${label}`,
    "--danger",
    "ko",
    "--primary",
    "yes",
    "--agent",
    "deployer",
    "-o",
    "json",
  ];
  const asker = startAsking(machine, "Deploy?", flags);
  const message = await telegram.post(/^❓ deployer on .*\n\nDeploy\?/);
  assert.deepEqual(telegram.buttons(message).map(({ text, style }) => [text, style]), [
    ["Yes", "primary"],
    ["No", undefined],
    [label, "danger"],
    ["Decline", undefined],
  ]);
  assert.match(await telegram.tap(message, label)(), /passed on/);

  const { request_id, answered_at, ...answer } = JSON.parse((await asker.done).stdout);
  const responder = { transport: "telegram", user_id: "42", username: "@user42" };
  assert.deepEqual(answer, {
    status: "answered",
    choice_id: "ko",
    choice_label: label,
    text: label,
    responder,
  });
  assert.ok(message.text.includes(request_id) && Date.now() - Date.parse(answered_at) < 60_000);
  await telegram.post(new RegExp(`Answered by @user42: ${label}$`));
  assert.deepEqual(telegram.buttons(message), []);
  clock.advance(6);
  await until(
    "polling ends",
    () =>
      !telegram.isPolled &&
      questionTimes(machine).some(({ ended }) => ended && ended < Math.floor(clock.now()) - 5),
  );
});

Deno.test("a tap after the deadline counts for nothing, and is told so", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  const asker = startAsking(machine, "Late?", ["--timeout", "1s"]);
  const message = structuredClone(await telegram.post(/Late/));
  await endsWith(asker, 3, "", /not an approval/);
  assert.match(await telegram.tap(message, "Yes")(), /expired/);
  await telegram.post(/Expired without an answer.$/);
});

Deno.test("a tap answers the question that it names, once, and Decline exits 4 despite a default", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  const first = startAsking(machine, "First", ["--default", "Yes"]);
  const firstMessage = await telegram.post(/First/);
  const second = startAsking(machine, "Second");
  const message = structuredClone(await telegram.post(/Second/));
  const toasts = [telegram.tap(message, "Yes"), telegram.tap(message, "No")];
  assert.match(await toasts[1](), /already has its answer/);
  await endsWith(second, 0, "Yes\n");
  assert.deepEqual(await openTitles(machine), ["First"]);
  telegram.tap(firstMessage, "Decline");
  await endsWith(first, 4, "", /Declined by @user42/);
});

Deno.test("in a group, only those on the list can answer, and without a list nobody is asked", async () => {
  await using machine = new Machine();
  const { telegram, table } = await startTelegram(machine);
  machine.configure({ telegram: { ...table, chat_id: GROUP } });
  await machine.fails(
    2,
    ["human", "ask", "-t", "Open?"],
    /anyone in the Telegram group could answer.*answerers/,
  );

  machine.configure({ telegram: { ...table, question_chat_id: GROUP, answerers: [OWNER] } });
  const asker = startAsking(machine, "Open?");
  const message = await telegram.post(/Open/);
  for (const label of ["Yes", "Decline"]) {
    assert.match(await telegram.tap(message, label, STRANGER)(), /not among those/);
  }
  telegram.type("Yes", { chat: GROUP, from: STRANGER });
  assert.match(
    (await telegram.replyTo(telegram.type("Yes", { chat: GROUP, from: STRANGER, replyTo: message }))).text,
    /not among/,
  );
  const anonymous = telegram.type("Yes", {
    chat: GROUP,
    from: 1087968824,
    sender_chat: { id: GROUP },
    replyTo: message,
  });
  assert.match((await telegram.replyTo(anonymous)).text, /anonymously/);
  assert.match(await telegram.tap({ ...message, chat: { id: OWNER } }, "Yes")(), /no question here/);
  assert.deepEqual(await openTitles(machine), ["Open?"]);

  // The list is read again without a restart.
  machine.configure({ telegram: { ...table, question_chat_id: GROUP, answerers: [STRANGER] } });
  await until(
    "the new list counts",
    async () => /passed on/.test(await telegram.tap(structuredClone(message), "No", STRANGER)()),
  );
  await endsWith(asker, 0, "No\n");
});

Deno.test("typed text answers only a question that it is plainly for", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine, 10);
  const told = async (text, options = {}) => (await telegram.replyTo(telegram.type(text, options))).text;
  const early = telegram.type("written before any question");
  const one = startAsking(machine, "One");
  const message = await telegram.post(/One/);
  telegram.type("/start");
  telegram.type("forwarded", { forward_origin: { type: "user" } });
  assert.match(await told("/etc/hosts"), /reply to the question/);
  assert.match(await told("about that", { replyTo: early }), /no question/);
  assert.match(await told(undefined, { replyTo: message, voice: {} }), /cannot pass on a voice message/);
  telegram.type(" Yes \n");
  await endsWith(one, 0, "Yes\n");

  const [two, three] = [startAsking(machine, "Two"), startAsking(machine, "Three", ["--free=false"])];
  const [twoMessage, threeMessage] = [await telegram.post(/Two/), await telegram.post(/Three/)];
  assert.match(await told("whichever"), /Reply directly/);
  assert.match(await told("late", { replyTo: await telegram.post(/Answered/) }), /already has its answer/);
  assert.match(await told("typed", { replyTo: threeMessage }), /only one of its choices/);
  three.kill("SIGTERM");
  await endsWith(three, 4);
  assert.match(await told("meant for the one that has just gone"), /Reply directly/);
  telegram.type("/etc/hosts", { replyTo: twoMessage });
  await endsWith(two, 0, "/etc/hosts\n");
});

Deno.test("text after a newer notice answers no question, but an older notice is no obstacle", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine, 10);
  const asker = startAsking(machine, "Drop the table?");
  const message = await telegram.post(/Drop/);
  await machine.ok(["human", "notify", "-t", "Build finished"]);
  assert.match((await telegram.replyTo(telegram.type("ok"))).text, /could be about the notice/);
  telegram.type("no", { replyTo: message });
  await endsWith(asker, 0, "no\n");

  const next = startAsking(machine, "Next");
  await telegram.post(/Next/);
  telegram.type("ok");
  await endsWith(next, 0, "ok\n");
});

Deno.test("a typed secret reaches the asker exactly, and a secret then stays in no file and no message", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  const asker = startAsking(machine, "Which key?", ["-m", "Is it password=hunter2222?"]);
  const message = await telegram.post(/password=\[redacted\]/);
  telegram.type("token: swordfish99", { replyTo: message });
  await endsWith(asker, 0, "token: swordfish99\n");
  await telegram.post(/Answered by @user42: token: \[redacted\]/);
  await until(
    "the exact texts are gone",
    () => ["hunter2222", "swordfish99"].every((text) => filesHolding(machine, text).length === 0),
  );
});

Deno.test("an agent's text is shown as it is and pings nobody, even if its styles are refused", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  const body = "Ann <a@example.com> & <b>x *y* @everyone /stop\n```sh\nrm -rf @scope\n```\nend";
  await machine.ok(["human", "notify", "-t", "<i>@admins", "-m", body, "--agent", "@mallory"]);
  const [{ text, entities }] = telegram.posts;
  assert.ok(
    text.endsWith("<i>@admins\n\nAnn <a@example.com> & <b>x *y* @everyone /stop\nrm -rf @scope\nend"),
  );
  assert.ok(
    entities.some(({ type, offset, length }) =>
      type === "pre" && text.substr(offset, length) === "rm -rf @scope"
    ),
  );
  await machine.ok(["human", "notify", "-m", "@someone ".repeat(200)]);

  telegram.failNext("sendMessage", new Refusal(400, "Bad Request: can't parse entities"));
  const asker = startAsking(machine, "Plain", ["-m", body]);
  const plain = await telegram.post(/Plain\n\nAnn <a@example.com> & <b>x/);
  assert.deepEqual([plain.entities, telegram.posts.length], [[], 3]);
  telegram.tap(plain, "No");
  await endsWith(asker, 0, "No\n");
});

Deno.test("attachments and a long body arrive whole, once each, through a rate limit", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  const files = [
    machine.write("shot 1.png", PNG),
    machine.write("not really.jpg", "text"),
    machine.write("a,b; 보고서.md", "# Report"),
  ];
  const body = "😀".repeat(100_000);
  telegram.failNext("sendMessage", new Refusal(429, "Too Many Requests: retry after 1", { retry_after: 1 }));
  const asker = startAsking(
    machine,
    "😀".repeat(200),
    ["-m", "-", ...files.flatMap((file) => ["-a", file])],
    { stdin: body },
  );
  const message = await telegram.post(/The whole text is in question-\w{12}\.md/);
  const sent = telegram.posts.slice(0, -1).map((
    { photo, document },
  ) => [Boolean(photo), (photo ?? document).filename, Uint8Array.from((photo ?? document).bytes)]);
  const bytes = (text) => new TextEncoder().encode(text);
  assert.deepEqual(sent, [
    [true, "shot_1.png", PNG],
    [false, "not_really.jpg", bytes("text")],
    [false, "a,b__보고서.md", bytes("# Report")],
    [false, /question-\w+\.md/.exec(message.text)![0], bytes(body)],
  ]);
  telegram.type("😀".repeat(2000), { replyTo: message });
  await endsWith(asker, 0, `${"😀".repeat(2000)}\n`);
  await telegram.post(/Answered by/);

  telegram.failNext("sendDocument", new Refusal(400, "Bad Request: not enough rights to send documents"));
  await machine.fails(1, ["human", "notify", "-t", "Report", "-a", files[2]], /not enough rights/);
});

Deno.test("after a lost response there is one copy, and the caller learns that delivery is uncertain", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  await machine.ok(["human", "notify", "-t", "Warm-up"]);
  telegram.failNext("sendMessage", "drop", 2);
  await machine.fails(1, ["human", "notify", "-t", "Notice"], /delivery is uncertain/);
  const asker = startAsking(machine, "Question");
  await until("the asker is warned", () => /delivery is uncertain/.test(asker.soFar.stderr));
  telegram.type("typed", { replyTo: await telegram.post(/Question/) });
  await endsWith(asker, 0, "typed\n");
  await telegram.post(/Answered/);
  assert.equal(telegram.posts.length, 3);
});

Deno.test("a question asked in an outage goes out when it ends, and its clock starts then", async () => {
  await using machine = new Machine();
  const port = freePort();
  const token_file = machine.write("token", `\ufeff${BOT_TOKEN}\r\n`);
  machine.configure({ telegram: { chat_id: OWNER, token_file, api_base: `http://127.0.0.1:${port}/` } });
  const asker = startAsking(machine, "Later");
  await until(
    "the daemon has tried",
    async () => /cannot be reached/.test((await machine.hail(["daemon", "status"])).stdout),
  );
  assert.deepEqual(questionTimes(machine).map(({ deadline }) => deadline), [null]);

  await using telegram = await new FakeTelegram().start(port);
  telegram.failNext("sendMessage", "502");
  telegram.tap(await telegram.post(/Later/), "Yes");
  await endsWith(asker, 0, "Yes\n");
});

Deno.test("a question that never reached the person exits 1, and its default is not used", async () => {
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  const { table } = await startTelegram(machine);
  const ask = ["human", "ask", "-t", "x", "--default", "Yes", "--timeout", "1s"];
  const cases = [
    [{ chat_id: STRANGER }, /403.*send it \/start/],
    [{ chat_id: 99 }, /chat not found.*Correct the chat's id/],
    [{ token_file: machine.write("wrong.token", "1:wrong") }, /401.*token is wrong/],
    [{ token_file: "~/missing" }, /cannot read the token in .*missing/],
  ] as const;
  for (const [change, reason] of cases) {
    machine.configure({ telegram: { ...table, ...change } });
    await machine.fails(1, ask, reason);
  }

  // An outage may pass, so hail goes on trying for 15 s.
  machine.configure({ telegram: { ...table, api_base: `http://127.0.0.1:${freePort()}` } });
  const asker = machine.start(ask);
  await until("the daemon has tried", () => /cannot be reached/.test(deliveryProblems(machine).join()));
  clock.advance(15);
  await endsWith(asker, 1, "", /cannot be reached/);
});

Deno.test("one 409 is survived, and lasting ones fail status and doctor", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  telegram.failNext("getUpdates", CONFLICT);
  const once = startAsking(machine, "Once");
  telegram.tap(await telegram.post(/Once/), "Yes");
  await endsWith(once, 0, "Yes\n");
  await machine.ok(["daemon", "status"]);

  telegram.mishap = (method) => method === "getUpdates" && CONFLICT;
  const asker = startAsking(machine, "Always");
  const message = await telegram.post(/Always/);
  telegram.type("/start");
  await until("status fails", async () => (await machine.hail(["daemon", "status"])).code === 1);
  for (const command of [["human", "daemon", "status", "-o", "json"], ["human", "doctor"], ["doctor"]]) {
    const { code, stdout } = await machine.hail(command);
    assert.equal(code, 1);
    assert.match(stdout, /409.*Another program is polling this bot/);
  }
  telegram.mishap = () => undefined;
  telegram.tap(message, "No");
  await endsWith(asker, 0, "No\n");
});

Deno.test("a webhook is reported, and left alone", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  assert.match(
    await machine.ok(["human", "doctor"]),
    /^OK +telegram +@hail_test_bot reaches a private chat/m,
  );
  telegram.webhook = "https://example.com/hook";
  assert.match(
    (await machine.hail(["human", "doctor"])).stdout,
    /^FAIL telegram .*a webhook takes its answers/m,
  );
  const asker = startAsking(machine, "Unheard");
  await until("the asker is warned", () => /answers cannot be heard.*webhook/.test(asker.soFar.stderr));
});

Deno.test("an acknowledgement that hangs holds up neither the answer nor the settling", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  telegram.failNext("answerCallbackQuery", "hang");
  const asker = startAsking(machine, "Quick");
  telegram.tap(await telegram.post(/Quick/), "Yes");
  await endsWith(asker, 0, "Yes\n");
  assert.deepEqual(telegram.buttons(await telegram.post(/Answered/)), []);
});

Deno.test("the token is in no output, log or journal, whatever goes wrong", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  const env = { HITL_LOG_LEVEL: "debug" };
  telegram.failNext("sendMessage", "cut");
  const results = [await machine.hail(["human", "notify", "-t", "Reset"], { env })];
  telegram.failNext("sendMessage", new Refusal(400, `Bad Request: no route /bot${BOT_TOKEN}/sendMessage`));
  results.push(await machine.hail(["human", "notify", "-t", "Echo"]));
  telegram.mishap = () => "cut";
  for (
    const command of ["human doctor -o json", "telegram test", "daemon status --json", "human config show"]
  ) {
    results.push(await machine.hail(command.split(" ")));
  }
  assert.deepEqual(results.map(({ code }) => code), [1, 1, 1, 75, 0, 0]);
  assert.doesNotMatch(JSON.stringify(results), /made-up-token/);
  assert.deepEqual(filesHolding(machine, "made-up-token"), []);
});

Deno.test("questions follow a group to its new id", async () => {
  await using machine = new Machine();
  const { telegram, table } = await startTelegram(machine);
  telegram.moved.set(-7, GROUP);
  machine.configure({ telegram: { ...table, chat_id: -7, answerers: [OWNER] } });
  for (const title of ["Moved", "Again"]) {
    const asker = startAsking(machine, title);
    telegram.tap(await telegram.post(new RegExp(title)), "Yes");
    await endsWith(asker, 0, "Yes\n");
  }
  assert.equal(telegram.count("sendMessage"), 3);
});

Deno.test("after a long deafness, the person is asked to tap again", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  startAsking(machine, "Asleep");
  await telegram.post(/Asleep/);
  await machine.ok(["daemon", "stop"]);
  machine.query("UPDATE posts SET ts = ts - 600");
  machine.query("UPDATE meta SET value = value - 600 WHERE key = 'telegram:heard'");
  await machine.ok(["daemon", "start"]);
  await telegram.post(/please tap again/);
});
