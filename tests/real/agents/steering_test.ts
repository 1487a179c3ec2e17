// Long: scripts/check starts this file early.

import assert from "node:assert/strict";
import { gate, Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { inTurn, REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";
import { openScreen } from "../../support/screen.ts";
import { startSshd } from "../../support/sshd.ts";
import { send } from "../../support/tasks.ts";
import { openTui } from "../../support/tui.ts";
import { isAlive, until } from "../../support/waiting.ts";

/** A command that Codex runs outside its sandbox only if it asks for that. */
function outsideSandbox(name: "claude" | "codex", command: string) {
  const step = REAL_AGENTS[name].shell(command);
  const escalation = { sandbox_permissions: "require_escalated", justification: "It writes a file." };
  return name === "codex" ? { ...step, input: { ...step.input, ...escalation } } : step;
}

async function start(name: "claude" | "codex", machine: Machine, isRemote: boolean) {
  const host = isRemote ? (await startSshd(machine)).far : machine;
  host.write("project/file", "");
  const model = { script: inTurn() };
  const { requests } = setUpRealAgent(name, host, (request) => model.script(request));
  machine.configure({ agents: { peer: { preset: name, cwd: "~/project", ...isRemote && { host: "box" } } } });
  return { host, model, requests };
}

for (const name of ["claude", "codex"] as const) {
  for (const where of ["here", "over SSH"]) {
    Deno.test(
      `real ${name} ${where} is watched, steered, cancelled, and allowed a command at the terminal`,
      needs(name, "tmux", "sshd"),
      async (t) => {
        await using machine = new Machine();
        const { host, model, requests } = await start(name, machine, where !== "here");
        const { shell } = REAL_AGENTS[name];

        await t.step(
          "tail shows the running command, and a steer reaches the model in that turn",
          async () => {
            model.script = inTurn(shell(`touch started; ${gate()}`));
            const { id, thread } = await send(machine, "peer", "Build it", "--permissions=full");
            const tail = machine.start(["tail", id]);
            await until(
              "tail shows the command",
              () => /touch started; until/.test(tail.soFar.stdout + tail.soFar.stderr),
            );
            const [steered] = await machine.json(["steer", id, "/clear is no command. Use TABS."]);
            assert.deepEqual(steered, { agent: "peer", thread, status: "delivered", task: id });
            host.write("go", "");
            assert.equal(await machine.ok(["wait", id]), "Done.");
            assert.equal(requests.length, 2);
            assert.equal(requests[1].body!.split("/clear is no command. Use TABS.").length, 2);
            assert.deepEqual(
              (await machine.json(["thread", thread])).map(({ kind }) => kind),
              ["ask", "steer", "reply"],
            );
            assert.deepEqual(
              (await machine.json(["audit"])).map(({ event }) => event),
              ["started", "steered", "completed"],
            );
            assert.equal((await tail.done).code, 0);
          },
        );

        await t.step("a cancel leaves no shell command running, and keeps the tokens", async () => {
          model.script = inTurn(shell(`sh -c 'echo $$ >"$HOME/command.pid"; exec sleep 300'`));
          const { id, thread } = await send(machine, "peer", "Wait", "--permissions=full");
          const pid = await host.pid("command");
          const [{ outcome }] = await machine.json(["cancel", id]);
          assert.deepEqual([outcome, isAlive(pid)], ["cancelled", false]);
          const [{ threads }] = await machine.json(["usage"]);
          assert.equal(threads.find((each) => each.thread === thread).input_tokens, 10);
        });

        await t.step(
          "prompts are answered at the terminal: no, once, and for the rest of the call",
          async () => {
            const files = ["no", "once", "rest", "unasked"];
            model.script = inTurn(
              ...files.map((file) => outsideSandbox(name, `touch ${file} && chmod 600 ${file}`)),
            );
            const screen = await openScreen(machine, ["peer", "Write them"]);
            for (const [file, key] of [["no", "no, use TABS"], ["once", "y"], ["rest", "a"]]) {
              await screen.shows(
                new RegExp(
                  `> command: .*touch ${file} [^]*for the rest of this call, n .reason. = no: \\s*$`,
                ),
              );
              await screen.press(key, "Enter");
            }
            assert.match(await screen.shows(/exit=/), /Done\.[^]*exit=0/);
            assert.deepEqual(files.filter((file) => host.has(`project/${file}`)), [
              "once",
              "rest",
              "unasked",
            ]);
            assert.match(requests.at(-4)!.body!, /use TABS/);
          },
        );

        if (where !== "here") return;
        await t.step("Ctrl-C at a prompt is no denial", async () => {
          model.script = inTurn(outsideSandbox(name, "touch never && chmod 600 never"));
          const screen = await openScreen(machine, ["peer", "Write it"]);
          await screen.shows(/wants to use Bash[^]*= no: /);
          await screen.press("C-c");
          assert.doesNotMatch(await screen.shows(/exit=130/), /denied|blocked/);
          assert.ok(!host.has("project/never"));
        });
      },
    );
  }
}

Deno.test(
  "real claude's question is asked at the terminal, with its options",
  needs("claude", "tmux"),
  async () => {
    await using machine = new Machine();
    const { model, requests } = await start("claude", machine, false);
    const options = [{ label: "Postgres", description: "A server" }, {
      label: "SQLite",
      description: "One file",
    }];
    const questions = [false, true].map((multiSelect) => ({
      question: multiSelect ? "Which to test?" : "Which database?",
      header: "Database",
      multiSelect,
      options,
    }));
    model.script = inTurn({ tool: "AskUserQuestion", input: { questions } });
    const screen = await openScreen(machine, ["peer", "Add storage"]);
    await screen.shows(/Which database\?\n +1\. Postgres: A server\n +2\. SQLite: One file\nType a number/);
    await screen.press("2", "Enter");
    await screen.shows(/Which to test\?[^]*Type numbers/);
    await screen.press("1, 2", "Enter");
    await screen.shows(/exit=0/);
    assert.match(requests[1].toolResults[0], /database\?"="SQLite".*test\?"="Postgres, SQLite"/);
  },
);

Deno.test("real claude is steered from the keyboard screen", needs("claude", "tmux"), async () => {
  await using machine = new Machine();
  const { model, requests } = await start("claude", machine, false);
  model.script = inTurn(REAL_AGENTS.claude.shell(`touch started; ${gate()}`));
  const { id } = await send(machine, "peer", "Build it", "--permissions=full");
  await until("the command runs", () => machine.has("project/started"));
  const tui = await openTui(machine);
  await tui.shows(/Build it/);
  await tui.press("Enter");
  await tui.shows(/t steer/);
  await tui.press("t");
  await tui.shows(/Steer the working agent/);
  await tui.type("Use TABS.");
  await tui.press("Enter");
  await tui.shows(/gets this at its next step/);
  machine.write("go", "");
  await machine.ok(["wait", id]);
  assert.match(requests[1].body!, /Use TABS\./);
});
