// What scripts and MCP clients rely on: exit codes, JSON keys and types, and tools. Help is in docs/commands.md.

import { fakeClaude } from "../support/fake_claude.ts";
import { feedAgent } from "../support/feeds.ts";
import { startSession } from "../support/live_session.ts";
import { gate, jsonLines, Machine, type RunOptions } from "../support/machine.ts";
import { startMcp } from "../support/mcp.ts";
import { makeGitProject } from "../support/mission_project.ts";
import { pairClient } from "../support/pairing.ts";
import { assertAsRecorded, typesByPath } from "../support/recorded.ts";
import { until } from "../support/waiting.ts";

/** Runs command lines, and keeps each one's exit code and the shape of its JSON. `$name` stands for `ids[name]`. */
function recorder(machine: Machine, options: RunOptions = {}) {
  const seen: Record<string, unknown> = {};
  const ids: Record<string, string> = {};
  function start(line: string) {
    const [command] = line.split(" # ");
    const args = command.split(" ").map((word) => word.startsWith("$") ? ids[word.slice(1)] : word);
    const child = machine.start(args, options);
    const values = child.done.then(({ code, stdout }) => {
      const values = !/^[[{]/.test(stdout)
        ? []
        : /^[[{]\n/.test(stdout)
        ? [JSON.parse(stdout)]
        : jsonLines(stdout);
      seen[line] = values.length > 0 ? { exit: code, json: typesByPath(values) } : { exit: code };
      return values;
    });
    seen[line] = undefined;
    return { ...child, values };
  }
  /** Resolves to the first value that the last line printed. */
  async function run(...lines: string[]) {
    let values;
    for (const line of lines) values = await start(line).values;
    return values[0];
  }
  return { seen, ids, start, run };
}

Deno.test("calls, tasks and their history have the recorded JSON and exit codes", async () => {
  await using machine = new Machine();
  const { seen, ids, run } = recorder(machine);
  await run("good Hi # with no config");
  machine.agents({
    good: [fakeClaude(), { preset: "claude" }],
    plain: "echo Fine",
    bad: "echo Half; echo Broken >&2; exit 1",
    slow: `echo $$ >"$HOME/slow.pid"; ${gate()}`,
    absent: ["", { preset: "claude", bin: "no-such-program" }],
  }, { profiles: { quick: { max_turns: 1 } } });
  await run(
    "good Hi --thread t --json",
    "good Hi --dry-run --json",
    "bad Hi --thread t --json",
    "absent Hi --json",
    "nobody Hi --json",
    "good Hi --no-such-flag",
    "good Hi --from plain --hop 99 --json",
    "council --agents plain,bad --synth good --mode action Hi --json",
  );
  ids.done = (await run("send good Hi --ref r --json")).id;
  await run("wait $done --json", "status $done --json", "tail $done", "tail $done --json");
  ids.failed = (await run("send bad Hi --json")).id;
  await run("wait $failed --json", "status $failed --json");
  ids.retry = (await run("retry $failed --json")).id;
  await run(
    "wait $retry --json",
    "retry $failed --json # once retried",
    "status $failed --json # once retried",
  );
  ids.running = (await run("send slow Hi --json")).id;
  await machine.pid("slow");
  await run(
    "status $running --json",
    "wait $running --timeout 1 --json",
    "cancel $running --json",
    "wait $running --json # once cancelled",
    "status k-000000 --json",
    "tasks --json",
    "recap --json",
    "slow Hi --timeout 1 --json",
    "note t Careful",
    "stop t",
    "good Hi --thread t --json # once stopped",
    "resume t",
    "log -n 100 --json",
    "search Careful --json",
    "threads --json",
    "thread t --json",
    "thread t --tree",
    "thread none --json",
    "usage --json",
    "list --json",
    "profiles --json",
    "doctor plain absent --json",
    "prune --days 0",
  );
  assertAsRecorded("calls", seen);
});

Deno.test("questions and approvals have the recorded JSON and exit codes", async () => {
  await using machine = new Machine();
  const { seen, ids, start, run } = recorder(machine);
  machine.fake("echo Done");
  for (const ending of ["answer $question -c yes", "answer $question --decline", "cancel $question"]) {
    const asker = start(
      `human ask -t Deploy? -m Today -c yes=Yes,no=No --transport local --json # ${ending}`,
    );
    const pending = async () => [JSON.parse(await machine.ok(["human", "pending", "--json"]))].flat()[0];
    ids.question = (await until("the question is open", pending)).id;
    await run("human pending --json", `human ${ending}`);
    await asker.values;
  }
  await run(
    "human answer $question -c yes # once ended",
    "human ask -t Deploy? --transport local --timeout 1 --json",
    "human ask -t Deploy? --channel terminal --timeout 1 --json",
    "human ask --json",
    "human channel --json",
    "human config show --json",
    "human doctor --json",
    "human version --json",
    "human afk",
    "human ask -t Deploy? --timeout 1 --json # while afk",
    "human here",
  );
  const mcp = startMcp(machine, {}, ["--tools", "actions", "--as", "helper"]);
  ids.approval = (await mcp.call("hail_prepare", { agent: "fake", message: "Delete it" })).data.approval;
  await run(
    "approvals --json",
    "approvals $approval --json",
    "approve $approval --json # with no terminal",
    "reject $approval --json",
    "reject $approval --json # once rejected",
    "fake Hi --mode request-approval --json",
    "audit --json",
  );
  assertAsRecorded("decisions", seen);
});

Deno.test("feeds, live sessions and the daemon have the recorded JSON and exit codes", async () => {
  await using machine = new Machine();
  const { seen, start, run } = recorder(machine);
  const report = { id: "r1", title: "Backups", date: "2026-11-02T03:00:00Z", preview: "Fine" };
  const jobs = [{ id: "j1", name: "Backups", schedule: "0 3 * * *" }];
  const feed = feedAgent(machine, "feed", { jobs, inbox: [report], read: { ...report, text: "Fine" } });
  machine.configure({ agents: { feed } });
  await run("jobs --json", "inbox --json", "inbox read feed r1 --json", "inbox clear --json");
  await run("daemon status --json # while stopped", "daemon start");
  const session = await startSession(machine);
  const asker = start("live:shop/fix Hi --json");
  await session.takePrompt();
  session.finish("Hello");
  await asker.values;
  await run("sessions --json", "live:nobody Hi --json");
  const follower = start("attach shop/fix --json");
  await until("the reply is shown", () => follower.soFar.stdout.includes("Hello"));
  follower.kill("SIGINT");
  await follower.values;
  await pairClient(machine);
  await run("devices --json", "daemon status --json", "daemon stop");
  assertAsRecorded("daemon", seen);
});

Deno.test("missions have the recorded JSON and exit codes", async () => {
  await using machine = new Machine();
  machine.fake("echo Done");
  await makeGitProject(machine);
  const env = { HAI_OWNER_GATE: "ack_legacy" };
  const { seen, run } = recorder(machine, { cwd: machine.path("project"), env });
  await run(
    "mission status --json # with no mission",
    "mission open Parser --done Parses --allow src --json",
    "mission open Lexer --done Lexes --json",
    "fake Hi --mission --json",
    "mission status --json",
    "mission release S-20200101T000000-00000000 --json",
    "mission park Milk --tag shop --json",
    "mission inbox --json",
    "mission next Ship --json",
    "mission next --accept --ack Agreed --json",
    "mission next --json",
    "mission checkpoint Here --json",
    "mission recover --json",
    "mission practice typing --level 2 Drills --json",
    "mission practice --json",
    "mission stop --closed --json",
    "mission close Done --json",
    "mission close Done --evidence dc-1=src/main.c --json",
    "mission log -n 100 --json",
    "mission verify --json",
  );
  assertAsRecorded("missions", seen);
});

Deno.test("each set of MCP tools has the recorded tools, with their descriptions and schemas", async () => {
  await using machine = new Machine();
  machine.fake("echo Done");
  const seen: Record<string, unknown> = {};
  const sets = [
    "all",
    "default",
    "ask",
    "tasks",
    "council",
    "threads",
    "feeds",
    "human",
    "actions",
    "missions",
  ];
  for (const flags of [...sets.map((set) => `--tools ${set}`), "--as helper"]) {
    const mcp = startMcp(machine, {}, flags.split(" "));
    const { tools } = (await mcp.answerTo(mcp.request("tools/list"))).result;
    const { capabilities, instructions } = (await mcp.answerTo(1)).result;
    seen[flags] = { capabilities, instructions, tools: tools.map(({ name }) => name) };
    for (const tool of tools) {
      seen[tool.name] ??= tool;
      if (JSON.stringify(seen[tool.name]) !== JSON.stringify(tool)) seen[`${tool.name} with ${flags}`] = tool;
    }
    await mcp.endInput();
  }
  assertAsRecorded("mcp_tools", seen);
});
