// Long: scripts/check starts this file early.

import assert from "node:assert/strict";
import { shellCommand } from "../../../src/base/text/shell_quote.ts";
import { VERSION } from "../../../src/runner/self.ts";
import { installedVersion, succeeds } from "../../support/archives.ts";
import { skippingClock } from "../../support/clock.ts";
import { HAIL, Machine, ROOT } from "../../support/machine.ts";
import { COMMIT, inProject } from "../../support/mission_project.ts";
import type { Step } from "../../support/model_server.ts";
import { pageClient } from "../../support/pairing.ts";
import { needs } from "../../support/programs.ts";
import { REAL_AGENTS, type RealAgentName, setUpRealAgent } from "../../support/real_agents.ts";
import { openTerminal } from "../../support/screen.ts";
import { startSshd } from "../../support/sshd.ts";
import { BOT_TOKEN, FakeTelegram } from "../../support/telegram/fake.ts";
import { until } from "../../support/waiting.ts";

const LINE_LIMIT_MS = 120_000;

/** The lines of the tour's `sh` blocks, each with its comment. */
function tourLines() {
  const [, tour] = /^## A tour\n([^]*?)^## /m.exec(Deno.readTextFileSync(`${ROOT}/README.md`))!;
  return [...tour.matchAll(/^```sh\n([^]*?)^```/gm)].flatMap(([, block]) => block.split("\n")).filter(
    Boolean,
  );
}

