import { HAIL, Machine } from "../../tests/support/machine.ts";
import { startAsking } from "../../tests/support/questions.ts";
import { GROUP, startTelegram } from "../../tests/support/telegram/fake.ts";
import { until } from "../../tests/support/waiting.ts";
import { INSTANT_AGENT } from "./asking.ts";
import { compare, median, processorSeconds, type Result, ROOMY_POLICY, running } from "./measure.ts";

const IDLE_SECONDS = 30;

export async function tap(): Promise<Result[]> {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine, 100);
  const times: number[] = [];
  for (let round = 0; round < 21; round++) {
    const asker = startAsking(machine, `Round ${round}.`);
    const message = await telegram.post(new RegExp(`Round ${round}\\.`));
    await until("the bot is polled", () => telegram.isPolled);
    const start = performance.now();
    telegram.tap(message, "Yes");
    while (asker.soFar.stdout === "") await new Promise((resolve) => setTimeout(resolve));
    times.push(performance.now() - start);
    await asker.done;
  }
  const detail = `slowest ${Math.max(...times).toFixed(0)} ms`;
  return [{
    work: "From a tap to the answer on stdout",
    detail,
    value: median(times),
    limit: 100,
    unit: " ms",
  }];
}

export async function mirror(): Promise<Result[]> {
  await using on = new Machine();
  await using off = new Machine();
  const { telegram, table } = await startTelegram(on);
  telegram.mishap = () => "hang";
  on.fake(INSTANT_AGENT, {}, { ...ROOMY_POLICY, telegram: { ...table, chat_id: GROUP, mirror: true } });
  off.fake(INSTANT_AGENT, {}, ROOMY_POLICY);
  const result = await compare("Ask with Telegram hanging / with no mirror", 1.2, 61, [
    running(on, HAIL, "fake", "hi"),
    running(off, HAIL, "fake", "hi"),
  ]);
  if (telegram.calls.length === 0) throw new Error("The mirror never tried to post.");
  return [result];
}

/** After it has carried a question, so that Telegram's code is loaded. */
export async function idle(): Promise<Result[]> {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  const asker = startAsking(machine, "Once");
  telegram.tap(await telegram.post(/Once/), "Yes");
  await asker.done;
  await until(
    "polling ends",
    () => !telegram.isPolled && machine.query("SELECT 1 FROM questions WHERE ended < unixepoch() - 6").length,
  );
  const read = (name: string): string => Deno.readTextFileSync(`/proc/${machine.daemons()[0]}/${name}`);
  const before = processorSeconds(machine.daemons()[0]!);
  await new Promise((resolve) => setTimeout(resolve, IDLE_SECONDS * 1000));
  const share = (processorSeconds(machine.daemons()[0]!) - before) / IDLE_SECONDS * 100;
  const megabytes = Number(/VmRSS:\s*(\d+)/.exec(read("status"))![1]) / 1024;
  return [
    { work: "Memory of the idle daemon", detail: "", value: megabytes, limit: 100, unit: " MB" },
    {
      work: "Share of a core for the idle daemon",
      detail: `over ${IDLE_SECONDS} s`,
      value: share,
      limit: 1,
      unit: "%",
    },
  ];
}
