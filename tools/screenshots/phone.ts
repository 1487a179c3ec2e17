// Takes the phone page through its screens, with a real daemon, real Claude Code, and scripted sessions and agents.

import { button, follow, openPhone, PAGE_URL } from "../../tests/support/browser.ts";
import { claude, installLiveClaude, openLiveClaude } from "../../tests/support/live/claude.ts";
import { startSession } from "../../tests/support/live_session.ts";
import { Machine, ROOT } from "../../tests/support/machine.ts";
import { makeGitProject } from "../../tests/support/mission_project.ts";
import { startPairing } from "../../tests/support/pairing.ts";
import { inTurn } from "../../tests/support/real_agents.ts";

const IN_THE_DOCS = ["home-light", "permission-dark", "thread-light", "diff-dark"];
const LOOKS = [
  { look: "light", colorScheme: "light", width: 390, height: 844, fontSize: "" },
  { look: "dark", colorScheme: "dark", width: 390, height: 844, fontSize: "" },
  { look: "large", colorScheme: "light", width: 320, height: 700, fontSize: "150%" },
] as const;
const REVIEW = `Mostly. Two things would bite in production:

| Step | Risk |
| - | - |
| The index | Locks \`orders\` while it builds |
| The backfill | Runs in one transaction |

Build the index **without the lock**:

\`\`\`sql
CREATE INDEX CONCURRENTLY by_customer
  ON orders (customer_id);
\`\`\`

Then backfill in batches of 1,000 rows.`;
const [BEFORE, AFTER] = [
  "  const net = round(sum(items));\n  return net * (1 + tax);",
  "  const net = sum(items);\n  return round(net * (1 + tax));",
];

const [folder] = Deno.args;
await using machine = new Machine("shop");
machine.agents({
  codex: [`cat >/dev/null; cat "$HOME/review"`, { description: "Reviews and writes code" }],
  builder: `cat >/dev/null; cp "$HOME/mended" total.ts; echo 'The total now rounds **once**, after tax.'`,
  tests: "cat >/dev/null; echo 'The database refused the connection.' >&2; exit 1",
  vps: "cat >/dev/null; echo Rotated.",
});
machine.write("review", REVIEW);
const total = machine.write("src/total.ts", `export function total(items, tax) {\n${BEFORE}\n}\n`);
machine.write("project/total.ts", machine.read("src/total.ts"));
machine.write("mended", machine.read("src/total.ts").replace(BEFORE, AFTER));
await makeGitProject(machine);
const mend = inTurn(...claude.edit(total, BEFORE, AFTER));
await installLiveClaude(machine, (request) => request.tools.length > 0 ? mend(request) : { text: "A title" });
const [{ link }, page] = await Promise.all([startPairing(machine, ["--url", PAGE_URL]), openPhone(machine)]);
const shots = new Map<string, Uint8Array>();

/** Runs in the page. The pictures are published, so they do not name the machine that took them. */
function hideMachine([host, home]: string[]): void {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode());) {
    const words = text.nodeValue!.replaceAll(home, "/home/me/shop").split(" ");
    text.nodeValue = words.map((word) => word === host ? "laptop" : word).join(" ");
  }
}

async function shoot(name: string): Promise<void> {
  // The first look comes last, so that the page is left in it.
  for (const { look, colorScheme, width, height, fontSize } of LOOKS.toReversed()) {
    if (!folder && !IN_THE_DOCS.includes(`${name}-${look}`)) continue;
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height });
    await page.evaluate((size) => document.documentElement.style.fontSize = size, fontSize);
    // Buttons that have just moved are dimmed.
    await page.waitForFunction(() => !document.querySelector(":is(.card, .note) button:disabled"));
    await page.evaluate(hideMachine, [Deno.hostname(), machine.home]);
    const path = folder && `${folder}/${name}-${look}.png`;
    shots.set(`${name}-${look}`, await page.screenshot({ path, animations: "disabled" }));
  }
}

/** Saves the shots side by side. */
async function saveSheet(path: string, names: string[], columns: number): Promise<void> {
  const sheet = await page.context().browser()!.newPage();
  const style = "width: 390px; border: 1px solid #888; border-radius: 24px";
  const images = names.map((name) =>
    `<img style="${style}" src="data:image/png;base64,${shots.get(name)!.toBase64()}">`
  );
  const grid =
    `display: grid; grid-template-columns: repeat(${columns}, auto); gap: 23px; width: max-content`;
  await sheet.setContent(`<body style="${grid}; margin: 0; padding: 16px">${images.join("")}`);
  await sheet.locator("body").screenshot({ path, omitBackground: true });
}

