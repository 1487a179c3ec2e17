// Sessions of one program in one folder, none of them shared: only the one that waits for the person needs them.

import assert from "node:assert/strict";
import { shellCommand } from "../../../src/base/text/shell_quote.ts";
import { claude, openLiveClaude, setUpInteractiveClaude } from "../../support/live/claude.ts";
import { codex, installLiveCodex, openLiveCodex } from "../../support/live/codex.ts";
import { CuedModel } from "../../support/live/cued_model.ts";
import type { ProgramTerminal } from "../../support/live/program.ts";
import { HAIL, Machine } from "../../support/machine.ts";
import type { Step } from "../../support/model_server.ts";
import { needs } from "../../support/programs.ts";
import { idOf } from "../../support/questions.ts";
import { REAL_AGENTS } from "../../support/real_agents.ts";
import { until } from "../../support/waiting.ts";

const ASK = `${shellCommand([HAIL])} human ask -t Deploy -m Now`;
const tool = (name: string, input: object) => REAL_AGENTS.claude.mcp("hail", name, input);
const BY_TOOL = tool("hail_ask_human", { title: "Deploy" });
const FORM = /Run exactly this/;
const CONSULTATION = tool("hail_ask", { agent: "fake", message: "Shall we?" });

/** After a failure, the later steps would only wait out their limits. */
async function step(test: Deno.TestContext, name: string, run: () => Promise<void>) {
  assert.ok(await test.step(name, run));
}

/** Opens two terminals, and keeps the first busy. Codex's daemon is then a child of the one that does not ask. */
async function openPair(
  machine: Machine,
  model: CuedModel,
  open: (name: string) => Promise<ProgramTerminal>,
) {
  await machine.ok(["daemon", "start"]);
  const states = async () =>
    (await machine.json(["sessions"])).sort((a, b) => a.name.localeCompare(b.name))
      .map(({ state }) => state).join();
  const reach = (wanted: string) =>
    until(`they are ${wanted}`, async () => await states() === wanted)
      .catch(async (cause) => Promise.reject(new Error(`They are ${await states()}`, { cause })));
  await (await open("bystander")).enter(model.heldCue("at work").prompt);
  await reach("busy");
  const terminal = await open("asker");

  /** Has the second terminal take a step that asks the person. */
  async function asks(call: Step, allow?: () => Promise<unknown>) {
    const cue = model.cue("ask", call);
    await terminal.enter(cue.prompt);
    await allow?.();
    const id = await idOf(machine, "Deploy");
    await until("the second needs you", async () => {
      const { stderr } = await machine.hail(["sessions"]);
      return stderr.includes(`-2 needs you: hail human answer ${id}`);
    });
    assert.equal(await states(), "busy,waiting");
    await machine.ok(["human", "answer", id, "--text=Yes"]);
    await terminal.shows(new RegExp(cue.reply));
    await reach("busy,idle");
  }
  return { terminal, asks, reach };
}

