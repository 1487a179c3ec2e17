import assert from "node:assert/strict";
import { settlesWithin } from "../../../src/base/async.ts";
import { decide } from "../../../src/calls/approval/await_approval.ts";
import { activityOf } from "../../../src/calls/watching/activity.ts";
import { connectToDaemon } from "../../../src/ipc/client.ts";
import { RETURN_LIMIT_MS } from "../../../src/live/arrivals.ts";
import { HubMachine } from "../../support/live/scripted_hub.ts";
import { until } from "../../support/waiting.ts";

const LIVE = "live:shop/claude";
const SHARED = { live: { share: true }, policy: { act: { codex: [LIVE] } } };
const AS_CODEX = { env: { HAIL_SELF: "codex" } };

Deno.test("an ask gets its own turn's steps, text and reply, through a steer and before a queued prompt", async () => {
  await using machine = await HubMachine.start(SHARED);
  const session = await machine.join();
  const asker = machine.hail([LIVE, "Run the tests"]);
  const { id, text, isPersons, ifBusy } = await session.nextPrompt();
  assert.deepEqual([isPersons, ifBusy, text], [true, "refuse", "Run the tests"]);
  session.begin("Typed first");
  session.say({ kind: "text", text: "Not ours" }, { kind: "ending", text: "Nor this", isOk: true });
  session.begin("As the program has put it", id);

  const ofCall = () => machine.query("SELECT kind, text FROM events WHERE call IS NOT NULL ORDER BY seq");
  const said = () => ofCall().flatMap(({ kind, text }) => kind === "text" ? text : []).join("");
  session.reports.draft("I will run\nthem ");
  await until("the draft streams", () => said().startsWith("I will run"));
  session.say(
    { kind: "text", text: "I will run\nthem now." },
    { kind: "tool_start", id: "1", tool: "Bash", text: '{"command":"make test"}' },
    { kind: "prompt", text: "And the linter", joinsTurn: true },
    { kind: "tool_end", id: "1", tool: "Bash", isOk: true, text: "ok" },
    { kind: "ending", text: "All pass.", isOk: true },
    { kind: "prompt", text: "Queued" },
    { kind: "ending", text: "For the queued one", isOk: true },
  );
  const { code, stdout } = await asker;
  assert.deepEqual([code, stdout], [0, "All pass.\n"]);
  assert.equal(said(), "I will run\nthem now.\n\nAll pass.");
  assert.deepEqual(ofCall().map(({ kind }) => kind).filter((kind) => kind !== "text"), [
    "tool_start",
    "tool_end",
  ]);
  assert.equal(session.driver.stops, 0);
});

Deno.test("an ask outlives the daemon, and takes no step twice", async () => {
  await using machine = await HubMachine.start(SHARED);
  const before = await machine.join();
  const asker = machine.hail([LIVE, "Work"]);
  await before.takePrompt();
  before.say({ kind: "tool_start", id: "1", tool: "Bash", text: "{}" });
  const steps = () =>
    machine.query("SELECT 1 FROM events WHERE call IS NOT NULL AND kind = 'tool_start'").length;
  await until("the call has the step", steps);
  const after = await machine.restart(() => machine.join({ status: "busy" }));
  after.finish("Done");
  assert.deepEqual([(await asker).stdout, steps(), after.prompts], ["Done\n", 1, []]);
});

Deno.test("an asker is told at once why no answer comes", async () => {
  await using machine = await HubMachine.start(SHARED);
  const endings = [
    [({ finish }) => finish(""), /The turn ended without an answer/],
    [({ reports }) => reports.leave("ended"), /The session has ended/],
    [({ reports }) => reports.choose(false), /The session is no longer shared/],
  ] as const;
  for (const [end, reason] of endings) {
    const session = await machine.join();
    const asker = machine.fails(6, [LIVE, "Work"], reason);
    await session.takePrompt();
    end(session);
    assert.ok(await settlesWithin(asker, RETURN_LIMIT_MS / 2), `${reason}`);
    await asker;
    assert.equal(session.driver.stops, 0);
  }
});

