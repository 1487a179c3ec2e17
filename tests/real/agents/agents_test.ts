// Long: scripts/check starts this file early.

import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { loseConversations } from "../../support/journal_rows.ts";
import { Machine } from "../../support/machine.ts";
import type { Step } from "../../support/model_server.ts";
import { ALLOW_EVERYTHING } from "../../support/permissive_configs.ts";
import { needs } from "../../support/programs.ts";
import {
  REAL_AGENT_NAMES,
  REAL_AGENTS,
  type RealAgentName,
  setUpRealAgent,
  startOpenClawGateway,
} from "../../support/real_agents.ts";
import { openScreen } from "../../support/screen.ts";
import { startSshd } from "../../support/sshd.ts";
import { PROC } from "../../support/system.ts";
import { isAlive, signal, until, untilGone } from "../../support/waiting.ts";

const MESSAGE = `--- it's "6 × 7", $HOME \`id\`\nsecond line`;
const ANSWER = "It is 42.\nSurely.";

/** What differs between the programs. One scripted answer takes 10 tokens in and 5 out. */
const FACTS: Record<
  RealAgentName,
  { sessions?: string; hasTokens?: true; cost?: number; otherModel?: string }
> = {
  claude: { sessions: ".claude/projects", hasTokens: true, cost: 0.00007 },
  codex: { sessions: ".codex/{sessions,*.sqlite*}", hasTokens: true },
  gemini: { sessions: ".gemini/tmp", hasTokens: true },
  opencode: {
    sessions: ".local/share/opencode",
    hasTokens: true,
    cost: 0.02,
    otherModel: "scripted/other-model",
  },
  copilot: { sessions: ".copilot/session-*", hasTokens: true },
  pi: { sessions: ".pi/agent/sessions", hasTokens: true, cost: 0.02 },
  hermes: { sessions: ".hermes/state.db*", hasTokens: true },
  openclaw: { hasTokens: true, otherModel: "scripted/other-model" },
};

/** The processes that a call of hail has started on this machine. */
function processesOf({ home }: Machine) {
  return globSync(`${PROC}/[0-9]*/environ`).filter((path) => {
    try {
      const variables = Deno.readTextFileSync(path);
      return variables.includes(`HOME=${home}\0`) && variables.includes("HAIL_RUN_TAGS=");
    } catch {
      return false;
    }
  });
}

/** The model does whatever `next` holds when it is asked. */
async function start(name: RealAgentName, host: Machine) {
  const model = { next: (_request): Step => ({ text: ANSWER, reasoning: "Let me think." }) };
  const { requests } = setUpRealAgent(name, host, (request) => model.next(request));
  if (name === "openclaw") await startOpenClawGateway(host);
  return Object.assign(model, { requests, last: () => requests.at(-1)! });
}

