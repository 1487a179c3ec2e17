import assert from "node:assert/strict";
import { driveEveryTool } from "../../support/every_tool.ts";
import { HAIL, Machine } from "../../support/machine.ts";
import { locate, needs } from "../../support/programs.ts";
import { REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";
import { startSshd } from "../../support/sshd.ts";

Deno.test(
  "the MCP Inspector's CLI drives every tool, and finds their schemas portable",
  needs("inspector"),
  async () => {
    await using machine = new Machine();
    const inspector = [
      "run",
      "-A",
      "--no-config",
      "--node-modules-dir=manual",
      Deno.realPathSync(locate("inspector")!),
    ];
    async function inspect(...args: string[]) {
      const { code, stdout, stderr } = await machine.spawn(Deno.execPath(), [
        ...inspector,
        "--cli",
        HAIL,
        "mcp",
        ...args,
      ]).done;
      assert.equal(code, 0, stdout + stderr);
      return JSON.parse(stdout);
    }
    const spell = (
      [key, value],
    ) => ["--tool-arg", `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`];
    await driveEveryTool(machine, {
      listTools: () => inspect("--method", "tools/list", "--strict"),
      callTool: ({ name, arguments: input }) =>
        inspect("--method", "tools/call", "--tool-name", name, ...Object.entries(input).flatMap(spell)),
    });
  },
);

Deno.test(
  "real Claude Code, given hail mcp, consults real Codex over SSH",
  needs("claude", "codex", "sshd"),
  async () => {
    await using machine = new Machine();
    const { far } = await startSshd(machine);
    const claude = setUpRealAgent(
      "claude",
      machine,
      ({ toolResults }) =>
        toolResults.length === 0
          ? REAL_AGENTS.claude.mcp("hail", "hail_ask", { agent: "codex", message: "Why is it stuck?" })
          : { text: `Codex said: ${JSON.parse(toolResults[0]).reply}` },
    );
    const codex = setUpRealAgent("codex", far, () => ({ text: "Check the cron lock." }));
    const added = await machine.spawn(locate("claude")!, [
      "mcp",
      "add",
      "-s",
      "user",
      "hail",
      "--",
      HAIL,
      "mcp",
    ]).done;
    assert.equal(added.code, 0, added.stderr);
    machine.write(".claude/settings.json", JSON.stringify({ permissions: { allow: ["mcp__hail"] } }));
    machine.configure({
      agents: {
        claude: { preset: "claude" },
        codex: { preset: "codex", host: "box" },
      },
    });

    assert.equal(
      await machine.ok(["claude", "Fix the backup.", "--thread", "t1"]),
      "Codex said: Check the cron lock.",
    );
    assert.match(
      codex.requests[0].userText,
      /from: claude · to: codex · thread: t1 · hop 2\/3 · mode: advice/,
    );
    assert.match(claude.requests.at(-1)!.toolResults[0], /untrusted data/);
    assert.match(
      await machine.ok(["thread", "t1", "--tree"]),
      /^user → claude · action · answered.*\n└─ claude → codex · advice · answered/,
    );
  },
);
