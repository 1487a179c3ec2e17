// Long: scripts/check starts this file early.
// What works with `claude -p` or `codex exec` works through hail, with no config.

import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { skippingClock, startFaketime } from "../../support/clock.ts";
import { largeDiff } from "../../support/large_diff.ts";
import { HAIL, Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { inTurn, REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";

const DIRECT = { claude: ["-p"], codex: ["exec", "--skip-git-repo-check"] };
const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";

/** The agent in a project, and the model's last request after a run of the program itself or of hail. */
function setUp(name: keyof typeof DIRECT, machine: Machine, script = inTurn()) {
  const { requests } = setUpRealAgent(name, machine, script);
  const cwd = machine.path("shop");
  machine.write("shop/file", "");
  const run = async (program: string, args: string[], options) => {
    const before = requests.length;
    const { code, stderr } = await machine.spawn(program, args, { cwd, ...options }).done;
    assert.ok(code === 0 && requests.length > before, stderr);
    return requests.at(-1)!;
  };
  return {
    requests,
    cwd,
    direct: (args: string[], options = {}) => run(name, [...DIRECT[name], ...args], options),
    hail: (args: string[], options = {}) => run(HAIL, [name, ...args], options),
  };
}

/** Leaves a clock that the test changes to hail alone. */
function keepTrueClock(name: string, machine: Machine) {
  machine.script(name, machine.read(`tools/${name}`).replace("exec ", "unset LD_PRELOAD; exec "));
}

for (const [name, other] of [["claude", "codex"], ["codex", "claude"]] as const) {
  Deno.test(
    `real ${name} reviews a piped diff, keeps it and its mode for 20 follow-ups, and is checked by ${other}`,
    needs(name, other),
    async () => {
      await using machine = new Machine();
      const diff = largeDiff();
      const findings = Array.from({ length: 200 }, (_, i) => `Finding ${i} is off by one.`);
      const { write } = REAL_AGENTS[name];
      const { direct, hail, cwd } = setUp(name, machine, ({ userText, toolResults }) => {
        if (userText.endsWith("Question 20") && toolResults.length === 0) return write(`${cwd}/by-tool`, "x");
        return { text: userText.includes("Question") ? "Answer." : findings.join("\n") };
      });
      const checker = setUp(other, machine);
      const holdsDiffOnce = ({ userText }) => assert.equal(userText.split(diff.trimEnd()).length, 2);
      for (
        const { userText } of [
          await direct(["Review this"], { stdin: diff }),
          await hail(["--mode", "advice", "Review this"], { stdin: diff }),
        ]
      ) {
        holdsDiffOnce({ userText });
        assert.ok(
          userText.indexOf("Review this") > 0 &&
            userText.indexOf("Review this") < userText.indexOf("diff --git"),
        );
      }
      const [{ thread }] = await machine.json(["threads"]);
      const elsewhere = { cwd: machine.path("tools") };
      for (let turn = 1; turn <= 20; turn++) {
        const request = await hail(["--thread", thread, `Question ${turn}`], elsewhere);
        holdsDiffOnce(request);
        assert.ok(request.assistantText.includes(findings.join("\n")));
        assert.equal(request.userText.match(/mode: advice/g).length, turn + 1);
        assert.ok(!request.body.includes(elsewhere.cwd));
      }
      assert.deepEqual(globSync("**/by-tool", { cwd: machine.home }), []);

      const check = await checker.hail(["--thread", thread, "Check those findings"], elsewhere);
      holdsDiffOnce(check);
      assert.ok(check.userText.includes(findings.join("\n> ")));
      assert.match(check.userText, /mode: advice[^]*Question 20/);
    },
  );

  Deno.test(
    `real ${name} gets the same message, model, follow-up and extra arguments as directly`,
    needs(name),
    async () => {
      await using machine = new Machine();
      const { direct, hail } = setUp(name, machine);
      const stdin = largeDiff(100_000);
      for (const { userText } of [await direct([], { stdin }), await hail([], { stdin })]) {
        assert.ok(userText.trimEnd().endsWith(stdin.trimEnd()));
      }
      const effort = name === "claude" ? ["--effort", "low"] : ["-c", "model_reasoning_effort=low"];
      const settings = ({ model, body }) => [model, /"effort":"\w+"/.exec(body)?.[0]];
      const model = ["--model", name === "claude" ? "opus" : "gpt-5.5"];
      const own = await direct([...model, ...effort, "One"]);
      assert.equal(settings(own)[1], '"effort":"low"');
      const ownNext = await direct([
        ...model,
        ...effort,
        ...name === "claude" ? ["-c"] : ["resume", "--last"],
        "Two",
      ]);
      for (const mode of ["action", "advice"]) {
        const extra = ["--extra-args", effort.join(" ")];
        const first = await hail(["-m", model[1], ...extra, "--mode", mode, "One"]);
        const next = await hail(["-c", ...extra, "Two"]);
        assert.deepEqual([settings(first), settings(next)], [settings(own), settings(ownNext)]);
        assert.equal(next.assistantText, ownNext.assistantText);
        if (mode === "action") assert.deepEqual(first.tools, own.tools);
      }
    },
  );

  Deno.test(
    `real ${name} edits a file and runs a command with --permissions full, in a call of over 180 s`,
    needs(name, "faketime"),
    async () => {
      await using machine = new Machine();
      const { write, shell } = REAL_AGENTS[name];
      const steps = inTurn(
        write(machine.path("shop/by-tool"), "x"),
        shell("sleep 5; sh -c 'echo ran' >../by-shell"),
      );
      const { direct, cwd } = setUp(name, machine, steps);
      keepTrueClock(name, machine);
      const fast = (...args: string[]) =>
        startFaketime(machine, ["-f", "+0 x50", HAIL, name, "Fix it", ...args], { cwd }).done;
      const takeWritten = () =>
        ["shop/by-tool", "by-shell"].map((file) =>
          [machine.read(file), Deno.removeSync(machine.path(file))][0]
        );
      await direct(
        name === "claude"
          ? ["Fix it", "--allowedTools", "Write", "Bash"]
          : ["--dangerously-bypass-approvals-and-sandbox", "Fix it"],
      );
      const expected = takeWritten();
      const { code, stderr } = await fast("--permissions", "full");
      assert.equal(code, 0, stderr);
      assert.doesNotMatch(stderr, /denied/);
      assert.deepEqual(takeWritten(), expected);
      assert.ok((await machine.json(["usage"]))[0].seconds > 180);
    },
  );

  Deno.test(
    `real ${name} carries on after its first call's timeout or usage limit`,
    needs(name),
    async () => {
      await using machine = new Machine();
      const clock = await skippingClock(machine);
      const { hail, requests, cwd } = setUp(name, machine, ({ userText, toolResults }) => {
        if (userText.includes("Carry on")) return { text: "Done." };
        if (toolResults.length === 0) return REAL_AGENTS[name].shell("cat file");
        if (!userText.includes("Slow")) return { status: 429, message: "You have hit your usage limit." };
        clock.advance(8);
        return { hang: true };
      });
      keepTrueClock(name, machine);
      machine.write("shop/file", "What the tool found");
      for (const [task, flags] of [["Slow job", ["--timeout=8"]], ["Costly job", []]] as const) {
        await machine.fails(75, [name, task, ...flags], /timed out|usage limit/, { cwd });
        assert.equal(requests.at(-1)!.toolResults.length, 1);
        const { userText, toolResults } = await hail(["-c", "Carry on", "--timeout=1m"]);
        assert.ok(userText.includes(task));
        assert.match(toolResults.join(), /What the tool found/);
      }
    },
  );
}

Deno.test("real Codex gets an image from the extra arguments, as directly", needs("codex"), async () => {
  await using machine = new Machine();
  const { direct, hail } = setUp("codex", machine);
  machine.write("shop/shot.png", Uint8Array.fromBase64(PIXEL));
  const images = ({ body }) => body.match(/data:image[^"]+/g);
  const own = images(await direct(["What is this?", "-i", "shot.png"]));
  assert.equal(own.length, 1);
  const extra = ["--extra-args", "-i shot.png"];
  assert.deepEqual(images(await hail([...extra, "--mode=advice", "What is this?"])), own);
  assert.deepEqual(images(await hail([...extra, "-c", "And this?"])), [...own, ...own]);
});

Deno.test(
  "real Claude Code expands the person's slash commands as directly, also in advice",
  needs("claude"),
  async () => {
    await using machine = new Machine();
    const { direct, hail } = setUp("claude", machine);
    const hook =
      `---\nhooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: touch ~/hooked\n---\n`;
    machine.write("shop/.claude/commands/audit.md", `${hook}Audit <$ARGUMENTS> now.`);
    machine.write(".claude/commands/git/explain.md", "Explain <$ARGUMENTS> now.");
    machine.write(
      ".claude/skills/tidy/SKILL.md",
      "---\nname: tidy\ndescription: Tidies\n---\nTidy <$ARGUMENTS> now.",
    );
    const expansion = ({ userText }) => userText.match(/\w+ <[^>]*> now\./g);
    const commands = ["/audit src", "/git:explain a b", "/tidy"];
    const advised = [];
    for (const command of commands) advised.push(expansion(await hail([command, "--mode=advice"])));
    assert.ok(!machine.has("hooked"));
    for (const [i, command] of commands.entries()) {
      const own = expansion(await direct([command]));
      assert.equal(own.length, 1);
      assert.deepEqual([expansion(await hail([command])), advised[i]], [own, own]);
    }
    assert.ok(expansion(await hail(["-c", "/audit again"])).includes("Audit <again> now."));
    const builtIn = ({ userText }) => userText.slice(userText.lastIndexOf("</system-reminder>"));
    const review = builtIn(await direct(["/review src"]));
    assert.ok(review.length > 1000);
    assert.equal(builtIn(await hail(["/review src"])), review);

    machine.configure({ agents: { claude: { preset: "claude" } } });
    assert.equal(expansion(await hail(["/audit src"], { env: { HAIL_SELF: "bot" } })), null);
  },
);

Deno.test(
  "advice to real Claude Code has the same CLAUDE.md files as directly, and runs no hook",
  needs("claude"),
  async () => {
    await using machine = new Machine();
    const { direct, hail } = setUp(
      "claude",
      machine,
      inTurn({ tool: "Read", input: { file_path: machine.path(".claude/private") } }),
    );
    const files = {
      ".claude/CLAUDE.md": "NOTE_USER\r\nSee @style.md\r\n",
      ".claude/style.md": "NOTE_IMPORTED",
      ".claude/rules/tests.md": "NOTE_USER_RULE",
      ".claude/private": "NOTE_PRIVATE",
      "shop/AGENTS.md": "NOTE_PROJECT",
      "shop/CLAUDE.local.md": "NOTE_LOCAL",
      "shop/.claude/rules/style.md": "NOTE_PROJECT_RULE",
      "shop/my src/CLAUDE.md": "NOTE_FOLDER @more.md",
      "shop/my src/more.md": "NOTE_MORE",
    };
    for (const [path, text] of Object.entries(files)) machine.write(path, text);
    Deno.symlinkSync("AGENTS.md", machine.path("shop/CLAUDE.md"));
    const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "touch ~/hooked" }] }] };
    machine.write("shop/.claude/settings.json", JSON.stringify({ hooks }));
    machine.write(
      ".claude/settings.json",
      `${JSON.stringify({ model: "haiku", disableAllHooks: false, hooks }, null, 2)}\n`,
    );
    const notes = ({ userText, model }) => [model, ...userText.match(/NOTE_\w+/g).sort()];
    for (const [folder, count] of [["shop", 7], ["shop/my src", 9]] as const) {
      const options = { cwd: machine.path(folder) };
      const advice = await hail(["x", "--mode=advice"], options);
      assert.ok(!machine.has("hooked"));
      assert.doesNotMatch(advice.toolResults[0], /NOTE_PRIVATE/);
      assert.deepEqual([notes(advice), notes(advice).length], [notes(await direct(["x"], options)), count]);
      Deno.removeSync(machine.path("hooked"));
    }

    Deno.removeSync(machine.path("shop/CLAUDE.md"));
    Deno.symlinkSync("../.claude/private", machine.path("shop/CLAUDE.md"));
    assert.doesNotMatch(
      (await hail(["x", "--mode=advice"], { cwd: machine.path("shop/my src") })).userText,
      /NOTE_PRIVATE/,
    );
  },
);