const commandIn = (line: string) => line.replace(/\s+# .*/, "");

/** Makes `~/project`, whose `make test` fails, and returns its uncommitted diff of about 500 KB. */
async function makeProject(machine: Machine) {
  const writeSources = (call: string) => {
    for (let file = 0; file < 40; file++) {
      const lines = Array.from(
        { length: 100 },
        (_, row) => `int field_${file}_${row}(char *s) { return ${call}(s, "größe\\t$${row}"); }\n`,
      );
      machine.write(`project/src/fields_${file}.c`, lines.join(""));
    }
  };
  writeSources("scan");
  machine.write("project/Makefile", "test:\n\t@grep -q checked src/bounds.h && echo All tests pass\n");
  machine.write("project/src/bounds.h", "// to do\n");
  await inProject(machine, `git init -q -b main; git add -A; ${COMMIT} -m First`);
  writeSources("parse");
  const diff = await inProject(machine, "git diff");
  assert.ok(diff.length > 450_000 && diff.length < 550_000, `the diff has ${diff.length} characters`);
  return diff.trimEnd();
}

/** A real agent, whose model takes the steps that it was last given. */
function scriptedAgent(name: RealAgentName, host: Machine) {
  let steps: Step[] = [];
  let before = 0;
  const { requests } = setUpRealAgent(
    name,
    host,
    () => steps.shift() ?? assert.fail(`${name} asked its model once too often`),
  );
  return {
    ...REAL_AGENTS[name],
    will(...next: (Step | string)[]) {
      steps = next.map((step) => typeof step === "string" ? { text: step } : step);
      before = requests.length;
    },
    /** What the model was sent since `will`. */
    requests: () => requests.slice(before),
  };
}

/** One interactive shell in the project, as the reader has. */
async function openShell(machine: Machine) {
  const argv = ["env", "PS1=[status $?] ", "sh", "-i"];
  const terminal = await openTerminal(machine, argv, "0", "cd project;", [160, 60]);
  await terminal.shows(/\[status 0\]/);
  const shows = async (pattern: RegExp) => {
    let screen = "";
    const look = async () => {
      screen = await terminal.tmux("capture-pane", "-p", "-J", "-S", "-");
      return pattern.test(screen) || /\[status \d+\]/.test(screen);
    };
    await until(`the screen shows ${pattern}`, look, LINE_LIMIT_MS)
      .catch((cause) => Promise.reject(new Error(`The screen shows:\n${screen}`, { cause })));
    assert.ok(pattern.test(screen), `The command ended without ${pattern}:\n${screen.trimEnd()}`);
    return screen;
  };
  return {
    press: terminal.press,
    shows,
    async type(line: string) {
      await terminal.tmux("send-keys", "-R", ";", "clear-history");
      await terminal.press("-l", line);
      await terminal.press("Enter");
    },
    /** Waits for the command to succeed, and returns what it left below the line that was typed. */
    async output() {
      const screen = (await shows(/\[status 0\]/)).trim();
      return screen.slice(screen.indexOf("\n") + 1);
    },
  };
}

/** Until it is disposed of, the `hail` that the shell finds has a clock that can be moved ahead. */
async function lendClock(machine: Machine) {
  const lender = new Machine();
  machine.defer(() => lender[Symbol.asyncDispose]());
  const clock = await skippingClock(lender);
  const variables = Object.entries(lender.env).filter(([name]) => !(name in machine.env));
  const link = machine.path("tools/hail");
  Deno.removeSync(link);
  machine.script("hail", `exec env ${shellCommand([...variables.map((pair) => pair.join("=")), HAIL])} "$@"`);
  return {
    ...clock,
    [Symbol.dispose]() {
      Deno.removeSync(link);
      Deno.symlinkSync(HAIL, link);
    },
  };
}

/** A new user's two machines: the agents are signed in, and hail has no config. */
async function setUp(machine: Machine) {
  const { far, configure } = await startSshd(machine);
  configure(`Host my-vps\n  IdentityFile ${machine.path(".ssh/full")}`);
  Deno.symlinkSync(HAIL, machine.path("tools/hail"));
  const telegram = await new FakeTelegram().start();
  machine.defer(() => telegram[Symbol.asyncDispose]());
  machine.env.HITL_TELEGRAM_API_BASE = telegram.url;
  return {
    machine,
    far,
    telegram,
    /** Filled in by the pairing. */
    phone: {} as ReturnType<typeof pageClient>,
    diff: await makeProject(machine),
    claude: scriptedAgent("claude", machine),
    codex: scriptedAgent("codex", machine),
    hermes: scriptedAgent("hermes", far),
    shell: await openShell(machine),
  };
}

/** `run` types the line and gives the output of its success. `start` only types it. */
type Stop = Awaited<ReturnType<typeof setUp>> & { start(): Promise<void>; run(): Promise<string> };

/** Unlike `assert.match`, this does not print half a megabyte when it fails. */
function holds(text: string, ...parts: string[]) {
  for (const part of parts) assert.ok(text.includes(part), `The model was not sent: ${part.slice(0, 80)}`);
}

const EXPECTATIONS: Record<string, (stop: Stop) => Promise<void>> = {
  async 'git diff | hail claude --mode advice "Review this"'({ claude, diff, machine, run }) {
    claude.will(claude.shell("touch by-review"), "Two faults: no bounds, and a leak.");
    assert.match(await run(), /Two faults: no bounds, and a leak\./);
    holds(claude.requests()[0].userText, "Review this", diff);
    assert.ok(!machine.has("project/by-review") && !machine.has(machine.configPath));
  },

  async 'hail claude -c "Which of those is the worst?"'({ claude, diff, machine, run }) {
    claude.will(claude.shell("touch by-follow-up"), "The missing bounds.");
    assert.match(await run(), /The missing bounds\./);
    const [{ userText, assistantText }] = claude.requests();
    holds(userText, "Which of those is the worst?", diff);
    holds(assistantText, "Two faults");
    assert.equal(userText.split(diff).length, 2, "the diff is paid for once");
    assert.ok(!machine.has("project/by-follow-up"));
  },

  async 'hail claude -c --permissions full "Fix it, and run the tests"'({ claude, diff, machine, run }) {
    claude.will(claude.shell("echo '// checked' >src/bounds.h"), claude.shell("make test"), "Fixed.");
    assert.match(await run(), /Fixed\./);
    const { userText, assistantText, toolResults } = claude.requests().at(-1)!;
    holds(userText + assistantText, diff, "Two faults", "The missing bounds.");
    assert.match(toolResults.at(-1)!, /All tests pass/);
    assert.equal(machine.read("project/src/bounds.h"), "// checked\n");
  },

  async "git diff | hail codex --mode advice"({ codex, machine, run }) {
    codex.will(codex.shell("touch by-codex"), "It renames scan to parse.");
    assert.match(await run(), /It renames scan to parse\./);
    holds(codex.requests()[0].userText, (await inProject(machine, "git diff")).trimEnd());
    assert.ok(!machine.has("project/by-codex"));
  },

  async 'git diff | hail council --agents claude,codex --synth claude "Is this safe to merge?"'(stop) {
    const { claude, codex, machine, run } = stop;
    claude.will("Safe, I think.", "They differ over the leak.");
    codex.will("Not with that leak.");
    assert.match(await run(), /They differ over the leak\./);
    const diff = (await inProject(machine, "git diff")).trimEnd();
    for (const member of [claude, codex]) {
      holds(member.requests()[0].userText, "Is this safe to merge?", diff);
    }
    holds(claude.requests()[1].userText, "Not with that leak.");
  },

  async "hail add vps --preset hermes --host my-vps"({ machine, run }) {
    assert.match(await run(), /Added vps/);
    assert.deepEqual((await machine.json(["list"])).map(({ name }) => name).sort(), [
      "claude",
      "codex",
      "vps",
    ]);
  },

  async "hail doctor"({ claude, codex, hermes, run }) {
    const agents = [claude, codex, hermes];
    for (const agent of agents) agent.will();
    const output = await run();
    for (const name of ["claude", "codex", "vps"]) assert.match(output, new RegExp(`^ok +${name}\\b`, "m"));
    assert.deepEqual(agents.map((agent) => agent.requests().length), [0, 0, 0]);
  },

  async 'hail send vps "Fix the nightly scraper"'({ hermes, far, machine, run }) {
    const { promise: hasReturned, resolve } = Promise.withResolvers<void>();
    const onceReturned = async function* () {
      await hasReturned;
      yield "The scraper runs again.";
    };
    hermes.will(hermes.shell(`touch ${far.path("scraper-fixed")}`), { text: onceReturned() });
    const [task] = /\bk-\w+/.exec(await run().finally(resolve))!;
    assert.equal(await machine.ok(["wait", task]), "The scraper runs again.");
    holds(hermes.requests()[0].userText, "Fix the nightly scraper");
    assert.ok(far.has("scraper-fixed"));
  },

  async "hail install all"({ claude, codex, machine, run }) {
    await run();
    claude.will(claude.mcp("hail", "hail_ask", { agent: "codex", message: "Where is the leak?" }), "Thanks.");
    codex.will("In fields_7.c.");
    await inProject(machine, "claude -p 'Ask codex'");
    assert.match(claude.requests()[1].toolResults[0], /In fields_7\.c\./);
  },

  async "hail human setup"({ shell, telegram, start }) {
    await start();
    await shell.shows(/Where should questions reach you/);
    await shell.press("Enter");
    await shell.shows(/Paste the bot's token/);
    await shell.press(BOT_TOKEN, "Enter");
    const [, code] = /\?start=(\w+) /.exec(await shell.shows(/\?start=\w+ /))!;
    telegram.type(`/start ${code}`);
    telegram.tap(await telegram.post(/Can you read this/), "Yes");
    assert.match(await shell.output(), /It works/);
  },

  // This takes the default port, which is free in the suite's network namespace.
  async "hail pair"({ phone, shell, start }) {
    await start();
    await shell.shows(/Type yes or no/);
    await shell.press("yes", "Enter");
    const [, url, code] = /(http\S+)#pair=(\S+)/.exec(await shell.shows(/It works once/))!;
    const { headers } = await pageClient(url).post("pair", { code, name: "Pixel" });
    assert.match(await shell.output(), /Pixel is paired/);
    Object.assign(phone, pageClient(url, headers.get("set-cookie")!.split(";")[0]));
    assert.match((await phone.call("/api/agents")).text, /"vps"/);
  },

  async 'hail vps --mode execute "Rotate the logs"'(stop) {
    const { hermes, far, machine, phone, shell, telegram, start } = stop;
    using clock = await lendClock(machine);
    hermes.will(hermes.shell(`echo once >>${far.path("rotated")}`), "Rotated 3 logs.");
    const { frames } = await phone.listen();
    await start();
    await shell.shows(/\n.*Rotate the logs[^]*Type yes or no/);
    // The terminal has a head start.
    clock.advance(15);
    const { card } = await until("the page is asked", () => frames.find(({ card }) => card));
    assert.match(card.parts[0].text, /Rotate the logs/);
    const asked = () => telegram.posts.find(({ text }) => /Rotate the logs/.test(text ?? ""));
    const message = await until("Telegram is asked", asked, LINE_LIMIT_MS);
    assert.equal(hermes.requests().length, 0);
    telegram.tap(message, "Approve");
    assert.match(await shell.output(), /Rotated 3 logs\./);
    assert.deepEqual(far.lines("rotated"), ["once"]);
  },

  async 'hail mission open "Fix the parser" --allow src --check "make test"'({ machine, shell, start }) {
    await start();
    await shell.shows(/\n.*make test[^]*Type yes or no/);
    await shell.press("yes", "Enter");
    await shell.output();
    assert.match(await machine.ok(["mission", "status"]), /Fix the parser[^]*make test/);
  },

  async 'hail codex --mission --permissions edit "Go"'({ codex, machine, run }) {
    codex.will(codex.write("src/parser.c", "// fixed"), codex.write("NOTES", "Out of bounds"), "It parses.");
    const output = await run();
    holds(codex.requests()[0].userText, "Fix the parser", "make test");
    assert.equal(machine.read("project/src/parser.c"), "// fixed\n");
    assert.match(
      output,
      /^It parses\.\nhail: warning: drift: 1 file .*: NOTES\nhail: 2 files changed, \+2\n/m,
    );
  },

  async "hail deploy my-vps"({ far, run }) {
    assert.match(await run(), /my-vps: Installed hail/);
    assert.equal(await installedVersion(far), `hail ${VERSION}`);
  },

  async "hail recap"({ run }) {
    assert.match(await run(), /^Finished \(1\)\n +vps +Fix the nightly scraper /m);
  },

  async "hail search missing bounds"({ run }) {
    assert.match(await run(), /^t-\w+ +Review this .*\n +The missing bounds\./m);
  },

  async "hail threads"({ run }) {
    const output = await run();
    assert.match(output, /Review this .* claude +~\/project .* \$0\.\d+ +6 messages/);
    assert.match(output, /Fix the nightly scraper .* vps +my-vps /);
  },

  async "hail tui"({ shell, start }) {
    await start();
    await shell.shows(/Review this[^]*NORMAL/);
    await shell.press("End", "Enter");
    await shell.shows(/The missing bounds\./);
    await shell.press("q");
    await shell.output();
  },

  async "hail inbox"({ hermes, far, run }) {
    hermes.will("All 3 backups are fine.");
    const job =
      'hermes cron create "0 3 * * *" "Check the backups" --name Backups && hermes cron run Backups';
    await succeeds(far.spawn("sh", ["-c", job]));
    assert.match(await run(), /Backups +vps .*\n +All 3 backups are fine\./);
  },

  async "hail usage --since 7d"({ run }) {
    const output = await run();
    // Three turns and two in the council. Each answer of the model takes 10 tokens in and 5 out.
    assert.match(output, /^claude +5 +\S+ +90 +45 +\$0\.\d+/m);
    assert.match(output, /^codex +4 /m);
    assert.match(output, /^vps +2 /m);
  },
};

Deno.test("each line of the README's tour has an expectation, in the same order", () => {
  assert.deepEqual(tourLines().map(commandIn), Object.keys(EXPECTATIONS));
});

Deno.test(
  "the README's tour works as written, from no config, on a diff of 500 KB",
  needs("claude", "codex", "hermes", "sshd", "tmux"),
  async (test) => {
    await using machine = new Machine();
    const world = await setUp(machine);
    for (const line of tourLines()) {
      const start = () => world.shell.type(line);
      const run = () => start().then(world.shell.output);
      const command = commandIn(line);
      const hasPassed = await test.step(command, () => EXPECTATIONS[command]({ ...world, start, run }));
      // Each line builds on those before it.
      if (!hasPassed) break;
    }
  },
);
