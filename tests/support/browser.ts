import assert from "node:assert/strict";
import { chromium, type Locator, type Page } from "playwright-core";
import type { Machine } from "./machine.ts";
import { startPairing } from "./pairing.ts";
import { locate } from "./programs.ts";

/** Chromium at the size of a phone. A fault in the page's code, or a breach of its CSP, fails the test at its end. */
export async function openPhone(machine: Machine): Promise<Page> {
  const browser = await chromium.launch({
    executablePath: locate("chromium"),
    // A phone has a clock of its own.
    env: { ...machine.env, HOME: `${machine.root}/browser`, LD_PRELOAD: "" },
    args: ["--disable-gpu", "--disable-quic"],
  });
  const faults: string[] = [];
  machine.defer(async () => {
    await browser.close();
    assert.deepEqual(faults, []);
  });
  const viewport = { width: 390, height: 844 };
  const page = await browser.newPage({ viewport, deviceScaleFactor: 2, isMobile: true, hasTouch: true });
  page.on("pageerror", (error) => faults.push(error.message));
  page.on(
    "console",
    (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  return page;
}

/** Pairs a browser as a person would, and returns its page, open on the first screen. It needs tmux too. */
export async function pairPhone(machine: Machine, name = "Pixel"): Promise<Page> {
  const [{ link, screen }, page] = await Promise.all([startPairing(machine), openPhone(machine)]);
  await page.goto(link);
  await page.getByLabel("Device name").fill(name);
  await button(page, "Pair").click();
  await page.getByRole("navigation").waitFor();
  await screen.shows(/is paired[^]*exit=0/);
  return page;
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

/** Whether anything can be scrolled sideways. */
export function isTooWide(page: Page) {
  return page.evaluate(() =>
    [...document.querySelectorAll("html, body, main, pre")].some((at) => at.scrollWidth > at.clientWidth) ||
    innerWidth > 390
  );
}
