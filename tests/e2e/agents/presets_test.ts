import assert from "node:assert/strict";
import { fixture, Machine, messageIn } from "../../support/machine.ts";

const RECORD = `printf '%s\\0' "$@" >"$HOME/args"; cat >"$HOME/stdin"`;

Deno.test("each preset runs its program's command line, with the message on stdin where it can go there", async () => {
  const claude = "-p --output-format stream-json --verbose --include-partial-messages";
  const claw = "agent --agent main --json --session-key hail-ID --message-file /dev/stdin";
  const codex = "exec --skip-git-repo-check --json";
  const goose = "run --quiet --output-format json";
  const lines: Record<string, [action: string, advice?: string]> = {
    hermes: [
      "chat -Q --query=PROMPT",
      "chat -Q -t web,session_search,vision,hail --query=PROMPT",
    ],
    openclaw: [claw],
    claude: [
      claude,
      `${claude} --restricted --permission-mode dontAsk --strict-mcp-config --mcp-config SERVERS --allowedTools mcp__hail --tools Read,Grep,Glob --settings ~/.claude/hail-advice.json --add-dir ~/.claude/hail-advice/ID .`,
    ],
    codex: [
      `${codex} -`,
      "exec -c approval_policy=never -c features.plugins=false -c features.apps=false -c mcp_servers=SERVERS --skip-git-repo-check --json --sandbox read-only --ignore-rules -",
    ],
    agy: ["--input-format stream-json --output-format stream-json"],
    gemini: [
      "--skip-trust --output-format stream-json",
      "--skip-trust --output-format stream-json --allowed-mcp-server-names hail --policy ~/.gemini/hail-advice.toml",
    ],
    opencode: ["run --format json", "run --format json --agent hail-advice"],
    goose: [
      `${goose} --name hail-ID --instructions -`,
      `${goose} --no-profile --name hail-ID --instructions -`,
    ],
    ollama: ["run llama3.2 --nowordwrap --hidethinking"],
    pi: ["-p --mode json", "-p --mode json --tools read,grep,find,ls,mcp__hail__* -ne -e builtin:mcp -na"],
  };
  await using machine = new Machine();
  const message = '{model} "$1" $&';
  for (const [preset, [action, advice = action]] of Object.entries(lines)) {
    machine.fake(`${RECORD}; echo OK`, { preset, parser: "text" });
    for (const [mode, expected] of Object.entries({ action, advice })) {
      await machine.ok(["fake", message, "--mode", mode]);
      const args = machine.read("args").split("\0").slice(0, -1);
      const line = args.map((word) => word.replace(/\[hail\][^]*/, "PROMPT").replace(/\{.*\}/, "SERVERS"))
        .join(" ");
      assert.equal(
        line.replace(/hail-[0-9a-f]{16}/, "hail-ID").replace(/\/\d+-\d+/, "/ID").replaceAll(
          machine.home,
          "~",
        ),
        expected,
      );
      const stdin = machine.read("stdin");
      const prompt = preset === "hermes"
        ? args.at(-1)
        : preset === "agy"
        ? JSON.parse(stdin).message.content
        : stdin;
      assert.equal(messageIn(prompt), message);
      assert.equal(stdin === "", preset === "hermes");
    }
  }
});

Deno.test("settings fill a preset, and advice uses the read-only variant", async () => {
  await using machine = new Machine();
  machine.configure({
    agents: {
      claw: { preset: "openclaw", agent_id: "boss", advice_agent_id: "advisor", session: 7 },
      newer: { preset: "hermes", message_via: "stdin", model: "small" },
      own: { command: "full", advice_command: "limited" },
    },
  });
  const command = async (...args: string[]) =>
    (await machine.json([...args, "x", "--dry-run"]))[0].command.join(" ");
  assert.match(await command("claw"), /--agent boss --json --session-key 7 /);
  assert.match(await command("claw", "--mode=advice"), /--agent advisor --json --session-key hail-/);
  assert.equal(await command("newer"), "hermes chat -Q --model small --query-file -");
  assert.match(await command("newer", "--model", "big"), /--model big /);
  assert.equal(await command("own", "--mode=advice"), "/bin/sh -c limited");
});

Deno.test("a file in presets/ beside the config adds a preset, or replaces a built-in one", async () => {
  await using machine = new Machine();
  machine.script("mybot", `printf '{"say": "%s %s %s"}' "$1" "$2" "$TONE"`);
  const preset = '\ufeffparser = "json:say"\r\nargs = ["--level", "{level}", "{message}"]\r\n' +
    '[defaults]\r\nbin = "mybot"\r\nlevel = 1\r\n[advice]\r\nenforced = true\r\nenv = { TONE = "calm" }\r\n';
  machine.write(".config/hail/presets/mine.toml", preset);
  machine.write(".config/hail/presets/claude.toml", preset);
  machine.configure({ agents: { a: { preset: "mine", level: 5 }, b: { preset: "claude" } } });
  assert.equal(await machine.ok(["a", "x", "--mode", "advice"]), "--level 5 calm");
  assert.equal(await machine.ok(["b", "x"]), "--level 1 ");

  machine.write(".config/hail/presets/mine.toml", "\n[advise]\n");
  await machine.fails(
    3,
    ["list"],
    /presets\/mine.toml:2: advise is not a known setting. Did you mean "advice"/,
  );
  machine.write(".config/hail/presets/mine.toml", 'gateway = "("');
  await machine.fails(3, ["list"], /gateway is "\(". It must be a regular expression/);
  machine.write(".config/hail/presets/mine.toml", 'args = ["{region}"]');
  await machine.fails(3, ["list"], /agents.a.region is missing/);
});

Deno.test("chatter is never passed off as an answer", async () => {
  await using machine = new Machine();
  const chatter = `printf '%s\\n' '[plugins] up {x}' '{"level":"warn"}'`;
  machine.fake(`${chatter} '{' '"answer":"a } b"' '}' '[state/db] pending'`, { parser: "json:answer" });
  assert.equal(await machine.ok(["fake", "x"]), "a } b");
  for (const parser of ["json:answer", "openclaw", "agy"]) {
    machine.fake(chatter, { parser });
    await machine.fails(6, ["fake", "x"], /printed no .*only this: \[plugins\] up \{x\}/);
  }
});

Deno.test("a failure that a program reports with exit 0 is a failure", async () => {
  await using machine = new Machine();
  machine.write("output", fixture("openclaw/no_reply.stdout"));
  machine.fake("cat output", { preset: "openclaw" });
  assert.equal((await machine.hail(["fake", "x"])).code, 4);
});
