// deno-lint-ignore-file no-regex-spaces -- The patterns are pictures of the screen.

import assert from "node:assert/strict";
import { HERMES, writeHermesJobs } from "../../support/feeds.ts";
import { said, startSession } from "../../support/live_session.ts";
import { gate, Machine } from "../../support/machine.ts";
import { startProjectMission } from "../../support/mission_project.ts";
import { needs } from "../../support/programs.ts";
import { openTui } from "../../support/tui.ts";
import { untilGone } from "../../support/waiting.ts";

const TMUX = needs("tmux");
const FEED =
  `case $HAIL_FEED_ARGS in *jobs*) cat "$HOME/jobs";; *inbox*) cat "$HOME/inbox";; *) cat "$HOME/report";; esac`;

function deliver(machine: Machine, ...previews: string[]) {
  const created = (i: number) => new Date(Date.now() - 3600_000 + i * 60_000);
  machine.write("inbox", JSON.stringify(previews.map((id, i) => ({ id, preview: id, created: created(i) }))));
}

Deno.test(
  "reports are counted, read, and marked read only if shown, and jobs are listed, beside a feed that fails",
  TMUX,
  async () => {
    await using machine = new Machine();
    machine.agents({ fake: ["true", { feed_command: FEED }], broken: ["true", { feed_command: "exit 3" }] });
    deliver(machine, "Older", "Newer");
    machine.write("report", JSON.stringify({ text: "All \x1b[31mof it" }));
    const job = {
      id: "1",
      name: "Backup",
      schedule: "daily",
      next_run: "2099-01-02T03:04:00Z",
      last_status: "ok",
    };
    machine.write("jobs", JSON.stringify([job, { id: "2", name: "Resting", state: "paused" }]));
    const unread = async () => (await machine.json(["inbox", "fake"])).map(({ id }) => id);

    const tui = await openTui(machine);
    await tui.pane(0, /Inbox +2 ✗/);
    await tui.shows(/The reports of broken could not be read/);
    await tui.folder("Inbox");
    await tui.pane(1, /broken: feed_command[^]*● Newer[^]*● Older/);
    await tui.press("Enter");
    await tui.pane(2, /\n  All of it/);
    await tui.pane(0, /Inbox +1/);
    assert.deepEqual(await unread(), ["Older"]);

    deliver(machine, "Older", "Newer", "Unseen");
    await tui.press("m");
    await tui.pane(1, /● Unseen[^]*  Newer[^]*  Older/);
    assert.deepEqual(await unread(), ["Unseen"]);
    deliver(machine, "Older", "Newer", "Unseen", "Latest");
    await tui.press("g");
    await tui.pane(1, /● Latest/);

    await tui.folder("Jobs");
    await tui.pane(1, /Backup\n.*fake · daily +01-02 03:04\n.*Resting\n.*fake · off/);
    await tui.press("Enter");
    await tui.pane(2, /next: 2099-01-02 03:04 UTC\n  last: ok/);
  },
);

Deno.test(
  "an unread file behind 50 read ones is shown and named, and m spares one that has changed since",
  TMUX,
  async () => {
    await using machine = new Machine();
    machine.configure({ agents: { hermes: HERMES } });
    const soon = Date.now() / 1000 + 300;
    for (let i = 0; i < 55; i++) Deno.utimeSync(machine.write(`mail box/${i}`, "Read"), soon, soon);
    await machine.ok(["inbox", "clear"]);
    machine.write("mail box/missed.txt", "Look here");
    const tui = await openTui(machine);
    await tui.pane(0, /Inbox +1\n/);
    await tui.folder("Inbox");
    await tui.press("G", "Enter");
    await tui.pane(2, /hermes .* mailbox\/missed.txt\n  Look here/);

    for (let i = 0; i < 60; i++) machine.write(`mail box/new ${i}`, "New");
    machine.write("mail box/missed.txt", "Look again");
    await tui.press("g");
    await tui.pane(0, /Inbox +50\n/);
    machine.write("mail box/missed.txt", "And again");
    await tui.press("m");
    await tui.shows(/Marked 60 reports/);
    await tui.pane(0, /Inbox +1\n/);
  },
);

