import assert from "node:assert/strict";
import { HAIL, Machine } from "../../support/machine.ts";
import { locate, needs } from "../../support/programs.ts";
import { openTerminal } from "../../support/screen.ts";

async function proposed(machine: Machine, line: string, env = {}) {
  const { code, stdout, stderr } = await machine.hail(["_complete", ...line.split(" ")], { env });
  assert.deepEqual([code, stderr], [0, ""]);
  return stdout.split("\n").filter(Boolean).map((line) => line.split("\t")[0]).join(" ");
}

Deno.test("Tab proposes agents, commands, flags and their values, each in its place", async () => {
  await using machine = new Machine();
  machine.agents({ scout: "echo hi", sage: "echo hi" }, { profiles: { quick: {} }, stray: 1 });
  assert.equal(await proposed(machine, "thread "), "");
  assert.ok(!machine.has(".hail"));
  await machine.ok(["scout", "--thread", "backup", "hi"]);
  const [{ id: task }] = await machine.json(["send", "sage", "--thread", "backup", "hi"]);
  await machine.ok(["wait", task]);
  for (
    const [line, expected] of Object.entries({
      "sc": "scout",
      "sta": "status",
      "send ": "scout sage",
      "send --mode plan --json s": "scout sage",
      "send scout ": "",
      "scout ": "",
      "scout --mo": "--model --mode",
      "scout --mode p": "plan",
      "scout --mode=p": "--mode=plan",
      "scout --mode = p": "plan",
      "scout --profile ": "quick",
      "scout --thread ": "backup",
      "scout --context ": "",
      "scout -- --mo": "",
      "council --agents scout,sa": "scout,sage",
      "wait ": task,
      "add x --preset he": "hermes",
      "install cl": "claude-code cli",
      "daemon st": "start status stop",
      "mission cl": "close",
      "mission close --ab": "--abandon",
      "human a": "ask answer away afk",
      "human ask -o j": "json",
      "help human no": "notify",
    })
  ) assert.equal(await proposed(machine, line), expected, line);
  assert.equal(await proposed(machine, "send ", { HAIL_SELF: "sage" }), "");
});

Deno.test("Tab proposes the programs on PATH where there is no agents file, and is silent about a broken one", async () => {
  await using machine = new Machine();
  machine.script("codex", "exit 1");
  assert.equal(await proposed(machine, "send "), "codex");
  machine.configure("broken =");
  assert.equal(await proposed(machine, "co"), "council completions");
  await machine.fails(2, ["completions", "tcsh"], /bash, zsh or fish/);
});

const SHELLS = {
  bash: [".bashrc", `PS1='ready> '; eval "$(hail completions bash)"`],
  zsh: [".zshrc", `PS1='ready> '; autoload -U compinit; compinit -u; eval "$(hail completions zsh)"`],
  fish: [
    ".config/fish/config.fish",
    `function fish_prompt; echo 'ready> '; end; set fish_autosuggestion_enabled 0
    mkdir -p ~/.config/fish/completions ~/.local/share/fish/generated_completions
    hail completions fish > ~/.config/fish/completions/hail.fish`,
  ],
};

for (const [shell, [file, startUp]] of Object.entries(SHELLS)) {
  const programs = shell === "bash" ? ["tmux"] : ["tmux", shell];
  Deno.test(`Tab completes commands, agents, flags and files in ${shell}`, needs(...programs), async () => {
    await using machine = new Machine();
    machine.agents({ scout: ["echo hi", { description: "Looks: $(touch ran)\naround" }] });
    machine.write(file, startUp);
    machine.write("notes.md", "");
    Deno.symlinkSync(HAIL, machine.path("tools/hail"));
    const screen = await openTerminal(machine, [shell === "bash" ? shell : locate(shell)!, "-i"]);
    await screen.shows(/ready>/);
    for (
      const [typed, line] of [
        ["hail sen", "send"],
        ["sc", "send scout"],
        ["--mode=dr", "scout --mode=draft"],
        ["--conte", "draft --context"],
        ["not", "--context notes.md"],
      ]
    ) {
      await screen.press("-l", "--", `${typed}\t`);
      await screen.shows(new RegExp(line));
    }
    assert.ok(!machine.has("ran"));
  });
}
