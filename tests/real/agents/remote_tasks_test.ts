import assert from "node:assert/strict";
import { gate, jsonLines, Machine } from "../../support/machine.ts";
import {
  KEPT_FOLDER,
  keptFolders,
  killEverything,
  startFarHost,
  untilNothingIsLeft,
} from "../../support/overnight.ts";
import { withPhone } from "../../support/permission_prompts.ts";
import { needs } from "../../support/programs.ts";
import { inTurn, REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";
import { send } from "../../support/tasks.ts";
import { until } from "../../support/waiting.ts";

for (const name of ["claude", "codex"] as const) {
  Deno.test(`real ${name} outlives hail and its link`, needs(name, "sshd"), async (t) => {
    await using machine = new Machine();
    const { far, link } = await startFarHost(machine);
    await far.spawn("git", ["init", "-q", "project"]).done;
    const model = { script: inTurn() };
    const { requests } = setUpRealAgent(name, far, (request) => model.script(request));
    const { answer } = await withPhone(machine, { preset: name, cwd: "~/project", host: "box" });
    const escalation = name === "codex" &&
      { sandbox_permissions: "require_escalated", justification: "It writes." };
    const outsideSandbox = (command: string) => {
      const step = REAL_AGENTS[name].shell(command);
      return { ...step, input: { ...step.input, ...escalation } };
    };
    const count = (where: string) => machine.query(`SELECT 1 FROM ${where}`).length;

    await t.step(
      "each prompt, answer and steer counts once, however often its worker is killed",
      async () => {
        model.script = inTurn(
          outsideSandbox(`echo 1 >>steps; chmod 600 steps; ${gate()}`),
          outsideSandbox("echo 2 >>steps; chmod 600 steps"),
        );
        const { id } = await send(machine, "peer", "Build it", "--permissions=ask");
        assert.match(await answer(/Allow/), /echo 1/);
        await until("the command runs", () => far.has("project/steps"));
        assert.equal((await machine.json(["steer", id, "Use TABS."]))[0].status, "delivered");
        link.takeDown();
        await killEverything(machine);
        assert.match(await machine.ok(["steer", id, "Use GREEN."]), /out of reach, so this is kept/);
        link.restore();
        const tail = machine.start(["tail", id, "--json"]);
        await until("the kept steer is delivered", () => count("steers WHERE state = 'taken'") === 2);
        tail.kill();
        await killEverything(machine);
        const clock = far.path(`${KEPT_FOLDER}/${keptFolders(far)[0]}/1/left`);
        const nextTick = async () => {
          const written = () => Deno.statSync(clock).mtime!.getTime();
          const before = written();
          await until("the host's clock ticks", () => written() !== before);
          return parseInt(Deno.readTextFileSync(clock));
        };
        // The timeout runs on while the agent works, and stands still at a prompt that no hail is there to answer.
        for (let i = 0; i < 3; i++) await nextTick();
        assert.ok(await nextTick() > await nextTick());
        far.write("go", "");
        await until("the clock stands still", async () => await nextTick() === await nextTick());
        const waiting = machine.start(["wait", id, "--json"]);
        assert.match(await answer(/Allow/), /echo 2/);
        link.cut();
        const [task] = jsonLines((await waiting.done).stdout);
        assert.deepEqual([task.outcome, task.result, task.warnings], ["answered", "Done.", undefined]);
        assert.deepEqual([far.lines("project/steps"), requests.length], [["1", "2"], 3]);
        for (const words of ["Build it", "Use TABS.", "Use GREEN."]) {
          assert.equal(requests.at(-1)!.body!.split(words).length, 2, words);
        }
        const kinds = ["tool_start", "tool_end", "permission", "prompt"];
        assert.deepEqual(kinds.map((kind) => count(`events WHERE kind = '${kind}'`)), [2, 2, 2, 2]);
        await untilNothingIsLeft(far);
      },
    );

    await t.step("a kept steer that comes too late for its turn is still given, once", async () => {
      model.script = inTurn(REAL_AGENTS[name].shell(`touch waits; ${gate("go3")}`));
      const { id } = await send(machine, "peer", "Paint it", "--permissions=full");
      await until("the command runs", () => far.has("project/waits"));
      link.takeDown();
      await killEverything(machine);
      assert.match(await machine.ok(["steer", id, "Use BLUE."]), /out of reach, so this is kept/);
      far.write("go3", "");
      const out = `${KEPT_FOLDER}/${keptFolders(far)[0]}/1/out`;
      await until("the turn is over", () => /"type":"result"|"turn\/completed"/.test(far.read(out)));
      link.restore();
      const [{ warnings }] = await machine.json(["wait", id]);
      const [, next] = /queued as its next turn: task (k-\w+)$/.exec(warnings.join("\n"))!;
      assert.equal(await machine.ok(["wait", next]), "Done.");
      assert.equal(requests.at(-1)!.body!.split("Use BLUE.").length, 2);
      await untilNothingIsLeft(far);
    });

    await t.step("a turn that ends while hail is dead is answered after the deadline", async () => {
      model.script = inTurn(REAL_AGENTS[name].shell(`touch begun; ${gate("go2")}`));
      const { id } = await send(machine, "peer", "Go on", "--permissions=full");
      await until("the command runs", () => far.has("project/begun"));
      await killEverything(machine);
      far.write("go2", "");
      const folder = `${KEPT_FOLDER}/${keptFolders(far)[0]}/1`;
      await until(
        "the turn is over",
        () => /"type":"result"|"turn\/completed"/.test(far.read(`${folder}/out`)),
      );
      // As hail would if the time were up, so that the test need not guess how long a turn takes.
      await far.spawn("sh", ["-c", `echo left -100 >"${folder}/events"`]).done;
      await until("the host has ended the agent", () => far.read(`${folder}/reports`).includes("stopped"));
      const [task] = await machine.json(["wait", id]);
      assert.deepEqual([task.outcome, task.result], ["answered", "Done."]);
      assert.deepEqual(task.changes.files.map(({ path }) => path), ["begun"]);
      await untilNothingIsLeft(far);
    });
  });
}
