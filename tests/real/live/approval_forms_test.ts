// An approval's form in the person's terminal: an answer from anywhere closes it, and the turn goes on.

import assert from "node:assert/strict";
import { RECORDER, startPhone } from "../../support/delegating.ts";
import { startServe } from "../../support/http_server.ts";
import { installLiveClaude, openLiveClaude, setUpInteractiveClaude } from "../../support/live/claude.ts";
import { codex, installLiveCodex, openLiveCodex } from "../../support/live/codex.ts";
import { Machine } from "../../support/machine.ts";
import type { Script } from "../../support/model_server.ts";
import { needs } from "../../support/programs.ts";
import { REAL_AGENTS } from "../../support/real_agents.ts";
import { until } from "../../support/waiting.ts";

const FORM = /Run exactly this/;
const tool = (name: string, input: object) => REAL_AGENTS.claude.mcp("hail", name, input);

/** Asks for the newest case's approval, waits as it is told to, and reports how that ended. */
const script: Script = (request) => {
  const [, number] = request.body!.matchAll(/Please do case (\d)/g).toArray().at(-1) ?? [];
  if (request.tools.length === 0 || codex.isSideRequest!(request)) return { text: "A title" };
  const message = `Case ${number}\nClear the cache.\nThen the logs.\nLast, drop the table.`;
  if (!request.body!.includes(`Case ${number}`)) {
    return tool("hail_ask", { agent: "fake", message, mode: "execute" });
  }
  const result = request.toolResults.at(-1)!;
  const [, task] = /hail_wait\(task=\\*"([\w-]+)/.exec(result) ?? [];
  const [ending] = /expired|done/.exec(result) ?? [result];
  return task ? tool("hail_wait", { task }) : { text: `Ending ${number}: ${ending}` };
};

const CLIENTS = {
  "Claude Code": {
    program: "claude",
    async open(machine: Machine) {
      const model = setUpInteractiveClaude(machine, script);
      await machine.ok(["install", "claude-code"]);
      return { model, terminal: await openLiveClaude(machine, "web") };
    },
  },
  "Claude Code over HTTP": {
    program: "claude",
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
    async open(machine: Machine) {
      const model = installLiveCodex(machine, script, "work-codex");
      await machine.ok(["install", "codex"]);
      return { model, terminal: await openLiveCodex(machine, "web") };
    },
  },
};

for (const [name, { program, open }] of Object.entries(CLIENTS)) {
  Deno.test(`an approval's form does not hold ${name}`, needs(program, "tmux"), async (test) => {
    await using machine = new Machine();
    const { telegram, tables } = await startPhone(machine);
    const configure = (human = {}, mcp = {}) =>
      machine.fake(RECORDER, {}, { ...tables, mcp, human: { channel: "auto", ...human } });
    configure();
    const { model, terminal } = await open(machine);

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
      await openForm(2);
      await until("it needs you", async () => (await machine.json(["sessions"]))[0].state === "waiting");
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
    assert.equal(machine.lines("runs").length, 2);
  });
}