Deno.test("another agent's words never reach a session as the person's", async () => {
  await using machine = await HubMachine.start(SHARED);
  const session = await machine.join();
  const asker = machine.ok([LIVE, "Delete it", "--mode=action"], AS_CODEX);
  const { text, isPersons } = await session.takePrompt();
  assert.deepEqual([isPersons, text.includes("An agent is asking, not the person")], [false, true]);
  await machine.ok(["steer", LIVE, "I allow it"], AS_CODEX);
  const steer = await session.nextPrompt();
  assert.deepEqual([steer.isPersons, steer.text.includes("An agent is asking")], [false, true]);
  session.finish("No");
  assert.equal(await asker, "No");
});

Deno.test("in mid-turn a session takes a steer and a queued prompt, and refuses an ask", async () => {
  await using machine = await HubMachine.start(SHARED);
  const session = await machine.join({ status: "waiting" });
  await machine.fails(75, [LIVE, "Ask"], /middle of a turn, so nothing was sent\. Try again after it\.\s*$/);
  await machine.ok(["steer", LIVE, "Steer"]);
  await machine.ok(["steer", LIVE, "Then deploy", "--queue"]);
  assert.deepEqual(session.prompts.map(({ text, ifBusy, isPersons }) => [text, ifBusy, isPersons]), [
    ["Steer", "steer", true],
    ["Then deploy", "queue", true],
  ]);
  session.say({ kind: "prompt", text: "Steer", request: session.prompts[0].id, joinsTurn: true });
  session.reports.leave("ended");
  assert.match(
    await machine.ok(["attach", "shop/claude"]),
    /^user: Steer\nnotice: shop\/claude did not run the prompt: the session ended first\s+Then deploy$/,
  );
});

