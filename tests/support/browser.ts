import assert from "node:assert/strict";
import { chromium, type Locator, type Page } from "playwright-core";
import { httpsProxy, TAILNET_HOST } from "./https_proxy.ts";
import type { Machine } from "./machine.ts";
import { startPairing } from "./pairing.ts";
import { locate } from "./programs.ts";

/** Where a phone finds the page: at the https proxy. */
export const PAGE_URL = `https://${TAILNET_HOST}/`;

const restarts = new WeakMap<Page, () => Promise<Page>>();

/**
 * Chromium at the size of a phone, with a profile of its own. A fault in the page's code, or a breach of its CSP,
 * fails the test at its end.
 */
export function openPhone(machine: Machine): Promise<Page> {
  const profile = Deno.makeTempDirSync({ dir: machine.root, prefix: "browser-" });
  const { port, keyHash } = httpsProxy(machine);
  const faults: string[] = [];
  machine.defer(() => assert.deepEqual(faults, []));

  async function launch(): Promise<Page> {
    const context = await chromium.launchPersistentContext(profile, {
      executablePath: locate("chromium"),
      // A phone has a clock of its own.
      env: { ...machine.env, HOME: profile, LD_PRELOAD: "" },
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--disable-sync",
        `--host-resolver-rules=MAP ${TAILNET_HOST} 127.0.0.1:${port}, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
        // A service worker needs a certificate that is trusted. One whose errors are only passed over will not do.
        `--ignore-certificate-errors-spki-list=${keyHash}`,
      ],
      viewport: { width: 390, height: 844 },
      deviceScaleFactor: 2,
      isMobile: true,
      hasTouch: true,
    });
    machine.defer(() => context.close());
    context.on("weberror", (fault) => faults.push(fault.error().message));
    context.on(
      "console",
      (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
    );
    const page = context.pages()[0] ?? await context.newPage();
    restarts.set(page, () => context.close().then(launch));
    return page;
  }
  return launch();
}

/** Quits the browser, starts it with the same profile, and returns its new page, open at `url`. */
export async function restartPhone(page: Page, url = page.url()): Promise<Page> {
  const next = await restarts.get(page)!();
  await next.goto(url);
  return next;
}

/** Pairs a browser behind the proxy as a person would, and returns its page, open on the first screen. It needs tmux too. */
export async function pairPhone(machine: Machine, name = "Pixel"): Promise<Page> {
  const [{ link, screen }, page] = await Promise.all([
    startPairing(machine, ["--url", PAGE_URL]),
    openPhone(machine),
  ]);
  await page.goto(link);
  await page.getByLabel("Device name").fill(name);
  await button(page, "Pair").click();
  await page.getByRole("navigation").waitFor();
  await screen.shows(/is paired[^]*exit=0/);
  return page;
}

/** Puts the page away, or brings it back. Headless Chromium never hides one by itself. */
export function setHidden(page: Page, value: boolean) {
  return page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, value);
}

export function button(within: Page | Locator, name: string) {
  return within.getByRole("button", { name, exact: true });
}

/** Follows a tab, a row or the back link, by the start of its text. */
export function follow(page: Page, name: string) {
  return page.getByRole("link", { name: new RegExp(`^${RegExp.escape(name)}`) }).click();
}

/** The text of each finished line of the open session or thread. */
export function transcript(page: Page) {
  return page.getByRole("log").locator(".line > :last-child").allInnerTexts();
}

/** Whether the screen can be scrolled sideways, as only code and tables may. */
export function isTooWide(page: Page) {
  return page.evaluate(() =>
    [...document.querySelectorAll("html, body, main")].some((at) => at.scrollWidth > at.clientWidth) ||
    innerWidth > 390
  );
}
