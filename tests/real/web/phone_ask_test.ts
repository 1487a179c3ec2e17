// Long: real Claude Code, and a browser that is started twice.

import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { png } from "../../support/attachments.ts";
import {
  button,
  follow,
  isTooWide,
  PAGE_URL,
  pairPhone,
  restartPhone,
  setHidden,
} from "../../support/browser.ts";
import { auditTrail, RECORDER } from "../../support/delegating.ts";
import { startSession } from "../../support/live_session.ts";
import { Machine } from "../../support/machine.ts";
import { pageClient } from "../../support/pairing.ts";
import { needs } from "../../support/programs.ts";
import { endsWith, idOf, startAsking } from "../../support/questions.ts";
import { inTurn, REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";
import { until } from "../../support/waiting.ts";

const { write } = REAL_AGENTS.claude;
const LINES = Array.from(
  { length: 400 },
  (_, i) => `export const glob${i} = "build/**/tmp${i}"; // <b>_${i}_</b> and a long remark`,
);
const PLAN =
  "# The plan\n\n1. Run `rm -rf build/**/tmp`\n2. Ship **today**\n\n| Step | Risk |\n|---|---|\n| Clean | low |\n";
const CHECKS = [
  { label: "Lint", description: "Fast, and finds little" },
  { label: "Types", description: "Takes a minute" },
  { label: "Browser tests", description: "Slow, but they catch what a user would see" },
];

const summary = (page: Page) => page.getByRole("note", { name: "Where and how it runs" });
const list = (page: Page, name: string) => page.getByRole("combobox", { name });
const card = (page: Page, name: string) => page.getByRole("article", { name, exact: true });
const ended = (page: Page, name: string) => card(page, `Ended: ${name}`);

/** 12 megapixels with a sensor's grain, as a camera's JPEG. */
async function cameraPhoto(page: Page) {
  const address = await page.evaluate(() => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 4032, height: 3024 });
    const [pen, grain] = [canvas.getContext("2d")!, new ImageData(1008, 756)];
    let seed = 1;
    grain.data.forEach((_, i) =>
      grain.data[i] = i % 4 === 3 ? 255 : 40 * (i % 4) + (seed = seed * 16807 % 2147483647) % 90
    );
    for (let i = 0; i < 16; i++) pen.putImageData(grain, 1008 * (i % 4), 756 * (i >> 2));
    return canvas.toDataURL("image/jpeg", 0.85);
  });
  return {
    name: "IMG_0042.JPG",
    mimeType: "image/jpeg",
    buffer: Buffer.from(address.split(",")[1], "base64"),
  };
}

