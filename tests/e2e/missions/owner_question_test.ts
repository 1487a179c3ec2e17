import assert from "node:assert/strict";
import { startPhone } from "../../support/delegating.ts";
import { forgeAnswer } from "../../support/journal_rows.ts";
import { Machine } from "../../support/machine.ts";
import { codeFiles, codeFor, gateEvents, letTimePass, refused, STEP_FILE } from "../../support/owner.ts";
import { startAccepting } from "../../support/owner_channels.ts";
import { needs } from "../../support/programs.ts";
import { filesHolding, openTitles } from "../../support/questions.ts";
import { openScreen } from "../../support/screen.ts";
import { OWNER, STRANGER } from "../../support/telegram/fake.ts";
import { signal, until, untilGone } from "../../support/waiting.ts";

const UNAVAILABLE = "owner_channel_unavailable";
const BY_QUESTION = { missions: { gate: "question" } };
const AT_THE_DESK = { ...BY_QUESTION, human: { transports: ["local"] } };

Deno.test("the owner's tap lets the retry pass once, though the server and the daemon have gone meanwhile", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.configure({ ...BY_QUESTION, telegram: { ...tables.telegram, answerers: [OWNER, STRANGER] } });
  const content = `${"Line of the plan.\n".repeat(200)}hidden\u200b end`;
  const first = startAccepting(machine, { HAI_OWNER_GATE: "ack_legacy" });
  const pending = refused(await first.accept(content, { owner_ack: true, reason: "trust me" }), {
    ...{ gate: "question", status: "pending_owner_answer", channel: "question" },
  });
  const message = await telegram.post(/Owner gate: Accept the next step for shop/);
  assert.deepEqual(telegram.buttons(message).map(({ text }) => text), ["Approve", "Deny"]);
  assert.match(
    telegram.posts[0].document.bytes.toString(),
    /(> Line of the plan.\n){200}> hidden\\u\{200b\} end$/,
  );
  assert.deepEqual(await first.accept(content, { owner_code: "2222-2222" }), pending);
  await until("the post is recorded", () => machine.query("SELECT 1 FROM posts WHERE has_controls").length);
  first.server.kill();
  signal(machine.daemons()[0], "SIGKILL");
  await untilGone(machine.daemons()[0]);
  assert.deepEqual(await startAccepting(machine).accept(content), pending);
  await until("another daemon runs", () => machine.daemons().length === 2);

  assert.match(await telegram.tap(message, "Approve", STRANGER)(), /only the approvers/);
  assert.match(await telegram.tap(message, "Approve")(), /passed on/);
  await machine.ok(["daemon", "stop"]);
  const [one, other] = [startAccepting(machine), startAccepting(machine)];
  const results = await Promise.all([one.accept(content), other.accept(content)]);
  const [passed, again] = results.sort((a, b) => b.ok - a.ok);
  const { audit_event_id: _, ...ownerGate } = passed.owner_gate;
  assert.deepEqual(ownerGate, { gate: "question", via: "telegram:42", challenge_id: pending.challenge_id });
  assert.notEqual(refused(again, { status: "pending_owner_answer" }).challenge_id, pending.challenge_id);
  assert.ok(machine.read(STEP_FILE).startsWith(content));
  assert.deepEqual(codeFiles(machine), []);
});

