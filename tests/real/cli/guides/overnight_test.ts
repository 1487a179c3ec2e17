import assert from "node:assert/strict";
import { holds, idIn, inShop, openGuide, readPage, setUpNewUser, startVps } from "../../../support/guides.ts";
import { Machine } from "../../../support/machine.ts";
import { needs } from "../../../support/programs.ts";
import { signal, until, untilGone } from "../../../support/waiting.ts";

Deno.test(
  "the guide to a night on a VPS works as written, with the laptop off",
  needs("claude", "codex", "sshd", "tmux"),
  async () => {
    await using machine = new Machine();
    await setUpNewUser(machine);
    const { far, farClaude, masters } = await startVps(machine);
    const { run, ids, assertFinished } = await openGuide(machine, readPage("docs/guides/overnight.md"));

    await run("ssh my-vps");
    assert.match(await run("hail add vps"), /Added vps/);
    const report = await run("hail doctor");
    for (const name of ["claude", "codex", "vps"]) assert.match(report, new RegExp(`^ok +${name}\\b`, "m"));
    assert.equal(farClaude.requests().length, 0);

    const [steered, lidClosed] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    farClaude.will(
      () => steered.promise.then(() => farClaude.shell("ls src")),
      () => lidClosed.promise.then(() => farClaude.shell("echo '// checked' >>src/bounds.h && make test")),
      "Ported them all.",
    );
    ids.TASK = idIn(await run("hail send vps"), "k");
    await until("the agent is at work", () => farClaude.requests().length === 1, 90_000);
    assert.match(await run("hail status"), /working/);
    await run("hail steer");
    steered.resolve();
    await until("the agent has taken a step", () => farClaude.requests().length === 2);

    const laptop = [machine.ownerOf(ids.TASK), ...await masters()];
    for (const pid of laptop) signal(pid, "SIGKILL");
    await untilGone(...laptop);
    lidClosed.resolve();
    const last = await until("the agent has worked on alone", () => farClaude.requests()[2]);
    holds(last.toolResults.at(-1)!, "All tests pass");
    holds(last.body!, "Keep the old test names");

    assert.match(await run("hail recap"), /vps .*Port the tests/);
    assert.match(await run("hail wait"), /Ported them all\.[^]*check passed/);
    assert.match(await run("hail diff"), /^\+\/\/ checked/m);
    await run("hail apply");
    assert.equal(
      await inShop(machine, "git status --short; cat src/bounds.h"),
      "?? src/bounds.h\n// checked\n",
    );
    assert.ok(!far.has("shop/src/bounds.h"));
    assertFinished();
  },
);
