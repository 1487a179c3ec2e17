import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import type { Page } from "playwright-core";
import { button, follow, isTooWide, pairPhone } from "../../support/browser.ts";
import { freePort } from "../../support/free_port.ts";
import { claude } from "../../support/live/claude.ts";
import { shareClaudes } from "../../support/live/shared_claude.ts";
import { gate, HAIL, Machine, ROOT } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { idOf, startAsking } from "../../support/questions.ts";
import { startSshd } from "../../support/sshd.ts";
import { RECORD_ACTIVITY } from "../../support/thread_activity.ts";
import { until } from "../../support/waiting.ts";

const AGENTS = {
  quick: "cat >/dev/null; echo 'All 212 tests pass.'",
  broken: "cat >/dev/null; echo 'quota exceeded' >&2; exit 3",
  slow: `cat >/dev/null; ${gate()}; echo late`,
};
const LONG = "payments-platform-monorepo/migrate-the-billing-tables";

const group = (page: Page, name: string) => page.getByRole("list", { name, exact: true });
const row = (page: Page, name: string, text: string | RegExp) =>
  group(page, name).getByRole("listitem").filter({ hasText: text });

async function finish(machine: Machine, agent: string, message: string) {
  const [{ id }] = await machine.json(["send", agent, message]);
  await until(
    "the task ends",
    () => machine.query("SELECT 1 FROM tasks WHERE id = ? AND has_ended", id).length,
  );
}

/** Threads of an ask and a reply, one an hour, up to two days ago. */
function addOldThreads(machine: Machine, count: number) {
  using database = new DatabaseSync(machine.path(".hail/hail.db"), { timeout: 10_000 });
  database.exec(`
    WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ${2 * count})
    INSERT INTO messages (ts, thread, hop, sender, recipient, kind, mode, text)
    SELECT unixepoch() - (48 + ${count} - i / 2) * 3600, printf('t-%08x', i / 2), 1,
      iif(i % 2, 'quick', 'user'), iif(i % 2, 'user', 'quick'), iif(i % 2, 'reply', 'ask'), 'action',
      iif(i % 2, replace(hex(zeroblob(1000)), '00', 'Some of a long answer. ') || iif(i = 7, 'A zeppelin.', ''),
        printf('Chore %d.', i / 2))
    FROM n;
    ${RECORD_ACTIVITY.join(";")}`);
}