Deno.test("with a phone, a code and a question go out together, and the first answer settles both", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.configure(tables);
  const { accept } = startAccepting(machine);
  async function ask(content: string) {
    const pending = refused(await accept(content), { gate: "nonce", status: "pending_owner_code" });
    const message = await telegram.post(new RegExp(`> ${content}`));
    assert.ok(message.text.includes(pending.question_id));
    const owner_code = codeFor(machine, pending);
    assert.ok(!JSON.stringify(telegram.calls).includes(owner_code));
    assert.deepEqual(filesHolding(machine, owner_code), []);
    return { message, withCode: () => accept(content, { owner_code }) };
  }

  const byCode = await ask("By code");
  assert.equal((await byCode.withCode()).owner_gate.gate, "nonce");
  await telegram.post(/Withdrawn: the change was approved in another way/);

  const byTap = await ask("By tap");
  await telegram.tap(byTap.message, "Approve")();
  assert.equal((await accept("By tap")).owner_gate.gate, "question");
  refused(await byTap.withCode(), { detail: "no_pending_challenge" });

  const denied = await ask("Denied");
  await telegram.tap(denied.message, "Deny")();
  await until("its code is removed", () => codeFiles(machine).length === 0);
  for (const result of [await denied.withCode(), await accept("Denied")]) {
    refused(result, { status: "denied", detail: "owner_denied" });
  }
  assert.equal(gateEvents(machine).at(-1), "challenge_cancelled denied");
  letTimePass(machine, 601);
  refused(await denied.withCode(), { detail: "no_pending_challenge" });
  refused(await accept("Denied"), { status: "pending_owner_code" });
  assert.match(machine.read(STEP_FILE), /^By tap/);
});

Deno.test("silence is no approval, an approval expires, and a withdrawn question is asked again", async () => {
  await using machine = new Machine();
  machine.configure(AT_THE_DESK);
  const { accept } = startAccepting(machine);
  const seen = new Set<string>();
  async function askedAnew() {
    const pending = refused(await accept(), { status: "pending_owner_answer" });
    assert.ok(!seen.has(pending.challenge_id));
    seen.add(pending.challenge_id);
    return pending;
  }
  await askedAnew();
  letTimePass(machine, 901);
  assert.deepEqual(await openTitles(machine), []);

  forgeAnswer(machine, (await askedAnew()).question_id);
  letTimePass(machine, 901);
  await machine.ok(["human", "cancel", (await askedAnew()).question_id]);
  await machine.ok(["human", "answer", (await askedAnew()).question_id, "--decline"]);
  refused(await accept(), { status: "denied" });
  assert.ok(!machine.has(STEP_FILE));
});

Deno.test("for a person who is here, the question waits at the terminal", needs("tmux"), async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.configure({ ...tables, ...BY_QUESTION, human: { channel: "auto" } });
  const { accept } = startAccepting(machine, { HAIL_SELF: "claude" });
  const { question_id } = await accept();
  assert.match(await machine.ok(["human", "pending"]), new RegExp(`${question_id} .* claude .* Owner gate`));
  const answer = ["human", "answer", question_id, "--choice=approve"];
  await machine.fails(1, answer, /typed on a terminal/, { stdin: "yes\n" });
  const screen = await openScreen(machine, answer);
  await screen.shows(/> Ship it.*yes/s);
  await screen.press("yes", "Enter");
  await screen.shows(/exit=0/);
  assert.equal((await accept()).owner_gate.via, "terminal");
  assert.deepEqual(telegram.posts, []);

  machine.configure({ ...tables, ...BY_QUESTION, human: { channel: "auto", approve_via: ["phone"] } });
  await accept("Only by phone");
  await telegram.post(/Only by phone/);
});

Deno.test("with nobody to ask, a question fails clearly, and a code still goes out", async () => {
  await using machine = new Machine();
  const { accept } = startAccepting(machine, { HAI_OWNER_GATE: "question" });
  assert.match(
    refused(await accept(), { gate: "question" }, UNAVAILABLE).message,
    /hail human setup.*"local"/s,
  );

  machine.configure({ human: AT_THE_DESK.human });
  await machine.ok(["human", "afk"]);
  assert.match(refused(await accept(), {}, UNAVAILABLE).message, /afk/);
  const withCode = startAccepting(machine).accept;
  const pending = refused(await withCode(), { status: "pending_owner_code", question_id: undefined });
  const owner_code = codeFor(machine, pending);
  refused(await accept(undefined, { owner_code }), {}, UNAVAILABLE);
  assert.equal((await withCode(undefined, { owner_code })).ok, true);
});
