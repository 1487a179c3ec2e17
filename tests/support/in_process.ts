import type { Clock } from "../../src/base/clock.ts";
import { main } from "../../src/cli/main.ts";
import { environmentOf } from "../../src/config/environment.ts";
import { SYSTEM_CLOCK } from "../../src/runner/system_clock.ts";
import type { Machine } from "./machine.ts";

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
  { input = "", clock = SYSTEM_CLOCK }: { input?: string; clock?: Clock } = {},
) {
  let unread = new TextEncoder().encode(input);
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
    environment: environmentOf(machine.env, machine.home, clock),
    streams: { stdin, stdout, stderr, statStdin },
    drop: (name) => dropped.add(name),
  });
  return { code, stdout: stdout.text, stderr: stderr.text, dropped: [...dropped].sort() };
}
