import assert from "node:assert/strict";
import { skippingClock } from "../../support/clock.ts";
import { untilDelivered } from "../../support/journal_rows.ts";
import { Machine } from "../../support/machine.ts";
import { startNtfy } from "../../support/ntfy.ts";
import { LINK, pair } from "../../support/paired_page.ts";
import { needs } from "../../support/programs.ts";
import { endsWith, idOf, startAsking } from "../../support/questions.ts";
import { until } from "../../support/waiting.ts";

const SOON = ["--timeout=2s", "--default=Maybe"];

Deno.test("an alert of real ntfy that links to the page delivers the question", needs("ntfy"), async () => {
  await using machine = new Machine();
  const { received } = await startNtfy(machine);
  const clock = await skippingClock(machine);
  const page = pair(machine, { clock });
  const asker = startAsking(machine, "Tap me", ["--transport=ntfy"]);
  const alert = await until("the alert is there", async () => (await received())[0]);
  assert.deepEqual([alert.click, alert.message.endsWith("Tap to answer.")], [LINK, true]);
  page.tap(await idOf(machine, "Tap me"));
  await endsWith(asker, 0, "Yes\n");
  const ignored = startAsking(machine, "Ignored", SOON);
  await untilDelivered(machine, "Ignored");
  clock.advance(3);
  await endsWith(ignored, 0, "Maybe\n");
  await machine.ok(["human", "notify", "-t", "Done"]);
  assert.equal((await until("the notice is there", async () => (await received())[2])).click, undefined);
});

Deno.test("an alert cannot link to a page on loopback, and so delivers nothing", needs("ntfy"), async () => {
  await using machine = new Machine();
  const { received } = await startNtfy(machine);
  const clock = await skippingClock(machine);
  pair(machine, { url: "http://127.0.0.1:8787/", clock });
  const asker = startAsking(machine, "Near", ["--timeout=4s", "--default=Maybe"]);
  assert.equal((await until("the alert is there", async () => (await received())[0])).click, undefined);
  clock.advance(4);
  await endsWith(asker, 1, "", /not delivered/);
});
