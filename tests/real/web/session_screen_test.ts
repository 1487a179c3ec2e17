import assert from "node:assert/strict";
import { button, follow, isTooWide, pairPhone, transcript } from "../../support/browser.ts";
import { ageEvents, storedTranscript } from "../../support/journal_rows.ts";
import { claude } from "../../support/live/claude.ts";
import { shareClaude } from "../../support/live/shared_claude.ts";
import { said, startSession } from "../../support/live_session.ts";
import { Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { until } from "../../support/waiting.ts";

Deno.test(
  "real Claude Code's steps open on the phone, which steers, queues for and stops it, follows it past /clear, and pages back",
  needs("claude", "chromium", "tmux"),
  async () => {
    await using machine = new Machine();
    const source = Array.from({ length: 400 }, (_, i) => `export const price${i} = ${i};\n`).join("");
    const file = machine.write("cart.ts", source);
    const [page, { model, terminal, name }] = await Promise.all([pairPhone(machine), shareClaude(machine)]);
    const [log, box] = [page.getByRole("log"), page.getByLabel("Prompt")];
    const draft = page.getByRole("region", { name: "Reply so far" });
    const enter = async (text: string, how = "Send") => {
      await box.fill(text);
      await button(page, how).click();
      await until("it is taken", async () => await box.inputValue() === "");
    };
    await follow(page, name);
    await page.getByRole("contentinfo").getByText("~", { exact: true }).waitFor();

    const failing = claude.shell("seq 5000; echo 'FAIL cart_test.ts'; exit 1");
    const work = model.cue("fix", ...claude.edit!(file, "price7 = 7", "price7 = 70"), failing);
    await enter(work.prompt);
    await until("it has replied", async () => {
      await button(page, "Allow").click({ timeout: 700 }).catch(() => {});
      return await log.getByText(work.reply).count();
    });
    await log.getByText("Edit cart.ts").click();
    await log.locator(".added", { hasText: "+price7 = 70" }).waitFor();
    await log.locator(".failed").getByText("Bash seq 5000").click();
    await log.locator(".output").getByText(/FAIL cart_test\.ts$/).waitFor();
    assert.ok(!await isTooWide(page));

    const [held, steer, queued] = [model.heldCue("think"), model.cue("steer"), model.cue("queued")];
    await enter(held.prompt);
    await draft.getByText(held.start).waitFor();
    await enter(steer.prompt, "Steer");
    await enter(queued.prompt, "Queue");
    await page.getByRole("region", { name: "Not read yet" }).getByText(queued.prompt).waitFor();
    held.finish();
    await log.getByText(queued.reply).waitFor();
    assert.ok([...steer.requests, ...queued.requests].some(({ body }) => body!.includes(steer.prompt)));

    const endless = model.heldCue("for ever");
    await button(page, "Send").waitFor();
    assert.equal(await page.getByText("Not read yet").count(), 0);
    const [sent] = await Promise.all([page.waitForRequest("**/api/prompt"), enter(endless.prompt)]);
    await draft.getByText(endless.start).waitFor();
    await button(page, "Stop").click();
    await log.getByText("The turn was stopped.").waitFor();

    await machine.ok(["daemon", "restart"]);
    await until("it is back", async () => (await machine.json(["sessions"]))[0]?.state === "idle");
    const again = (body: string) =>
      fetch("/api/prompt", { method: "POST", headers: { "x-hail-page": "1" }, body }).then(({ ok }) => ok);
    await until("it is taken again", () => page.evaluate(again, sent.postData()!));
    const last = model.cue("last");
    await enter(last.prompt);
    await log.getByText(last.reply).waitFor();
    assert.equal((await transcript(page)).filter((line) => line === endless.prompt).length, 1);

    // More events than a page opens with.
    const reads = Array.from(
      { length: 55 },
      (_, i) => ({ tool: "Read", input: { file_path: file, offset: i + 1, limit: 5 } }),
    );
    const long = model.cue("read on", ...reads);
    await enter(long.prompt);
    await log.getByText(long.reply).waitFor();

    const old = page.url();
    await box.fill("Half a thought");
    await terminal.enter(claude.newConversation);
    await page.getByRole("link", { name: "The conversation before" }).waitFor();
    assert.deepEqual([await box.inputValue(), await transcript(page)], ["Half a thought", []]);
    await follow(page, "The conversation before");
    await page.getByText("This session has ended.").waitFor();
    await log.getByText(long.reply).waitFor();
    assert.equal(await log.getByText(work.prompt).count(), 0);
    await page.getByRole("main").evaluate((main) => main.scrollTop = 0);
    await log.getByText(work.prompt).waitFor();
    assert.equal(await log.getByText("Read cart.ts").count(), 1 + reads.length);
    assert.equal(page.url(), old);
    await follow(page, "Go to the latest");
    await box.waitFor();
    assert.equal(await box.inputValue(), "Half a thought");
  },
);

Deno.test(
  "a long session pages back to its start without the view moving, and an unknown one says so",
  needs("chromium", "tmux"),
  async () => {
    await using machine = new Machine();
    const page = await pairPhone(machine);
    const session = await startSession(machine);
    // Three events a turn, so that pages also begin between a tool's start and its end.
    const TURNS = 170;
    for (let i = 0; i < TURNS; i++) {
      session.add(said("user", `Turn ${i}: ${"word ".repeat(i % 40)}`));
      const call = { type: "toolCall", id: "same", name: "bash", arguments: { command: `make t${i}` } };
      session.add({ role: "assistant", content: [call] });
      session.add(
        said("toolResult", `out ${i}`, { toolCallId: "same", toolName: "bash", isError: i % 2 === 0 }),
      );
    }
    await until("all are stored", () => storedTranscript(machine).length === 3 * TURNS);
    ageEvents(machine, 250, 3 * 86_400);
    await follow(page, "shop/fix");
    await page.getByRole("log").getByText(`make t${TURNS - 1}`).waitFor();
    await button(page, "Show earlier").waitFor();

    const lines = page.locator(".line");
    for (let count; count = await lines.count(), await button(page, "Show earlier").isVisible();) {
      const first = (await lines.first().elementHandle())!;
      const before = await first.evaluate((line) => {
        line.closest("main")!.scrollTop = 0;
        return line.getBoundingClientRect().top;
      });
      await until("earlier lines have come", async () => await lines.count() > count);
      assert.ok(Math.abs((await first.boundingBox())!.y - before) <= 1);
    }
    const expected = Array.from(
      { length: TURNS },
      (_, i) => [`Turn ${i}`, `make t${i}${i % 2 ? "" : " failed"}`],
    );
    const shown = (await transcript(page)).map((line) =>
      /Turn \d+|make t\d+(?: failed)?/.exec(line.replace(/\s+/g, " "))?.[0]
    );
    assert.deepEqual(shown, expected.flat());
    assert.equal(await page.locator(".running").count(), 0);
    assert.equal(await page.getByRole("log").getByRole("heading").count(), 2);
    assert.equal(await page.locator("time").count(), TURNS);
    await page.getByText("make t3", { exact: false }).first().click();
    await page.getByText("out 3", { exact: true }).waitFor();
    await button(page, "Go to the end").click();
    await until("the end is in view", async () => (await lines.last().boundingBox())!.y < 844);

    await page.goto(new URL("#/sessions/none", page.url()).href);
    await page.getByText("No such session is shared").waitFor();
  },
);
