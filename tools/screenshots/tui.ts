// Takes the keyboard screen through its views, in tmux, on a made-up morning.

import { openPhone } from "../../tests/support/browser.ts";
import { gate, Machine, ROOT } from "../../tests/support/machine.ts";
import { addMessage, addReply, openTui } from "../../tests/support/tui.ts";
import { terminalHtml } from "./terminal_html.ts";

const IN_THE_DOCS = "thread";
const ago = (minutes: number): number => Date.now() / 1000 - 60 * minutes;

const [folder] = Deno.args;
await using machine = new Machine();
// A zone in which it is about nine in the morning.
machine.env.TZ = `Etc/GMT${
  ((new Date().getUTCHours() + 3) % 24 - 12).toLocaleString("en", { signDisplay: "always" })
}`;
const reports = [
  ["Backups are complete: 41 GB in 12 minutes.", "nightly backup", 350],
  ["3 new advisories. One affects the gateway.", "security digest", 120],
] as const;
machine.write(
  "inbox.json",
  JSON.stringify(
    reports.map(([preview, job_name, age], id) => ({
      id,
      preview,
      job_name,
      created: new Date(ago(age) * 1000),
    })),
  ),
);
machine.agents({
  claude: [
    `cat >/dev/null; printf 'Splitting it in two. The first step adds the index concurrently, and the second'; ${gate()}`,
    { description: "Reviews and writes code" },
  ],
  codex: ["cat", { description: "A second opinion", max_calls_per_day: 5 }],
  hermes: ["cat", { description: "Runs the server", feed_command: 'cat "$HOME/inbox.json"' }],
}, { human: { transports: ["local"] } });
await machine.ok(["log"]);

function exchange(
  thread: string,
  agent: string,
  minutes: number,
  ask: string,
  reply: string,
  kind = "reply",
): void {
  addMessage(machine, thread, ask, { recipient: agent, ts: ago(minutes + 1) });
  addReply(machine, thread, reply, { sender: agent, kind, ts: ago(minutes) });
}
exchange("t-19c0aa3e", "codex", 2900, "Name the flag: --dry-run or --check?", "--dry-run.");
exchange("t-7be2140d", "hermes", 1500, "Rewrite the deploy script in Go", "Starting with the health check.");
exchange("t-c4417f02", "claude", 800, "Why is the checkout test flaky?", "It rounds before it adds tax.");
await machine.ok(["stop", "t-7be2140d"]);
machine.query("UPDATE thread_activity SET unread = NULL");
exchange(
  "t-0d93b6e1",
  "hermes",
  410,
  "Renew the staging certificate",
  "ssh: the connection timed out.",
  "error",
);
exchange("t-e85f2c77", "codex", 95, "Review the rate limiter's design", "A token bucket fits.");
const thread = "t-5a1f09c3";
addMessage(machine, thread, "Is the orders migration safe to run?", {
  recipient: "claude",
  mode: "advice",
  ts: ago(9),
});
addMessage(machine, thread, "How many rows does orders have in production?", {
  ...{ sender: "claude", recipient: "hermes", mode: "advice", ts: ago(8) },
});
addReply(machine, thread, "48 million, and about 300 writes a second.", {
  sender: "hermes",
  recipient: "claude",
  ts: ago(8),
});
addReply(
  machine,
  thread,
  "Not yet. Two things would bite at that size:\n1. The index locks orders while it builds.\n2. The backfill runs in one transaction.",
  { sender: "claude", ts: ago(7) },
);
machine.start([
  ...[
    "human",
    "ask",
    "--agent",
    "codex",
    "-t",
    "Force-push to main?",
    "-m",
    "The rebase dropped 2 merge commits.",
  ],
  ...["-c", "pr=Open a pull request", "-c", "push=Force-push", "--danger", "push"],
]);

const tui = await openTui(machine, { size: [124, 25] });
const page = await (await openPhone(machine)).context().browser()!.newPage({ deviceScaleFactor: 2 });

async function shoot(name: string, when: RegExp): Promise<void> {
  await tui.shows(when);
  await page.setContent(terminalHtml(await tui.tmux("capture-pane", "-p", "-e")));
  const paths = [folder && `${folder}/tui-${name}.png`, name === IN_THE_DOCS && `${ROOT}/docs/tui.png`];
  for (const path of paths) if (path) await page.locator("pre").screenshot({ path, omitBackground: true });
}

await shoot("start", /Inbox +2[^]*1 waiting/);
await tui.press("/");
await tui.type("orders\r");
await tui.shows(/Threads that hold/);
await tui.press("Enter");
await shoot("search", /Not yet/);
await tui.press("Escape");
await tui.shows(/new thread/);
await tui.press("Escape");
await tui.lacks(/Search/);
await tui.press("j", "r", "BTab");
await tui.type("Fix both, and show me the plan.");
await shoot("reply", /the plan\./);
await tui.press("Enter");
await tui.shows(/and the second/);
await tui.press("2");
await tui.lacks(/Sent to/);
await shoot("thread", /and the second/);
await tui.press("a");
await shoot("agents", /calls in 24 h/);
await tui.resize(80, 24);
await tui.press("w", "r");
await shoot("question", /CHOOSE/);
await tui.press("Enter");
await machine.ok([
  "hermes",
  "--mode",
  "request-approval",
  "Rotate the logs, and delete those older than a month",
]);
await tui.press("w");
await tui.shows(/Request:/);
await tui.press("y");
await shoot("approval", /CONFIRM/);
await tui.press("Escape", "?");
await shoot("help", /change pane/);
await tui.press("?");
await tui.folder("Inbox");
await shoot("inbox", /advisories/);
