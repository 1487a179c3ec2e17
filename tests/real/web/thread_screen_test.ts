import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { png } from "../../support/attachments.ts";
import { button, follow, isTooWide, pairPhone, transcript } from "../../support/browser.ts";
import { CuedModel } from "../../support/live/cued_model.ts";
import { gate, Machine } from "../../support/machine.ts";
import { inProject, makeGitProject } from "../../support/mission_project.ts";
import type { Script } from "../../support/model_server.ts";
import { pairClient } from "../../support/pairing.ts";
import { needs } from "../../support/programs.ts";
import { inTurn, REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";
import { startSshd } from "../../support/sshd.ts";
import { until } from "../../support/waiting.ts";

const openThread = (page: Page, thread: string) => page.goto(new URL(`#/threads/${thread}`, page.url()).href);

Deno.test(
  "real Claude Code's task in a worktree is watched, steered, followed up and applied from the phone",
  needs("claude", "chromium", "tmux"),
  async () => {
    await using machine = new Machine();
    await makeGitProject(machine);
    const model = new CuedModel();
    setUpRealAgent("claude", machine, model.script);
    machine.configure({ agents: { claude: { preset: "claude" } } });
    const page = await pairPhone(machine);
    const { shell, write } = REAL_AGENTS.claude;
    const source = Array.from({ length: 3000 }, (_, i) => `export const price${i} = ${i};\n`).join("");
    const first = model.cue(
      "add the prices to the cart",
      write("src/prices.ts", source),
      shell("seq 5000; echo 'FAIL at the end'; exit 1"),
      shell(`${gate()}; echo theirs >README`),
    );
    const steered = model.heldCue("steered");
    const flags = ["--worktree", "--permissions", "full", "--check", "echo 12 passed"];
    const [{ thread }] = await machine.json(["send", "claude", ...flags, first.prompt], {
      cwd: machine.path("project"),
    });
    await openThread(page, thread);
    const [log, box] = [page.getByRole("log"), page.getByLabel("Message")];
    const live = page.getByRole("region", { name: "Reply so far" });
    const worktree = page.getByRole("region", { name: "Worktree of claude" });
    await page.getByRole("contentinfo").getByText(/^action · .*worktree\s*~\/project$/).waitFor();

    await live.locator(".running").getByText("Bash until").waitFor();
    await live.getByText("Write src/prices.ts").click();
    await button(live, "Show all 3000 lines").click();
    await live.getByText("price2999 = 2999").waitFor();
    await live.getByText("Write src/prices.ts").click();
    await box.fill(steered.prompt);
    const [sent] = await Promise.all([
      page.waitForRequest("**/api/follow-up"),
      button(page, "Steer").click(),
    ]);
    await live.getByText(steered.prompt).waitFor();
    machine.write("go", "");
    const inOrder = new RegExp(
      `Write src[^]*Bash until[^]*You · steer[^]*${steered.prompt}\\s+${steered.start}`,
    );
    for (const reloads of [false, true]) {
      if (reloads) await page.reload();
      await live.getByText(steered.start).waitFor();
      assert.match(await live.innerText(), inOrder);
      assert.ok(!await log.getByText(steered.prompt).isVisible());
    }
    steered.finish();
    await log.getByText(steered.reply).waitFor();
    await log.getByText(steered.prompt).waitFor();
    await log.getByText("A src/prices.ts +3000").waitFor();
    await button(worktree, "Apply").waitFor();
    await log.getByText(/^Check passed/).click();
    await log.locator(".output").getByText("12 passed").waitFor();
    await log.getByText("3 steps").click();
    await log.locator(".failed").getByText("Bash seq 5000").click();
    await log.locator(".output").getByText(/FAIL at the end$/).waitFor();
    await log.locator(".work > .step + .line").getByText(steered.prompt).waitFor();
    const steers = log.getByText(steered.prompt).filter({ visible: true });
    assert.equal(await steers.count(), 1);
    await log.getByText("3 steps").click();
    await log.locator("> .line.user").getByText(steered.prompt).waitFor();

    await machine.ok(["daemon", "restart"]);
    const again = (body: string) =>
      fetch("/api/follow-up", { method: "POST", headers: { "x-hail-page": "1" }, body }).then(({ ok }) => ok);
    await until("the steer is taken again", () => page.evaluate(again, sent.postData()!));
    assert.deepEqual(machine.kinds(), ["ask", "steer", "reply"]);

    const more = model.cue("and the taxes", shell("cp src/prices.ts src/taxes.ts"));
    await box.fill(more.prompt);
    await button(page, "Send").click();
    await log.getByText(more.reply).waitFor();
    await worktree.getByText("3 files changed").waitFor();
    await worktree.getByText("Diff", { exact: true }).click();
    await worktree.locator(".added", { hasText: "+theirs" }).waitFor();
    assert.ok(!await isTooWide(page));
    await worktree.getByText("Diff", { exact: true }).click();

    machine.write("project/README", "mine\n");
    await button(worktree, "Apply").click();
    await worktree.getByRole("alert").getByText("README").waitFor();
    await button(worktree, "Apply with conflict markers").waitFor();
    assert.ok(!machine.has("project/src/prices.ts"));
    machine.write("project/README", "README\n");
    await button(worktree, "Apply again").click();
    await page.getByText("Applied 3 files in ~/project.").waitFor();
    await worktree.getByText("Applied", { exact: true }).waitFor();
    assert.deepEqual([machine.read("project/src/taxes.ts"), machine.read("project/README")], [
      source,
      "theirs\n",
    ]);
    await page.goto(new URL("#/", page.url()).href);
    await page.getByText(/claude · \d files? \+\d+ −\d+ applied/).waitFor();
  },
);

Deno.test(
  "a race's failed task is retried and its work discarded, and a thread is marked read, pages back and is never blank",
  needs("chromium", "tmux"),
  async () => {
    await using machine = new Machine();
    await makeGitProject(machine);
    machine.agents({
      good: "cat >/dev/null; echo good >README; echo Done",
      flaky:
        `cat >/dev/null; echo half >"half made"; [ -e "$HOME/mended" ] || { seq 200; echo 'No disk' >&2; exit 3; }; echo Mended`,
    });
    const page = await pairPhone(machine);
    const at = { cwd: machine.path("project") };
    const [{ tasks: [good, flaky] }] = await machine.json(["send", "good,flaky", "Fix the cart"], at);
    await until("both have ended", () => machine.kinds().length === 4);
    const unread = () =>
      machine.query("SELECT thread FROM thread_activity WHERE unread").map((row) => row.thread);
    assert.equal(unread().length, 2);
    await openThread(page, good.thread);
    await until("it is read", () => unread().join() === flaky.thread);

    await page.getByRole("row", { name: /good answered 1 \+1 -1/ }).waitFor();
    machine.write("project/README", "mine\n");
    await button(page, "Apply").click();
    await button(page, "Apply with conflict markers").click();
    await page.getByText("Resolve the conflict markers in README.").waitFor();
    assert.match(machine.read("project/README"), /<<<<<<<[^]*mine[^]*good/);

    await follow(page, "flaky");
    const reason = page.locator(".detail + .reason").getByText("No disk");
    await reason.waitFor();
    await button(page, "Go to the end").waitFor();
    assert.ok((await reason.boundingBox())!.y > 0);
    await page.getByText("A half made +1").waitFor();
    await page.locator(".worktree .title").evaluate((at) => at.scrollIntoView({ block: "end" }));
    await button(page, "Go to the end").waitFor({ state: "hidden" });
    assert.ok(
      await page.getByRole("main").evaluate((at) => at.scrollHeight - at.scrollTop - at.clientHeight > 60),
    );
    machine.write("mended", "");
    await button(page, "Retry").click();
    await page.getByRole("log").getByText("Mended").waitFor();
    assert.equal(await button(page, "Retry").count(), 0);
    await button(page, "Discard").click();
    await button(page, "Keep").click();
    await button(page, "Discard").click();
    assert.equal((await machine.json(["diff"])).length, 2);
    await button(page, "Yes, discard").click();
    await page.getByText("Discarded flaky’s worktree.").waitFor();
    assert.deepEqual((await machine.json(["diff"])).map(({ agent }) => agent), ["good"]);
    await page.goto(new URL("#/", page.url()).href);
    await page.getByText("flaky · worktree removed").waitFor();

    await machine.ok(["good", "--mode", "request-approval", "--thread", "asked", "Wipe it"]);
    await openThread(page, "asked");
    await page.getByText("The request to good waits for your approval.").waitFor();
    await button(page, "Deny").click();
    await page.getByText("The request to good was denied. Nothing ran.").waitFor();
    await openThread(page, "asked");
    await openThread(page, "t-none");
    await page.getByText("There is no such thread").waitFor();

    const notes = Array.from({ length: 350 }, (_, i) => `Note ${i}`);
    machine.query(
      `INSERT INTO messages (ts, thread, hop, sender, recipient, kind, mode, text)
       SELECT unixepoch(), ?, 0, 'human', '', 'human', '', value FROM json_each(?)`,
      good.thread,
      JSON.stringify(notes),
    );
    await openThread(page, good.thread);
    await page.getByText("Note 349").waitFor();
    await until("the start has come", async () => {
      await page.getByRole("main").evaluate((main) => main.scrollTop = 0);
      return await page.getByRole("log").getByText("Fix the cart").count();
    });
    assert.deepEqual((await transcript(page)).slice(2), notes);

    await page.goto(new URL("#/threads", page.url()).href);
    await page.getByRole("searchbox").fill("Note 117");
    await page.getByRole("link", { name: /Note 117/ }).click();
    const found = page.locator(".line.found").getByText("Note 117");
    await until("the hit is in view", async () => {
      const { y } = (await found.boundingBox())!;
      return y > 0 && y < 400;
    });
  },
);

Deno.test(
  "real Codex's failure says why, and its blocked edit is retried with permission, on a small screen with large text",
  needs("codex", "chromium", "tmux"),
  async () => {
    await using machine = new Machine();
    await makeGitProject(machine);
    let script: Script = () => ({ status: 400, message: "The model gpt-x is not available" });
    setUpRealAgent("codex", machine, (request) => script(request));
    machine.configure({ agents: { codex: { preset: "codex" } } });
    const page = await pairPhone(machine);
    await page.setViewportSize({ width: 320, height: 700 });
    await page.evaluate(() => document.documentElement.style.fontSize = "150%");
    const cutLabels = () =>
      page.locator("nav a, footer button:visible, h1").evaluateAll((all) =>
        all.filter((at) => at.scrollWidth > at.clientWidth || at.clientHeight > 90).map((at) =>
          at.textContent
        )
      );
    await follow(page, "Ask");
    await page.getByLabel("Message").waitFor();
    assert.deepEqual(await cutLabels(), []);
    await follow(page, "Home");
    await machine.ok(["human", "notify", "-t", "Backed up"]);
    await page.getByText(/^From agent on \S+ in ~$/).waitFor();
    await button(page, "Dismiss").click();
    await until(
      "its thread is read",
      () => machine.query("SELECT 1 FROM thread_activity WHERE unread").length === 0,
    );

    machine.write("project/shot.png", png());
    await machine.ok(["send", "codex", "--context", "shot.png", "Note it"], { cwd: machine.path("project") });
    await page.getByRole("link", { name: /Failed The model gpt-x is not available codex/ }).click();
    await page.getByRole("img", { name: "shot.png" }).waitFor();
    // As after a week.
    const [{ path }] = machine.query("SELECT path FROM payloads WHERE kind = 'context'");
    Deno.removeSync(machine.path(`.hail/${path}`), { recursive: true });
    await page.reload();
    await page.getByText(/Note it\sAttached: shot\.png$/).waitFor();
    await page.evaluate(() => document.documentElement.style.fontSize = "150%");
    const edit = REAL_AGENTS.codex.write("NOTES", "Noted");
    let turns = 0;
    const held = Promise.withResolvers<void>();
    script = () => held.promise.then(() => turns++ % 2 === 0 ? edit : { text: "Done." });
    await button(page, "Retry").click();
    await button(page, "Queue").waitFor();
    assert.deepEqual(await cutLabels(), []);
    held.resolve();
    await button(page, "Retry, and let it edit files").waitFor();
    assert.doesNotMatch(await page.locator(".reason").last().innerText(), /--permissions|full permissions/);
    assert.ok(!machine.has("project/NOTES") && !await isTooWide(page));
    await button(page, "Retry, and let it edit files").click();
    await page.getByRole("log").getByText("A NOTES +1").waitFor();
  },
);

Deno.test(
  "with no config, Ask says that real Codex cannot edit, and its steps say which was denied, and where",
  needs("codex", "chromium", "tmux"),
  async () => {
    await using machine = new Machine();
    await makeGitProject(machine);
    const { shell, write } = REAL_AGENTS.codex;
    let script = inTurn(shell("sed -i s/R/r/ README"), shell("grep -c absent README"));
    setUpRealAgent("codex", machine, (request) => script(request));
    const page = await pairPhone(machine);
    const [log, warning] = [page.getByRole("log"), page.getByText("codex cannot edit files.")];
    await follow(page, "Ask");
    await page.getByRole("combobox", { name: "Project" }).selectOption({ label: "Another folder…" });
    await page.getByLabel("Folder", { exact: true }).fill("~/project");
    await page.getByLabel("Message").fill("Tidy up");
    await warning.waitFor();
    assert.deepEqual(machine.kinds(), []);
    await button(page, "Ask").click();
    await log.getByText("2 steps").click();
    await log.getByText("Bash grep").waitFor();
    const steps = (await log.locator(".step > summary").allInnerTexts()).map((row) =>
      row.replace(/\s+/g, " ")
    );
    assert.deepEqual(steps, ["✗ Bash sed -i s/R/r/ README denied", "✗ Bash grep -c absent README failed"]);
    const reason = "codex was blocked. It was denied: shell.";
    assert.equal(await log.locator(".reason > p").first().innerText(), reason);
    await follow(page, "Back");
    await follow(page, "Home");
    await page.getByText(reason, { exact: true }).waitFor();

    await follow(page, "Ask");
    await button(page, "Let it edit").click();
    assert.equal(await page.getByRole("combobox", { name: "Permissions" }).inputValue(), "edit");
    assert.ok(!await warning.isVisible());
    const foreseen = (choices: object) =>
      page.evaluate(async (body) => {
        const response = await fetch("/api/foresee-ask", {
          method: "POST",
          headers: { "x-hail-page": "1" },
          body,
        });
        return (await response.json()).cannotEdit;
      }, JSON.stringify({ agent: "codex", folder: "~/project", ...choices }));
    for (
      const choices of [{ permissions: "edit" }, { permissions: "ask" }, { worktree: true }, {
        mode: "advice",
      }]
    ) {
      assert.equal(await foreseen(choices), false, JSON.stringify(choices));
    }
    script = inTurn(write("NOTES", "Noted"), { hang: true });
    await page.getByRole("switch", { name: "Worktree" }).check();
    await page.getByLabel("Message").fill("Note it");
    await button(page, "Ask").click();
    await page.getByRole("region", { name: "Reply so far" }).getByText("Edit NOTES", { exact: true })
      .waitFor();
    assert.deepEqual(await page.locator(".warning:visible").allInnerTexts(), []);
    await button(page, "Stop").click();
    await button(page, "Resume").waitFor();
    machine.write(
      ".codex/config.toml",
      `sandbox_mode = "workspace-write"\n${machine.read(".codex/config.toml")}`,
    );
    assert.equal(await foreseen({}), false);
  },
);

Deno.test(
  "a steer that became the next turn, or a queued message, is not run again",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    machine.fake(`cat >/dev/null; ${gate()}; echo Done`);
    const phone = await pairClient(machine);
    const [{ thread }] = await machine.json(["send", "fake", "First"]);
    const say = (ifBusy: string) => phone.post("follow-up", { thread, message: ifBusy, ifBusy, ref: ifBusy });
    assert.match((await say("steer")).text, /queued as its next turn/);
    await say("queue");
    machine.write("go", "");
    await until("all have run", () => machine.kinds().filter((kind) => kind === "reply").length === 3);
    await machine.ok(["daemon", "restart"]);
    await until("it listens", () => phone.call("/").catch(() => {}));
    assert.deepEqual([(await say("steer")).status, (await say("queue")).status], [200, 200]);
    assert.deepEqual((await machine.messages("ask")).map(({ text }) => text), ["First", "steer", "queue"]);
  },
);

Deno.test(
  "work on another machine is applied in the project that it was sent from",
  needs("sshd", "tmux"),
  async () => {
    await using machine = new Machine();
    const { far } = await startSshd(machine);
    await makeGitProject(machine);
    await inProject(machine, `git clone -q . '${far.path("project")}'; git init -q "$HOME"`);
    const command = far.script("agent", "cat >/dev/null; echo far >README; echo Done");
    machine.configure({ agents: { far: { host: "box", cwd: "~/project", command } } });
    const phone = await pairClient(machine);
    await machine.ok(["far", "--worktree", "--thread=at-home", "Edit"]);
    await machine.ok(["far", "--worktree", "--thread=in-project", "Edit"], {
      cwd: machine.path("project/src"),
    });
    assert.match((await phone.post("apply", { worktree: "at-home" })).text, /run: hail apply/);
    assert.match((await phone.call("/api/diff?worktree=in-project")).text, /"\+far"/);
    assert.match(
      (await phone.post("apply", { worktree: "in-project" })).text,
      /Applied 1 file in ~\/project/,
    );
    assert.deepEqual([machine.read("project/README"), machine.has("README")], ["far\n", false]);
  },
);
