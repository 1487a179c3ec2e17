import assert from "node:assert/strict";
import { ask, CLAUDE, sessionsUsed } from "../../support/conversations.ts";
import { fakeClaude, historySent } from "../../support/fake_claude.ts";
import { InProcessMachine } from "../../support/in_process.ts";

Deno.test("another thread, folder or model gets another session", async () => {
  await using machine = new InProcessMachine();
  machine.fake(fakeClaude(), CLAUDE);
  await ask(machine, "x");
  await machine.ok(["fake", "x"]);
  await ask(machine, "x", "--cwd=tools");
  await ask(machine, "x", "--model=opus");
  assert.equal(historySent(machine).length, 4);
  await ask(machine, "x", "--cwd=.");
  await ask(machine, "x", "--cwd=tools/");
  assert.deepEqual(sessionsUsed(machine), [1, 2, 3, 4, 5, 4]);
});

Deno.test("a session outlasts a timeout, but not an error of its own", async () => {
  await using machine = new InProcessMachine();
  const fail = `echo '{"type":"result","is_error":true,"result":"Prompt is too long"}'; exit 1`;
  machine.fake(fakeClaude({ before: `case $prompt in *Slow) sleep 300 ;; *Fail) ${fail} ;; esac` }), CLAUDE);
  await ask(machine, "One");
  await machine.fails(75, ["fake", "Slow", "--thread=t1", "--timeout=1"], /timed out/);
  assert.equal((await machine.hail(["fake", "Fail", "--thread=t1"])).code, 4);
  assert.deepEqual(historySent(machine), []);
  await ask(machine, "Next");
  assert.deepEqual(sessionsUsed(machine).slice(-2), [1, 2]);
});

Deno.test("a resumed call that has worked is never run again, whatever its last words", async () => {
  await using machine = new InProcessMachine();
  const crash =
    `echo '{"type":"assistant","message":{"content":[]}}'; echo "No conversation found" >&2; exit 1`;
  machine.fake(fakeClaude({ before: `case $prompt in *Crash) ${crash} ;; esac` }), CLAUDE);
  await ask(machine, "One");
  await machine.fails(6, ["fake", "Crash", "--thread=t1"], /ended before its final result/);
  assert.deepEqual(sessionsUsed(machine), [1, 1]);
});

Deno.test("a session id that could pass for a flag is never put on a command line", async () => {
  await using machine = new InProcessMachine();
  machine.fake(
    `echo "$@" >args; echo '{"type":"result","result":"Hi","session_id":"--dangerously-skip-permissions"}'`,
    CLAUDE,
  );
  for (const message of ["One", "Two"]) await ask(machine, message);
  assert.doesNotMatch(machine.read("args"), /resume|dangerously/);
});

Deno.test("where agy silently starts afresh, the caller is warned and the next call has the history", async () => {
  await using machine = new InProcessMachine();
  machine.fake(
    `echo "$@" >args; cat >prompt; echo '{"status":"SUCCESS","response":"Hi","conversation_id":"c'$$'"}'`,
    { preset: "agy" },
  );
  await ask(machine, "One");
  assert.match((await machine.hail(["fake", "Two", "--thread=t1"])).stderr, /had lost its session/);
  assert.match(machine.read("args"), /--conversation c\d+/);
  await ask(machine, "Three");
  assert.match(machine.read("prompt"), /\[user\] One.*\[user\] Two/);
});

Deno.test("goose resumes the session that hail named, and gives advice in chat mode", async () => {
  await using machine = new InProcessMachine();
  const output = {
    messages: [{ role: "assistant", content: [{ type: "text", text: "Honk" }] }],
    metadata: { status: "completed" },
  };
  machine.fake(`echo "$GOOSE_MODE $*" >>args; cat >prompt; echo '${JSON.stringify(output)}'`, {
    preset: "goose",
  });
  for (const message of ["One", "Two"]) assert.equal(await ask(machine, message, "--mode=advice"), "Honk");
  assert.match(
    machine.read("args"),
    /^chat .*--name (hail-\w+) --instructions -\nchat .*--name \1 --resume /,
  );
  assert.match(machine.read("prompt"), /You cannot consult/);
});

