// An approval's form in the person's terminal: an answer from anywhere closes it, and the turn goes on.

import assert from "node:assert/strict";
import { RECORDER, startPhone } from "../../support/delegating.ts";
import { startServe } from "../../support/http_server.ts";
import { installLiveClaude, openLiveClaude, setUpInteractiveClaude } from "../../support/live/claude.ts";
import { codex, installLiveCodex, openLiveCodex } from "../../support/live/codex.ts";
import type { ProgramTerminal } from "../../support/live/program.ts";
import { Machine } from "../../support/machine.ts";
import type { Script } from "../../support/model_server.ts";
import { needs } from "../../support/programs.ts";
import { REAL_AGENTS } from "../../support/real_agents.ts";
import { until, untilGone } from "../../support/waiting.ts";

const FORM = /Run exactly this/;
const tool = (name: string, input: object) => REAL_AGENTS.claude.mcp("hail", name, input);

/** Asks for the newest case's approval, waits as it is told to, and reports how that ended. */
const script: Script = (request) => {
  const [, number] = request.body!.matchAll(/Please do case (\d)/g).toArray().at(-1) ?? [];
  if (request.tools.length === 0 || codex.isSideRequest!(request)) return { text: "A title" };
  const more = "Check one more thing.\n".repeat(number === "4" ? 60 : 1);
  const message = `Case ${number}\nClear the cache.\n${more}Last, drop the table.`;
  if (!request.body!.includes(`Case ${number}`)) {
    return tool("hail_ask", { agent: "fake", message, mode: "execute" });
  }
  const result = request.toolResults.at(-1)!;
  const [, task] = /hail_wait\(task=\\*"([\w-]+)/.exec(result) ?? [];
  const [ending] = /expired|rejected|done/.exec(result) ?? [result];
  return task ? tool("hail_wait", { task }) : { text: `Ending ${number}: ${ending}` };
};

/** Presses a key until the screen changes, since a form passes over the keys of its first moments. */
async function pressInForm(terminal: ProgramTerminal, key: string, wanted: RegExp) {
  const isShown = async () => wanted.test(await terminal.text());
  await until(`the screen shows ${wanted}`, async () => {
    await terminal.press(key);
    return await until("the key is taken", isShown, 5000).catch(() => false);
  });
}

async function answerInClaude(terminal: ProgramTerminal, isYes: boolean) {
  if (isYes) await pressInForm(terminal, "Space", /once\*: Yes/);
  else await pressInForm(terminal, "Up", /❯ Decline/);
  await until("the form takes the key", async () => {
    await terminal.press("Enter");
    return !FORM.test(await terminal.text());
  });
}

const CLIENTS = {
  "Claude Code": {
    program: "claude",
    answer: answerInClaude,
    async open(machine: Machine) {
      const model = setUpInteractiveClaude(machine, script);
      await machine.ok(["install", "claude-code"]);
      return { model, terminal: await openLiveClaude(machine, "web") };
    },
  },
  "Claude Code over HTTP": {
    program: "claude",
    answer: answerInClaude,
    async open(machine: Machine) {
      const model = await installLiveClaude(machine, script);
      const { url, token } = await startServe(machine);
      const hail = { type: "http", url, headers: { Authorization: `Bearer ${token}` } };
      const config = `--mcp-config=${JSON.stringify({ mcpServers: { hail } })}`;
      return { model, terminal: await openLiveClaude(machine, "web", config) };
    },
  },
  Codex: {
    program: "codex",
    async answer(terminal: ProgramTerminal, isYes: boolean) {
      await terminal.shows(/Permissions: it may write[^]*› 1\. Decide later/);
      if (isYes) await pressInForm(terminal, "Down", /› 2\. Yes/);
      else await pressInForm(terminal, "Up", /› 3\. No/);
      await terminal.press("Enter");
    },
    async open(machine: Machine) {
      const model = installLiveCodex(machine, script, "work-codex");
      await machine.ok(["install", "codex"]);
      return { model, terminal: await openLiveCodex(machine, "web") };
    },
  },
};

for (const [name, { program, open, answer }] of Object.entries(CLIENTS)) {
  Deno.test(`an approval's form does not hold ${name}`, needs(program, "tmux"), async (test) => {
    await using machine = new Machine();
    const { telegram, tables } = await startPhone(machine);
    const configure = (human = {}, mcp = {}) =>
      machine.fake(RECORDER, {}, { ...tables, mcp, human: { channel: "auto", ...human } });
    configure();
    const { model, terminal } = await open(machine);

    // A server that does not run under the session cannot tell whose approval it is.
    const isOverHttp = name.endsWith("HTTP");

    const step = async (title: string, run: () => Promise<void>) => assert.ok(await test.step(title, run));
    async function openForm(number: number) {
      await terminal.enter(`Please do case ${number}`);
      await terminal.shows(FORM);
    }
    async function approveOnPhone(number: number) {
      await machine.ok(["human", "away"]);
      telegram.tap(await telegram.post(new RegExp(`> Case ${number}`)), "Approve");
      await machine.ok(["human", "here"]);
    }
    async function ends(words: string) {
      await terminal.shows(new RegExp(words));
      await until("the form has closed", async () => !FORM.test(await terminal.text()));
    }

    await step("after a yes from the phone, with all of the request on the screen", async () => {
      await openForm(1);
      await terminal.shows(/> Last, drop the table\.[^]*Permissions: it may write/);
      await approveOnPhone(1);
      await ends("Ending 1: done");
    });
    await step("after a late yes, which a shared session asks for only once", async () => {
      configure({}, { wait_seconds: 1 });
      const { name } = await until("it is listed", async () => (await machine.json(["sessions"]))[0]);
      await machine.ok(["sessions", "share", name]);
      const [needy] = await Promise.all([
        until("it needs you", () => machine.query("SELECT * FROM live_sessions WHERE state = 'waiting'")[0]),
        openForm(2),
      ]);
      const [{ id }] = await machine.json(["approvals"]);
      assert.deepEqual(JSON.parse(needy.questions), isOverHttp ? null : [id]);
      const advice = `Answer in its terminal${isOverHttp ? "." : `, or run: hail approve ${id}`}`;
      assert.equal((await machine.hail(["sessions"])).stderr.trim(), `hail: ${name} needs you. ${advice}`);
      // Codex has no call open while it shows a form.
      const isWaiting = () => model.requests.some(({ body }) => body!.includes("Do not ask again"));
      if (program === "claude") await until("it waits", isWaiting);
      await approveOnPhone(2);
      await ends("Ending 2: done");
      assert.deepEqual(machine.query("SELECT kind FROM decisions WHERE kind != 'approval'"), []);
    });
    await step("after it has expired", async () => {
      configure({ approval_timeout: 3 });
      await terminal.enter("Please do case 3");
      await ends("Ending 3: expired");
    });
    await step("after a no in the form, which says how to read all of a long request", async () => {
      configure();
      await terminal.enter("Please do case 4");
      await terminal.shows(/> Case 4 .*\n *Read it all \(63 lines, [\d,]+ bytes\): hail approvals a-/);
      await answer(terminal, false);
      await ends("Ending 4: rejected");
    });
    await step("after Esc, which passes the request on to the phone", async () => {
      configure({ channel: "messenger" });
      await openForm(5);
      await pressInForm(terminal, "Escape", new RegExp(`^(?![^]*${FORM.source})`));
      // Codex shows no progress.
      if (program === "claude") {
        await terminal.shows(/Waiting for your answer, on the phone or by: hail approve a-/);
      }
      telegram.tap(await telegram.post(/> Case 5/), "Approve");
      await ends("Ending 5: done");
    });
    await step("after a yes in the form", async () => {
      await openForm(6);
      await answer(terminal, true);
      await ends("Ending 6: done");
    });
    assert.equal(machine.lines("runs").length, 4);
    if (program !== "codex") return;
    await step("after its terminal has closed, for which the session stays", async () => {
      configure();
      await openForm(9);
      await terminal.close();
      await untilGone(terminal.pid);
      await machine.ok(["daemon", "restart"]);
      const [{ id }] = await machine.json(["approvals"]);
      await until("it needs you", async () => (await machine.hail(["sessions"])).stderr.includes(id));
      const [{ name }] = await machine.json(["sessions"]);
      await approveOnPhone(9);
      await until("it has ended", async () => (await machine.json(["sessions"])).length === 0);
      assert.match(await machine.ok(["attach", name]), /Ending 9: done/);
    });
  });
}
