import assert from "node:assert/strict";
import { shellWords } from "../../../src/base/text/shell_quote.ts";
import { InProcessMachine } from "../../support/in_process.ts";

const PRESETS = "claude codex opencode gemini copilot pi hermes goose ollama openclaw agy".split(" ");
const ID = "0199a213-81c0-7800-8aa1-bbab2a035a53";

function machineWithPresets() {
  const machine = new InProcessMachine();
  const bin = machine.script("program", "touch ran");
  const agents = Object.fromEntries(PRESETS.map((preset) => [preset, { preset, bin }]));
  machine.configure({ agents: { ...agents, coder: { preset: "codex", bin } } });
  return machine;
}

/** What the command line, as typed after `hail`, would send. */
async function dryRun(machine: InProcessMachine, line: string, stdin?: string) {
  const args = shellWords(line)!;
  args.splice(args.includes("--") ? args.indexOf("--") : args.length, 0, "--dry-run", "--json");
  const facts = JSON.parse(await machine.ok(args, { stdin }));
  return { ...facts, message: facts.prompt.split("\n").at(-1) };
}

Deno.test("an agent's own way to ask once is left out of the message", async () => {
  await using machine = machineWithPresets();
  for (
    const line of [
      'claude -p "fix it"',
      'claude "fix it" --print --output-format=text',
      "claude -p fix it",
      'claude -p --verbose "fix it"',
      'codex exec "fix it"',
      'codex e --skip-git-repo-check "fix it"',
      'codex exec -- "fix it"',
      'send coder exec --timeout 5m "fix it"',
      'opencode run "fix it"',
      'gemini --prompt="fix it"',
      'copilot -s -p "fix it"',
      'pi -p "fix it"',
      'hermes chat -Q -q "fix it"',
      'goose run -t "fix it"',
      'openclaw agent -m "fix it"',
      'agy -p "fix it"',
    ]
  ) assert.equal((await dryRun(machine, line)).message, "fix it", line);
  for (const line of ["codex exec hello", "codex exec --model big hello"]) {
    assert.equal((await dryRun(machine, line)).message, "hello", line);
  }
  await machine.fails(2, ["codex", "exec", "--color", "never", "hello"], /^hail: --color /);
  for (const line of ["codex exec", "codex exec -", "claude -p"]) {
    assert.equal((await dryRun(machine, line, "piped in")).message, "piped in", line);
  }
  for (
    const line of ['codex exec -m big "fix it"', "opencode run -m big fix it", "claude -p --model big fix it"]
  ) {
    const { message, command } = await dryRun(machine, line);
    assert.deepEqual([message, command.join().includes("big")], ["fix it", true], line);
  }
});

Deno.test("a message without quotes that only looks like a habit is sent whole", async () => {
  await using machine = machineWithPresets();
  for (
    const [agent, message] of [
      ["codex", "review this diff"],
      ["codex", "review README.md"],
      ["codex", "exec is slow, why"],
      ["codex", "resume work"],
      ["codex", "what does codex -s read-only do"],
      ["opencode", "run the tests"],
      ["opencode", "run tests"],
      ["opencode", "run models"],
      ["claude", "update the docs"],
      ["claude", "what does mkdir -p do"],
      ["claude", "exec"],
      ["ollama", "run away"],
    ]
  ) assert.equal((await dryRun(machine, `${agent} ${message}`)).message, message);
  for (
    const [line, message] of [
      ["codex review --mode advice this diff", "review this diff"],
      ['codex review "my notes.md"', "review my notes.md"],
      ['opencode run "npm test" and report', "run npm test and report"],
      ["codex -- review", "review"],
      ['codex -- exec "fix it"', "exec fix it"],
    ]
  ) assert.equal((await dryRun(machine, line)).message, message, line);
  const { prompt } = await dryRun(machine, "codex review", "+a new line");
  assert.deepEqual([prompt.includes("+a new line"), /^review$/m.test(prompt)], [true, true]);
  // Without its flag, this would be another message.
  await machine.fails(2, ["claude", "mkdir", "-p", "x"], /^hail: -p /);
});

Deno.test("any other habit runs nothing, and the error has a command that hail takes", async () => {
  await using machine = machineWithPresets();
  const review = "| hail codex --mode advice 'Review this'";
  const cases = {
    'codex exec --sandbox read-only "fix it"': "hail codex --mode advice 'fix it'",
    'send coder exec --full-auto -C . "fix it"': "hail send coder --permissions edit --cwd . 'fix it'",
    'codex -p work "fix it"': "hail codex --extra-args '-p work' 'fix it'",
    "codex exec -o out.txt hello": "hail codex --extra-args '-o out.txt' hello",
    'claude -p --output-format stream-json --verbose "fix it"': "hail claude --json 'fix it'",
    'claude -p "fix it" --output-format=json': "hail claude 'fix it' --json",
    'claude -p --permission-mode plan --effort high "fix it"':
      "hail claude --mode plan --extra-args '--effort high' 'fix it'",
    'claude --dangerously-skip-permissions -p "it\'s off"': "hail claude --permissions full 'it'\\''s off'",
    'opencode run --auto "fix it"': "hail opencode --permissions full 'fix it'",
    'gemini -y -p "fix it"': "hail gemini --permissions full 'fix it'",
    'ollama run qwen3:8b "fix it"': "hail ollama --model qwen3:8b 'fix it'",
    [`claude -w "${"long ".repeat(2000)}"`]: 'hail claude --worktree "..."',
    'codex exec resume --last "go on"': "hail codex --continue 'go on'",
    [`codex exec resume ${ID} "go on"`]: "hail codex --thread THREAD 'go on'",
    'claude --resume "go on"': "hail claude --continue 'go on'",
    'claude -r t-12ab "go on"': "hail claude --thread t-12ab 'go on'",
    "codex review": `git diff HEAD ${review}`,
    "codex exec review": `git diff HEAD ${review}`,
    "codex review --uncommitted": `git diff HEAD ${review}`,
    "codex exec review --base main": `git diff --merge-base main ${review}`,
    "codex login": "codex login",
    "claude mcp list": "claude mcp list",
  };
  for (const [line, command] of Object.entries(cases)) {
    const stderr = await machine.fails(2, shellWords(line)!, /itself, not for hail/);
    assert.equal(stderr.trimEnd().split("type: ")[1], command);
    // The others need a thread or a repository.
    if (/^hail .*(it|off)'/.test(command)) await dryRun(machine, command.slice("hail ".length));
  }
  assert.deepEqual([machine.has("ran"), machine.kinds()], [false, []]);
});

Deno.test("a preset of the user's has habits too, also under --config", async () => {
  await using machine = new InProcessMachine();
  machine.write("other/agents.toml", '[agents.bot]\npreset = "mine"\nbin = "true"\n');
  machine.write("other/presets/mine.toml", '[habits]\nsay = ""\n');
  assert.equal((await dryRun(machine, 'bot say "fix it" --config other/agents.toml')).message, "fix it");
  machine.write("other/presets/mine.toml", "[habits]\n'say (' = \"\"\n");
  const { stderr } = await machine.hail(["bot", "hi", "--config", "other/agents.toml"]);
  assert.match(stderr, /mine\.toml:2: habits\.say \( needs a regular expression/);
});
