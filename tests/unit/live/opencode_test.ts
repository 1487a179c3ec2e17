// The plugin's entries and the daemon's reading of them, for what is costly to bring about in a real OpenCode.

import assert from "node:assert/strict";
import { Conversation } from "../../../integrations/opencode/conversation.ts";
import { Dialogs } from "../../../integrations/opencode/dialogs.ts";
import { Entries } from "../../../integrations/opencode/entries.ts";
import { HISTORY_MESSAGES, historyOf } from "../../../integrations/opencode/history.ts";
import { Prompts } from "../../../integrations/opencode/prompts.ts";
import { ToolRuns } from "../../../integrations/opencode/tool_runs.ts";
import { answerDialog, permissionPromptOf } from "../../../src/live/drivers/opencode/dialogs.ts";
import { eventsOfEntry } from "../../../src/live/drivers/opencode/entries.ts";
import { checkOpenCodeRoute } from "../../../src/live/drivers/opencode/route.ts";
import { runsBehind, toolRunOf } from "../../../src/live/drivers/opencode/tool_runs.ts";
import { processStart } from "../../../src/runner/processes.ts";
import { SYSTEM_CLOCK } from "../../../src/runner/system_clock.ts";
import { summarized } from "../../../src/setup/install/plan.ts";
import { HubMachine } from "../../support/live/scripted_hub.ts";
import { Machine } from "../../support/machine.ts";

function converse() {
  const conversation = new Conversation(() => {});
  const message = (info: object) => conversation.take("message.updated", { info });
  const part = (messageID: string, part: object) =>
    conversation.take("message.part.updated", { part: { id: `${messageID}-part`, messageID, ...part } });
  return {
    conversation,
    status: (type: string, more = {}) => conversation.take("session.status", { status: { type, ...more } }),
    user(id: string, fields: object) {
      message({ id, role: "user" });
      part(id, { type: "text", ...fields });
    },
    step(id: string, parentID: string, fields: object, info: object = { finish: "stop" }) {
      message({ id, role: "assistant", parentID, ...info, finish: undefined, time: {} });
      part(id, { type: "text", ...fields });
      message({ id, role: "assistant", parentID, ...info, time: { completed: 1 } });
    },
    part,
    said: () =>
      conversation.entries.after(0).flatMap(({ entry }) => eventsOfEntry(entry))
        .map((event) => `${event.kind}${event.isOk === false ? " failed" : ""}: ${event.text}`),
  };
}

Deno.test("OpenCode's summary of a full context, and its own prompt to go on, are not in the transcript", () => {
  const { status, user, step, said } = converse();
  user("u1", { text: "Work" });
  status("busy");
  step("a1", "u1", { text: "Halfway" }, { finish: "tool-calls" });
  user("u2", { type: "compaction" });
  step("a2", "u2", { text: "The summary" }, { finish: "stop", summary: true });
  user("u3", { text: "Continue", synthetic: true });
  step("a3", "u3", { text: "Done" });
  status("idle");
  assert.deepEqual(said(), ["prompt: Work", "text: Halfway", "ending: Done"]);
});

Deno.test("the copies with which an OpenCode fork begins, and a pruned tool, are not said again", () => {
  const { status, user, step, part, said } = converse();
  user("old", { text: "Long ago" });
  step("older", "old", { text: "Answered" });
  user("u1", { text: "Read" });
  status("busy");
  const tool = { type: "tool", tool: "read", callID: "c", state: { status: "completed", output: "text" } };
  step("a1", "u1", tool, { finish: "tool-calls" });
  part("a1", tool);
  step("a2", "u1", { text: "Cut o" }, { finish: "length" });
  status("idle");
  assert.deepEqual(said(), [
    "prompt: Read",
    "tool_start: {}",
    "tool_end: text",
    "text: Cut o",
    "ending failed: OpenCode reached its limit on output, so the answer is cut off.",
  ]);
});

