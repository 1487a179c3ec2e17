import assert from "node:assert/strict";
import { settlesWithin } from "../../src/base/async.ts";
import type { Clock } from "../../src/base/clock.ts";
import { main } from "../../src/cli/main.ts";
import { environmentOf } from "../../src/config/environment.ts";
import { SYSTEM_CLOCK } from "../../src/runner/system_clock.ts";
import { FakeClock } from "./fake_clock.ts";
import { Machine, RUN_LIMIT_MS, type RunOptions } from "./machine.ts";

interface InProcessOptions extends Pick<RunOptions, "env" | "cwd"> {
  input?: string | Uint8Array;
  clock?: Clock;
}

function collector() {
  const decoder = new TextDecoder();
  return {
    text: "",
    isTerminal: () => false,
    writeSync(bytes: Uint8Array) {
      this.text += decoder.decode(bytes, { stream: true });
      return bytes.length;
    },
  };
}

/** Runs a command line in the test's own process, with the machine's home. `dropped` are the permissions given up. */
export async function runInProcess(
  machine: Machine,
  args: string[],
  { input = "", clock = SYSTEM_CLOCK, env, cwd = machine.home }: InProcessOptions = {},
) {
  let unread = typeof input === "string" ? new TextEncoder().encode(input) : input;
  const stdin = {
    isTerminal: () => false,
    read(buffer: Uint8Array) {
      const piece = unread.subarray(0, buffer.length);
      buffer.set(piece);
      unread = unread.subarray(piece.length);
      return Promise.resolve(piece.length || null);
    },
  };
  const [stdout, stderr, dropped] = [collector(), collector(), new Set<string>()];
  const statStdin = () => Promise.resolve({ isSocket: () => false, isFIFO: () => true });
  const code = await main(args, {
    environment: environmentOf({ ...machine.env, ...env }, cwd, clock),
    streams: { stdin, stdout, stderr, statStdin },
    drop: (name) => dropped.add(name),
  });
  return { code, stdout: stdout.text, stderr: stderr.text, dropped: [...dropped].sort() };
}

/**
 * A machine whose `hail`, `ok`, `fails` and `json` run in the test's own process, on a fake clock. It suits tables
 * of cases. What needs signals, dropped permissions, a worker or the daemon needs a plain `Machine`.
 */
export class InProcessMachine extends Machine {
  readonly clock = new FakeClock();

  override async hail(args: string[], { stdin, env, cwd }: RunOptions = {}) {
    const run = runInProcess(this, args, { input: stdin ?? "", clock: this.clock, env, cwd });
    assert.ok(
      await settlesWithin(run, RUN_LIMIT_MS),
      `hail ${args.join(" ").slice(0, 200)} did not end. Does it wait for the clock, which stands still?`,
    );
    const { dropped: _, ...result } = await run;
    return result;
  }
}
