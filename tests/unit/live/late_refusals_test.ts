import assert from "node:assert/strict";
import { CodexError } from "../../../src/agents/readers/codex_rpc.ts";
import { ClaudeSession } from "../../../src/live/drivers/claude/session.ts";
import { CodexPrompts } from "../../../src/live/drivers/codex/prompts.ts";
import { SYSTEM_CLOCK } from "../../../src/runner/system_clock.ts";
import { HubMachine } from "../../support/live/scripted_hub.ts";

Deno.test("a prompt that Claude Code takes and refuses in one report is said not to have run", async () => {
  await using machine = await HubMachine.start();
  const { hub } = machine.daemon;
  const joining = {
    conversation: "c",
    pid: Deno.pid,
    started: "1",
    dir: "shop",
    status: "idle",
    share: true,
  };
  const session = new ClaudeSession(joining, hub, SYSTEM_CLOCK);
  const [{ id }] = machine.query("SELECT id FROM live_sessions");
  const sending = hub.prompt(id, { id: "p", text: "Deploy.", ifBusy: "queue", isPersons: true });
  assert.equal((await session.nextOrders(0))[0].text, "Deploy.");
  const verdicts = [{ id: "p" }, { id: "p", refusal: { isBusy: false, reason: "a hook blocked it" } }];
  session.take({ link: "", round: 0, status: "idle", verdicts, hasExited: false });
  await sending;
  assert.match(
    JSON.stringify(machine.query("SELECT * FROM events")),
    /did not run the prompt: a hook blocked it/,
  );
});

Deno.test("a queued prompt that Codex refuses does not hold up those behind it", async () => {
  const log: string[] = [];
  const thread = {
    isBusy: true,
    reports: { promptFailed: (id, reason) => log.push(`${id}: ${reason}`) },
    hasEnded: () => false,
    request(_, { toolOutput: { output } }) {
      if (output.includes("long")) return Promise.reject(new CodexError("turn/start", "too long"));
      log.push(output.split("\n").at(-1));
      return Promise.resolve({ turn: { id: "t" } });
    },
  };
  const prompts = new CodexPrompts(thread);
  for (const id of ["long", "second", "third"]) {
    await prompts.send({ id, text: id, ifBusy: "queue", isPersons: false });
  }
  thread.isBusy = false;
  await prompts.afterTurn({ status: "completed" });
  assert.deepEqual(log, ["long: too long", "second"]);
});

Deno.test("whoever prompts an idle session hears of a refusal that follows its acceptance", async () => {
  await using machine = await HubMachine.start({ live: { share: true } });
  const { id, reports, nextPrompt, takePrompt, finish } = await machine.join();
  const refusal = /shop\/claude did not run the prompt: it has no key/;
  for (const flags of [[], ["--queue"]]) {
    const steering = machine.fails(6, ["steer", "live:shop/claude", "Deploy", ...flags], refusal);
    const prompt = await nextPrompt();
    // As OpenCode is while it hands the prompt over.
    reports.status("busy");
    reports.promptFailed(prompt.id, "it has no key");
    reports.status("idle");
    await steering;
  }

  // As the page sends it. One that did not run can be sent again, and one that did is not.
  const send = () =>
    machine.daemon.hub.prompt(id, { text: "Go", ref: "r", ifBusy: "refuse", isPersons: true });
  const refused = assert.rejects(send(), refusal);
  reports.promptFailed((await nextPrompt()).id, "it has no key");
  await refused;
  await Promise.all([send(), takePrompt()]);
  finish("Gone");
  await send();

  const lost = machine.ok(["steer", "live:shop/claude", "Perhaps"]);
  assert.equal((await nextPrompt()).text, "Perhaps");
  reports.leave("offline");
  assert.equal(await lost, "shop/claude has taken the prompt.");
});