Deno.test("OpenCode's reason to try again is said once, and a try that works is no stop", () => {
  const { status, user, step, said } = converse();
  user("u1", { text: "Work" });
  status("busy");
  step("a1", "u1", { text: "Done" });
  for (let i = 0; i < 3; i++) {
    status("retry", { message: "Overloaded", next: 0 });
    status("busy");
  }
  status("idle");
  const notice = "notice: The model failed, and OpenCode tries again: Overloaded";
  assert.deepEqual(said(), ["prompt: Work", notice, "ending: Done"]);
});

Deno.test("a prompt that OpenCode takes and cannot begin is reported, and is sent once", () => {
  const { conversation } = converse();
  let sent = 0;
  const prompts = new Prompts({ conversation, send: () => Promise.resolve(void sent++) });
  prompts.take({ id: "r", text: "Go" }, "refuse");
  prompts.take({ id: "r", text: "Go" }, "refuse");
  assert.equal(prompts.take({ id: "other", text: "Go" }, "refuse"), false);
  conversation.take("session.error", { error: { name: "UnknownError", data: { message: "No providers" } } });
  prompts.advance();
  assert.deepEqual(conversation.entries.after(0), [
    { entry: { type: "dropped", request: "r", reason: "No providers" }, cursor: 1 },
  ]);
  assert.deepEqual([sent, prompts.isBusy], [1, false]);
});

Deno.test("OpenCode's stored messages become turns, ahead of what it has said since, and are bounded", () => {
  const message = (id: string, info: object, part: object) => ({
    info: { id, role: "assistant", ...info },
    parts: [{ id: `${id}-part`, messageID: id, type: "text", ...part }],
  });
  const turn = (n: number, info: object = { finish: "stop" }) => [
    message(`u${n}`, { role: "user" }, { text: `Prompt ${n}` }),
    message(`a${n}`, { parentID: `u${n}`, ...info }, { text: `Answer ${n}` }),
  ];
  const { conversation, status, user, step, said } = converse();
  user("u5", { text: "Prompt 5" });
  status("busy");
  step("a5", "u5", { text: "Answer 5" });
  status("idle");
  const stopped = { error: { name: "MessageAbortedError" } };
  const stored = [turn(1, { finish: "tool-calls" }), turn(2), turn(3, stopped), turn(4, {}), turn(5)].flat();
  conversation.entries.prepend(historyOf(stored, ({ id }) => conversation.has(id)));
  assert.deepEqual(said(), [
    "prompt: Prompt 1",
    "text: Answer 1",
    "prompt: Prompt 2",
    "ending: Answer 2",
    "prompt: Prompt 3",
    "text: Answer 3",
    "ending failed: The turn was stopped.",
    "prompt: Prompt 4",
    "text: Answer 4",
    "ending failed: The turn ended without an answer.",
    "prompt: Prompt 5",
    "ending: Answer 5",
  ]);
  for (const cut of [undefined, Array.from({ length: HISTORY_MESSAGES / 2 }, (_, n) => turn(n)).flat()]) {
    const [{ entry }] = historyOf(cut, () => false).after(0);
    assert.deepEqual(eventsOfEntry(entry), [{ kind: "notice", text: "Left out: earlier messages." }]);
  }
});

Deno.test("a resumed conversation's past is posted only from where its last session ended", async () => {
  await using machine = await HubMachine.start({ live: { share: true } });
  const { hub } = machine.daemon;
  const past = ["One", "Two", "Three"].map((text) => ({ kind: "ending", text, isOk: true } as const));
  const earlier = await machine.join({ id: "earlier", program: "opencode" });
  earlier.say(...past.slice(0, 2));
  earlier.reports.leave("ended");
  const found = { id: "later", instance: "later", program: "opencode", dir: machine.path("shop") };
  const reports = hub.join({ ...found, status: "idle", since: 0 }, { share() {}, close() {} });
  reports.message(past);
  reports.resumed();
  reports.caughtUp();
  const posts = hub.journal.all("SELECT text FROM outbox ORDER BY id").map(({ text }) => text);
  assert.deepEqual(posts, ["One", "Two", "Three"]);
});

