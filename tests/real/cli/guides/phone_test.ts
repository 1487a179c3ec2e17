// Long: a browser, and Claude Code in a terminal.

import assert from "node:assert/strict";
import { idIn, openGuide, readPage, setUpNewUser } from "../../../support/guides.ts";
import { Machine } from "../../../support/machine.ts";
import { needs } from "../../../support/programs.ts";
import { button, follow, openPhone } from "../../../support/browser.ts";
import { skipFirstStart } from "../../../support/live/claude.ts";
import { openTerminal } from "../../../support/screen.ts";
import { BOT_TOKEN, FakeTelegram } from "../../../support/telegram/fake.ts";
import { until } from "../../../support/waiting.ts";

Deno.test(
  "the guide to the phone works as written",
  needs("claude", "codex", "chromium", "tmux"),
  async () => {
    await using machine = new Machine();
    const { claude, codex } = await setUpNewUser(machine);
    const telegram = await new FakeTelegram().start();
    machine.defer(() => telegram[Symbol.asyncDispose]());
    machine.env.HITL_TELEGRAM_API_BASE = telegram.url;
    // The browser's https proxy stands in for Tailscale Serve, so this only notes the port.
    machine.script("tailscale", '[ "$1 $2 $#" = "serve --bg 3" ] && echo "$3" >~/served');
    const guide = await openGuide(machine, readPage("docs/guides/phone.md"));
    const { run, ids } = guide;
    const page = await openPhone(machine);

    // This takes the default port, which is free in the suite's network namespace.
    await run("tailscale serve");
    await guide.start("hail pair");
    await guide.shows(/Type yes or no/);
    await guide.press("yes", "Enter");
    await page.goto(/https\S+#pair=\S+/.exec(await guide.shows(/It works once/))![0]);
    await button(page, "Pair").click();
    assert.match(await guide.output(), /is paired/);
    const [daemon] = await machine.json(["daemon", "status"]);
    assert.deepEqual([new URL(daemon.page).port], machine.lines("served"));

    claude.will(claude.write("LICENSE", "MIT\n"), "Added MIT.");
    ids.TASK = idIn(await run("hail send claude"), "k");
    const prompt = page.getByRole("article").filter({ hasText: "LICENSE" });
    await button(prompt, "Allow").waitFor({ timeout: 90_000 });
    assert.ok(!machine.has("shop/LICENSE"));
    await button(prompt, "Allow").click();
    assert.match(await run("hail wait"), /Added MIT\./);
    assert.equal(machine.read("shop/LICENSE"), "MIT\n");

    await guide.start("hail install all");
    await guide.shows(/Let your agents consult/);
    await guide.press("n");
    await guide.output();
    skipFirstStart(machine, machine.path("shop"));
    const own = await openTerminal(machine, ["sh", "-c", "echo $$ >~/own.pid; exec claude"], "0", "cd shop;");
    await own.shows(/❯/);
    await until("the session is known", async () => (await machine.ok(["sessions"])).includes("shop/claude"));
    assert.match(await run("hail sessions"), /shop\/claude/);
    await run("hail sessions share");
    claude.will("Nothing is left to do.");
    await follow(page, "Sessions");
    await page.getByRole("link", { name: /shop/ }).click();
    await page.getByRole("textbox").fill("What is left?");
    await button(page, "Send").click();
    await page.getByRole("log").getByText("Nothing is left to do.").waitFor();
    await own.shows(/What is left\?[^]*Nothing is left to do\./);

    await guide.start("hail human setup");
    await guide.shows(/Where should questions reach you/);
    await guide.press("Enter");
    await guide.shows(/Paste the bot's token/);
    await guide.press(BOT_TOKEN, "Enter");
    telegram.type(`/start ${/\?start=(\w+) /.exec(await guide.shows(/\?start=\w+ /))![1]}`);
    telegram.tap(await telegram.post(/Can you read this/), "Yes");
    assert.match(await guide.output(), /It works/);

    await run("hail human away");
    machine.write("shop/old.log", "");
    codex.will(codex.shell("rm old.log"), "Deleted 1 log.");
    await guide.start("hail codex --mode execute");
    const request = await telegram.post(/Delete the old logs/);
    assert.equal(codex.requests().length, 0);
    telegram.tap(request, "Approve");
    assert.match(await guide.output(), /Deleted 1 log\./);
    assert.ok(!machine.has("shop/old.log"));
    guide.assertFinished();
  },
);