Deno.test(
  "real Claude Code is asked with a photo in a project's worktree, and its prompts are answered on cards",
  needs("chromium", "tmux", "claude"),
  async () => {
    await using machine = new Machine();
    const question = { question: "Which **checks**?", header: "Checks", multiSelect: true, options: CHECKS };
    const edit = { old_string: `${LINES[7]}\n${LINES[8]}`, new_string: `${LINES[7]}\nrun("\u202e")` };
    const { requests } = setUpRealAgent("claude", machine, (request) =>
      inTurn(
        { tool: "AskUserQuestion", input: { questions: [question] } },
        write("globs.ts", `${LINES.join("\n")}\n`),
        { tool: "Edit", input: { file_path: "globs.ts", ...edit, replace_all: true } },
        { tool: "EnterPlanMode", input: {} },
        write(/\/[\w./-]+\/plans\/[\w-]+\.md/.exec(request.body!)?.[0], PLAN),
        { tool: "ExitPlanMode", input: {} },
      )(request));
    for (const folder of ["shop", "blog", "notes", "live"]) machine.write(`${folder}/README`, "");
    machine.write("blog/.hail.toml", 'default_mode = "plan"');
    const git = "git init -q && git add . && git -c user.name=t -c user.email=t@t commit -qm first";
    assert.equal((await machine.spawn("sh", ["-c", git], { cwd: machine.path("shop") }).done).code, 0);
    machine.configure({
      agents: {
        claude: { preset: "claude", default_mode: "advice" },
        notes: { command: RECORDER, cwd: "~/notes" },
        far: { preset: "claude", host: "box", cwd: "~/srv" },
      },
    });
    for (const folder of ["blog", "shop"]) await machine.ok(["notes", "Hi", "--cwd", machine.path(folder)]);
    let page = await pairPhone(machine);
    await startSession(machine, "live/fix", { dir: machine.path("live") });
    const projects = async () =>
      (await list(page, "Project").getByRole("option").allTextContents()).slice(0, -1);

    await follow(page, "Ask");
    await summary(page).getByText("claude · Advice").waitFor();
    assert.deepEqual(await projects(), ["~/shop", "~/blog", "~/live", "~/notes", "~"]);
    await list(page, "Agent").selectOption("far");
    assert.deepEqual([await projects(), await summary(page).textContent()], [
      ["~/srv", "~"],
      "far · Actionbox:~/srv",
    ]);
    await list(page, "Agent").selectOption("notes");
    assert.equal(await summary(page).textContent(), "notes · Action~/notes");
    assert.deepEqual([
      await page.getByRole("switch").count(),
      await page.getByText("Add a photo").isVisible(),
    ], [0, false]);
    await list(page, "Project").selectOption("~/blog");
    assert.equal(await summary(page).textContent(), "notes · Plan~/blog");

    await list(page, "Agent").selectOption("claude");
    await list(page, "Project").selectOption("~/shop");
    await page.getByRole("radio", { name: "Action" }).check();
    await list(page, "Permissions").selectOption("ask");
    await page.getByRole("switch", { name: "Worktree" }).check();
    await page.getByLabel("Message").fill("Build what the photo shows");
    const photo = await cameraPhoto(page);
    assert.ok(photo.buffer.length > 4_000_000);
    await page.getByLabel("Add a photo").setInputFiles([photo, {
      ...photo,
      name: "a.jpg",
      buffer: Buffer.from("no"),
    }]);
    await page.getByRole("alert").getByText("cannot read a.jpg").waitFor();
    page = await restartPhone(page);
    await button(page, "Remove IMG_0042.jpg").locator("canvas").waitFor();
    await summary(page).getByText("claude · Action · worktree").waitFor();
    assert.equal(await page.getByLabel("Message").inputValue(), "Build what the photo shows");
    assert.ok(!await isTooWide(page));
    await button(page, "Ask").click();

    const checks = card(page, "Which checks?");
    await checks.getByRole("checkbox", { name: "Lint Fast, and finds little" }).check();
    await checks.getByRole("checkbox", { name: "Browser tests Slow" }).check();
    await checks.getByLabel("Your answer").fill("and a build");
    assert.doesNotMatch(await checks.innerText(), /commas/);
    await button(checks, "Answer").click();
    const [, seen] = /"data":"(\/9j\/[^"]+)"/.exec(requests[0].body!)!;
    const shape = await page.evaluate(async (base64) => {
      const { width, height } = await createImageBitmap(
        new Blob([Uint8Array.from(atob(base64), (at) => at.charCodeAt(0))]),
      );
      return [width, height];
    }, seen);
    assert.deepEqual(shape, [2000, 1500]);
    const sent = page.getByRole("log").getByRole("img", { name: "IMG_0042.jpg" });
    await sent.scrollIntoViewIfNeeded();
    await until(
      "the thread shows it",
      () => sent.evaluate((at: HTMLImageElement) => at.naturalWidth === 2000),
    );
    assert.equal(await page.locator(".line.user .said").first().innerText(), "Build what the photo shows");
    const address = new URL(
      (await sent.getAttribute("src"))!,
      (await machine.json(["daemon", "status"]))[0].page,
    );
    assert.equal((await pageClient(address.origin).call(address.pathname)).status, 401);

    const writing = card(page, "Let claude use Write?");
    assert.equal(await writing.locator(".whole-file pre").textContent(), LINES.join("\n"));
    assert.match(requests[1].toolResults[0], /Lint, Browser tests, and a build/);
    assert.ok(!await isTooWide(page));
    // The journal has a long prompt only masked, and only its start.
    assert.deepEqual(machine.query("SELECT id FROM questions WHERE request LIKE '%glob399%'"), []);
    await page.getByText("claude waits for you").waitFor();
    const asked = page.getByRole("log").getByText("Let claude use Write?");
    assert.deepEqual([await asked.count(), await asked.isVisible()], [1, false]);
    assert.match(await writing.innerText(), /In: ~\//);
    await button(writing, "Allow").click();
    await asked.waitFor();
    assert.doesNotMatch(await page.getByRole("log").innerText(), /Choices: Allow|^> /m);
    const editing = card(page, "Let claude use Edit?");
    await editing.getByText("replace_all: true").waitFor();
    assert.deepEqual(
      await editing.locator(".runs > *").evaluateAll((runs) =>
        runs.map((at) => [at.className, at.textContent])
      ),
      [
        ["same", ` ${LINES[7]}\n`],
        ["removed", `-${LINES[8]}\n`],
        ["added", '+run("\\u{202e}")\n'],
      ],
    );
    await button(editing, "Deny").click();

    const plan = card(page, "Go ahead with this plan?");
    await plan.getByRole("heading", { name: "The plan" }).waitFor();
    assert.deepEqual([await plan.locator("code").innerText(), await plan.getByRole("cell").count()], [
      "rm -rf build/**/tmp",
      2,
    ]);
    await button(plan, "Approve It starts on the work").click();
    await page.getByRole("log").getByText("Done.").waitFor();
    const [{ top }] = machine.query("SELECT top FROM worktrees");
    assert.equal(
      Deno.readTextFileSync(`${top.replace(/^~/, machine.home)}/globs.ts`),
      `${LINES.join("\n")}\n`,
    );
    assert.ok(!machine.has("shop/globs.ts"));

    await page.goto(`${PAGE_URL}#/ask`);
    await summary(page).getByText("claude · Advice", { exact: true }).waitFor();
    assert.deepEqual([await page.getByLabel("Message").inputValue(), await page.locator("canvas").count()], [
      "",
      0,
    ]);
  },
);

