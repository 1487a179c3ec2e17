import assert from "node:assert/strict";
import { answer, personAtTerminal, YES } from "../../../src/decisions/answering.ts";
import { questionDraft } from "../../../src/decisions/agent_question.ts";
import { HubMachine } from "../../support/live/scripted_hub.ts";
import { idOf, openQuestions } from "../../support/questions.ts";
import { until } from "../../support/waiting.ts";

const SHARED = { live: { share: true } };
const NEVER = new AbortController().signal;

Deno.test("an edit is a decision with its diff, and the session needs you until it is answered", async () => {
  await using machine = await HubMachine.start(SHARED);
  const { reports, row } = await machine.join({ status: "busy" });
  const details = JSON.stringify({ file_path: "prices.txt", old_string: "tea 2\n", new_string: "tea 3\n" });
  const allowed = reports.askPermission({ tool: "Edit", details }, NEVER);
  const id = await idOf(machine, "shop/claude: Allow Edit?");
  assert.match(JSON.stringify(await openQuestions(machine)), /prices\.txt\\n> -tea 2\\n> \+tea 3/);
  assert.equal(row().state, "waiting");
  assert.equal(answer(machine.daemon.hub.journal, id, YES, personAtTerminal()), undefined);
  assert.deepEqual([await allowed, row().state], [true, "busy"]);
});

Deno.test("a question or a plan takes an option or the person's own words, or is declined", async () => {
  await using machine = await HubMachine.start(SHARED);
  const { reports } = await machine.join({ status: "waiting" });
  const options = [{ label: "Approve" }, { label: "Keep planning", description: "Nothing is changed" }];
  for (
    const [flag, given] of [
      ["--choice=2", "Keep planning"],
      ["--choice=approve", "Approve"],
      ["--text=Leave out 2", "Leave out 2"],
      ["--decline", false],
    ] as const
  ) {
    const answered = reports.askQuestion({ title: "Go ahead?", body: "1. Test\n2. Deploy", options }, NEVER);
    const id = await idOf(machine, "shop/claude: Go ahead?");
    assert.match(JSON.stringify(await openQuestions(machine)), /2\. Deploy/);
    await machine.ok(["human", "answer", id, flag]);
    assert.equal(await answered, given);
  }
});

Deno.test("options that are too many for buttons are all listed", () => {
  const options = Array.from({ length: 40 }, (_, i) => ({ label: `Table ${i + 1}` }));
  const { body, choices } = questionDraft({ title: "Which?", options }, { agent: "claude" });
  assert.deepEqual([choices.length, body.split("\n")], [25, options.map(({ label }) => `- ${label}`)]);
});

Deno.test("a dialog that closes, or whose session is unshared or gone, is withdrawn with no answer", async () => {
  await using machine = await HubMachine.start(SHARED);
  for (const id of ["closed", "unshared", "gone"]) {
    const { reports } = await machine.join({ id, status: "waiting" });
    const closed = new AbortController();
    const answers = Promise.all([
      reports.askPermission({ tool: "Bash", details: "rm -r build" }, closed.signal),
      reports.askQuestion({ title: "Which?", options: [{ label: "This" }] }, closed.signal),
    ]);
    await until("both are open", async () => (await openQuestions(machine)).length === 2);
    if (id === "closed") closed.abort();
    else if (id === "unshared") reports.choose(false);
    else reports.leave("offline");
    assert.deepEqual([await answers, await openQuestions(machine)], [[undefined, undefined], []]);
  }
});

Deno.test("a dialog that opens while the person is afk is asked once they are back", async () => {
  await using machine = await HubMachine.start(SHARED);
  const { reports, row } = await machine.join({ status: "busy" });
  await machine.ok(["human", "afk"]);
  const allowed = reports.askPermission({ tool: "Bash", details: "make" }, NEVER);
  assert.deepEqual([await openQuestions(machine), row().state], [[], "waiting"]);
  await machine.ok(["human", "here"]);
  await machine.ok(["human", "answer", await idOf(machine), "--decline"]);
  assert.equal(await allowed, false);
});