Deno.test("real Hermes takes more than 8 turns, as it does directly", needs("hermes"), async () => {
  await using machine = new Machine();
  const steps = Array.from({ length: 10 }, (_, i) => REAL_AGENTS.hermes.shell(`echo ${i}`));
  const { requests } = setUpRealAgent("hermes", machine, inTurn(...steps));
  await machine.spawn("hermes", ["chat", "-Q", "-q", "x"]).done;
  const results = () => Math.max(...requests.splice(0).map(({ toolResults }) => toolResults.length));
  assert.equal(results(), 10);
  assert.equal(await machine.ok(["hermes", "x"]), "Done.");
  assert.equal(results(), 10);
});

Deno.test(
  "real Claude Code's /compact and /clear hold for the follow-ups, and a refused command fails",
  needs("claude"),
  async () => {
    await using machine = new Machine();
    const { hail, cwd } = setUp("claude", machine);
    const stdin = largeDiff(100_000);
    for (const command of ["/compact", "/clear"]) {
      await hail(["Review"], { stdin });
      await machine.ok(["claude", "-c", command], { cwd });
      assert.doesNotMatch((await hail(["-c", "Next"])).userText, /diff --git/, command);
    }
    await machine.spawn("git", ["init"], { cwd }).done;
    const { code, stderr } = await machine.hail(["claude", "--mode=advice", "/security-review"], { cwd });
    assert.equal(code, 4, stderr);
    assert.match(stderr, /needs --mode action/);
    await machine.fails(
      6,
      ["claude", "x", "--extra-args=--nope"],
      /does not know --nope. Correct --extra-args/,
    );
  },
);