for (const name of REAL_AGENT_NAMES) {
  const { sessions, hasTokens, cost, otherModel = "other-model" } = FACTS[name];

  Deno.test(
    `real ${name} answers, resumes its session, and gets the history once that is lost`,
    needs(name),
    async () => {
      await using machine = new Machine();
      const model = await start(name, machine);
      const ask = async (...words: string[]) => {
        const [answer] = await machine.json([
          name,
          ...words,
          "--thread=t1",
          ...(name === "claude" ? ["--model=sonnet"] : []),
        ]);
        assert.equal(answer.reply, ANSWER);
        const used = [
          answer.input_tokens,
          answer.output_tokens,
          answer.cost_usd && Number(answer.cost_usd.toFixed(9)),
        ];
        assert.deepEqual(used, [hasTokens && 10, hasTokens && 5, cost]);
        return model.last();
      };
      assert.ok((await ask(MESSAGE)).userText.includes(`\n---\n${MESSAGE}`));

      const followUp = await ask("Why?");
      assert.ok(followUp.assistantText.includes(ANSWER));
      assert.doesNotMatch(followUp.userText, /Earlier in this thread/);

      // A running gateway keeps its files open, so there the journal is given a session that never was.
      if (!sessions) loseConversations(machine);
      for (const path of sessions ? globSync(sessions, { cwd: machine.home }) : []) {
        Deno.removeSync(machine.path(path), { recursive: true });
      }
      const afresh = await ask("Sure?");
      assert.equal(afresh.assistantText, "");
      assert.ok(afresh.userText.includes(`[user] Why?\n[${name}] It is 42.`));
      assert.equal(model.requests.length, 3);
    },
  );

  Deno.test(
    `real ${name} gives only its last words, with another model, over SSH`,
    needs(name, "sshd"),
    async () => {
      await using machine = new Machine();
      const { far } = await startSshd(machine);
      const model = await start(name, far);
      model.next = ({ toolResults }) =>
        toolResults.length ? { text: "From afar." } : REAL_AGENTS[name].shell("ls");
      await machine.ok(["add", name, "--preset", name, "--host", "box"]);
      assert.match(await machine.ok(["doctor"]), /^ok /);
      assert.equal(model.requests.length, 0);
      // Gemini CLI runs no command at all without leave.
      const flags = ["--model", otherModel, ...name === "gemini" ? ["--permissions", "full"] : []];
      assert.equal(await machine.ok([name, MESSAGE, ...flags]), "From afar.");
      assert.equal(model.last().model, "other-model");
      assert.ok(model.last().userText.includes(`\n---\n${MESSAGE}`));
    },
  );

  Deno.test(
    `real ${name} says where to sign in after a 401`,
    needs(name),
    async () => {
      await using machine = new Machine();
      const model = await start(name, machine);
      model.next = () => ({ status: 401, message: "who are you" });
      const { code, stderr } = await machine.hail([name, "x"]);
      assert.equal(code, 4, stderr);
      assert.match(stderr, new RegExp(`Sign in to it on this machine. Run:\n  ${name}[^\n]*\n(hail: |$)`));
    },
  );

  Deno.test(`real ${name} at a rate limit exits 75`, needs(name), async () => {
    await using machine = new Machine();
    const model = await start(name, machine);
    model.next = () => ({ status: 429, message: "slow down", headers: { "retry-after-ms": "10" } });
    // OpenClaw's gateway goes on retrying for minutes, and tells its client nothing.
    if (name === "openclaw") await machine.fails(75, [name, "x", "--timeout=30"], /timed out/);
    else await machine.fails(75, [name, "x"], /is at a usage limit/);
  });

  Deno.test(
    `a timeout of real ${name} leaves no process, not even the command that it was running`,
    needs(name),
    async () => {
      await using machine = new Machine();
      // Its own pid would mean nothing outside a sandbox's process namespace.
      const marker = machine.write("sleeper", Deno.readFileSync("/bin/sleep"), 0o755);
      const { requests } = setUpRealAgent(
        name,
        machine,
        ({ toolResults }) => toolResults.length ? { hang: true } : REAL_AGENTS[name].shell(`${marker} 300`),
      );
      ALLOW_EVERYTHING[name](machine);
      if (name === "openclaw") await startOpenClawGateway(machine);
      const hail = machine.start([name, "x", "--timeout=5"]);
      // Holding hail and its watchdog still lets the agent get to its command, however slow the machine.
      await until("the agent runs", () => processesOf(machine).length > 0);
      const watchdog = await until(
        "the watchdog runs",
        async () =>
          Number(
            (await machine.spawn("pgrep", ["-P", String(hail.pid), "-f", "^/bin/(sh$|bash --posix)"]).done)
              .stdout,
          ),
      );
      // Codex begins only once hail has answered its greeting.
      if (name === "codex") await until("the model is asked", () => requests.length > 0);
      const hold = (name: Deno.Signal) => [-watchdog, hail.pid].forEach((pid) => signal(pid, name));
      hold("SIGSTOP");
      const find = async () => Number((await machine.spawn("pgrep", ["-f", `^${marker}`]).done).stdout);
      const sleeper = await until("the command runs", find, 80_000).finally(() => hold("SIGCONT"));
      const { code, stderr } = await hail.done;
      assert.equal(code, 75, stderr);
      assert.deepEqual(processesOf(machine), []);
      // There the command is the gateway's, which ends it when its client has gone.
      if (name === "openclaw") {
        await untilGone(sleeper);
      }
      assert.ok(!isAlive(sleeper));
    },
  );
}

for (
  const [name, path, noRetries] of [
    ["claude", ".claude.json", /"CLAUDE_CODE_MAX_RETRIES": "0",/],
    ["codex", ".codex/config.toml", /\w+_max_retries = 0/g],
  ] as const
) {
  Deno.test(`real ${name} is not left to retry a refused sign-in`, needs(name), async () => {
    await using machine = new Machine();
    let refusals = 0;
    setUpRealAgent(
      name,
      machine,
      () => ++refusals <= 4 ? { status: 401, message: "who are you" } : { hang: true },
    );
    machine.write(path, machine.read(path).replace(noRetries, ""));
    const { code, stdout, stderr } = await machine.hail([name, "x"]);
    assert.equal(code, 4);
    assert.match(stdout, /401/);
    assert.match(stderr, /Sign in to it/);
    assert.deepEqual(processesOf(machine), []);
  });
}

Deno.test("real Claude Code answers through a pinned key", needs("claude", "sshd"), async () => {
  await using machine = new Machine();
  const { far } = await startSshd(machine);
  const { requests } = setUpRealAgent("claude", far, () => ({ text: "Pinned advice." }));
  far.script("pinned-command", "cd && exec claude -p --tools Read");
  machine.configure({ agents: { advisor: { preset: "claude", host: "pinned", forced_command: true } } });
  assert.match(await machine.ok(["doctor"]), /^ok /);
  assert.equal(await machine.ok(["advisor", MESSAGE]), "Pinned advice.");
  assert.deepEqual(requests.map(({ tools }) => ["Read", "Bash"].filter((tool) => tools.includes(tool))), [[
    "Read",
  ]]);
});

for (const name of ["claude", "gemini", "pi"] as const) {
  Deno.test(
    `real ${name}'s text shows while the model is still writing`,
    needs(name, "tmux"),
    async () => {
      await using machine = new Machine();
      const seen = Promise.withResolvers<void>();
      async function* text() {
        yield "The first half";
        await seen.promise;
        yield " and the second.";
      }
      setUpRealAgent(name, machine, () => ({ text: text() }));
      const screen = await openScreen(machine, [name, "x"]);
      await screen.shows(/^The first half/);
      seen.resolve();
      assert.match(await screen.shows(/exit=/), /^The first half and the second. *\nhail: thread/);
    },
  );
}