Deno.test(
  "the first screen has what waits, runs and has ended, here and on other machines",
  needs("chromium", "tmux", "sshd", "claude"),
  async () => {
    await using machine = new Machine();
    using silent = Deno.listen({ hostname: "127.0.0.1", port: 0 });
    const client = `Host down\n Port ${freePort()}\nHost silent\n Port ${silent.addr.port}`;
    const { far } = await startSshd(machine, { client });
    far.script(".local/bin/hail", `exec "${HAIL}" "$@"`);
    far.agents(AGENTS);
    const remote = ["box", "down", "silent"].map((host) => [host, ["true", { host }]]);
    machine.agents({ ...AGENTS, ...Object.fromEntries(remote) });
    await Promise.all([finish(far, "quick", "Far and fine"), finish(far, "broken", "Far and broken")]);
    const page = await pairPhone(machine);
    await page.getByText("Nothing waits for you").waitFor();

    await row(page, "Finished", /Far and fine.*quick on box/).waitFor();
    await row(page, "Not reached", "down").waitFor();
    await follow(page, "Far and fine");
    await page.getByText("All 212 tests pass.").waitFor();
    await follow(page, "Back");
    await follow(page, "Far and broken");
    await page.locator(".problem").getByText("quota exceeded").waitFor();
    await follow(page, "Back");

    const [{ model, terminals: [one, two] }] = await Promise.all([
      shareClaudes(machine, `${LONG}-one`, `${LONG}-two`),
      finish(machine, "quick", "Run the tests"),
      finish(machine, "broken", "Bump the lockfile"),
    ]);
    await machine.ok(["send", "slow", "Refactor the parser"]);
    // The machine ends each process that has a .pid file. This one would outlive Claude Code.
    const endless = model.cue("go on", claude.shell(`echo $$ >"$HOME/endless.pid"; ${gate()}`));
    const answered = model.cue("is it safe?", { text: "It is **not** safe." });
    await Promise.all([one.enter(endless.prompt), two.enter(answered.prompt)]);
    await row(page, "Needs you", `${LONG}-one`).waitFor();
    // A card that moves just as it is tapped ignores the tap.
    await until("it is allowed", async () => {
      await button(page, "Allow").click({ timeout: 700 }).catch(() => {});
      return machine.has("endless.pid");
    });
    const log = machine.write("nightly.log", "ok\n".repeat(50_000));
    const files = ["-a", log, "-a", `${ROOT}/docs/phone.png`];
    await machine.ok(["human", "notify", "-t", "Nightly build", "-m", "Removed `build/**/tmp`.", ...files]);
    startAsking(machine, "Ship it?");

    const unread = "Finished since you looked";
    await page.getByRole("article", { name: "Ship it?" }).waitFor();
    await row(page, "Running", "Refactor the parser").waitFor();
    await row(page, "Running", `${LONG}-one`).waitFor();
    await row(page, unread, /-two.*It is not safe\..*Unread/).waitFor();
    await row(page, unread, /Run the tests.*All 212 tests pass.*\d:\d\d.*Unread/).waitFor();
    await row(page, unread, /Bump the lockfile.*quota exceeded/).locator(".badge.failed").waitFor();
    await row(page, "Not reached", /silent did not answer/).waitFor();
    assert.deepEqual(await page.locator("main h2:visible").allInnerTexts(), [
      "Ship it?",
      "Nightly build",
      "Running",
      unread,
      "Finished",
      "Not reached",
    ]);
    const isCut = (title: HTMLElement) => title.scrollWidth > title.clientWidth;
    assert.ok(!await page.getByText(`${LONG}-one`).evaluate(isCut) && !await isTooWide(page));

    await follow(page, `${LONG}-two`);
    await until("it is read", () => machine.query("SELECT 1 FROM live_sessions WHERE read_up_to").length);
    await follow(page, "Back");
    await row(page, "Ready for a prompt", "-two").waitFor();
    await button(page, "Mark read").click();
    await row(page, "Finished", "Bump the lockfile").waitFor();
    assert.equal(await group(page, unread).count(), 0);

    await machine.ok(["daemon", "stop"]);
    const notice = page.getByRole("article", { name: "Nightly build" });
    await button(notice, "Dismiss").click();
    await notice.getByText("cannot be reached").waitFor();
    await machine.ok(["daemon", "start"]);
    await notice.getByText("cannot be reached").waitFor({ state: "detached" });
    await notice.getByText("build/**/tmp").waitFor();
    const isDrawn = (image: HTMLImageElement) => image.naturalWidth > 0;
    await until("the picture shows", () => notice.getByRole("img").evaluate(isDrawn));
    const [download] = await Promise.all([page.waitForEvent("download"), follow(page, "nightly.log")]);
    assert.equal(Deno.readTextFileSync(await download.path()), machine.read("nightly.log"));
    await button(notice, "Dismiss").click();
    await notice.waitFor({ state: "detached" });

    await two.close();
    await follow(page, "Sessions");
    await row(page, "Live", /-one.*Working/).waitFor();
    await row(page, "Earlier", "-two").click();
    await page.getByRole("log").getByText("It is not safe.").locator("strong").waitFor();

    await page.goto(new URL("#/threads", page.url()).href);
    await page.getByRole("searchbox").fill("not safe");
    await row(page, "Threads", /Session.*It is not safe.*-two/).click();
    await page.locator(".line.found").getByText("It is not safe.").waitFor();
    assert.match(page.url(), /#\/sessions\//);
  },
);

Deno.test(
  "threads page back to the first, are searched, and can be told apart",
  needs("chromium", "tmux"),
  async () => {
    await using machine = new Machine();
    machine.agents(AGENTS);
    await machine.ok(["log"]);
    addOldThreads(machine, 100);
    const page = await pairPhone(machine);
    await finish(machine, "quick", "Run the tests");
    for (const message of ["Drop the cache", "Rotate the keys"]) {
      machine.start(["quick", "--mode", "execute", message]);
    }
    await idOf(machine, "Let quick execute this?");
    await page.goto(new URL("#/questions", page.url()).href);
    await page.getByRole("heading", { name: "Home" }).waitFor();
    await follow(page, "Threads");
    await row(page, "Threads", /^Drop the cache.*Needs you/).waitFor();
    await row(page, "Threads", /^Rotate the keys/).waitFor();

    const chores = () => group(page, "Threads").getByText(/^Chore \d+\.$/).allInnerTexts();
    for (const count of [40, 70, 99]) {
      await button(page, "Earlier threads").click();
      await until("more are there", async () => (await chores()).length > count);
    }
    await finish(machine, "broken", "A newer one");
    await row(page, "Threads", "A newer one").locator(".badge.failed").waitFor();
    assert.deepEqual(await chores(), Array.from({ length: 100 }, (_, i) => `Chore ${99 - i}.`));
    assert.equal(await button(page, "Earlier threads").count(), 0);
    const first = row(page, "Threads", "Chore 0.");
    assert.match(await first.innerText(), /[A-Z][a-z]{2} \d+, [^]*Unread/);
    await first.click();
    await page.getByRole("log").getByText("Some of a long answer").waitFor();
    await follow(page, "Back");
    await until("the list is where it was", async () => (await first.boundingBox())!.y < 844);
    assert.doesNotMatch(await first.innerText(), /Unread/);

    const search = page.getByRole("searchbox");
    await search.fill("ZEPPEL");
    await row(page, "Threads", /Chore 3\..*A zeppelin/).waitFor();
    assert.deepEqual(await chores(), ["Chore 3."]);
    await search.fill("long answer");
    await button(page, "More results").click();
    await until("more are found", async () => (await chores()).length > 30);
    await search.fill('no "such* (word');
    await page.getByText("No message has all these words.").waitFor();
    await search.fill("");
    await row(page, "Threads", "A newer one").waitFor();

    await row(page, "Threads", /A task has ended|tasks have ended/).click();
    await row(page, "Ended tasks", "Run the tests").click();
    await page.getByRole("log").getByText("All 212 tests pass.").waitFor();
  },
);