Deno.test("failed and overdue jobs are marked, and a feed's warning stays in its folder", TMUX, async () => {
  await using machine = new Machine();
  machine.configure({ agents: { hermes: HERMES } });
  writeHermesJobs(machine, [
    { name: "Late", next_run_at: "2020-01-01" },
    { name: "Broken", next_run_at: "2099-01-01", last_status: "error", last_error: "HTTP 401" },
  ]);
  const tui = await openTui(machine);
  await tui.pane(0, /Inbox +!/);
  await tui.folder("Inbox");
  await tui.pane(1, /hermes: its mailbox/);
  await tui.folder("Jobs");
  await tui.pane(1, /Late\n.*! overdue[^]*Broken\n.*✗ failed/);
  await tui.press("j", "Enter");
  await tui.pane(2, /last: error\n  error: HTTP 401/);
});

Deno.test(
  "a feed that hangs holds up neither the keys nor quitting, and ends with the screen",
  TMUX,
  async () => {
    await using machine = new Machine();
    machine.fake("true", { feed_command: `echo $$ >"$HOME/feed.pid"; ${gate()}` });
    const tui = await openTui(machine);
    const pid = await machine.pid("feed");
    await tui.folder("Inbox");
    await tui.pane(1, /Reading…/);
    await tui.press("q");
    await tui.shows(/exit=0/);
    await untilGone(pid);
  },
);

Deno.test("a live session streams, and is prompted, stopped, answered and unshared", TMUX, async () => {
  await using machine = new Machine();
  const tui = await openTui(machine);
  await tui.folder("Sessions");
  await tui.pane(1, /not running/);
  const session = await startSession(machine);
  await tui.pane(1, /shop\/fix\n.*idle/);
  await tui.press("r");
  await tui.type("Fix the test\r");
  assert.equal(await session.takePrompt(), "Fix the test");
  session.stream("Looking at");
  await tui.pane(2, /Fix the test\n\nshop\/fix  ◐ working\n  Looking at/);
  const call = { type: "toolCall", id: "1", name: "bash", arguments: { command: "make test" } };
  session.add({ role: "assistant", stopReason: "toolUse", content: [call] });
  await tui.pane(2, /▸ Bash make test/);
  await tui.press("r");
  await tui.shows(/Steer shop\/fix/);
  await tui.press("Tab");
  await tui.shows(/Queue for shop\/fix/);
  await tui.type("Then lint\r");
  session.send({ accepted: await session.next("prompt") });
  await tui.shows(/once its turn is over/);

  session.send({ ask: { requestId: "a", toolName: "bash", message: "make test" } });
  await tui.pane(1, /needs you/);
  await tui.pane(2, /This waits for you\. Press w/);
  await tui.press("x");
  assert.equal(await session.next("ctl"), "stop");
  session.send({ askDone: { requestId: "a" } });
  session.add(said("user", "[hail] from: codex · while you work\n---\nMind the lint"));
  await tui.pane(2, /codex .*\n  Mind the lint/);
  session.finish("Fixed.");
  await tui.pane(2, /Fixed\.\n\n\(idle\)/);
  await tui.press("n");
  await tui.shows(/› live:shop\/fix/);
  await tui.press("Escape");
  await tui.shows(/S unshare/);
  await tui.press("S");
  assert.doesNotMatch(await tui.pane(2, /not shared/), /Fixed/);
  await tui.press("S");
  await tui.shows(/Share shop\/fix, with/);
  await tui.type("y\r");
  await tui.pane(2, /Fixed/);
  session.send({ exit: { code: 0 } });
  await tui.pane(2, /Fixed\.\n\n\(ended\)/);
});

Deno.test("the mission is shown as hail mission status shows it", TMUX, async () => {
  await using machine = new Machine();
  machine.fake("echo x >stray; echo done");
  const tui = await openTui(machine);
  await tui.folder("Mission");
  await tui.pane(1, /No mission is active/);
  await startProjectMission(machine);
  await tui.pane(1, /Fix the parser/);
  await tui.press("Enter");
  await tui.pane(2, /Objective  Fix the parser[^]*May change src[^]*It parses[^]*Drift +none/);
  await machine.ok(["fake", "--mission", "Go"]);
  await tui.pane(2, /Drift +in 1 of 1[^]*fake stray/);
});
