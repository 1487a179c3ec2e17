// Every program's live session, through what a person types. One program: --filter "live pi".
// HAIL_TEST_STEPS=PATTERN runs only the steps that match, after the two that share the session.

import assert from "node:assert/strict";
import { LIVE_PROGRAMS } from "../../support/live/programs.ts";
import type { LiveProgram } from "../../support/live/program.ts";
import { openStage, type Stage } from "../../support/live/stage.ts";
import { gate, Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { isAlive, signal, until, untilGone } from "../../support/waiting.ts";

const [ALLOW, DENY] = [/Allow/, /Deny|Decline/];
const CHOSEN = new RegExp(Deno.env.get("HAIL_TEST_STEPS") ?? "");

/** Each begins and ends with the session shared and idle, but for the first two and the last two. */
const STEPS: { name: string; run(stage: Stage): Promise<void>; isFor?(program: LiveProgram): unknown }[] = [];

function step(name: string, run: (stage: Stage) => Promise<void>, isFor?: (program: LiveProgram) => unknown) {
  STEPS.push({ name, run, isFor });
}

function assertOnceInOrder(text: string, ...parts: string[]) {
  const found = text.match(new RegExp(parts.map(RegExp.escape).join("|"), "g"));
  assert.deepEqual(found, parts, `Wanted once each, in order: ${parts.join(", ")}\n${text}`);
}

step("is listed, and private until shared", async (stage) => {
  const { machine, program, name, live, first, listed, hasStored } = stage;
  const { title } = await listed({ agent: program.name, state: "idle", shared: false, dir: machine.home });
  assert.ok(!title, title);
  await machine.fails(5, ["attach", name], /not shared/);
  await machine.fails(5, [live, "Let me in"], /not shared/);
  assert.ok(!hasStored(first.prompt) && !hasStored(first.reply));
});

step("is shared from outside, with its title and its past", async (stage) => {
  const { machine, name, first, listed, transcript } = stage;
  await machine.ok(["sessions", "share", name]);
  await listed({ shared: true, title: /\S/ });
  assertOnceInOrder(await transcript(first.reply), `user: ${first.prompt}`, `assistant: ${first.reply}`);
});

step("streams a reply", async ({ machine, model, terminal, name, listed }) => {
  const cue = model.heldCue("stream");
  const { soFar, kill } = machine.start(["attach", name]);
  await terminal.enter(cue.prompt);
  await until("attach prints the reply's start", () => soFar.stdout.includes(cue.start));
  await listed({ state: "busy" });
  cue.finish();
  await until("attach prints the rest", () => soFar.stdout.includes(cue.reply));
  await listed({ state: "idle" });
  kill();
  assertOnceInOrder(soFar.stdout, `user: ${cue.prompt}`, cue.start, cue.reply);
});

step("takes a prompt, and keeps a half-typed draft", async ({ machine, model, terminal, live, hides }) => {
  const draft = "half-typed";
  await terminal.press("-l", draft);
  await terminal.shows(/half-typed/);
  const cue = model.cue("from outside");
  assert.equal(await machine.ok([live, cue.prompt]), cue.reply);
  await terminal.shows(new RegExp(`${cue.reply}[^]*${draft}`));
  assert.deepEqual(cue.requests.map(({ body }) => body!.includes(draft)), [false]);
  assert.doesNotMatch(await terminal.text(), /\[hail\]/);
  await terminal.press("-N", `${draft.length}`, "BSpace");
  await hides(/half-typed/);
});

step("is told that another agent's words are not the person's", async (stage) => {
  const { machine, model, name, live, transcript } = stage;
  const env = { HAIL_SELF: "colleague" };
  await machine.fails(7, ["sessions", "unshare", name], /person/, { env });
  const cue = model.cue("from an agent");
  assert.equal(await machine.ok([live, cue.prompt, "--mode=action"], { env }), cue.reply);
  assert.match(cue.requests[0].body!, /from: colleague.*An agent is asking, not the person/);
  assertOnceInOrder(await transcript(cue.reply), `agent colleague: ${cue.prompt}`);
});

step("is an agent to other sessions from its shell, and cannot ask itself", async (stage) => {
  const { machine, program, model, terminal, live, listed, decision } = stage;
  const ask = `${machine.program} ${live} Hello --mode execute 2>refusal </dev/null || true`;
  const cue = model.cue("ask yourself", program.shell(ask));
  await terminal.enter(cue.prompt);
  await (await decision()).tap(ALLOW);
  await terminal.shows(new RegExp(cue.reply));
  assert.match(machine.read("refusal"), /cannot ask itself/);
  assert.deepEqual(
    machine.query("SELECT sender FROM messages WHERE kind = 'refused'").map(({ sender }) => sender),
    ["headless"],
  );
  await listed({ state: "idle" });
});

step("queues a prompt, and gives an asker its own turn's reply", async (stage) => {
  const { machine, model, live, listed, transcript } = stage;
  const [asked, queued] = [model.heldCue("ask"), model.cue("queue")];
  const asker = machine.start([live, asked.prompt]);
  await asked.heard();
  await machine.ok(["steer", live, queued.prompt, "--queue"]);
  assert.equal(queued.requests.length, 0);
  asked.finish();
  const { code, stdout, stderr } = await asker.done;
  assert.deepEqual([code, stdout.trim()], [0, asked.whole], stderr);
  assertOnceInOrder(await transcript(queued.reply), asked.prompt, asked.reply, queued.prompt, queued.reply);
  await listed({ state: "idle" });
});

step("needs you for a permission, which is allowed from outside", async (stage) => {
  const { machine, program, model, terminal, listed, decision, hides } = stage;
  const cue = model.cue("allow", program.shell("echo ran >>allowed"));
  await terminal.enter(cue.prompt);
  const { text, tap } = await decision();
  assert.match(text, /echo ran >>allowed/);
  await terminal.shows(program.dialog);
  await listed({ state: "waiting" });
  assert.equal((await stage.pending()).length, 1);
  assert.ok(!machine.has("allowed"));
  await tap(ALLOW);
  await terminal.shows(new RegExp(cue.reply));
  await hides(program.dialog);
  assert.deepEqual(machine.lines("allowed"), ["ran"]);
  await listed({ state: "idle" });
});

step("has a permission denied from outside", async (stage) => {
  const { machine, program, model, terminal, listed, decision, hides } = stage;
  await terminal.enter(model.cue("deny", program.shell("touch denied")).prompt);
  const { tap } = await decision();
  await terminal.shows(program.dialog);
  await tap(DENY);
  await hides(program.dialog);
  await listed({ state: "idle" });
  assert.ok(!machine.has("denied"));
  assert.equal((await stage.transcript("touch denied (")).match(/✗/g)!.length, 1);
});

step("withdraws a permission that the terminal answers first", async (stage) => {
  const { machine, program, model, terminal, listed, decision } = stage;
  const cue = model.cue("terminal", program.shell(`echo ran >>typed; ${gate("withdrawn")}`));
  await terminal.enter(cue.prompt);
  const { closed } = await decision();
  await terminal.shows(program.dialog);
  await program.allow(terminal);
  // While the command still runs.
  await closed();
  assert.deepEqual(await stage.pending(), []);
  machine.write("withdrawn", "");
  await terminal.shows(new RegExp(cue.reply));
  assert.deepEqual(machine.lines("typed"), ["ran"]);
  await listed({ state: "idle" });
});

step("shows an edit as its diff", async ({ machine, program, model, terminal, listed, decision }) => {
  const path = machine.write("prices.txt", "tea 2\ncoffee 3\n");
  const cue = model.cue("edit", ...program.edit(path, "coffee 3", "coffee 4"));
  await terminal.enter(cue.prompt);
  const { text, tap } = await decision();
  assert.match(text, /prices\.txt[^]*-coffee 3\n.*\+coffee 4/);
  await tap(ALLOW);
  await terminal.shows(new RegExp(cue.reply));
  assert.equal(machine.read(path), "tea 2\ncoffee 4\n");
  await listed({ state: "idle" });
});

step("has a question with options answered from outside, and one declined", async (stage) => {
  const { model, terminal, listed, decision, hides } = stage;
  const question = stage.program.question!;
  await question.before?.(terminal);
  const cue = model.cue("question", question.ask("Which colour?", ["Crimson", "Teal"]));
  await terminal.enter(cue.prompt);
  const { text, tap } = await decision();
  assert.match(text, /Which colour\?/);
  await terminal.shows(question.dialog);
  await listed({ state: "waiting" });
  await tap(/Teal/);
  await terminal.shows(new RegExp(cue.reply));
  await hides(question.dialog);
  assert.deepEqual(cue.requests.at(-1)!.toolResults.at(-1)!.match(/Crimson|Teal/g), ["Teal"]);
  if (stage.program.name === "codex") await stage.transcript("Asked: Which colour?\nnotice: Answered: Teal");
  await listed({ state: "idle" });
  await terminal.enter(model.cue("decline", question.ask("Which size?", ["Small", "Large"])).prompt);
  await terminal.shows(question.dialog);
  await (await decision()).tap(/Decline/);
  await hides(question.dialog);
  await listed({ state: "idle" });
  await question.after?.(terminal);
}, ({ question }) => question);

step("needs you while its command waits for your answer", async (stage) => {
  const { machine, program, model, terminal, listed, decision } = stage;
  const cue = model.cue("ask", program.shell(`${machine.program} human ask -t Deploy -m Now -c Yes,No`));
  await terminal.enter(cue.prompt);
  await (await decision()).tap(ALLOW);
  const { tap } = await decision();
  const [{ id }] = await stage.pending();
  await until("it needs you", async () => (await machine.hail(["sessions"])).stderr.includes(`answer ${id}`));
  await tap(/Yes/);
  await terminal.shows(new RegExp(cue.reply));
  await listed({ state: "idle" });
}, ({ name }) => name === "opencode" || name === "pi");

step("is steered in mid-turn", async (stage) => {
  const { machine, program, model, live, listed, decision, transcript } = stage;
  const work = model.cue("work", program.shell(`touch working; ${gate("steered")}`));
  const steer = model.cue("steer");
  const asker = machine.start([live, work.prompt]);
  await (await decision()).tap(ALLOW);
  await until("the command runs", () => machine.has("working"));
  await machine.ok(["steer", live, steer.prompt]);
  machine.write("steered", "");
  // The steer has joined the asker's turn, so the model never answers the first prompt alone.
  const { code, stdout, stderr } = await asker.done;
  assert.deepEqual([code, stdout.trim(), work.requests.length], [0, steer.reply, 1], stderr);
  assertOnceInOrder(await transcript(steer.reply), work.prompt, steer.prompt, steer.reply);
  await listed({ state: "idle" });
});

step("is stopped, with no command left", async (stage) => {
  const { machine, program, model, terminal, live, listed, decision } = stage;
  const command = machine.script("./long.sh", "echo $$ >long.pid; sleep 600 & echo $! >child.pid; wait");
  await terminal.enter(model.cue("stop", program.shell(command)).prompt);
  await (await decision()).tap(ALLOW);
  const pids = [await machine.pid("long"), await machine.pid("child")];
  assert.ok(pids.every(isAlive));
  await machine.ok(["stop", live]);
  await untilGone(...pids);
  await listed({ state: "idle" });
  const next = model.cue("after the stop");
  assert.equal(await machine.ok([live, next.prompt]), next.reply);
});

step("is stopped at an open dialog, which closes", async (stage) => {
  const { machine, program, model, terminal, live, listed, decision, hides } = stage;
  const cue = model.cue("stop at a dialog", program.shell("touch stale"));
  await terminal.enter(cue.prompt);
  const { closed } = await decision();
  await terminal.shows(program.dialog);
  await machine.ok(["stop", live]);
  await hides(program.dialog);
  await closed();
  await listed({ state: "idle" });
  assert.deepEqual([await stage.pending(), cue.requests.length], [[], 1]);
  const next = model.cue("after the dialog");
  assert.equal(await machine.ok([live, next.prompt]), next.reply);
  assert.ok(!machine.has("stale"));
});

step("shows a failed turn as failed", async ({ machine, model, live, listed, converse }) => {
  const cue = model.cue("fail", { status: 400, message: "No luck today." });
  const { code, stderr } = await machine.hail([live, cue.prompt]);
  assert.notEqual(code, 0);
  assert.match(stderr, /No luck today/);
  await listed({ state: "failed" });
  await converse(model.cue("after the failure"));
  await listed({ state: "idle" });
});

step("keeps to itself what is said once it is unshared", async (stage) => {
  const { machine, model, name, listed, converse, hasStored, transcript } = stage;
  await machine.ok(["sessions", "unshare", name]);
  await listed({ shared: false });
  const cue = await converse(model.cue("in private"));
  await listed({ state: "idle" });
  assert.ok(!hasStored(cue.prompt) && !hasStored(cue.reply));
  await machine.ok(["sessions", "share", name]);
  assertOnceInOrder(await transcript(cue.reply), cue.prompt, cue.reply);
});

step("obeys /hail disconnect and /hail connect", async ({ terminal, listed }) => {
  await terminal.enter("/hail disconnect");
  await listed({ shared: false });
  await terminal.enter("/hail connect");
  await listed({ shared: true });
}, ({ hasHailCommand }) => hasHailCommand);

step("has no gap or repeat after the daemon's restart", async (stage) => {
  const { machine, model, name, live, first, listed, converse, transcript } = stage;
  const before = await converse(model.cue("before the restart"));
  await machine.ok(["daemon", "stop"]);
  const during = await converse(model.cue("with no daemon"));
  assert.ok((await machine.ok(["sessions"])).startsWith(name), "the list that starts the daemon has it");
  await listed({ name, state: "idle", shared: true });
  const after = model.cue("after the restart");
  assert.equal(await machine.ok([live, after.prompt]), after.reply);
  const said = [first, before, during, after].flatMap(({ prompt, reply }) => [prompt, reply]);
  assertOnceInOrder(await transcript(after.reply), ...said);
});

step("does not list hail's own call of the program", async ({ machine, model, name }) => {
  const cue = model.heldCue("headless");
  const call = machine.start(["headless", cue.prompt]);
  await cue.heard();
  const names = async () => (await machine.json(["sessions", "--all"])).map(({ name }) => name);
  assert.deepEqual(await names(), [name]);
  cue.finish();
  assert.equal((await call.done).stdout.trim(), cue.whole);
  assert.deepEqual(await names(), [name]);
});

step("moves on to a new conversation, and the old one stays readable", async (stage) => {
  const { machine, program, model, terminal, name, first, listed, converse, transcript, hides } = stage;
  const last = await converse(model.cue("the last of the old"));
  const old = await listed({ state: "idle" });
  await terminal.enter(program.newConversation);
  await hides(new RegExp(last.reply));
  const fresh = await converse(model.cue("the first of the new"));
  assert.ok(!fresh.requests[0].body!.includes(last.prompt));
  await listed({ name, state: "idle", shared: true, id: new RegExp(`^(?!${RegExp.escape(old.id)}$)`) });
  assert.ok(!(await transcript(fresh.reply)).includes(last.reply));
  const all = await machine.json(["sessions", "--all"]);
  assert.equal(all.find(({ id }) => id === old.id)?.state, "ended");
  const kept = await machine.ok(["attach", old.id, "-n", "1000"]);
  assertOnceInOrder(kept, first.reply, last.reply);
  assert.ok(!kept.includes(fresh.prompt));
});

step("does not share a resumed conversation that it has never seen", async (stage) => {
  const { machine, program, model, terminal, name, listed, converse, hasStored } = stage;
  const begin = async (words: string) => {
    // With no daemon, nothing says when the turn is over, and until then Codex refuses a new conversation.
    const refusals = async () => (await terminal.text()).split("disabled while a task").length;
    await until("the conversation is new", async () => {
      const before = await refusals();
      await terminal.enter(program.newConversation);
      const isNew = async () => !/Reply \d/.test(await terminal.text());
      await until("it is begun or refused", async () => await isNew() || await refusals() > before);
      return await isNew();
    });
    return await converse(model.cue(words));
  };
  await machine.ok(["daemon", "stop"]);
  const diary = await begin("my diary");
  await begin("for all to see");
  await machine.ok(["daemon", "start"]);
  // Codex does not say which of the two it shows.
  if ((await listed()).state === "held") await converse(model.cue("this one"));
  await listed({ state: "idle" });
  await machine.ok(["sessions", "share", name]);
  const { id } = await listed({ shared: true });
  await program.resumePrevious(terminal);
  await terminal.shows(new RegExp(diary.reply));
  const more = await converse(model.cue("more of my diary"));
  await listed({ state: "idle", shared: false, id: new RegExp(`^(?!${RegExp.escape(id)}$)`) });
  assert.ok(!hasStored("my diary"));
  await machine.ok(["sessions", "share", name]);
  await stage.transcript(more.reply);
});

step("shows a killed program as ended", async ({ machine, terminal, name, listed }) => {
  const { id } = await listed();
  signal(terminal.pid, "SIGKILL");
  await until("it has ended", async () => {
    return (await machine.json(["sessions", "--all"])).find((at) => at.id === id).state === "ended";
  });
  assert.match(await machine.ok(["attach", name]), /assistant: /);
});

step("is no longer found once hail is uninstalled", async ({ machine, program, model, converse }) => {
  const { as, paths } = program.installed!;
  assert.deepEqual(paths.filter((path) => machine.has(path)), paths);
  await machine.ok(["daemon", "stop"]);
  await converse(model.cue("left open"), await program.open(machine, "shop/open"));
  await machine.ok(["uninstall", as]);
  await machine.ok(["daemon", "start"]);
  assert.deepEqual(paths.filter((path) => machine.has(path)), []);
  await converse(model.cue("without hail"), await program.open(machine, "shop/gone"));
  assert.ok(
    !(await machine.json(["sessions", "--all"])).some(({ name }) => /^shop\/(?:open|gone)$/.test(name)),
  );
}, ({ installed }) => installed);

for (const program of LIVE_PROGRAMS) {
  Deno.test(`live ${program.name}`, needs(program.name, "tmux"), async (test) => {
    await using machine = new Machine();
    const stage = await openStage(machine, program);
    for (const [i, { name, run, isFor }] of STEPS.entries()) {
      if ((isFor && !isFor(program)) || (i >= 2 && !CHOSEN.test(name))) continue;
      const hasPassed = await test.step(name, () =>
        run(stage).catch(async (cause) => {
          const log = machine.lines(".hail/daemon.log").slice(-10).join("\n");
          const screen = (await stage.terminal.text()).trimEnd();
          throw new Error(`The screen:\n${screen}\nThe daemon's log:\n${log}`, { cause });
        }));
      // The later steps would only wait out their limits.
      if (!hasPassed) break;
    }
  });
}
