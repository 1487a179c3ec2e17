import { Machine } from "../../tests/support/machine.ts";
import { pairClient } from "../../tests/support/pairing.ts";
import { INSTANT_AGENT } from "./asking.ts";
import { fillJournal } from "./journals.ts";
import { compare, type Result } from "./measure.ts";

const TASKS = 10;
const ROUNDS = 101;

/** Returns the work of opening the page's stream on its first screen, up to its first batch, which holds all of that. */
async function pageOn(machine: Machine, messages: number) {
  machine.fake(INSTANT_AGENT, { max_calls_per_day: 10_000_000 }, {
    human: { task_notices: false },
    policy: { rate_per_minute: 1_000_000 },
  });
  await fillJournal(machine, messages);
  for (let i = 0; i < TASKS; i++) {
    await machine.ok(["wait", (await machine.json(["send", "fake", `Task ${i}`]))[0].id]);
  }
  const { url, cookie } = await pairClient(machine);
  return async () => {
    const headers = { cookie, "x-hail-page": "1" };
    const response = await fetch(new URL("/api/stream?list=home", url), { headers });
    let batch = "";
    for await (const text of response.body!.pipeThrough(new TextDecoderStream())) {
      if ((batch += text).includes("\n\n")) break;
    }
    if (!batch.includes("Task 0")) throw new Error(`The list lacks its tasks: ${batch}`);
  };
}

export async function firstScreen(): Promise<Result[]> {
  await using large = new Machine();
  await using small = new Machine();
  const [measured, baseline] = [await pageOn(large, 1_000_000), await pageOn(small, 100)];
  const work = "Page's first screen, 1,000,000 messages / 100";
  return [await compare(work, 1.2, ROUNDS, [measured, baseline])];
}
