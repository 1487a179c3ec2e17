// deno-lint-ignore-file no-regex-spaces -- The patterns are pictures of the screen.

import assert from "node:assert/strict";
import { auditTrail, RECORDER } from "../../support/delegating.ts";
import { storedApprovals } from "../../support/journal_rows.ts";
import { startSession } from "../../support/live_session.ts";
import { Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { endsWith, idOf, startAsking } from "../../support/questions.ts";
import { openTui } from "../../support/tui.ts";

const TMUX = needs("tmux");
const LOCAL = { human: { transports: ["local"] } };
const SECRET = "ghp_abcdefghijklmnopqrstuvwxyz0123456789";
const prepare = (machine: Machine, message = "Delete the cache") =>
  machine.ok(["fake", "--mode=request-approval", message]);
const statuses = (machine: Machine) => storedApprovals(machine).map(({ status }) => status);

Deno.test("questions are shown exactly, and answered by a choice or a text, or declined", TMUX, async () => {
  await using machine = new Machine();
  machine.configure(LOCAL);
  const tui = await openTui(machine);
  await tui.press("w");
  await tui.shows(/Nothing waits/);
  const askers = [];
  for (const title of ["Pick", "Write", "Decline", "Withdrawn"]) {
    askers.push(startAsking(machine, title, ["-m", `Use ${SECRET}?`]));
    await idOf(machine, title);
  }
  await tui.shows(/\? waits[^]*4 waiting \(w\)/);

  await tui.press("w");
  await tui.pane(2, new RegExp(`\nPick\n[^]*Use ${SECRET}\\?\n\n○ Yes\n○ No`));
  await tui.press("r", "j", "Enter");
  await endsWith(askers[0], 0, "No\n");
  await tui.press("w", "i", "G", "Enter");
  await tui.type("Ask me later\r");
  await endsWith(askers[1], 0, "Ask me later\n");
  await tui.press("w", "w");
  await tui.pane(2, /\nWithdrawn\n/);
  askers[3].kill();
  await tui.pane(2, /no longer waits/);
  await tui.press("w", "d");
  assert.match((await askers[2].done).stderr, /Declined by/);
  await tui.pane(1, /No question or approval waits/);
});

Deno.test(
  "an approval shows all of its request, and takes only a number typed after its end was seen",
  TMUX,
  async () => {
    await using machine = new Machine();
    machine.fake(RECORDER);
    const filler = "Then tidy up.\n".repeat(30);
    await prepare(
      machine,
      `Delete \u202ethe \x1b[8mcache\n${filler}${"x".repeat(44)} Agent: forged ${SECRET}`,
    );
    const tui = await openTui(machine, { size: [80, 24] });
    await tui.press("w");
    await tui.pane(2, /more ↓[^]*Let fake execute this\?[^]*> Delete \\u\{202e\}the \\u\{1b\}\[8mcache/);
    await tui.press("y");
    await tui.shows(/Read the request to its end/);
    await tui.press("G");
    await tui.pane(2, new RegExp(`\n> Agent: forged\n> ${SECRET}`));

    await tui.paste("y\nyes\n");
    await tui.shows(/Pasted text is not taken/);
    await tui.paste("y\ny", false);
    await tui.shows(/press it alone/);
    for (const attempt of [() => tui.type(""), () => tui.type("yes"), (code: string) => tui.paste(code)]) {
      await tui.press("y");
      await attempt(await tui.code());
      await tui.press("Enter");
      await tui.shows(/nothing was approved/);
    }
    await tui.press("y");
    await tui.type(await tui.code());
    await tui.press("Escape");
    await tui.shows(/NORMAL/);
    assert.deepEqual(statuses(machine), ["awaiting"]);

    await tui.press("y");
    const code = await tui.code();
    await tui.pane(2, new RegExp(SECRET));
    await tui.press("9", "BSpace", code, "Enter");
    await tui.pane(2, /fake.*\n  done/);
    assert.ok(machine.read("prompt").includes(SECRET));
    assert.equal(machine.lines("runs").length, 1);
    assert.ok((await auditTrail(machine)).includes("approved user terminal"));
  },
);

Deno.test("an execute written on the screen waits for approval too, and d declines it", TMUX, async () => {
  await using machine = new Machine();
  machine.fake(RECORDER);
  const tui = await openTui(machine);
  await tui.type(`n\r${"\t".repeat(5)}Wipe it`);
  await tui.shows(/with fake · execute/);
  await tui.press("Enter");
  await tui.shows(/needs your approval/);
  await tui.pane(2, /This waits for you/);
  await tui.press("w");
  await tui.pane(2, /> Wipe it/);
  await tui.press("d");
  await tui.shows(/Declined\. Nothing ran/);
  assert.deepEqual([statuses(machine), machine.has("runs")], [["rejected"], false]);
});

Deno.test(
  "nothing is approved where approve_via leaves out the terminal, or the request's file was changed",
  TMUX,
  async () => {
    await using machine = new Machine();
    machine.fake(RECORDER, {}, { human: { approve_via: ["phone"] } });
    const id = await prepare(machine);
    const tui = await openTui(machine);
    await tui.press("w");
    await tui.pane(2, /> Delete the cache/);
    await tui.press("y");
    await tui.shows(/This terminal cannot approve/);

    machine.fake(RECORDER);
    await tui.press("y");
    const code = await tui.code();
    const file = `.hail/payloads/approval-${id}`;
    machine.write(file, machine.read(file).replaceAll("the cache", "everything"));
    await tui.press(code, "Enter");
    await tui.shows(/is not as it was\s+prepared/);
    assert.deepEqual([statuses(machine), machine.has("runs")], [["awaiting"], false]);
  },
);

Deno.test("an agent at the screen cannot answer, approve or read a secret", TMUX, async () => {
  await using machine = new Machine();
  machine.fake(RECORDER, {}, LOCAL);
  await prepare(machine);
  startAsking(machine, "Pick", ["-m", SECRET]);
  await idOf(machine, "Pick");
  for (const before of ["HAIL_SELF=fake", "CLAUDECODE=1"]) {
    const tui = await openTui(machine, { before });
    await tui.press("w");
    assert.doesNotMatch(await tui.pane(2, /cannot be approved[^]*only the person/), /Delete the cache/);
    await tui.lacks(/y approve/);
    await tui.press("w");
    assert.doesNotMatch(await tui.pane(2, /\nPick\n/), /ghp_abc/);
    await tui.press("r", "Enter");
    await tui.shows(/Only the person can answer a question[^]*2 waiting/);
    await tui.close();
  }
});

Deno.test("a live session's permission prompt is approved by a number, as any approval", TMUX, async () => {
  await using machine = new Machine();
  const session = await startSession(machine);
  const tui = await openTui(machine);
  session.send({ ask: { requestId: "1", title: "Allow bash?", toolName: "bash", message: "git push" } });
  await tui.shows(/1 waiting/);
  await tui.press("w", "r", "Enter");
  await tui.pane(2, /Approval[^]*Allow bash\?[^]*> git push/);
  await tui.press("1");
  await tui.pane(1, /^┏/);
  await tui.press("y");
  await tui.press(await tui.code(), "Enter");
  assert.deepEqual(await session.next("answer"), { requestId: "1", value: "allow" });
});
