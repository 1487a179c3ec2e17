import assert from "node:assert/strict";
import * as fc from "fast-check";
import { anyMarkdown } from "../../support/any_markdown.ts";
import { button, follow, isTooWide, PAGE_URL, pairPhone } from "../../support/browser.ts";
import { runs } from "../../support/fuzzing.ts";
import { shareClaude } from "../../support/live/shared_claude.ts";
import { startSession } from "../../support/live_session.ts";
import { Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { until } from "../../support/waiting.ts";

const CODE = `export function total(items: readonly Item[], discount = 0): number { return sum(items) ** 2; }
\t// **not bold** and \`not code\``;
const REPLY = `## What changed
I ran rm -rf build/**/tmp dist/**/cache, and **fixed \`total\`** in __init__.py. See [the docs](https://a.example/x_y).

1. Round once
   - in \`cart.ts\`, where a long line goes on for more than the width of a phone
2. Test it

> The sum is off by a cent.

| File | Added | Why it had to change | Who calls it | Since |
|---|--:|---|---|---|
| \`src/checkout/cart.ts\` | 12 | rounding | \`a|b\` | 2024-03-01 |

\`\`\`ts title="a.ts"
${CODE}
\`\`\`
That is **all**.`;
const FILE = Array.from({ length: 400 }, (_, i) => `export const price${i} = ${i};\n`).join("");

async function openSession(page, machine: Machine) {
  const [{ id }] = await machine.json(["sessions"]);
  await page.goto(`${PAGE_URL}#/sessions/${encodeURIComponent(id)}`);
  await page.getByLabel("Prompt").waitFor();
}

Deno.test(
  "Claude Code's answer, write, edit and failure can be read",
  needs("chromium", "tmux", "claude"),
  async () => {
    await using machine = new Machine();
    const page = await pairPhone(machine);
    const { model, terminal } = await shareClaude(machine);
    await openSession(page, machine);
    const file_path = machine.path("prices.ts");
    const [old_string, new_string] = [
      "price7 = 7;\nexport const price8 = 8;",
      "price7 = 7;\nexport const price8 = 80;",
    ];
    await terminal.enter(
      model.cue(
        "work",
        { tool: "Write", input: { file_path, content: FILE } },
        { tool: "Edit", input: { file_path, old_string, new_string } },
        { tool: "Bash", input: { command: "sh -c 'seq 1500; echo expected 8, got 80; exit 1'" } },
        { text: REPLY },
      ).prompt,
    );
    for (const words of ["price399", "price8 = 80", "seq 1500"]) {
      const allow = button(page.getByRole("article").filter({ hasText: words }), "Allow");
      await allow.waitFor();
      // A card that moves just as it is tapped ignores the tap.
      await until("it is allowed", async () => {
        await allow.click({ timeout: 1000 }).catch(() => {});
        return await allow.count() === 0;
      });
    }
    const log = page.getByRole("log");
    const reply = log.locator(".line").filter({ hasText: "That is all." });
    await reply.getByRole("heading", { name: "What changed" }).waitFor();
    await reply.getByText("I ran rm -rf build/**/tmp dist/**/cache, and fixed total in __init__.py.")
      .waitFor();
    assert.equal(
      await reply.getByRole("link", { name: "https://a.example/x_y" }).getAttribute("href"),
      "https://a.example/x_y",
    );
    assert.deepEqual(await reply.locator(".item .marker").allInnerTexts(), ["1.", "◦", "2."]);
    assert.equal(await reply.locator("blockquote").innerText(), "The sum is off by a cent.");
    assert.equal(await reply.getByRole("cell").nth(3).innerText(), "a|b");
    assert.ok(await reply.locator("pre").evaluate((pre) => pre.scrollWidth > pre.clientWidth));
    assert.equal(await isTooWide(page), false);

    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    const clipboard = await page.evaluateHandle(() => navigator.clipboard);
    const pasted = () => clipboard.evaluate((at) => at.readText());
    await button(reply, "Copy").click();
    // The button says "Copied" too briefly for a busy machine to see it.
    await until("the code is copied", async () => await pasted() === CODE);

    const open = async (line: string) => {
      const step = log.locator("details.step").filter({ has: page.locator("summary", { hasText: line }) });
      await step.locator("summary").click();
      return step;
    };
    const write = await open("Write prices.ts");
    await button(write, "Show all 400 lines").click();
    assert.equal(await write.locator(".whole-file pre").textContent(), FILE.trimEnd());
    // A page without https has no such object.
    await page.evaluate(() => Object.defineProperty(navigator, "clipboard", { value: undefined }));
    await button(write.locator(".whole-file"), "Copy").click();
    await until("the file is copied", async () => await pasted() === FILE);
    await write.locator("summary").click();

    const edit = await open("Edit prices.ts");
    const colours = [];
    for (
      const [kind, text] of [["same", " price7 = 7;"], ["removed", "-export const price8 = 8;"], [
        "added",
        "+export const price8 = 80;",
      ]]
    ) {
      const run = edit.locator(`.runs .${kind}`);
      assert.equal(await run.textContent(), `${text}\n`);
      colours.push(await run.evaluate((at) => getComputedStyle(at).backgroundColor));
    }
    assert.equal(new Set(colours).size, 3);

    const failure = await open("Bash seq 1500");
    assert.match(await failure.locator("summary").innerText(), /failed$/);
    assert.match(await failure.locator(".output pre").innerText(), /^1490\n[^]*expected 8, got 80$/);
    await failure.getByRole("button", { name: /earlier lines/ }).click();
    assert.match(await failure.locator(".output pre").innerText(), /\n1\n2\n/);
    assert.equal(await isTooWide(page), false);

    await follow(page, "Back");
    await page.getByRole("link", { name: /What changed I ran rm -rf build\/\*\*\/tmp .* and fixed total/ })
      .waitFor();
    await page.setViewportSize({ width: 320, height: 500 });
    await page.getByRole("link", { name: /What changed/ }).click();
    await reply.waitFor();
    assert.ok((await reply.boundingBox())!.y > 0, "a long reply opens at its top");
    await until(
      "the session's thread is read",
      () => machine.query("SELECT 1 FROM thread_activity WHERE unread").length === 0,
    );
  },
);

Deno.test(
  "no Markdown runs script, asks another host or loses code, streaming or whole",
  needs("chromium", "tmux"),
  async () => {
    await using machine = new Machine();
    const page = await pairPhone(machine);
    const session = await startSession(machine);
    await until("it is listed", async () => (await machine.json(["sessions"])).length > 0);
    const requests: string[] = [];
    page.context().on("request", (request) => requests.push(request.url()));
    await openSession(page, machine);
    const draft = page.getByRole("region", { name: "Reply so far" });

    session.begin("Go");
    const start = `First **part**.\n\n\`\`\`ts\n${CODE}\n`;
    session.stream(`${start}one\n`);
    await draft.getByText("one").waitFor();
    const nodes = await draft.locator("p, pre").elementHandles();
    session.stream(`${start}one\ntwo\n`);
    await draft.getByText("two").waitFor();
    assert.deepEqual(await Promise.all(nodes.map((node) => node.evaluate((at) => at.isConnected))), [
      true,
      true,
    ]);
    session.finish(start);

    // In batches, since each wait for the page costs a round trip.
    const { seed, numRuns } = runs(12);
    const batches = await fc.sample(fc.array(anyMarkdown, { minLength: 10, maxLength: 10 }), {
      seed,
      numRuns,
    });
    for (const [i, batch] of batches.entries()) {
      for (const [j, { markdown }] of batch.entries()) {
        session.begin(`Ask ${i}.${j}`);
        if (j === 0) {
          session.stream(`Begun ${i} ${markdown.slice(0, markdown.length / 2).toWellFormed()}\n`);
          await draft.getByText(`Begun ${i}`).waitFor();
          session.stream(`Begun ${i} ${markdown}\n\nEnded ${i}.0\n`);
          await draft.getByText(`Ended ${i}.0`).waitFor();
          const streamed = await draft.textContent();
          for (const code of batch[0].codes) {
            assert.ok(
              streamed!.includes(code),
              `${code} is not in:\n${streamed}`,
            );
          }
        }
        session.finish(`${markdown}\n\nEnded ${i}.${j}`);
      }
      const replies = page.getByRole("log").locator(".line > .parts").filter({ hasText: `Ended ${i}.` });
      await replies.nth(batch.length - 1).waitFor();
      for (const [j, shown] of (await replies.allTextContents()).entries()) {
        for (const code of batch[j].codes) assert.ok(shown.includes(code), `${code} is not in:\n${shown}`);
      }
    }
    const { tags, links, hasRun } = await page.evaluate(() => ({
      tags: [...new Set([...document.querySelectorAll(".parts *")].map(({ localName }) => localName))],
      links: [...document.querySelectorAll(".parts a")].map((
        at,
      ) => [at.getAttribute("href"), at.textContent]),
      hasRun: "ran" in globalThis,
    }));
    const inert =
      /^(?:p|h3|div|span|strong|em|code|a|hr|blockquote|table|thead|tbody|tr|th|td|figure|figcaption|pre|button)$/;
    assert.deepEqual([tags.filter((tag) => !inert.test(tag)), hasRun], [[], false]);
    assert.ok(links.length > 0 && links.every(([href, text]) => href === text && /^https:\/\//.test(href!)));
    assert.deepEqual(requests.filter((url) => !url.startsWith(PAGE_URL)), []);
    assert.equal(await isTooWide(page), false);
  },
);