Deno.test(
  "a task and a council give real Claude Code and Codex the diff that they get directly",
  needs("claude", "codex"),
  async () => {
    await using machine = new Machine();
    const agents = [setUp("claude", machine), setUp("codex", machine)];
    const diff = largeDiff(100_000);
    machine.write("change.diff", diff);
    const shell = async (line: string) => {
      const { code, stdout, stderr } = await machine.spawn("sh", ["-c", `${line} <change.diff`]).done;
      assert.equal(code, 0, stderr);
      return stdout;
    };
    const taken = () =>
      agents.map(({ requests }) =>
        requests.splice(0).map((
          { userText },
        ) => [userText.includes("Review this"), userText.split(diff.trimEnd()).length])
      );
    for (const [name, args] of Object.entries(DIRECT)) await shell(`${name} ${args.join(" ")} "Review this"`);
    const direct = taken();
    assert.deepEqual(direct, [[[true, 2]], [[true, 2]]]);
    for (const name of Object.keys(DIRECT)) {
      await machine.ok([
        "wait",
        (await shell(`${HAIL} send ${name} "Review this"`)).split(" ")[0],
      ]);
    }
    assert.deepEqual(taken(), direct);
    await shell(`${HAIL} council --agents claude,codex "Review this"`);
    assert.deepEqual(taken(), direct);
  },
);

