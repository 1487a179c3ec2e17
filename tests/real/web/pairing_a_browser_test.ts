import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { button, follow, openPhone, PAGE_URL, restartPhone, setHidden } from "../../support/browser.ts";
import { shareClaudes } from "../../support/live/shared_claude.ts";
import { Machine } from "../../support/machine.ts";
import { pageClient, pairClient, startPairing } from "../../support/pairing.ts";
import { needs } from "../../support/programs.ts";
import { until } from "../../support/waiting.ts";

const [REPLY, DRAFT] = ["The signing key is in the vault", "Then rotate it before"];

const heading = (page: Page) => page.getByRole("heading", { level: 1 }).innerText();
const isAnythingStored = (page: Page) => page.evaluate(() => localStorage.length + sessionStorage.length > 0);

/** Headless Chromium has no home screen. */
function actAsHomeScreenApp(page: Page) {
  return page.addInitScript(() => {
    const original = matchMedia;
    globalThis.matchMedia = (query) => original(query.replace("standalone", "browser"));
  });
}

Deno.test(
  "a browser is paired, paired again and revoked",
  needs("chromium", "tmux", "openssl", "claude"),
  async (test) => {
    await using machine = new Machine();
    let [pairing, page] = await Promise.all([startPairing(machine, ["--url", PAGE_URL]), openPhone(machine)]);
    const { model, terminals: [terminal] } = await shareClaudes(machine, "shop/fix");
    await terminal.enter(model.cue("where is the key?", { text: REPLY }).prompt);
    const devices = () => machine.query("SELECT id, name FROM devices ORDER BY paired");
    const names = () => devices().map(({ name }) => name);
    const revoke = (name: string) =>
      machine.ok(["devices", "revoke", String(devices().find((device) => device.name === name)!.id)]);
    async function pairAs(name?: string) {
      if (name) await page.getByLabel("Device name").fill(name);
      await button(page, "Pair").click();
      await pairing.screen.shows(/is paired[^]*exit=0/);
    }
    async function openSession() {
      await page.goto(`${PAGE_URL}#/sessions`);
      await follow(page, "shop/fix");
      await page.getByRole("log").getByText(REPLY).waitFor();
    }

    await test.step("a chat's browser is first sent to the paired one, and takes a pasted link", async () => {
      await page.goto(`${PAGE_URL}#/sessions`);
      assert.equal(await heading(page), "Open this where you paired");
      await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
      await button(page, "Copy link").click();
      await button(page, "Copied").waitFor();
      assert.equal(await page.evaluate(() => navigator.clipboard.readText()), `${PAGE_URL}#/sessions`);
      await page.getByLabel("Pairing code").fill(` ${pairing.link}\n`);
      await pairAs("Pixel");
      await page.getByText("shop/fix").waitFor();
      assert.equal(page.url(), `${PAGE_URL}#/sessions`);
    });

    await test.step("the pairing and a draft outlast the browser", async () => {
      await openSession();
      await page.getByLabel("Prompt").fill(DRAFT);
      page = await restartPhone(page);
      await page.getByRole("log").getByText(REPLY).waitFor();
      assert.equal(await page.getByLabel("Prompt").inputValue(), DRAFT);
    });

    await test.step("a used link harms no pairing, and a new one replaces it, also after a reload", async () => {
      await page.goto(pairing.link);
      await button(page, "Pair").click();
      await page.getByRole("alert").getByText("wrong, used or too old").waitFor();
      await button(page, "Keep it as it is").click();
      await page.getByRole("navigation").waitFor();

      pairing = await startPairing(machine);
      await page.goto(pairing.link);
      await page.getByText("paired as Pixel").waitFor();
      await page.reload();
      assert.equal(await page.getByLabel("Pairing code").inputValue(), pairing.code);
      await pairAs("Pixel 9");
      await page.getByRole("navigation").waitFor();
      assert.deepEqual([names(), page.url()], [["Pixel 9"], `${PAGE_URL}#/`]);
    });

    await test.step("a page that comes back is covered until hail answers, and loses nothing", async () => {
      await openSession();
      await setHidden(page, true);
      await machine.ok(["daemon", "stop"]);
      await setHidden(page, false);
      await page.getByText("Connecting to hail").waitFor();
      assert.ok(!await page.getByText(REPLY).isVisible());
      await machine.ok(["daemon", "start"]);
      await page.getByRole("log").getByText(REPLY).waitFor();
      assert.equal(await page.getByLabel("Prompt").inputValue(), DRAFT);
    });

    await test.step("the last device, revoked while hidden, shows nothing, and erases all when it is told", async () => {
      await page.context().grantPermissions(["notifications"]);
      await page.goto(`${PAGE_URL}#/settings`);
      await page.getByRole("switch", { name: "Alerts", exact: true }).click();
      const worker = await page.evaluateHandle(() => navigator.serviceWorker.ready);
      const alerts = () => worker.evaluate(async (worker) => (await worker.getNotifications()).length);
      await worker.evaluate((worker, body) => worker.showNotification("hail", { body }), REPLY);
      await until("the alert shows", alerts);
      await openSession();
      await setHidden(page, true);
      await revoke("Pixel 9");
      await until("the page is off", () => pageClient(pairing.url).call("/").then(() => false, () => true));
      await setHidden(page, false);
      await page.getByText("Connecting to hail").waitFor();
      assert.ok(!await page.getByText(REPLY).isVisible() && !await page.getByLabel("Prompt").isVisible());
      pairing = await startPairing(machine, ["--url", PAGE_URL, "--port", new URL(pairing.url).port]);
      await page.getByText("not paired any more").waitFor();
      assert.ok(!(await page.content()).includes(REPLY) && !await isAnythingStored(page));
      await until(
        "the worker is gone",
        () => page.evaluate(async () => !await navigator.serviceWorker.getRegistration()),
      );
      assert.equal(await alerts(), 0);
    });

    await test.step("the home-screen app is paired by the code that hail pair shows", async () => {
      await actAsHomeScreenApp(page);
      await page.reload();
      assert.equal(await heading(page), "Pair with hail");
      const [, code] = /^Pairing code: (\S+)$/m.exec(await pairing.screen.text())!;
      await page.getByLabel("Pairing code").pressSequentially(code.toUpperCase().replaceAll("-", " "));
      await pairAs();
      await page.getByRole("log").getByText(REPLY).waitFor();
      assert.deepEqual([names(), await page.getByLabel("Prompt").inputValue()], [["Browser app"], ""]);
    });

    await test.step("a browser that was revoked while closed erases its drafts when it opens", async () => {
      await page.getByLabel("Prompt").fill(DRAFT);
      await Promise.all([page.goto("about:blank"), pairClient(machine, "Tablet")]);
      await revoke("Browser app");
      await page.goto(PAGE_URL);
      await button(page, "Pair").waitFor();
      assert.ok(!await isAnythingStored(page));
    });
  },
);
