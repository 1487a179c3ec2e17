import assert from "node:assert/strict";
import * as fc from "fast-check";
import { takeClock } from "../../support/clock.ts";
import { runs } from "../../support/fuzzing.ts";
import { endedQuestions } from "../../support/journal_rows.ts";
import { Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { needs } from "../../support/programs.ts";
import { startAsking } from "../../support/questions.ts";
import { startTelegram } from "../../support/telegram/fake.ts";
import { type LinkState, startUnsteadyLink } from "../../support/telegram/unsteady_link.ts";
import { until } from "../../support/waiting.ts";

const DEADLINES = 200;
/** These are `hail human ask --default`. The rest share one MCP server, where the same ending is "timeout". */
const COMMANDS = 6;

const sample = <T>(values: fc.Arbitrary<T>, numRuns: number) =>
  fc.sample(fc.noBias(values), { seed: runs(0).seed, numRuns });

const QUESTION = fc.record({
  seconds: fc.integer({ min: 2, max: 7 }),
  tapAt: fc.integer({ min: 0, max: 100 }),
});
const FAULT = fc.record({
  link: fc.constantFrom<LinkState>("sound", "cut", "hung", "hung", 300, 1500),
  clock: fc.constantFrom(0, 0, 2, -2, 30, -30, 3600, -3600, 400 * 86_400, -400 * 86_400),
  lastsMs: fc.integer({ min: 100, max: 1200 }),
});

Deno.test(
  "no default is used at 200 deadlines with a tap before each, while the link fails and the clock steps",
  needs("faketime"),
  async () => {
    await using machine = new Machine();
    const { telegram, table } = await startTelegram(machine, 1e6);
    const link = await startUnsteadyLink(machine, telegram.url);
    machine.configure({ telegram: { ...table, api_base: link.url } });
    const setClock = await takeClock(machine);
    await machine.ok(["daemon", "start"]);
    const mcp = startMcp(machine);

    const questions = await sample(QUESTION, DEADLINES);
    const timers: ReturnType<typeof setTimeout>[] = [];
    machine.defer(() => timers.forEach(clearTimeout));
    /** On a busy machine, the test's own timer may fire after the deadline. */
    const tappedInTime = new Set<string>();
    telegram.mishap = (method, { text }) => {
      const [title, index] = method === "sendMessage" && /Deploy (\d+)\?/.exec(text) || [];
      if (!title) return;
      const [{ seconds, tapAt }, postedAt] = [questions[index], performance.now()];
      timers.push(setTimeout(() => {
        const message = telegram.posts.find((post) => post.text.includes(title));
        if (telegram.buttons(message).length > 0) telegram.tap(message, "No");
        if (performance.now() - postedAt < seconds * 1000) tappedInTime.add(title);
      }, (seconds * 1000 - 200) * Math.sqrt(tapAt / 100)));
    };

    const ended = () => endedQuestions(machine);
    const faults = await sample(FAULT, 500);
    // A link that hangs gives no sign, unlike a cut or a large step. So the first deadlines meet only the quiet faults.
    const isQuiet = ({ link, clock }) => link !== "cut" && Math.abs(clock) <= 2;
    (function nextFault() {
      const isReady = telegram.posts.length > 0 && telegram.count("getUpdates") > 1;
      const at = ended().length < DEADLINES / 3 ? faults.findIndex(isQuiet) : 0;
      const [{ link: state, clock, lastsMs }] = isReady
        ? faults.splice(at, 1)
        : [{ link: "sound", clock: 0, lastsMs: 50 }];
      link.set(state);
      setClock(clock);
      timers.push(setTimeout(nextFault, lastsMs));
    })();
    const commands = questions.slice(0, COMMANDS).map(({ seconds }, i) =>
      startAsking(machine, `Deploy ${i}?`, ["--default=Yes", `--timeout=${seconds}s`])
    );
    // In batches, so that none is given up as undelivered because of the queue before it.
    for (let i = COMMANDS; i < DEADLINES; i++) {
      mcp.startCall("hail_ask_human", {
        title: `Deploy ${i}?`,
        choices: ["Yes", "No"],
        timeout: questions[i].seconds,
      });
      if (i % 20 === 0) {
        await until(
          "the batch is posted",
          () => telegram.posts.length >= i - COMMANDS || ended().length >= i - COMMANDS,
        );
      }
    }
    await until("every question has ended", () => ended().length === DEADLINES, 60_000);

    const outcomes = ended();
    assert.deepEqual(
      outcomes.filter(({ title, status }) => status === "timeout" && tappedInTime.has(title)),
      [],
    );
    for (const [i, { done }] of commands.entries()) {
      const { code, stdout } = await done;
      if (tappedInTime.has(`Deploy ${i}?`)) assert.match(`${code} ${stdout}`, /^(0 No\n|1 )$/);
    }
    assert.ok(tappedInTime.size >= DEADLINES * 0.75, `only ${tappedInTime.size} taps were in time`);
    const heard = outcomes.filter(({ choice }) => choice === 1).length;
    assert.ok(heard >= DEADLINES / 2, `only ${heard} taps were heard`);
  },
);
