import type { Machine } from "./machine.ts";
import { locate } from "./programs.ts";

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
