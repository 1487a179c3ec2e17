import assert from "node:assert/strict";
import { Machine, messageIn } from "../../support/machine.ts";

const RECORD = `printf '%s\\0' "$@" >"$HOME/args"; cat >"$HOME/stdin"`;

Deno.test("each preset runs its program's command line, with the message on stdin where it can go there", async () => {
  const claude = "-p --output-format stream-json --verbose --include-partial-messages";
  const claw = "agent --agent main --json --timeout 690 --session-key hail-ID --message-file /dev/stdin";
  const codex = "exec --skip-git-repo-check --json";
  const copilot = "--output-format json --stream on --allow-tool=hail";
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
    copilot: [
      `${copilot} --session-id=UUID`,
      `${copilot} --available-tools=view,grep,glob,hail --deny-tool=write --deny-tool=shell --disable-builtin-mcps --session-id=UUID`,
    ],
    goose: [
      `${goose} --name hail-ID --instructions -`,
      `${goose} --no-profile --name hail-ID --instructions -`,
    ],
    ollama: ["run llama3.2 --nowordwrap --hidethinking --verbose"],
    pi: ["-p --mode json", "-p --mode json --tools read,grep,find,ls,mcp__hail__* -ne -e builtin:mcp -na"],
  };
  await using machine = new Machine();
  const message = '{model} "$1" $&';
  for (const [preset, [action, advice = action]] of Object.entries(lines)) {
    machine.fake(`${RECORD}; echo OK`, { preset, parser: "text" });
    for (const [mode, expected] of Object.entries({ action, advice })) {
      await machine.ok(["fake", message, "--mode", mode, "--timeout=90"]);
      const args = machine.read("args").split("\0").slice(0, -1);
      const line = args.map((word) => word.replace(/\[hail\][^]*/, "PROMPT").replace(/\{.*\}/, "SERVERS"))
        .join(" ");
      assert.equal(
        line.replace(/hail-[0-9a-f]{16}/, "hail-ID").replace(/=[0-9a-f-]{36}/, "=UUID").replace(
          /\/\d+-\d+/,
          "/ID",
        ).replaceAll(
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