Deno.test(
  "no word is lost on a card or on Ask, and nothing runs twice",
  needs("chromium", "tmux"),
  async () => {
    await using machine = new Machine();
    const configure = (command: string) =>
      machine.configure({
        agents: { fake: { command, default_mode: "execute" } },
        human: { approval_timeout: "10m" },
      });
    configure(RECORDER);
    const page = await pairPhone(machine);
    const open = (address: string) => page.goto(`${PAGE_URL}#/${address}`);
    const isDelivered = () =>
      until(
        "it is delivered",
        () => machine.query("SELECT 1 FROM questions WHERE deadline AND ended IS NULL").length,
      );
    const APPROVAL = "Let fake execute this?";

    const files = [
      machine.write("shot.txt", png(1, 900)),
      machine.write("drawing.png", "<svg onload='alert(1)'/>"),
    ];
    const code = startAsking(machine, "Code", files.flatMap((file) => ["-a", file]));
    const picture = card(page, "Code").getByRole("img");
    await until(
      "the picture is drawn",
      () => picture.evaluate((image: HTMLImageElement) => image.naturalWidth === 900),
    );
    const types = await page.locator(".file").evaluateAll((links: HTMLAnchorElement[]) =>
      Promise.all(links.map(async ({ href }) => (await fetch(href)).headers.get("content-type")))
    );
    assert.deepEqual([await picture.count(), types], [1, ["image/png", "application/octet-stream"]]);
    await page.getByLabel("Your answer").fill("\n    if (a) {\n      b();\n");
    await button(page, "No").click();
    await page.getByRole("alert").getByText("You have also typed").waitFor();
    await button(page, "Answer").click();
    await endsWith(code, 0, "    if (a) {\n      b();\n");
    const both = startAsking(machine, "Both");
    await card(page, "Both").getByLabel("Your answer").fill("But not on Friday");
    await button(page, "Yes").click();
    await button(page, "Send both, as text").click();
    await endsWith(both, 0, "Yes\n\nBut not on Friday\n");

    startAsking(machine, "Elsewhere");
    await card(page, "Elsewhere").getByLabel("Your answer").fill("A long thought");
    const elsewhere = await idOf(machine, "Elsewhere");
    await machine.ok(["human", "answer", elsewhere, "--text", "Later"]);
    await ended(page, "Elsewhere").getByText(/^Answered by .*: Later/).waitFor();
    await page.reload();
    await ended(page, "Elsewhere").getByText("A long thought").waitFor();
    await button(page, "Dismiss").click();
    await ended(page, "Elsewhere").waitFor({ state: "detached" });
    startAsking(machine, "Hurry", ["--timeout", "10m"]);
    await card(page, "Hurry").getByLabel("Your answer").fill("Too slow");
    await isDelivered();
    machine.query("UPDATE decisions SET deadline = deadline - 600 WHERE closed IS NULL");
    await ended(page, "Hurry").getByText("Expired without an answer.").waitFor();
    await ended(page, "Hurry").getByText("Too slow").waitFor();
    await button(page, "Dismiss").click();
    await open(`cards/${elsewhere}`);
    await ended(page, "Elsewhere").getByRole("link", { name: "Open the thread" }).waitFor();
    await open("cards/0123456789ab");
    await page.getByText("hail has no record of it").waitFor();

    await open("ask");
    await summary(page).getByText("fake · Execute").waitFor();
    await page.getByLabel("Message").fill("  Wipe **/tmp");
    await button(page, "Ask").click();
    await card(page, APPROVAL).getByText("Wipe **/tmp").waitFor();
    await button(page, "Deny").click();
    await button(page, "Ask").click();
    await card(page, APPROVAL).waitFor();
    await machine.ok(["reject", page.url().split("/").at(-1)!]);
    await ended(page, APPROVAL).getByText("Denied. Nothing ran.").waitFor();
    await button(page, "Edit").click();
    assert.equal(await page.getByLabel("Message").inputValue(), "  Wipe **/tmp");
    await button(page, "Ask").click();
    await card(page, APPROVAL).waitFor();
    const approval = page.url();
    configure(`${RECORDER} # changed`);
    await page.reload();
    await page.getByText("This cannot run: the settings of fake have changed").waitFor();
    assert.equal(await button(page, "Approve").count(), 0);
    configure(RECORDER);
    await page.reload();
    await button(page, "Approve").click();
    await page.getByRole("log").getByText("done", { exact: true }).waitFor();
    assert.match(
      (await auditTrail(machine)).join(),
      /^(prepared[^,]*,rejected[^,]*,){2}prepared[^,]*,approved[^,]*,started/,
    );
    await page.goto(approval);
    await follow(page, "See the result");
    await page.getByRole("log").getByText("done", { exact: true }).waitFor();

    // The page is first looked at when half of the approval's time has gone.
    await open("");
    await setHidden(page, true);
    const waiting = machine.start(["fake", "Deploy"]);
    await idOf(machine, APPROVAL);
    machine.query("UPDATE decisions SET expires = expires - 300 WHERE closed IS NULL");
    await setHidden(page, false);
    await isDelivered();
    await page.reload();
    await card(page, APPROVAL).getByText("4 min left").waitFor();
    await button(page, "Approve").click();
    await endsWith(waiting, 0, "done\n");
    await page.getByRole("log").getByText("done", { exact: true }).waitFor();

    await open("ask");
    await page.getByRole("radio", { name: "Action" }).check();
    await page.getByLabel("Message").fill("Only once");
    await page.evaluate(() => {
      const { fetch } = globalThis;
      globalThis.fetch = (path, options) =>
        fetch(path, options).then((response) =>
          path === "/api/ask" ? Promise.reject(new TypeError()) : response
        );
    });
    await button(page, "Ask").click();
    const unreachable = page.getByRole("alert").getByText("cannot be reached");
    await unreachable.waitFor();
    await machine.ok(["daemon", "restart"]);
    await unreachable.waitFor({ state: "detached" });
    await page.reload();
    await summary(page).getByText("fake · Action").waitFor();
    await button(page, "Ask").click();
    await page.getByRole("log").getByText("done", { exact: true }).waitFor();
    assert.deepEqual([machine.lines("runs").length, (await machine.messages("ask")).length], [3, 3]);
  },
);