await page.goto(link);
await button(page, "Pair").waitFor();
await shoot("pairing");
await button(page, "Pair").click();
await page.getByText("Nothing waits for you").waitFor();
await shoot("empty");
await button(page, "Not now").click();

await follow(page, "Ask");
await page.getByRole("combobox", { name: "Agent" }).selectOption("codex");
await page.getByLabel("Message").fill("Is this migration safe to run?");
await shoot("ask");
await button(page, "Ask").click();
await page.getByRole("log").getByText("CONCURRENTLY").waitFor();
await shoot("thread");
await follow(page, "Back");
await follow(page, "Home");

const start = (name: string) => startSession(machine, name, { dir: `/home/me/${name.split("/")[0]}` });
const [api, blog] = [await start("api/rate-limits"), await start("blog/feed")];
blog.begin("Fix the feed's dates");
blog.finish("The feed validates now. Dates are in RFC 822.");
api.begin("Add a limit for each key");
api.stream("A token bucket fits best here, so I am adding one to the gateway");
machine.start([
  ..."human ask --agent codex --free=false --primary pr --danger push".split(" "),
  ...["-t", "Force-push to main?", "-m", "The rebase dropped 2 merge commits."],
  ...["-c", "pr=Open a pull request", "-c", "push=Force-push"],
]);
await button(page, "Force-push").click({ trial: true });
await shoot("home");
await button(page, "Open a pull request").click();

await follow(page, "api/");
await page.getByRole("region", { name: "Reply so far" }).waitFor();
await shoot("streaming");
await follow(page, "Back");

const terminal = await openLiveClaude(machine, "checkout");
await terminal.enter("/hail connect");
await follow(page, "Sessions");
await page.getByRole("link", { name: "shop/claude" }).waitFor();
await shoot("sessions");
await follow(page, "shop/claude");
await page.getByLabel("Prompt").fill("The checkout is a cent short. Fix it.");
await button(page, "Send").click();
await button(page, "Allow").click({ trial: true });
await shoot("permission");
await button(page, "Allow").click();
await page.getByRole("log").getByText("Done.").waitFor();
await shoot("session");
await follow(page, "Back");

await machine.ok(["send", "builder", "--worktree", "Round the total once"], { cwd: machine.path("project") });
await machine.ok(["send", "tests", "Run the browser tests"]);
await machine.ok(["human", "notify", "-t", "Migration finished", "-m", "All **41** tables have moved."]);
await follow(page, "Home");
await page.getByText("Not applied").waitFor();
await page.getByText("Failed", { exact: true }).waitFor();
await shoot("finished");
await button(page, "Dismiss").click();
await follow(page, "Run the browser tests");
await button(page, "Retry").waitFor();
await shoot("failure");
await follow(page, "Back");
await follow(page, "Round the total");
await page.getByText("Diff", { exact: true }).click();
await page.locator(".runs .added").waitFor();
await shoot("diff");
await follow(page, "Back");
await follow(page, "Threads");
await page.getByRole("searchbox").fill("lock");
await page.getByRole("link", { name: /Is this migration.*lock/i }).waitFor();
await shoot("search");
await page.getByRole("searchbox").fill("");

await machine.ok([
  "vps",
  "--mode",
  "request-approval",
  "Rotate the logs, and delete those older than a month",
]);
await follow(page, "Home");
await button(page, "Approve").waitFor();
await page.getByRole("main").evaluate((main) => main.scrollTop = 0);
await shoot("approval");
await follow(page, "Settings");
await page.getByText("Paired as").waitFor();
await shoot("settings");
await page.goto(`${PAGE_URL}#/threads`);
await page.getByText("Is this migration").waitFor();
await machine.ok(["daemon", "stop"]);
await page.getByText("Not connected").waitFor();
await shoot("threads");

await saveSheet(`${ROOT}/docs/phone.png`, IN_THE_DOCS, IN_THE_DOCS.length);
for (const { look } of folder ? LOOKS : []) {
  await saveSheet(`${folder}/all-${look}.png`, [...shots.keys()].filter((name) => name.endsWith(look)), 6);
}