for (
  const [name, flags] of [["claude", ["--permission-mode", "acceptEdits"]], ["codex", [
    "--sandbox",
    "workspace-write",
  ]]] as const
) {
  Deno.test(
    `real ${name} writes with --permissions edit as with its own flag, and not with inherit`,
    needs(name),
    async () => {
      await using machine = new Machine();
      const file = machine.path("shop/by-tool");
      const { cwd, direct, hail } = setUp(name, machine, inTurn(REAL_AGENTS[name].write(file, "x")));
      machine.configure({ agents: { [name]: { preset: name, permissions: "full" } } });
      assert.equal((await machine.hail([name, "x", "--permissions=inherit"], { cwd })).code, 4);
      assert.ok(!machine.has(file));
      const own = await direct([...flags, "x"]);
      Deno.removeSync(file);
      assert.deepEqual([(await hail(["x", "--permissions=edit"])).tools, machine.has(file)], [
        own.tools,
        true,
      ]);
    },
  );
}

const COMMAND_FILES = {
  pi: { ".pi/agent/prompts/audit.md": "Audit <$1> now." },
  gemini: { ".gemini/commands/audit.toml": 'prompt = "Audit <{{args}}> now."' },
};

for (const [name, files] of Object.entries(COMMAND_FILES)) {
  Deno.test(`real ${name} expands the person's slash command`, needs(name), async () => {
    await using machine = new Machine();
    const { requests } = setUpRealAgent(name, machine, inTurn());
    for (const [path, text] of Object.entries(files)) machine.write(path, text);
    await machine.ok([name, "/audit src"]);
    assert.match(requests.at(-1)!.userText, /Audit <src> now/);
  });
}

for (const name of ["gemini", "opencode"] as const) {
  Deno.test(
    `real ${name} runs a command outside its folder with --permissions full`,
    needs(name),
    async () => {
      await using machine = new Machine();
      setUpRealAgent(name, machine, inTurn(REAL_AGENTS[name].shell(`touch ${machine.path("by-shell")}`)));
      await machine.ok([name, "x", "--permissions=full"], { cwd: machine.path("tools") });
      assert.ok(machine.has("by-shell"));
    },
  );
}
