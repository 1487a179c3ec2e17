// Long: scripts/check starts this file early.

import assert from "node:assert/strict";
import { png } from "../../support/attachments.ts";
import { httpsProxy } from "../../support/https_proxy.ts";
import { claude } from "../../support/live/claude.ts";
import { shareClaude } from "../../support/live/shared_claude.ts";
import { Machine } from "../../support/machine.ts";
import { startPairing } from "../../support/pairing.ts";
import { needs } from "../../support/programs.ts";
import { signal, untilGone } from "../../support/waiting.ts";
import { openWebKit, WEBKIT } from "../../support/webkit.ts";

const LOG = "[role=log]";
const SOURCE = Array.from(
  { length: 400 },
  (_, i) => `export const price${i} = round(net${i}) * (1 + taxRate);\n`,
)
  .join("");
const [BEFORE, AFTER] = ["round(net200) * (1 + taxRate)", "round(net200 * (1 + taxRate))"];
const REVIEW =
  `Run \`rm -rf build/**/tmp\` first.\n\n| File | Fault |\n| - | - |\n| prices.ts | A cent short |\n\n` +
  `\`\`\`ts title="prices.ts"\nconst total = ${"net + ".repeat(60)}tax;\n\`\`\`\n\nThat is all.`;

Deno.test("the page's main paths in WebKit", needs(...WEBKIT, "openssl", "claude", "tmux"), async (test) => {
  await using machine = new Machine();
  machine.configure({ agents: { reviewer: { preset: "claude" } } });
  const [page, pairing, { model, terminal, name }] = await Promise.all([
    openWebKit(machine),
    // WebKit cannot be told to resolve a name.
    startPairing(machine, ["--url", `https://127.0.0.1:${httpsProxy(machine).port}`]),
    shareClaude(machine),
  ]);
  async function prompt(text: string) {
    await page.type("Prompt", text);
    await page.tap("Send");
  }
  let hasFailed = false;
  const step = async (name: string, run: () => Promise<void>) =>
    hasFailed ||= !await test.step(name, async () => {
      await run();
      const overflow = () =>
        [...document.querySelectorAll("html, main")].map((at) => at.scrollWidth - at.clientWidth);
      assert.deepEqual(await page.evaluate(overflow), [0, 0]);
    });

  await step("it pairs, also after a reload, and opens on the first screen", async () => {
    await page.goto(pairing.link);
    await page.shows("Pair with hail");
    await page.reload();
    await page.type("Device name", "iPhone");
    await page.tap("Pair");
    await pairing.screen.shows(/iPhone is paired/);
    await page.shows("Home", "nav [aria-current]");
  });

  await step("it follows Claude Code's reply as it streams", async () => {
    const cue = model.heldCue("typed on the computer");
    await terminal.enter(cue.prompt);
    await page.tap(name, "main a");
    await page.shows(cue.start, "[aria-label='Reply so far']");
    cue.finish();
    await page.shows(cue.reply, LOG);
  });

  await step("it prompts Claude Code, and allows an edit from its diff", async () => {
    const cue = model.cue("mend it", ...claude.edit(machine.write("prices.ts", SOURCE), BEFORE, AFTER));
    await prompt(cue.prompt);
    await page.shows(BEFORE, "article .diff .removed");
    await page.shows(AFTER, "article .diff .added");
    assert.equal(machine.read("prices.ts"), SOURCE);
    await page.tap("Allow", "article button");
    await page.shows(cue.reply, LOG);
    assert.equal(machine.read("prices.ts"), SOURCE.replace(BEFORE, AFTER));
  });

  await step("it answers Claude Code's question", async () => {
    const cue = model.cue("ask me", claude.question!.ask("Which rounding?", ["Half up", "Half even"]));
    await prompt(cue.prompt);
    await page.tap("Half even", "article button");
    await page.shows(cue.reply, LOG);
    assert.match(cue.requests.at(-1)!.toolResults.at(-1)!, /Which rounding\?"="Half even"/);
  });

  await step("it outlasts the daemon, and keeps what was typed", async () => {
    const [meanwhile, typed] = [model.cue("while it was down"), model.cue("typed before the crash")];
    await page.type("Prompt", typed.prompt);
    signal(machine.daemons()[0], "SIGKILL");
    await untilGone(machine.daemons()[0]);
    await page.shows("Not connected", "[role=status]");
    await machine.ok(["daemon", "start"]);
    await terminal.enter(meanwhile.prompt);
    await page.shows(meanwhile.reply, LOG);
    await page.reload();
    await page.tap("Send");
    await page.shows(typed.reply, LOG);
    const shown = await page.evaluate((log) => document.querySelector(log).innerText, LOG);
    assert.deepEqual(shown.match(/Reply \d/g), [0, 1, 2, 3, 4].map((turn) => `Reply ${turn}`));
  });

  await step("it asks an agent with a photo, and shows the reply as it was written", async () => {
    const cue = model.cue("review it", { text: REVIEW });
    await page.tap("Back");
    await page.tap("Ask", "nav a");
    await page.shows("reviewer", "select:valid");
    await page.type("Message", cue.prompt);
    await page.chooseFile("Add a photo", machine.write("screen.png", png(1, 2100)));
    await page.shows("", "[aria-label='Remove screen.jpg'] canvas");
    await page.tap("Ask", "button");
    await page.shows("That is all.", LOG);
    assert.ok(cue.requests[0].body!.includes("image/jpeg"));
    await page.shows("rm -rf build/**/tmp", `${LOG} code`);
    await page.shows("screen.jpg", `${LOG} .picture`);
    await page.shows("A cent short", `${LOG} td`);
    const scrolls = (pre = [...document.querySelectorAll("pre")].at(-1)) => pre.scrollWidth > pre.clientWidth;
    assert.ok(await page.evaluate(scrolls));
  });

  await step("it shows nothing once it is revoked", async () => {
    // With a code open, the page stays on without a device.
    await startPairing(machine);
    await machine.ok(["devices", "revoke", (await machine.json(["devices"]))[0].id]);
    await page.shows("not paired any more");
    assert.equal(await page.evaluate(() => localStorage.length), 0);
  });
});
