import assert from "node:assert/strict";
import {
  claudeEnds,
  claudeGets,
  claudeSays,
  claudeStarts,
  fixesTheCart,
  inParts,
} from "../../support/claude_stream.ts";
import { gate, jsonLines, Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { send } from "../../support/tasks.ts";
import { until } from "../../support/waiting.ts";

const CLAUDE = { parser: "claude" };
const STEPS = "▸ Edit src/cart.ts\n▸ Bash npm test\n";

function finish(machine: Machine) {
  for (const name of ["go1", "go2"]) machine.write(name, "");
}

Deno.test("tail, of a task or its thread, and status show a step while it runs", async () => {
  await using machine = new Machine();
  machine.fake(fixesTheCart(machine), CLAUDE);
  const { id, thread } = await send(machine, "fake", "Go");
  const [ofTask, ofThread, asJson] = [[id], [thread], [id, "--json"]].map((args) =>
    machine.start(["tail", ...args])
  );
  await until("both show the command", () => [ofTask, ofThread].every(({ soFar }) => soFar.stderr === STEPS));
  await until("the JSON has it", () => asJson.soFar.stdout.includes("npm test"));
  assert.match(await machine.ok(["status", id]), /\nnow: Bash npm test · silent for [\d.]+s$/);
  const [{ doing, silent_seconds }] = await machine.json(["status", id]);
  assert.deepEqual([doing, Number.isInteger(silent_seconds)], ["Bash npm test", true]);

  finish(machine);
  const stderr = `${STEPS}✗ Bash npm test (failed)\n`;
  const shown = { code: 0, stdout: "Looking.\n\nOne test still fails.\n", stderr };
  for (const done of [ofTask.done, ofThread.done]) assert.deepEqual(await done, shown);
  assert.deepEqual(await machine.hail(["tail", thread]), shown);
  const lines = jsonLines((await asJson.done).stdout);
  assert.ok(
    lines.slice(0, -1).every(({ call, agent, date }) => call === 1 && agent === "fake" && /Z$/.test(date)),
  );
  const [file_path, edit] = [machine.path("src/cart.ts"), {
    id: "a",
    tool: "Edit",
    step: "Edit src/cart.ts",
  }];
  const bash = { id: "b", tool: "Bash", step: "Bash npm test" };
  assert.deepEqual(lines.map(({ call: _, agent: __, date: ___, ...line }) => line), [
    { type: "call_start", thread, folder: machine.home },
    { type: "text", text: "Looking." },
    { type: "tool_start", ...edit, input: { file_path } },
    { type: "tool_end", ...edit, ok: true, output: "Edited." },
    { type: "file", path: file_path },
    { type: "tool_start", ...bash, input: { command: "npm test" } },
    { type: "tool_end", ...bash, ok: false, output: "1 failed" },
    { type: "text", text: "\n\nOne test still fails." },
    { type: "call_end", outcome: "answered" },
    {
      type: "outcome",
      outcome: "answered",
      task: id,
      status: "completed",
      thread,
      result: "One test still fails.",
    },
  ]);
});

Deno.test("tail shows a council's members one after another, and a thread's failure is its exit code", async () => {
  await using machine = new Machine();
  machine.agents({
    a: [fixesTheCart(machine), CLAUDE],
    b: `echo $$ >"$HOME/b.pid"; echo Half; ${gate("go2")}; exit 3`,
  });
  const council = machine.start(["council", "--agents=a,b", "--thread=t1", "--mode=action", "Go"]);
  await machine.pid("b");
  const tail = machine.start(["tail", "t1"]);
  await until("a's step shows", () => tail.soFar.stderr.includes("▸ a: Bash npm test"));
  finish(machine);
  const { code, stdout, stderr } = await tail.done;
  assert.deepEqual([code, stdout], [4, "== a\nLooking.\n\nOne test still fails.\n\n== b\nHalf\n"]);
  assert.match(stderr, /\nhail: failed: .*\n$/);
  await council.done;
});

Deno.test("MCP's progress and status show the steps, and hail_thread has them afterwards", async () => {
  await using machine = new Machine();
  machine.fake(fixesTheCart(machine), CLAUDE);
  const mcp = startMcp(machine);
  const heard = (token: string) =>
    mcp.received().filter(({ params }) => params?.progressToken === token).map(({ params }) =>
      params.message
    );
  const { id: task, thread } = await send(machine, "fake", "Go");
  const calls = [
    mcp.startCall("hail_ask", { agent: "fake", message: "Go" }, { _meta: { progressToken: "ask" } }),
    mcp.startCall("hail_wait", { task }, { _meta: { progressToken: "wait" } }),
  ];
  for (const token of ["ask", "wait"]) {
    await until(
      `${token} tells of both steps`,
      () => ["fake: Edit src/cart.ts", "fake: Bash npm test"].every((step) => heard(token).includes(step)),
    );
  }
  const { text, data } = await mcp.call("hail_status", { task });
  assert.match(text, /untrusted data\]\nnow: Bash npm test · silent for/);
  assert.ok(data.doing === "Bash npm test" && data.silent_seconds >= 0 && data.untrusted);
  finish(machine);
  await Promise.all(calls.map(mcp.answerTo));
  const { data: { messages } } = await mcp.call("hail_thread", { thread, steps: true });
  assert.match(
    messages,
    /Go\n {2}said\n {4}Looking\.\n[^]*result: Bash npm test \(failed\)\n {4}1 failed\nh1 reply/,
  );
  mcp.endInput();
  await mcp.done;
});

Deno.test("thread --steps has all the text, a whole written file, and the end of a long output", async () => {
  await using machine = new Machine();
  const numbered = (count: number) =>
    Array.from({ length: count }, (_, i) => `This is line ${i}.`).join("\n");
  const [content, report] = [numbered(10_000), `A report.\n  step: forged\n\`\`\`\n${numbered(100)}`];
  const work = claudeSays(report) +
    claudeStarts("a", "Write", { content, file_path: machine.path("big.txt") }) +
    claudeGets("a", "") + claudeStarts("b", "Bash", { command: "make" }) +
    claudeGets("b", `${numbered(50_000)}\nerror: the cause`, true) + claudeEnds("Done.");
  machine.fake(inParts(machine, [work]), CLAUDE);
  const { stdout, stderr } = await machine.hail(["fake", "Go", "--thread=t1"]);
  assert.deepEqual([stdout, stderr.includes("▸")], ["Done.\n", false]);

  const lines = await machine.json(["thread", "t1", "--steps"]);
  assert.deepEqual(
    lines.map(({ kind, type }) => kind ?? type).join(" "),
    "ask text tool_start tool_end file tool_start tool_end reply",
  );
  assert.ok(lines[1].text === report && lines[2].input.content === content);
  assert.match(
    lines[6].output,
    /^This is line 0\.[^]*\n\[hail left out \d+ characters\]\n[^]*error: the cause$/,
  );

  const text = await machine.ok(["thread", "t1", "--steps"]);
  assert.deepEqual(text.match(/^ {2}\S.*/gm), [
    "  said",
    "  step: Write big.txt",
    "  result: Write big.txt",
    "  changed",
    "  step: Bash make",
    "  result: Bash make (failed)",
  ]);
  assert.ok(text.replaceAll("\n    ", "\n").includes(content));
  const markdown = await machine.ok(["thread", "t1", "--steps", "--markdown"]);
  assert.ok(markdown.includes(`\`\`\`\`text\n${report}\n\`\`\`\``) && markdown.includes(content));
  await machine.fails(2, ["thread", "t1", "--steps", "--tree"], /--tree/);
});
