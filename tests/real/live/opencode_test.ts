// What is OpenCode's own. programs_test.ts has what every program does.

import assert from "node:assert/strict";
import { type Cue, CuedModel } from "../../support/live/cued_model.ts";
import { addHailTools, opencode, openOpenCode } from "../../support/live/opencode.ts";
import { gate, Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { idOf, openQuestions } from "../../support/questions.ts";
import { OWNER, startTelegram } from "../../support/telegram/fake.ts";
import { until } from "../../support/waiting.ts";

Deno.test("OpenCode as a live session", needs("opencode", "tmux"), async (test) => {
  await using machine = new Machine();
  const { telegram, table } = await startTelegram(machine);
  machine.configure({
    telegram: { ...table, allowed_users: [OWNER], approvers: [OWNER] },
    agents: { claude: { preset: "claude" } },
    policy: { rate_per_minute: 1000, act: { claude: ["live:home/opencode"] } },
  });
  const model = new CuedModel();
  await opencode.install(machine, model.script);
  addHailTools(machine);
  const terminal = await openOpenCode(machine, "scratch", ["--model", "scripted/other-model"]);
  const sessions = () => machine.json(["sessions", "--all"]);
  const shown = (test = (_: { id: string; state: string }) => true) =>
    until("it is listed", async () => (await machine.json(["sessions"])).find(test));
  let live = "";

  async function transcript(last: string) {
    const { soFar, kill, done } = machine.start(["attach", live.slice("live:".length), "-n", "1000"]);
    await until(`attach prints ${last}`, () => soFar.stdout.includes(last));
    kill();
    return (await done).stdout;
  }

  async function allow(text: RegExp) {
    const post = await until(
      `${text} is on the phone`,
      () => telegram.posts.find((at) => telegram.buttons(at)[0] && text.test(at.text)),
    );
    await telegram.tap(post, telegram.buttons(post).find(({ text }) => /Allow/.test(text)).text)();
  }

  async function closes(dialog: RegExp) {
    await until("the dialog has closed", async () => !dialog.test(await terminal.text()));
    await shown(({ state }) => state === "idle");
  }

  async function step(name: string, run: () => Promise<void>) {
    const hasPassed = await test.step(name, () =>
      run().catch(async (cause) => {
        throw new Error(`The screen:\n${(await terminal.text()).trimEnd()}`, { cause });
      }));
    assert.ok(hasPassed);
  }

  await step("/hail connect starts a daemon, and costs no turn", async () => {
    await terminal.press("-l", "/hail");
    await terminal.shows(/\/hail disconnect/);
    await terminal.press("Enter");
    await terminal.shows(/No daemon answers/);
    await terminal.enter("/hail connect");
    await terminal.shows(/Shared as \S+\/opencode/);
    const { name, shared, state } = await shown();
    assert.deepEqual([shared, state], [true, "idle"]);
    assert.ok(!(await terminal.text()).includes("/hail connect"));
    live = `live:${name}`;
  });

  const first = model.cue("from an agent");
  await step(
    "another agent begins its first conversation, not as the person, and a draft is kept",
    async () => {
      await terminal.press("-l", "half-typed");
      await terminal.shows(/half-typed/);
      assert.equal(
        await machine.ok([live, "--mode=action", first.prompt], { env: { HAIL_SELF: "claude" } }),
        first.reply,
      );
      await terminal.shows(new RegExp(`not the person[^]*${first.reply}[^]*half-typed`));
      const [{ userText, model }] = first.requests;
      assert.match(userText, /from: claude[^]*An agent is asking, not the person/);
      assert.equal(model, "other-model");
      assert.equal((await sessions()).length, 1);
      await terminal.press("-N", "10", "BSpace");
    },
  );

  await step("a subagent's permission is the session's, and its turn is not", async () => {
    // The outer conversation holds both prompts, and the model takes the later cue.
    const inner = model.cue("delegated", opencode.shell("touch by-subagent"));
    const input = { description: "Look", subagent_type: "general", prompt: inner.prompt };
    const outer = model.cue("delegate", { tool: "task", input });
    const asker = machine.start([live, outer.prompt]);
    await terminal.shows(opencode.dialog);
    await shown(({ state }) => state === "waiting");
    await allow(/command: touch by-subagent\n.*description: /);
    assert.equal((await asker.done).stdout.trim(), outer.reply);
    assert.ok(!(await transcript(outer.reply)).includes(`assistant: ${inner.reply}`));
    assert.ok(machine.has("by-subagent"));
  });

  await step("Ctrl-C of an ask closes a subagent's permission prompt, and a stop a question", async () => {
    const inner = model.cue("delegated in vain", opencode.shell("touch stale"));
    const input = { description: "Look", subagent_type: "general", prompt: inner.prompt };
    const asker = machine.start([live, model.cue("interrupted", { tool: "task", input }).prompt]);
    await terminal.shows(opencode.dialog);
    asker.kill("SIGINT");
    await closes(opencode.dialog);
    await terminal.enter(model.cue("unanswered", opencode.question!.ask("Which?", ["A", "B"])).prompt);
    await idOf(machine);
    await machine.ok(["stop", live]);
    await closes(opencode.question!.dialog);
    assert.deepEqual([machine.has("stale"), await openQuestions(machine)], [false, []]);
  });

  await step("a prompt typed during an answer is a turn of its own", async () => {
    const [asked, typed] = [model.heldCue("asked"), model.cue("typed")];
    const asker = machine.start([live, asked.prompt]);
    await asked.heard();
    await terminal.enter(typed.prompt);
    await terminal.shows(/QUEUED/i);
    asked.finish();
    assert.equal((await asker.done).stdout.trim(), asked.whole);
    await terminal.shows(new RegExp(typed.reply));
  });

  await step("a queued prompt and an unread steer do not outlive a stop, and are reported", async () => {
    const [held, queued, steer] = [model.heldCue("stopped"), model.cue("never run"), model.cue("unread")];
    await shown(({ state }) => state === "idle");
    await terminal.enter(held.prompt);
    await held.heard();
    await machine.ok(["steer", live, queued.prompt, "--queue"]);
    await machine.ok(["steer", live, steer.prompt]);
    await machine.ok(["stop", live]);
    const next = model.cue("after the stop");
    await machine.ok([live, next.prompt]);
    const said = await transcript(next.reply);
    for (const { prompt } of [queued, steer]) {
      assert.match(said, new RegExp(`did not run.*\\s+${prompt}`));
      assert.ok(!next.requests[0].body!.includes(prompt) && !said.includes(`user: ${prompt}`));
    }
  });

  await step("a wait for the next try shows its reason, and can be stopped", async () => {
    const limit = { status: 429, message: "Slow down", headers: { "retry-after": "120" } };
    await terminal.enter(model.cue("limited", limit).prompt);
    await transcript("Slow down");
    await machine.ok(["stop", live]);
    await shown(({ state }) => state === "idle");
    const said = await transcript("Slow down\nnotice: The turn");
    assert.match(said, /tries again in [12]m.*: Slow down\nnotice: The turn was stopped\./);
  });

  await step("a conversation in Plan stays in Plan", async () => {
    const [typed, sent] = [model.cue("plan"), model.cue("plan on")];
    await terminal.press("Tab");
    await terminal.shows(/┃ +Plan /);
    await terminal.enter(typed.prompt);
    await terminal.shows(new RegExp(typed.reply));
    await shown(({ state }) => state === "idle");
    await machine.ok([live, sent.prompt]);
    assert.match(sent.requests[0].userText.split(sent.prompt)[1], /Plan mode/i);
    assert.doesNotMatch(sent.requests[0].userText, /changed from plan to build/);
  });

  await step("a conversation that the person returns to is the same session", async () => {
    const old = await shown();
    await terminal.enter("/new");
    await shown(({ id }) => id !== old.id);
    await terminal.enter("/sessions");
    await terminal.shows(/Sessions[^]*A title/);
    await terminal.press("Enter");
    await shown(({ id }) => id === old.id);
    const back = model.cue("back");
    assert.equal(await machine.ok([live, back.prompt]), back.reply);
    assert.equal((await transcript(back.reply)).split(first.reply).length, 2);
  });

  await step(
    "a conversation that is left at work stays a session until its work and queue are over",
    async () => {
      const left = model.cue("left", opencode.shell(gate("went")), opencode.shell("touch second"));
      const queued = model.heldCue("queued and left");
      const old = await shown(({ state }) => state === "idle");
      const asker = machine.start([live, left.prompt]);
      await terminal.shows(opencode.dialog);
      await allow(/went/);
      await until("the dialog has closed", async () => !opencode.dialog.test(await terminal.text()));
      await machine.ok(["steer", live, queued.prompt, "--queue"]);
      await terminal.enter("/new");
      const empty = await shown(({ id }) => id !== old.id);
      assert.deepEqual([empty.name, empty.shared], [old.name, true]);
      await shown(({ id, name }) => id === old.id && name === `${old.name}-2`);
      machine.write("went", "");
      await shown(({ id, state }) => id === old.id && state === "waiting");
      await allow(/opencode-2: Allow[^]*touch second/);
      assert.equal((await asker.done).stdout.trim(), left.reply);
      await queued.heard();
      await machine.ok(["daemon", "stop"]);
      queued.finish();
      await machine.ok(["daemon", "start"]);
      await until(
        "it has ended",
        async () => (await sessions()).find(({ id }) => id === old.id).state === "ended",
      );
      assert.match(
        await machine.ok(["attach", `${old.name}-2`]),
        new RegExp(`${left.reply}[^]*${queued.reply}`),
      );
      await shown(({ id, name, state }) => id === empty.id && name === empty.name && state === "idle");
      await terminal.enter("/sessions");
      await terminal.shows(/Sessions[^]*A title/);
      await terminal.press("Enter");
      await shown(({ id, name, shared }) => id === old.id && name === old.name && shared);
    },
  );

  await step("of two conversations that run a tool, only the one that asks needs you", async () => {
    const byTool = (title: string) => ({ tool: "hail_hail_ask_human", input: { title, message: "Now?" } });
    const inner = model.cue("inner", byTool("Subagent"));
    const asking = model.cue(
      "ask",
      opencode.shell(`${gate("left")}; ${machine.program} human ask -t Shell -m Now --transport local`),
      byTool("Tool"),
      { tool: "task", input: { description: "Ask", subagent_type: "general", prompt: inner.prompt } },
    );
    const working = model.cue("work", opencode.shell(`touch working; ${gate("done")}`));

    async function begin({ prompt }: Cue, { id }: { id: string }) {
      await terminal.enter(prompt);
      await terminal.shows(opencode.dialog);
      await opencode.allow(terminal);
      await shown((session) => session.id === id && session.state === "busy");
    }

    const asker = await shown(({ state }) => state === "idle");
    await terminal.press("Tab");
    await terminal.shows(/┃ +Build /);
    await begin(asking, asker);
    await terminal.enter("/new");
    const bystander = await shown(({ id }) => id !== asker.id);
    await begin(working, bystander);
    await until("its command runs", () => machine.has("working"));
    machine.write("left", "");
    for (const title of ["Shell", "Tool", "Subagent"]) {
      const id = await idOf(machine, title);
      await until(`it needs you for ${title}`, async () => {
        return (await machine.hail(["sessions"])).stderr.includes(
          `${asker.name}-2 needs you: hail human answer ${id}`,
        );
      });
      assert.equal((await shown(({ id }) => id === bystander.id)).state, "busy", title);
      await machine.ok(["human", "answer", id, "--text=Yes"]);
    }
    machine.write("done", "");
    await until("only the one on the screen is left", async () => {
      return (await machine.json(["sessions"])).map(({ id, state }) => id + state).join() ===
        `${bystander.id}idle`;
    });
  });

  const headless = model.cue("headless");
  await step("opencode run is not listed or shared", async () => {
    const { id } = await shown();
    await terminal.enter("/new");
    const empty = await shown((session) => session.id !== id);
    const before = (await sessions()).length;
    assert.match(
      (await machine.spawn("opencode", ["run", "--title=Diary of mine", headless.prompt]).done).stdout,
      /Reply/,
    );
    assert.equal((await sessions()).length, before);
    await terminal.enter("/sessions");
    await terminal.shows(/Sessions[^]*A title/);
    await terminal.press("-l", "Diary");
    await terminal.shows(/^(?![^]*A title)[^]*Diary of mine/);
    await terminal.press("Enter");
    await terminal.shows(new RegExp(headless.reply));
    assert.equal((await shown(({ id }) => id !== empty.id)).shared, false);
  });

  await step(
    "a resumed conversation and a fork are shared with their past, once, less what is undone",
    async () => {
      async function converse(cue: Cue) {
        await terminal.enter(cue.prompt);
        await terminal.shows(new RegExp(cue.reply));
        await shown(({ state }) => state === "idle");
        return cue;
      }

      async function share(last: Cue) {
        live = `live:${(await shown()).name}`;
        await machine.ok(["sessions", "share", live]);
        return (await transcript(last.reply)).match(/(?<=^(?:user|assistant): .*)(?:Task|Reply) \d+/gm);
      }

      const said = (...cues: Cue[]) =>
        cues.flatMap(({ prompt, reply }) => [prompt, reply].map((at) => at.split(":")[0]));
      const later = await converse(model.cue("after the resume"));
      assert.deepEqual(await share(later), said(headless, later));
      await machine.ok(["daemon", "restart"]);
      const undone = await converse(model.cue("undone"));
      assert.deepEqual(await share(undone), said(headless, later, undone));
      const { id } = await shown();
      await terminal.enter("/fork");
      await terminal.shows(/Full session/);
      await terminal.press("Enter");
      await shown((session) => session.id !== id);
      await terminal.enter("/undo");
      await terminal.shows(/1 message reverted/);
      await terminal.press("C-c");
      assert.deepEqual(await share(later), said(headless, later));
      const forked = await converse(model.cue("in the fork"));
      assert.deepEqual(await share(forked), said(headless, later, forked));
    },
  );

  await step("quitting ends the session", async () => {
    await terminal.enter("/exit");
    await terminal.shows(/exit=0/);
    await until("all have ended", async () => (await sessions()).every(({ state }) => state === "ended"));
  });
});
