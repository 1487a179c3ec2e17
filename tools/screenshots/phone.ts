// Takes the phone page through its screens, with a real daemon and scripted sessions and agents.

import { button, follow, openPhone } from "../../tests/support/browser.ts";
import { said, startSession } from "../../tests/support/live_session.ts";
import { Machine, ROOT } from "../../tests/support/machine.ts";
import { startPairing } from "../../tests/support/pairing.ts";

const IN_THE_DOCS = ["sessions-light", "permission-dark", "question-light"];
const REVIEW =
  "Mostly. Two things would bite in production:\n\n1. **The index** locks `orders` while it builds.\n" +
  "2. The backfill runs in one transaction.\n\n```sql\nCREATE INDEX CONCURRENTLY orders_by_customer\n  ON orders (customer_id);\n```";

const [folder] = Deno.args;
await using machine = new Machine();
machine.agents({
  claude: [`cat >/dev/null; cat "$HOME/review"`, { description: "Reviews and writes code" }],
  vps: "cat >/dev/null; echo Rotated.",
});
machine.write("review", REVIEW);
const [{ link }, page] = await Promise.all([startPairing(machine), openPhone(machine)]);
const shots = new Map<string, Uint8Array>();

async function shoot(name: string): Promise<void> {
  // The pictures are published, so they do not name the machine that took them.
  await page.locator("header .detail, .card > .detail").evaluateAll((lines, [host, home]) => {
    for (const line of lines) {
      line.textContent = line.textContent.replace(home, "/home/me/shop").split(" ").map((word) =>
        word === host ? "laptop" : word
      ).join(" ");
    }
  }, [Deno.hostname(), machine.home]);
  for (const colorScheme of ["light", "dark"] as const) {
    if (!folder && !IN_THE_DOCS.includes(`${name}-${colorScheme}`)) continue;
    await page.emulateMedia({ colorScheme });
    const path = folder && `${folder}/${name}-${colorScheme}.png`;
    shots.set(`${name}-${colorScheme}`, await page.screenshot({ path, animations: "disabled" }));
  }
}

await page.goto(link);
await button(page, "Pair").waitFor();
await shoot("pairing");
await button(page, "Pair").click();
await page.getByText("No session is shared").waitFor();
await shoot("empty");

const start = (name: string) => startSession(machine, name, { dir: `/home/me/${name.split("/")[0]}` });
const [shop, api, blog] = [
  await start("shop/checkout"),
  await start("api/rate-limits"),
  await start("blog/feed"),
];
blog.begin("Fix the feed's dates");
blog.finish("The feed validates now. Dates are in RFC 822.");
api.begin("Add a limit for each key");
api.stream("A token bucket fits best here, so I am adding one to the gateway");
shop.begin("Why does the checkout test fail?");
shop.add(
  said("assistant", "", {
    content: [{ type: "toolCall", name: "bash", arguments: { command: "npm test -- checkout" } }],
  }),
);
shop.finish(
  "The total is rounded **before** tax is added, so it is a cent short. I changed `total()`:\n\n```ts\nreturn round(net * (1 + taxRate));\n```\nAll 48 tests pass.",
);
shop.begin("Good. Push it.");
shop.send({
  ask: { requestId: "1", title: "Allow bash?", toolName: "bash", message: "git push origin fix-rounding" },
});
await page.getByText("Needs you").waitFor();
await shoot("sessions");
await follow(page, "api/");
await page.getByRole("region", { name: "Reply so far" }).waitFor();
await shoot("streaming");
await follow(page, "Back");
await follow(page, "shop/");
await button(page, "Allow").click({ trial: true });
await shoot("permission");
await button(page, "Allow").click();
await follow(page, "Back");

machine.start([
  ...[
    "human",
    "ask",
    "--agent",
    "claude",
    "-t",
    "Force-push to main?",
    "-a",
    machine.write("rebase.log", "…"),
  ],
  ...["-m", "The rebase dropped 2 merge commits. Nobody else has pushed since `a41f9c2`."],
  ...["-c", "pr=Open a pull request", "-c", "push=Force-push", "--primary", "pr", "--danger", "push"],
]);
await follow(page, "Home");
await button(page, "Force-push").click({ trial: true });
await shoot("question");
await button(page, "Open a pull request").click();

await follow(page, "Ask");
await page.getByLabel("Message").fill("Is this migration safe to run?");
await shoot("ask");
await button(page, "Ask").click();
await page.getByRole("log").getByText("CONCURRENTLY").waitFor();
await shoot("thread");
await machine.ok([
  "vps",
  "--mode",
  "request-approval",
  "Rotate the logs, and delete those older than a month",
]);
await follow(page, "1 waiting");
await button(page, "Approve").click({ trial: true });
await shoot("approval");
await follow(page, "Threads");
await page.getByText("Is this migration").waitFor();
await machine.ok(["daemon", "stop"]);
await page.getByText("Not connected").waitFor();
await shoot("threads");

const sheet = await page.context().browser()!.newPage({ viewport: { width: 1254, height: 878 } });
const style = "width: 390px; border: 1px solid #888; border-radius: 24px";
const images = IN_THE_DOCS.map((name) =>
  `<img style="${style}" src="data:image/png;base64,${shots.get(name)!.toBase64()}">`
);
await sheet.setContent(`<body style="display: flex; gap: 23px; margin: 16px">${images.join("")}`);
await sheet.screenshot({ path: `${ROOT}/docs/phone.png`, omitBackground: true });
