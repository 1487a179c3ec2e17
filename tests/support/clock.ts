import assert from "node:assert/strict";
import { type Machine, ROOT } from "./machine.ts";
import { locate } from "./programs.ts";
import { until } from "./waiting.ts";

/** Gives every process that the machine starts from now on a wall clock that the test can set. It needs faketime. */
export async function takeClock(machine: Machine) {
  const { stdout } = await machine.spawn(locate("faketime")!, ["-m", "-f", "+0", "printenv", "LD_PRELOAD"])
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

/**
 * Makes all clocks and timers run four times as fast in every process that the machine starts from now on, so that a
 * deadline which cannot be configured comes sooner. Without faketime and cc the test takes longer, and shows the same.
 */
export async function speedUpClock(machine: Machine) {
  const [faketime, cc] = [locate("faketime"), locate("cc")];
  if (!faketime || !cc || Deno.build.os !== "linux") return;
  const library = `${machine.root}/fast_uptime.so`;
  const source = `${ROOT}/tests/support/fast_uptime.c`;
  const { code, stderr } = await machine.spawn(cc, ["-shared", "-fPIC", "-o", library, source]).done;
  assert.equal(code, 0, stderr);

  // While it runs, faketime holds the starting time that the processes share.
  const holder = machine.spawn(faketime, ["-m", "-f", "+0 x4", "sh", "-c", "env; echo END; cat"], {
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