Deno.test("OpenCode's plugin keeps a bounded past, and says how much it has lost", () => {
  const entries = new Entries();
  for (let i = 1; i <= 2500; i++) entries.add({ type: "text", text: `${i}` });
  const frames = entries.after(100);
  assert.deepEqual(eventsOfEntry(frames[0].entry), [{ kind: "notice", text: "Left out: 400 messages." }]);
  assert.deepEqual(frames[1], { entry: { type: "text", text: "501" }, cursor: 501 });
  assert.deepEqual(entries.after(2499), [{ entry: { type: "text", text: "2500" }, cursor: 2500 }]);
});

Deno.test("OpenCode's prompt for a folder outside the project names the command that wants it", () => {
  const { tool, details } = permissionPromptOf({
    permission: "external_directory",
    patterns: ["/etc/*"],
    tool: "bash",
    input: { command: "rm /etc/motd" },
  });
  assert.equal(tool, "external_directory");
  assert.deepEqual(JSON.parse(details), {
    patterns: ["/etc/*"],
    tool: "bash",
    input: { command: "rm /etc/motd" },
  });
});

Deno.test("OpenCode's prompt for a command waits for the tool's input, and shows no patterns", () => {
  const part = { callID: "c", tool: "bash", state: { status: "pending", input: {} } };
  const dialogs = new Dialogs({ state: { part: () => [part] } });
  const metadata = { command: "make" };
  const asked = { id: "p", permission: "bash", patterns: ["make"], metadata, tool: { callID: "c" } };
  assert.equal(dialogs.described(asked), undefined);
  part.state = { status: "running", input: { command: "make", workdir: "/srv" } };
  assert.deepEqual(JSON.parse(permissionPromptOf(dialogs.described(asked)).details), part.state.input);
  assert.deepEqual(JSON.parse(permissionPromptOf({ ...asked, tool: undefined }).details), metadata);
});

Deno.test("OpenCode's questions are answered together, or left in the terminal", async () => {
  const options = [{ label: "A" }, { label: "B" }];
  const dialog = {
    questions: [{ question: "Some?", options, multiple: true }, { question: "One?", options }],
  };
  const answered = (...answers: (string | false | undefined)[]) =>
    answerDialog(dialog, {
      askQuestion: () => Promise.resolve(answers.shift()),
      askPermission: () => assert.fail(),
    }, new AbortController().signal);
  assert.deepEqual(await answered("A, B", "Neither, sorry"), { answers: [["A", "B"], ["Neither, sorry"]] });
  assert.equal(await answered("A", undefined), undefined);
  assert.deepEqual(await answered("A", false), { reply: "reject" });
});

Deno.test("an install for several programs names the folder of each one's extension", () => {
  const file = (
    target: string,
    path: string,
  ) => ({ action: "add", target, label: "extension", path } as const);
  const changes = [file("opencode", "/o/a.ts"), file("opencode", "/o/b.ts"), file("pi", "/p/a.ts")];
  assert.deepEqual(summarized(changes), [file("opencode", "/o"), file("pi", "/p")]);
});

Deno.test("an OpenCode with no route is told why", async () => {
  await using machine = new Machine();
  const gap = (variables: object, version?: string) =>
    checkOpenCodeRoute({
      environment: { cwd: machine.home, variables: { HOME: machine.home, ...variables } },
      isInstalled: true,
      versionBefore: () => Promise.resolve(version),
    });
  // As after the install of a hail that had no plugin.
  assert.match(await gap({}), /not installed\. Run: hail install opencode/);
  machine.write(".config/opencode/hail/index.ts", "");
  assert.equal(await gap({}), undefined);
  assert.match(await gap({ OPENCODE_PURE: "1" }), /Unset it/);
  assert.match(await gap({}, "1.2.3"), /this is 1\.2\.3\. Run: opencode upgrade/);
});

