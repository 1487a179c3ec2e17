import assert from "node:assert/strict";
import { button, follow, pairPhone, transcript } from "../../support/browser.ts";
import { startLivePi } from "../../support/live_pi.ts";
import { Machine } from "../../support/machine.ts";
import type { Step } from "../../support/model_server.ts";
import { needs } from "../../support/programs.ts";
import { REAL_AGENTS } from "../../support/real_agents.ts";
import { signal, until, untilGone } from "../../support/waiting.ts";

/** An answer whose end comes only when the test lets it. */
function inTwoParts(first: string, second: string) {
  const { promise, resolve } = Promise.withResolvers<void>();
  const text = (async function* () {
    yield first;
    await promise;
    yield second;
  })();
  return { text, release: resolve };
}

Deno.test(
  "real pi streams to a paired phone, is prompted, asks and is stopped there, and outlives the daemon",
  needs("pi", "tmux", "chromium"),
  async () => {
    await using machine = new Machine();
    const steps: Step[] = [];
    const page = await pairPhone(machine);
    const pi = await startLivePi(machine, () => steps.shift()!, { ask: ["bash"] });
    const [log, draft] = [page.getByRole("log"), page.getByRole("region", { name: "Reply so far" })];
    const finished = async (text: string) => {
      await log.getByText(text).waitFor();
      await button(page, "Send").waitFor();
    };
    const prompt = async (text: string, ...answers: Step[]) => {
      steps.push(...answers);
      await page.getByLabel("Prompt").fill(text);
      await button(page, "Send").click();
    };
    await follow(page, "shop/cart");

    const typed = inTwoParts("It streams", " to the end.");
    steps.push(typed);
    await pi.enter("Typed in pi");
    await draft.getByText("It streams").waitFor();
    typed.release();
    await finished("It streams to the end.");

    const phones = inTwoParts("For the phone", ", whole.");
    await prompt("From the phone", phones, { text: "For the first." }, { text: "For the second." });
    await draft.getByText("For the phone").waitFor();
    await pi.enter("Held one");
    await pi.enter("Held two");
    await pi.shows(/held until the phone's turn ends\s+Held one\s+Held two/);
    phones.release();
    await finished("For the second.");

    const { shell } = REAL_AGENTS.pi;
    await prompt("Make files", shell("touch allowed"), shell("touch denied"), { text: "Made one." });
    for (const [file, label] of [["allowed", "Allow"], ["denied", "Deny"]]) {
      await pi.shows(new RegExp(`Allow bash\\?\\s+touch ${file}`));
      await button(page.getByRole("article").filter({ hasText: `touch ${file}` }), label).click();
    }
    await finished("Made one.");
    assert.deepEqual([machine.has("allowed"), machine.has("denied")], [true, false]);
    assert.doesNotMatch(await pi.shows(/Made one/), /Allow bash/);

    await prompt("Go on for ever", inTwoParts("On and on", " never comes"));
    await draft.getByText("On and on").waitFor();
    await button(page, "Stop").click();
    await finished("The turn was stopped.");

    const interrupted = inTwoParts("Before the crash", " and after.");
    await prompt("Survive", interrupted, { text: "Still here." });
    await draft.getByText("Before the crash").waitFor();
    signal(machine.daemons()[0], "SIGKILL");
    await untilGone(machine.daemons()[0]);
    interrupted.release();
    await pi.shows(/Before the crash and after/);
    await pi.enter("While it was down");
    await pi.shows(/Still here/);
    await machine.ok(["daemon", "start"]);
    await until(
      "the page has caught up",
      async () => (await transcript(page)).includes("Still here."),
      60_000,
    );

    assert.deepEqual((await transcript(page)).filter((line) => !/^bash|touch |^$/.test(line)), [
      ...["Typed in pi", "It streams to the end.", "From the phone", "For the phone, whole."],
      ...["Held one", "For the first.", "Held two", "For the second.", "Make files", "Made one."],
      ...["Go on for ever", "On and on", "The turn was stopped."],
      ...["Survive", "Before the crash and after.", "While it was down", "Still here."],
    ]);
    assert.deepEqual([steps, pi.model.requests.length], [[], 10]);

    await machine.ok(["daemon", "stop"]);
    await pi.enter("/new");
    await pi.shows(/New session/);
    steps.push({ text: "A fresh start." });
    await pi.enter("Before the daemon knew");
    await pi.shows(/A fresh start/);
    await machine.ok(["daemon", "start"]);
    await until(
      "the page follows the name",
      async () => (await transcript(page)).join() === "Before the daemon knew,A fresh start.",
      60_000,
    );
  },
);
