// Long: scripts/check starts this file early.

import assert from "node:assert/strict";
import { button, follow, isTooWide, pairPhone, transcript } from "../../support/browser.ts";
import { auditTrail, RECORDER } from "../../support/delegating.ts";
import { questionTimes } from "../../support/journal_rows.ts";
import { said, startSession } from "../../support/live_session.ts";
import { gate, Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { endsWith, idOf, startAsking } from "../../support/questions.ts";
import { signal, until, untilGone } from "../../support/waiting.ts";

const BROWSER = needs("chromium", "tmux");
const SECRET = `ghp_${"a1B2".repeat(9)}`;
const WIPE = "rm -rf build/**/tmp dist/**/cache";

Deno.test(
  "a session streams, takes a prompt, asks, stops, and catches up with no gap and no repeat",
  BROWSER,
  async () => {
    await using machine = new Machine();
    const page = await pairPhone(machine);
    const session = await startSession(machine);
    const [box, draft] = [page.getByLabel("Prompt"), page.getByRole("region", { name: "Reply so far" })];
    const phoneIs = (state: string) =>
      until(
        `the phone is ${state}`,
        () => session.wire.frames.findLast((at) => at.presence)?.presence.phones[0].state === state,
      );
    session.begin("One");
    session.stream("Think");
    await page.getByRole("link", { name: "shop/fix Working Think" }).click();
    await draft.getByText("Think").waitFor();
    session.stream("Thinking it over");
    await draft.getByText("Thinking it over").waitFor();
    session.finish("First");
    await phoneIs("connected");

    await box.fill("Two");
    await button(page, "Send").click();
    assert.equal(await session.takePrompt(), "Two");
    await phoneIs("driving");
    await box.fill("And quickly");
    await button(page, "Steer").click();
    const steer = await session.next("prompt");
    assert.equal(steer.text, "And quickly");
    session.send({ accepted: steer });
    for (const [label, value] of [["Allow", "allow"], ["Deny", "deny"]]) {
      session.send({ ask: { requestId: value, toolName: "bash", message: `echo ${value}` } });
      await button(page.getByRole("article").filter({ hasText: `echo ${value}` }), label).click();
      assert.deepEqual(await session.next("answer"), { requestId: value, value });
    }
    await button(page, "Stop").click();
    assert.equal(await session.next("ctl"), "stop");
    assert.equal(await box.inputValue(), "");

    await box.fill("Half a thou");
    signal(machine.daemons()[0], "SIGKILL");
    await untilGone(machine.daemons()[0]);
    await page.getByRole("status").getByText("Not connected").waitFor();
    session.finish("Second");
    await session.connect();
    await page.getByRole("log").getByText("Second").waitFor();
    await page.context().setOffline(true);
    // With only loopback, Chromium has been offline all along, and says nothing.
    await page.evaluate(() => dispatchEvent(new Event("offline")));
    await page.getByRole("status").getByText("Not connected").waitFor();
    session.begin("Three");
    session.finish("Third");
    await button(page, "Send").click();
    await page.getByRole("alert").getByText("cannot be reached").waitFor();
    await page.context().setOffline(false);
    for (const reloads of [false, true]) {
      if (reloads) await page.reload();
      await page.getByRole("log").getByText("Third").waitFor();
      assert.deepEqual(await transcript(page), ["One", "First", "Two", "Second", "Three", "Third"]);
      assert.deepEqual([await box.inputValue(), await draft.count()], ["Half a thou", 0]);
    }

    for (let i = 0; i < 40; i++) session.add(said("user", `Line ${i}`));
    await until("the end is followed", async () => (await page.getByText("Line 39").boundingBox())!.y < 800);

    await machine.ok(["devices", "revoke", (await machine.json(["devices"]))[0].id]);
    await page.getByText("This browser is not paired").waitFor();
    assert.equal(await page.evaluate(() => localStorage.length), 0);
  },
);

Deno.test(
  "markup and escape sequences in an agent's text are only text, on every screen",
  BROWSER,
  async () => {
    await using machine = new Machine();
    const markup = `<script>document.title="run"</script><img src=/loaded onerror=alert(1)>[a](/loaded)`;
    const hostile = `${markup} \x1b[31mred\x1b]8;;/loaded\x07 **<b>x</b>** ${
      "w".repeat(300)
    }\n\`\`\`\n</pre><hr>${"c".repeat(300)}`;
    machine.write("reply", hostile);
    machine.fake('cat >/dev/null; cat "$HOME/reply"');
    const page = await pairPhone(machine);
    const requested: string[] = [];
    page.on("request", (request) => requested.push(request.url()));
    async function isInert(count = 1) {
      await page.getByText("<script>document.title").nth(count - 1).waitFor();
      assert.equal(await page.locator("body :is(script, img, b, hr, [href*=loaded])").count(), 0);
      assert.ok(!(await page.locator("body").textContent())!.includes("\x1b"));
      assert.ok(!await isTooWide(page));
    }
    const session = await startSession(machine, "shop/fix", { dir: `/${markup}` });
    session.begin(hostile);
    await isInert();
    await follow(page, "shop/fix");
    session.add(said("toolResult", hostile, { toolName: markup }));
    session.stream(hostile);
    await page.getByRole("region", { name: "Reply so far" }).waitFor();
    await isInert();
    await follow(page, "Back");

    await machine.ok(["fake", hostile]);
    await follow(page, "Threads");
    await follow(page, "<script>");
    await isInert(2);
    await follow(page, "Back");

    const file = machine.write("page.html", markup);
    machine.start(["human", "ask", "-t", markup, "-m", hostile, "-c", "a=<b>x</b>", "-a", file]);
    await machine.ok(["fake", "--mode", "request-approval", `${hostile}\u202e`]);
    await follow(page, "Home");
    await isInert(3);
    await page.getByText(/\\u\{1b\}\[31mred[^]*\\u\{202e\}/).waitFor();
    const [download] = await Promise.all([page.waitForEvent("download"), follow(page, "page.html")]);
    assert.deepEqual([download.suggestedFilename(), Deno.readTextFileSync(await download.path())], [
      "page.html",
      markup,
    ]);
    assert.deepEqual(
      requested.filter((url) => !/^\/(api\/|files\/|icon\.svg$)/.test(new URL(url).pathname)),
      [],
    );
  },
);

Deno.test(
  "questions are shown exactly, delivered only to a visible page, and answered there",
  BROWSER,
  async () => {
    await using machine = new Machine();
    machine.fake(RECORDER);
    const page = await pairPhone(machine);
    const card = (name: string) => page.getByRole("article", { name });
    const isDelivered = () => questionTimes(machine).some(({ delivered }) => delivered);
    // Headless Chromium never hides a page.
    const setHidden = (value: boolean) =>
      page.evaluate((value) => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
      }, value);
    await follow(page, "Home");
    await setHidden(true);
    const typed = startAsking(machine, "Typed", ["-m", `Use ${SECRET} to ${WIPE}?`]);
    await idOf(machine, "Typed");
    const chosen = startAsking(machine, "Chosen", ["-o", "json"]);
    const declined = startAsking(machine, "Declined", ["--free=false"]);
    await Promise.all([idOf(machine, "Chosen"), idOf(machine, "Declined")]);
    assert.ok(!isDelivered());
    await setHidden(false);
    await until("they are delivered", isDelivered);

    await card("Typed").getByText(`Use ${SECRET} to ${WIPE}?`).waitFor();
    await card("Typed").getByLabel("Your answer").fill("Not that one");
    await button(card("Chosen"), "No").click();
    const { choice_label, responder } = JSON.parse((await chosen.done).stdout);
    assert.deepEqual([choice_label, responder.transport, responder.username], ["No", "page", "Pixel"]);
    assert.equal(await card("Declined").getByRole("textbox").count(), 0);
    await button(card("Declined"), "Decline").click();
    await endsWith(declined, 4);
    await button(card("Typed"), "Answer").click();
    await endsWith(typed, 0, "Not that one\n");

    const waiting = machine.start(["fake", "--mode", "execute", `${"Long. ".repeat(400)}The end`]);
    await idOf(machine, "Let fake execute this?");
    await page.goto(new URL("/", page.url()).href);
    await card("Let fake execute this?").getByText("The end").waitFor();
    await button(page, "Approve").click();
    await endsWith(waiting, 0, "done\n");
    await page.getByRole("log").getByText("done", { exact: true }).waitFor();
  },
);

Deno.test("an agent is asked, followed up, stopped, and approved for an execute", BROWSER, async () => {
  await using machine = new Machine();
  machine.agents({ fake: RECORDER, slow: `cat >/dev/null; ${gate()}; echo late` });
  const page = await pairPhone(machine);
  async function ask(agent: string, mode: string, message: string) {
    await follow(page, "Ask");
    await page.getByRole("combobox", { name: "Agent" }).selectOption(agent);
    await page.getByRole("radio", { name: mode }).check();
    await page.getByLabel("Message").fill(message);
    assert.ok(!await isTooWide(page));
    await button(page, "Ask").click();
    await page.waitForURL(mode === "Execute" ? /cards/ : /threads/);
  }
  const replies = page.getByRole("log").getByText("done");
  await ask("fake", "Advice", `Is ${SECRET} safe?`);
  await replies.waitFor();
  await page.getByLabel("Message").fill("Why?");
  await button(page, "Send").click();
  await replies.nth(1).waitFor();
  assert.doesNotMatch((await transcript(page))[0], new RegExp(SECRET));
  const asks = await machine.messages("ask");
  const distinct = new Set(asks.map(({ thread, sender, mode }) => `${thread} ${sender} ${mode}`));
  assert.deepEqual([...distinct], [`${asks[0].thread} user advice`]);
  await follow(page, "Back");

  await ask("fake", "Execute", "Wipe it");
  await page.getByRole("article").getByText("Wipe it").waitFor();
  assert.equal(machine.lines("runs").length, 2);
  await button(page, "Approve").click();
  await replies.waitFor();
  assert.match((await auditTrail(machine)).join(), /^prepared user page,approved user page:d-\w+,started/);
  await page.goto(new URL("/", page.url()).href);

  await ask("slow", "Action", "Take your time");
  await button(page, "Stop").click();
  await until("the call has ended", () => machine.kinds().at(-1) === "error");
  await button(page, "Resume").click();
  await page.getByLabel("Message").waitFor();
});