/** The tools of two conversations, "own" and "other". Times are in seconds. */
function runTools() {
  const runs = new ToolRuns();
  const listed = () => JSON.parse(JSON.stringify(runs.list((id) => id === "own")));
  return {
    listed,
    tool: (conversation: string, time: number, tool: string, state: object = {}) =>
      runs.take(conversation, {
        time: Math.round(time * 1000),
        part: { type: "tool", id: conversation + tool, tool, state: { status: "running", ...state } },
      }),
    rest: (conversation: string) => runs.take(conversation, { status: { type: "idle" } }),
    callers: (caller) =>
      runsBehind(caller, listed().map(toolRunOf)).map(({ isOwn }) => isOwn ? "own" : "other").join(),
  };
}

Deno.test("a process is the OpenCode command's that began with it, however long that waited to be allowed", () => {
  const { tool, callers } = runTools();
  const startedAt = (earliest: number, span = 0.02) =>
    callers({ since: 500, started: { earliest, latest: earliest + span } });
  tool("own", 100, "bash");
  tool("other", 150, "bash", { metadata: { output: "" } });
  tool("own", 200, "bash", { metadata: { output: "" } });
  tool("other", 200.01, "bash", { metadata: { output: "Its first line" } });
  assert.deepEqual([150.01, 151.5, 200.01, 199.9].map((at) => startedAt(at)), [
    "other",
    "other",
    "own",
    "own",
  ]);
  assert.equal(startedAt(90), "", "an MCP server is older than any tool");
  tool("other", 200.5, "custom");
  assert.equal(startedAt(200.01), "own");
  assert.equal(startedAt(200, 1), "own,other", "whole seconds cannot tell them apart");
  tool("own", 300, "bash", { status: "completed" });
  assert.equal(startedAt(200, 1), "other");
});

Deno.test("OpenCode's call of a hail tool counts for its turn, and none of its words are sent", () => {
  const { tool, rest, listed, callers } = runTools();
  const input = { agent: "codex", message: "Delete the cache", mode: "execute" };
  tool("other", 100, "hail_hail_ask", { input });
  tool("own", 100, "github_search", { input });
  const [toolCall, ...others] = listed().flatMap(({ calls }) => calls);
  assert.deepEqual(others, []);
  assert.doesNotMatch(JSON.stringify(listed()), /cache|ask|search/);
  tool("other", 160, "hail_hail_ask", { status: "completed", input });
  tool("own", 200, "execute", { metadata: { toolCalls: [{ tool: "hail.hail_ask", input }] } });
  const waitingSince = (since: number) => callers({ toolCall, since, started: { earliest: 1, latest: 2 } });
  assert.deepEqual([waitingSince(100.1), waitingSince(200.1)], ["other", "own"]);
  rest("other");
  assert.equal(waitingSince(100.1), "");
});

Deno.test("a process's start is known, by /proc and by ps", async () => {
  const before = Date.now() / 1000;
  const child = new Deno.Command("cat", { stdin: "piped" }).spawn();
  const after = Date.now() / 1000;
  const systems = [Deno.build.os, "darwin"] as const;
  const starts = systems.map((os) => processStart(child.pid, SYSTEM_CLOCK, os)!);
  await child.stdin.close();
  await child.status;
  // Linux's ps counts from a time of booting that is itself cut to seconds.
  for (const [i, { earliest, latest }] of starts.entries()) {
    assert.ok(earliest <= after + 0.01 && latest >= before - 0.01 - i, JSON.stringify({ before, starts }));
  }
  assert.deepEqual(systems.map((os) => processStart(child.pid, SYSTEM_CLOCK, os)), [undefined, undefined]);
});
