import assert from "node:assert/strict";
import { TURN_STOPPED } from "../../../src/base/event.ts";
import { HubMachine } from "../../support/live/scripted_hub.ts";

Deno.test("the recap tells how each shared session's last turn went, also once its terminal is closed", async () => {
  await using machine = await HubMachine.start({ live: { share: true } });
  const working = async (prompt: string, found: object) => {
    const session = await machine.join(found);
    session.begin(prompt);
    return session;
  };
  (await working("Last night's", { id: "0123456789", instance: "one" })).finish("All is mended.");
  await working("This morning's", { id: "cleared", instance: "one" });
  (await working("Closed early", { id: "closed", program: "codex" })).reports.leave("ended");
  const refused = await working("Over the limit", { id: "refused", program: "opencode" });
  refused.finish("Usage limit", false);
  refused.reports.leave("ended");
  const stopped = await working("Enough", { id: "stopped", dir: machine.path("blog") });
  stopped.finish(TURN_STOPPED, false);
  stopped.reports.status("idle");
  (await working("Private", { id: "private", program: "pi", share: false })).finish("Secret");
  await machine.join({ id: "unused" });

  const [recap] = await machine.json(["recap"]);
  const rows = (section: string) =>
    recap[section].map(({ state, title, next }) => `${state}: ${title}: ${next}`).sort();
  assert.deepEqual(["waiting", "failed", "finished", "running"].map(rows), [
    [],
    [
      "cut off: shop/codex · Closed early: hail attach shop/codex",
      "no answer: shop/opencode · Over the limit: hail attach shop/opencode",
      "stopped: blog/claude · Enough: hail attach blog/claude",
    ],
    ["finished: shop/claude · Last night's: hail attach 0123456789"],
    ["running: shop/claude · This morning's: hail attach shop/claude"],
  ]);
  assert.match(await machine.ok(["attach", "0123456789"]), /All is mended/);
  assert.deepEqual((await machine.json(["recap", "--since", "0s"]))[0].finished, []);
});
