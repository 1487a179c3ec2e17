import assert from "node:assert/strict";
import { skippingClock, speedUpClock } from "../../support/clock.ts";
import { questionTimes } from "../../support/journal_rows.ts";
import { gate, jsonLines, Machine } from "../../support/machine.ts";
import { withPhone } from "../../support/permission_prompts.ts";
import { endsWith, openTitles } from "../../support/questions.ts";
import { until } from "../../support/waiting.ts";

const say = (event: object) => `printf '%s\\n' '${JSON.stringify(event)}'`;
const RESULT = say({ type: "result", subtype: "success", result: "Done." });
const prompt = (request_id: string) =>
  say({
    type: "control_request",
    request_id,
    request: {
      subtype: "can_use_tool",
      tool_name: "Bash",
      input: { command: `touch ${request_id}` },
      permission_suggestions: [{ type: "setMode", mode: "acceptEdits", destination: "session" }],
    },
  });

/** A Claude Code in sh that reads its message and runs `steps`, in which `take` reads an answer. */
async function scriptedClaude(machine: Machine, steps: string[], tables = {}) {
  const bin = machine.script(
    "peer",
    `echo $$ >"$HOME/peer.pid"
take() { IFS= read -r line && printf '%s\\n' "$line" >>"$HOME/received"; }
read -r message
${say({ type: "system", subtype: "init" })}
${steps.join("\n")}`,
  );
  const phone = await withPhone(machine, { preset: "claude", bin, permissions: "ask" }, tables);
  const responses = () => jsonLines(machine.lines("received").join("\n")).map(({ response }) => response);
  return { ...phone, responses };
}

Deno.test("a prompt that nobody answers is denied", async () => {
  await using machine = new Machine();
  const { responses } = await scriptedClaude(machine, [prompt("a"), "take", RESULT], {
    human: { approval_timeout: "1s" },
  });
  await endsWith(
    machine.start(["peer", "x"]),
    4,
    "Done.\n",
    /blocked. It was denied: Bash. The person did not answer/,
  );
  assert.equal(responses()[0].response.behavior, "deny");
});

Deno.test("waiting for the person counts neither toward the timeout nor as lingering", async () => {
  await using machine = new Machine();
  // A background task asks, and the main turn ends meanwhile.
  const { question, telegram, responses } = await scriptedClaude(machine, [
    prompt("a"),
    RESULT,
    "take",
    "take; :",
  ]);
  const hail = machine.start(["peer", "x", "--timeout=2"]);
  const message = await question();
  await until(
    "both limits have passed",
    () => questionTimes(machine)[0].created < Date.now() / 1000 - 3,
  );
  telegram.tap(message, "Allow");
  await endsWith(hail, 0, "Done.\n");
  assert.deepEqual(responses(), [{
    request_id: "a",
    subtype: "success",
    response: { behavior: "allow", updatedInput: { command: "touch a" } },
  }]);
});

Deno.test("the clock runs again after the answer", async () => {
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  const { answer, responses } = await scriptedClaude(machine, [prompt("a"), "take", "take"]);
  const hail = machine.start(["peer", "x", "--timeout=2"]);
  await answer(/Allow/);
  await until("the agent has its answer", () => responses().length);
  clock.advance(2);
  await endsWith(hail, 75, "", /timed out after 2 s/);
});

Deno.test("a question is withdrawn when the program takes its prompt back, or ends", async () => {
  await using machine = new Machine();
  const { question, telegram, responses } = await scriptedClaude(machine, [
    prompt("a"),
    gate("cancel"),
    say({ type: "control_cancel_request", request_id: "a" }),
    say({ type: "control_request", request_id: "b", request: { subtype: "hook_callback" } }),
    "take",
    prompt("c"),
    gate("end"),
    RESULT,
  ]);
  const hail = machine.start(["peer", "x"]);
  for (const step of ["cancel", "end"]) {
    const message = await question();
    machine.write(step, "");
    await until("its buttons are gone", () => telegram.buttons(message).length === 0);
  }
  await endsWith(hail, 0, "Done.\n");
  assert.deepEqual(responses().map(({ request_id, subtype }) => [request_id, subtype]), [["b", "error"]]);
});

Deno.test("an interrupt withdraws the question", async () => {
  await using machine = new Machine();
  const { question } = await scriptedClaude(machine, [prompt("a"), "take"]);
  const hail = machine.start(["peer", "x"]);
  await question();
  hail.kill("SIGINT");
  assert.deepEqual([(await hail.done).code, await openTitles(machine)], [130, []]);
  assert.deepEqual(jsonLines(machine.read("received")).map(({ request }) => request.subtype), ["interrupt"]);
});

Deno.test("the report of denied tools is short and clean", async () => {
  await using machine = new Machine();
  const permission_denials = Array.from(
    { length: 50 },
    (_, i) => ({ tool_name: `\x1b[31mT${i}\n${"x".repeat(500)}` }),
  );
  machine.fake(say({ type: "result", result: "Done.", permission_denials }), { preset: "claude" });
  const { stderr } = await machine.hail(["fake", "x"]);
  assert.match(stderr, /denied: T0 x+…, T1 /);
  assert.ok(stderr.length < 1500 && !stderr.includes("\x1b"), stderr);
});

Deno.test("a denial on stderr is reported though the program stays after its result", async () => {
  await using machine = new Machine();
  await speedUpClock(machine);
  const item = { type: "agent_message", text: "Done." };
  const events = [{ type: "thread.started" }, { type: "item.completed", item }, { type: "turn.completed" }];
  const log = "echo '12:00 ERROR codex_core: error=patch rejected' >&2";
  machine.fake([log, ...events.map(say), "sleep 300"].join("\n"), { parser: "codex" });
  await endsWith(machine.start(["fake", "x"]), 4, "Done.\n", /denied: apply_patch/);
});
