import assert from "node:assert/strict";
import { settlesWithin } from "../../src/base/async.ts";
import { SYSTEM_CLOCK } from "../../src/runner/system_clock.ts";
import { isQuestionOverdue } from "./journal_rows.ts";
import { type Machine, ROOT } from "./machine.ts";
import { locate } from "./programs.ts";
import { until } from "./waiting.ts";

/** faketime names a semaphore after its process id, and fails if a dead process with that id has left one. */
export function startFaketime(machine: Machine, args: string[], options?: RunOptions) {
  const script = 'rm -f /dev/shm/sem.faketime_sem_$$ /dev/shm/faketime_shm_$$; exec "$@"';
  return machine.spawn("sh", ["-c", script, "sh", locate("faketime")!, ...args], options);
}

/** Gives every process that the machine starts from now on a wall clock that the test can set. It needs faketime. */
export async function takeClock(machine: Machine) {
  const { stdout } = await startFaketime(machine, ["-m", "-f", "+0", "printenv", "LD_PRELOAD"])
    .done;
  const file = machine.write("clock", "+0\n");
  Object.assign(machine.env, {
    LD_PRELOAD: stdout.trim(),
    FAKETIME_TIMESTAMP_FILE: file,
    FAKETIME_NO_CACHE: "1",
    FAKETIME_DONT_FAKE_MONOTONIC: "1",
    NO_FAKE_STAT: "1",
  });
  /** Sets the clock to that many seconds from the true time. */
  return (seconds: number) =>
    Deno.renameSync(machine.write("clock.next", `${seconds < 0 ? "" : "+"}${seconds}\n`), file);
}

/** The library that makes the uptime follow faketime's clock, where the machine has the programs for both. */
async function buildUptimeLibrary(machine: Machine) {
  const cc = locate("cc");
  if (!locate("faketime") || !cc || Deno.build.os !== "linux") return undefined;
  const library = `${machine.root}/fast_uptime.so`;
  const source = `${ROOT}/tests/support/fast_uptime.c`;
  const { code, stderr } = await machine.spawn(cc, ["-shared", "-fPIC", "-o", library, source]).done;
  assert.equal(code, 0, stderr);
  return library;
}

/**
 * Gives every process that the machine starts from now on clocks that run at the true speed, and that `advance` moves
 * ahead together. So a test keeps its margins, and skips only the wait. A process notices when it next wakes.
 * Without faketime and cc `advance` does nothing: the test takes longer, and shows the same.
 */
export async function skippingClock(machine: Machine) {
  const library = await buildUptimeLibrary(machine);
  if (!library) return { ...SYSTEM_CLOCK, advance(_seconds: number) {} };
  const setClock = await takeClock(machine);
  const booted = Math.floor(Date.now() / 1000) - Deno.osUptime();
  Object.assign(machine.env, {
    LD_PRELOAD: `${machine.env.LD_PRELOAD}:${library}`,
    FAKETIME_BOOTED: String(booted),
    FAKETIME_DONT_FAKE_MONOTONIC: "0",
  });
  let skipped = 0;
  const now = () => Date.now() / 1000 + skipped;
  return {
    ...SYSTEM_CLOCK,
    now,
    uptime: () => Math.floor(now()) - booted,
    advance: (seconds: number) => setClock(skipped += seconds),
  };
}

/**
 * Moves the clock ahead ten times as fast until `work` has settled. It is for a deadline whose start nothing shows,
 * once passing that deadline is all that is left to happen.
 */
export async function fastForward<T>(clock: { advance(seconds: number): void }, work: Promise<T>) {
  while (!await settlesWithin(work, 100)) clock.advance(1);
  return await work;
}

/**
 * Passes the timeout of the machine's only question, and then most of the 10 s for which it waits for proof of the
 * silence. The rest is left to real time, so that a daemon which gives a false proof is still caught at it.
 */
export async function skipWaitForProof(
  machine: Machine,
  clock: { advance(seconds: number): void },
  timeoutSeconds: number,
) {
  clock.advance(timeoutSeconds + 1);
  await until("the question is past its deadline", () => isQuestionOverdue(machine));
  clock.advance(8);
}

/**
 * Makes all clocks and timers run four times as fast in every process that the machine starts from now on, so that a
 * deadline which cannot be configured comes sooner. Without faketime and cc the test takes longer, and shows the same.
 */
export async function speedUpClock(machine: Machine) {
  const library = await buildUptimeLibrary(machine);
  if (!library) return;

  // While it runs, faketime holds the starting time that the processes share.
  const holder = startFaketime(machine, ["-m", "-f", "+0 x4", "sh", "-c", "env; echo END; cat"], {
    stdin: null,
  });
  machine.defer(async () => {
    await holder.endInput();
    await holder.done;
  });
  await until("faketime runs", () => holder.soFar.stdout.endsWith("END\n"));
  for (const [, name, value] of holder.soFar.stdout.matchAll(/^(LD_PRELOAD|FAKETIME\w*)=(.*)$/gm)) {
    machine.env[name] = value;
  }
  Object.assign(machine.env, {
    LD_PRELOAD: `${machine.env.LD_PRELOAD}:${library}`,
    FAKETIME_BOOTED: String(Math.floor(Date.now() / 1000) - Deno.osUptime()),
    NO_FAKE_STAT: "1",
  });
}
