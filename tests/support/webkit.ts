// WebKitGTK, which is Safari's engine, driven through WebDriver. Playwright can drive only its own build of WebKit.

import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { freePort } from "./free_port.ts";
import type { Machine } from "./machine.ts";
import { locate } from "./programs.ts";
import { signal, until } from "./waiting.ts";

/** The programs that `openWebKit` needs. */
export const WEBKIT = ["WebKitWebDriver", "xvfb-run", "xauth"];

/** The key under which WebDriver gives an element's id. */
const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
const COMMAND_LIMIT_MS = 45_000;
const SESSION_LIMIT_MS = 300_000;

/** Runs in the page: the last element in view that fits the selector, and whose text or label holds the words. */
function findInPage(selector: string, words: string) {
  return [...document.querySelectorAll(selector)].findLast((element) =>
    element.checkVisibility() && !element.closest(":disabled, [inert]") &&
    [element, ...element.labels ?? []].some((at) =>
      `${at.ariaLabel} ${at.innerText} ${at.value}`.includes(words)
    )
  );
}

/** Runs in the page: its faults since the last call. Under automation WebKit prints no console. */
function faultsInPage() {
  if (!globalThis.faults) {
    globalThis.faults = [];
    addEventListener("error", ({ message }) => faults.push(message));
    addEventListener("unhandledrejection", ({ reason }) => faults.push(String(reason)));
    addEventListener("securitypolicyviolation", (event) => faults.push(`CSP: ${event.effectiveDirective}`));
  }
  return faults.splice(0);
}

async function startDriver(machine: Machine) {
  const port = freePort();
  const home = Deno.makeTempDirSync({ dir: machine.root, prefix: "webkit-" });
  const driver = machine.spawn(locate("xvfb-run")!, [
    "--auto-servernum",
    "--server-args=-screen 0 800x1000x24",
    locate("WebKitWebDriver")!,
    `--port=${port}`,
  ], {
    limitMs: SESSION_LIMIT_MS,
    env: {
      HOME: home,
      LD_PRELOAD: "",
      // There is no GPU, session bus or screen reader.
      WEBKIT_DISABLE_COMPOSITING_MODE: "1",
      DBUS_SESSION_BUS_ADDRESS: "disabled:",
      NO_AT_BRIDGE: "1",
      // With libsoup 3.2, a response that is reset over HTTP/2 stays open. Safari has a network layer of its own.
      SOUP_FORCE_HTTP1: "1",
    },
  });
  // The group holds Xvfb, which removes its lock file unless it is killed outright.
  machine.defer(async () => {
    signal(-driver.pid, "SIGTERM");
    await driver.done;
  });

  async function command(method: string, path: string, body?: object) {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, {
      method,
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(COMMAND_LIMIT_MS),
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`WebDriver, ${path}: ${value.error}. ${value.message}`);
    return value;
  }
  await until("WebKit's driver listens", () => command("GET", "/status").catch(() => false));
  return command;
}

/** WebKit at the size of a phone. A fault in the page's code, or a breach of its CSP, fails the test at its end. */
export async function openWebKit(machine: Machine) {
  const command = await startDriver(machine);
  const [binary] = globSync("/usr/lib/*/webkit2gtk-*/MiniBrowser");
  const args = ["--automation"];
  const { sessionId } = await command("POST", "/session", {
    capabilities: {
      alwaysMatch: { acceptInsecureCerts: true, "webkitgtk:browserOptions": { binary, args } },
    },
  });
  const post = (path: string, body = {}) => command("POST", `/session/${sessionId}/${path}`, body);
  await post("window/rect", { width: 390, height: 844 });

  /** Runs a function in the page, and waits for its result. */
  const evaluate = (run: (...args: never[]) => unknown, ...args: unknown[]) =>
    post("execute/sync", { script: `return (${run})(...arguments)`, args });

  const faults: string[] = [];
  const noteFaults = async () => faults.push(...await evaluate(faultsInPage));
  machine.defer(async () => {
    await noteFaults().finally(() => command("DELETE", `/session/${sessionId}`));
    assert.deepEqual(faults, []);
  });

  /** Tries until it works, since the element may be yet to come, or be replaced meanwhile. */
  async function withElement(selector: string, words: string, act?: (path: string) => Promise<unknown>) {
    let cause: unknown;
    await until("the element is there", async () => {
      try {
        await noteFaults();
        const found = await evaluate(findInPage, selector, words);
        if (found) await act?.(`element/${found[ELEMENT]}`);
        return found;
      } catch (error) {
        cause = error;
      }
    }).catch(async () => {
      const shown = await evaluate(() => document.body.innerText);
      throw new Error(`No ${selector} with "${words}" in:\n${shown}`, { cause });
    });
  }

  return {
    evaluate,
    goto: (url: string) => post("url", { url }),
    reload: () => post("refresh"),
    shows: (words: string, selector = "body") => withElement(selector, words),
    tap: (words: string, selector = "button, a") => withElement(selector, words, (at) => post(`${at}/click`)),
    chooseFile: (label: string, path: string) =>
      withElement("input", label, (at) => post(`${at}/value`, { text: path })),
    type: (label: string, text: string) =>
      withElement("input, textarea", label, async (at) => {
        await post(`${at}/clear`);
        await post(`${at}/value`, { text });
      }),
  };
}