Deno.test("of two Claude Codes, the one that asks needs you", needs("claude", "tmux"), async (test) => {
  await using machine = new Machine();
  machine.fake(ASK, {}, { human: { transports: ["local"] } });
  const model = new CuedModel();
  setUpInteractiveClaude(machine, model.script);
  await machine.ok(["install", "claude-code"]);
  const open = (name: string) => openLiveClaude(machine, name, "--allowedTools=Bash");
  const { terminal, asks, reach } = await openPair(machine, model, open);

  await step(test, "through the tool", () => asks(BY_TOOL));
  await step(test, "through its shell", () => asks(claude.shell(ASK)));
  const subagent = (call: Step): Step => ({
    tool: "Agent",
    input: { description: "errand", prompt: model.cue("errand", call).prompt, run_in_background: true },
  });
  await step(test, "through a background subagent, after its own turn", () => {
    return asks(subagent(BY_TOOL), () => terminal.shows(/Waiting for 1 background agent/));
  });

  const live = "live:home/claude-2";
  const approvals = () => machine.json(["approvals"]);
  await step(test, "through its background subagents' forms, which outlast a later turn", async () => {
    await machine.ok(["sessions", "share", "home/claude-2"]);
    const errands = ["cache", "logs", "table"].map((what) =>
      subagent(
        tool("hail_ask", { agent: "fake", message: `Look.\nThink.\nDrop the ${what}.`, mode: "execute" }),
      )
    );
    const cue = model.cue("delegate", ...errands);
    await terminal.enter(cue.prompt);
    await terminal.shows(FORM);
    await until("all three ask", async () => (await approvals()).length === 3);
    await until(
      "its turn is over",
      () => machine.query(`SELECT 1 FROM events WHERE text = '${cue.reply}'`)[0],
    );
    const later = model.cue("later");
    assert.equal(await machine.ok([live, later.prompt]), later.reply);
    await reach("busy,waiting");
    assert.match(await machine.ok(["stop", live]), /^No turn runs.* needs you.*hail approve a-/);
    assert.equal((await approvals()).length, 3);
  });
  await step(test, "until the last is answered, each under its own request", async () => {
    /** Waits for a form other than `last`, and checks what is printed nearest above it. */
    async function openForm(last?: string) {
      const screen = await terminal.shows(new RegExp(`${FORM.source}[^]*hail approvals (?!${last})a-`));
      const [, id] = new RegExp(`${FORM.source}[^]*hail approvals (a-\\w+)`).exec(screen)!;
      const [, printed, thread] = /^[^]*(a-\w+) Thread: (t-\w+)/.exec(screen) ?? [];
      assert.equal(printed, id, screen);
      assert.ok((await machine.ok(["approvals", id])).includes(thread), screen);
      return id;
    }
    const first = await openForm();
    const [unseen, second] = (await approvals()).map(({ id }) => id).filter((id) => id !== first);
    for (const id of [unseen, first]) await machine.ok(["reject", id]);
    assert.equal(await openForm(first), second);
    assert.ok(!(await terminal.text()).includes(unseen));
    await machine.ok(["reject", second]);
    await reach("busy,idle");
  });
  await step(test, "through an agent that it consults, after /clear", async () => {
    await terminal.enter("/clear");
    await until("the screen is clear", async () => !(await terminal.text()).includes("Reply"));
    await asks(CONSULTATION);
  });
});

Deno.test("of two Codexes, the one that asks needs you", needs("codex", "tmux"), async (test) => {
  await using machine = new Machine();
  machine.fake(ASK, {}, { human: { transports: ["local"] } });
  const model = new CuedModel(codex.isSideRequest);
  installLiveCodex(machine, model.script);
  await machine.ok(["install", "codex"]);
  const { terminal, asks, reach } = await openPair(machine, model, (name) => openLiveCodex(machine, name));

  // A key that comes as the dialog opens may be passed over.
  async function allow() {
    await terminal.shows(codex.dialog);
    const isGone = async () => !codex.dialog.test(await terminal.text());
    await until("it is allowed", async () => {
      await codex.allow(terminal);
      return await until("the dialog has gone", isGone, 5000).catch(() => false);
    });
  }

  await step(test, "through its shell", () => asks(codex.shell(ASK), allow));
  await step(test, "through the tool", () => asks(BY_TOOL));
  await step(test, "through an agent that it consults", () => asks(CONSULTATION));
  await step(test, "and a stop ends the approval that it asked for", async () => {
    const request = { agent: "fake", message: "Delete the cache", mode: "execute" };
    await machine.ok(["sessions", "share", "home/codex"]);
    await machine.ok(["sessions", "share", "home/codex-2"]);
    await terminal.enter(model.cue("approval", tool("hail_ask", request)).prompt);
    await terminal.shows(FORM);
    await machine.ok(["stop", "live:home/codex"]);
    assert.equal((await machine.json(["approvals"])).length, 1);
    await machine.ok(["stop", "live:home/codex-2"]);
    assert.deepEqual(await machine.json(["approvals"]), []);
    await reach("idle,idle");
  });
});