Deno.test("goose's running totals count once, and its own words in the model's place are no answer", async () => {
  await using machine = new InProcessMachine();
  machine.fake("cat >/dev/null; cat output", { preset: "goose" });
  const text = (role: string, text: string) => ({ role, content: [{ type: "text", text }] });
  const call = { status: "success", value: { name: "shell", arguments: { command: "ls" } } };
  const result = { status: "success", value: { content: [{ type: "text", text: "cart.ts" }] } };
  const work = [
    {
      role: "assistant",
      content: [{ type: "text", text: "Looking." }, { type: "toolRequest", id: "a", toolCall: call }],
    },
    { role: "user", content: [{ type: "toolResponse", id: "a", toolResult: result }] },
  ];
  const messages: object[] = [];
  const turn = async (added: object[], metadata: object = { status: "completed" }) => {
    messages.push(text("user", "Go"), ...added);
    machine.write("output", JSON.stringify({ messages, metadata }, null, 2));
    const { code, stdout, stderr } = await machine.hail(["fake", "Go", "--thread=t1", "--json"]);
    return { code, ...JSON.parse(stdout || stderr.trim().split("\n").at(-1)!) };
  };
  for (const n of [1, 2, 3]) {
    const totals = { status: "completed", input_tokens: n * 900, output_tokens: n * 100, cost_usd: n * 0.25 };
    const { reply, input_tokens, output_tokens, cost_usd } = await turn(
      [...work, text("assistant", "Honk")],
      totals,
    );
    assert.deepEqual([reply, input_tokens, output_tokens, cost_usd], ["Honk", 900, 100, 0.25]);
  }
  assert.equal(machine.query("SELECT 1 FROM events WHERE kind = 'tool_end' AND text = 'cart.ts'").length, 3);

  const own = (words: string) => [text("assistant", words)];
  const error = [{
    role: "assistant",
    content: [{ type: "error", kind: "other", message: "Rate limit exceeded" }],
  }];
  const limit =
    "I've reached the maximum number of actions I can do without user input. Would you like me to continue?";
  const endings = [
    await turn(own("Ran into this error: Request failed: no such model.")),
    await turn(own("Ran into this error: Rate limit exceeded: slow down.")),
    await turn(error, { status: "error" }),
    await turn(own("The model returned an empty response. Please resend your message to continue.")),
    await turn([...work, ...own(limit)]),
  ];
  assert.deepEqual(
    endings.map(({ code, outcome }) => `${code} ${outcome}`),
    ["4 failed", "75 limited", "75 limited", "6 failed", "4 out_of_turns"],
  );
  assert.equal(endings.at(-1).reply, "Looking.");
});

Deno.test("agy's SUCCESS is none after its own time limit, or with a denied tool", async () => {
  await using machine = new InProcessMachine();
  const cases = {
    cut: [{}, "[agy] print timeout after 5m0s with turn in progress; returning partial output", /5m0s/],
    blocked: [{ denied_actions: [{ action: "command", display_name: "RunCommand" }] }, "", /RunCommand/],
  } as const;
  for (const [outcome, [more, stderr, says]] of Object.entries(cases)) {
    const result = JSON.stringify({ status: "SUCCESS", response: "Half", ...more });
    machine.fake(`cat >/dev/null; echo '${result}'; echo '${stderr}' >&2`, { preset: "agy" });
    const { code, stdout } = await machine.hail(["fake", "x", "--json"]);
    assert.deepEqual([code, JSON.parse(stdout).outcome, JSON.parse(stdout).reply], [4, outcome, "Half"]);
    assert.match(stdout, says);
  }
});