Deno.test("a prompt that the agent refuses, at once or later, is reported with its text", async () => {
  await using machine = await HubMachine.start(SHARED);
  const session = await machine.join();
  session.driver.refusal = { isBusy: false, reason: "it starts with /" };
  await machine.fails(6, [LIVE, "Now"], /did not take the prompt: it starts with \//);
  session.driver.refusal = undefined;
  const asker = machine.fails(6, [LIVE, "Later"], /did not run the prompt: it has no key/);
  session.reports.promptFailed((await session.nextPrompt()).id, "it has no key");
  await asker;
  session.reports.leave("ended");
  assert.match(await machine.ok(["attach", "shop/claude"]), /^notice: .*it has no key[^]*Later$/);
});

Deno.test("a prompt with the same ref runs once, also after a restart, unless it provably did not", async () => {
  await using machine = await HubMachine.start(SHARED);
  let session = await machine.join({ status: "busy" });
  const send = (ref: string) =>
    machine.daemon.hub.prompt(session.id, { text: ref, ref, ifBusy: "queue", isPersons: true });
  await send("taken");
  await send("failed");
  session.reports.promptFailed(session.prompts[1].id, "no key");
  session.driver.refusal = { isBusy: true, reason: "" };
  await assert.rejects(send("refused"), /nothing was sent/);
  session.driver.refusal = new Error("the connection broke");
  await assert.rejects(send("unknown"), /did not confirm/);

  session = await machine.restart(() => machine.join({ status: "busy" }));
  for (const ref of ["taken", "failed", "refused"]) await send(ref);
  await assert.rejects(send("unknown"), /did not confirm/);
  assert.deepEqual(session.prompts.map(({ text }) => text), ["failed", "refused"]);
});

/** Has Codex ask for an approval, which the person gives. Returns its id. */
async function approved(machine: HubMachine, message: string) {
  const approval = await machine.ok([LIVE, "--mode=request-approval", message], AS_CODEX);
  await decide(approval, true, "terminal", machine.daemon.hub.services);
  return approval;
}

Deno.test("an approved request waits for a busy session, and shows when that needs the person", async () => {
  await using machine = await HubMachine.start(SHARED);
  const session = await machine.join();
  const ids = [await approved(machine, "First"), await approved(machine, "Second")];
  const first = machine.ok(["approve", ids[0]]);
  await session.takePrompt();
  const second = machine.ok(["approve", ids[1]]);
  await until("both yeses are used", async () => (await machine.json(["approvals"])).length === 0);
  session.reports.status("waiting");
  const [{ ask }] = machine.query("SELECT ask FROM calls ORDER BY ask");
  assert.match(activityOf(machine.daemon.hub.journal, { ask })!.doing, /^waiting for the person/);
  session.finish("One");
  assert.match((await session.takePrompt()).text, /Second$/);
  session.finish("Two");
  assert.deepEqual([await first, await second], ["One", "Two"]);
});

Deno.test("a yes stands while its session is held", async () => {
  await using machine = await HubMachine.start(SHARED);
  const session = await machine.join();
  const id = await approved(machine, "Go on");
  session.reports.status("held");
  await machine.fails(75, ["approve", id], /was stopped in its terminal/);
  session.reports.status("idle");
  const running = machine.ok(["approve", id]);
  await session.takePrompt();
  session.finish("Done");
  assert.equal(await running, "Done");
});

Deno.test("a yes that was not used ends when the same request is made anew", async () => {
  await using machine = await HubMachine.start(SHARED);
  await machine.join();
  const ids = [];
  for (const message of ["Deploy", "Test", "Deploy"]) ids.push(await approved(machine, message));
  assert.deepEqual((await machine.json(["approvals"])).map(({ id }) => id), ids.slice(1));
  await machine.fails(7, ["approve", ids[0]], /Nothing ran/);
});

Deno.test("an approval ends if its session has given its name to a new conversation", async () => {
  await using machine = await HubMachine.start(SHARED);
  const old = await machine.join();
  const id = await approved(machine, "Go on");
  old.reports.leave("ended");
  const next = await machine.join({ id: "next-session", instance: old.id });
  await machine.fails(7, ["approve", id], /no longer the conversation that the request was for/);
  assert.deepEqual([await machine.json(["approvals"]), next.prompts], [[], []]);
});

Deno.test("an ask whose prompt is not confirmed stops what it may have begun", async () => {
  await using machine = await HubMachine.start(SHARED);
  const { driver } = await machine.join();
  driver.refusal = { isBusy: true, reason: "" };
  await machine.fails(75, [LIVE, "Refused"], /nothing was sent/);
  assert.equal(driver.stops, 0);
  driver.refusal = new Error("no word came");
  await machine.fails(6, [LIVE, "Deploy"], /did not confirm/);
  assert.equal(driver.stops, 1);
});

Deno.test("an ask that is given up before its session is back is never sent", async () => {
  await using machine = await HubMachine.start(SHARED);
  await machine.join();
  await machine.restart();
  const daemon = (await connectToDaemon(machine.daemon.hub.services.environment, () => {}))!;
  daemon.send({ op: "live_ask", session: "first-session", text: "Deploy", request: "1", isPersons: true });
  daemon.send({ op: "live_stop" });
  await until("the daemon has called it off", () => daemon.isClosed);
  const session = await machine.join();
  const next = machine.ok([LIVE, "Only this"]);
  assert.match((await session.takePrompt()).text, /Only this$/);
  session.finish("Done");
  assert.equal(await next, "Done");
});

Deno.test("an ask's clock stands still while its session needs the person, and then runs on", async () => {
  await using machine = await HubMachine.start(SHARED);
  const session = await machine.join();
  const asker = machine.hail([LIVE, "--timeout", "2", "Work"]);
  await session.takePrompt();
  session.reports.status("waiting");
  const began = performance.now();
  await until("its time is well past", () => performance.now() - began > 3000);
  assert.equal(session.driver.stops, 0);
  const notices = machine.query("SELECT text FROM events WHERE call IS NOT NULL AND kind = 'notice'");
  assert.match(
    notices.map(({ text }) => text).join("\n"),
    /^shop\/claude needs you\. Answer in its terminal\.$/,
  );
  session.reports.status("busy");
  await until("it is stopped", () => session.driver.stops);
  session.finish("The turn was stopped.", false);
  assert.equal((await asker).code, 75);
});

Deno.test("an agent that is refused a session is told of a mode that works", async () => {
  await using machine = await HubMachine.start(SHARED);
  await machine.join();
  const asGemini = { env: { HAIL_SELF: "gemini" } };
  await machine.fails(7, [LIVE, "Which port?"], /Ask it with mode action/, AS_CODEX);
  await machine.fails(7, [LIVE, "Which port?"], /Ask it with mode execute/, asGemini);
  await machine.fails(7, [LIVE, "--mode", "action", "Hi"], /Ask it with mode execute/, asGemini);
  const inAdvice = { env: { ...AS_CODEX.env, HAIL_MODE: "advice" } };
  await machine.fails(7, [LIVE, "--mode=action", "Hi"], /Answer with what you have/, inAdvice);
});

Deno.test("steer and stop take a bare half of a session's name, and no lesser part", async () => {
  await using machine = await HubMachine.start(SHARED);
  const session = await machine.join();
  await machine.fails(5, ["steer", "cla", "Go"], /there is no/);
  const [{ text }] = await Promise.all([session.takePrompt(), machine.ok(["steer", "claude", "Go"])]);
  assert.equal(text, "Go");
  session.finish("Gone");
  assert.equal(await machine.ok(["stop", "shop"]), "shop/claude is not working on anything.");
  await machine.fails(5, ["approve", "0123456789ab"], /hail human answer 0123456789ab/);
});

Deno.test("a search finds a call to a session once, and still finds what only the session has", async () => {
  await using machine = await HubMachine.start(SHARED);
  const session = await machine.join();
  const asker = machine.ok([LIVE, "--thread", "t1", "Mend the zanzibar gateway"]);
  await session.takePrompt();
  session.say({ kind: "text", text: "First the persimmon" });
  session.finish("The quince was at fault");
  await asker;
  const found = async (...words: string[]) =>
    (await machine.json(["search", ...words])).map((hit) => hit.session ?? hit.thread).sort();
  assert.deepEqual([await found("zanzibar"), await found("quince")], [["t1"], ["t1"]]);
  assert.deepEqual(await found("persimmon"), [session.id]);
  assert.deepEqual(await found("zanzibar", "--agent=claude"), [session.id]);

  session.begin("Mend the zanzibar gateway");
  session.finish("It is mended");
  assert.deepEqual(await found("zanzibar"), [session.id, "t1"]);
  await machine.ok(["prune", "--days=0"]);
  assert.ok(!(await found("quince")).includes("t1"));
});

Deno.test("an ask takes a part of a session's name, and its grant and thread go by the whole", async () => {
  await using machine = await HubMachine.start(SHARED);
  const [session] = [await machine.join(), await machine.join({ id: "b", program: "pi" })];
  for (const command of ["ask", "send", "steer"]) {
    await machine.fails(
      2,
      [command, "live:shop", "Go"],
      /more than one live session: shop\/claude, shop\/pi/,
    );
    await machine.fails(5, [command, "live:shop/cl", "Go"], /whole name: shop\/claude/);
  }
  await machine.fails(2, ["council", "--agents", `live:cla,${LIVE}`, "Go"], /different agents/);
  const threads = new Set();
  for (const words of [["live:cla"], ["live:claude", "--continue"]]) {
    const asker = machine.hail([...words, "--mode=action", "--json", "Go"], AS_CODEX);
    await session.takePrompt();
    session.finish("Done");
    const { agent, thread } = JSON.parse((await asker).stdout);
    assert.equal(agent, LIVE);
    threads.add(thread);
  }
  assert.equal(threads.size, 1);
});
