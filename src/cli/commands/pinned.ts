import { orAfter, pause, settlesBefore } from "../../base/async.ts";
import { HailError } from "../../base/errors.ts";
import { REQUEST_BYTES } from "../../config/config.ts";
import { PinnedAdviser } from "../../setup/pin/adviser.ts";
import { defineCommand } from "../command.ts";
import type { OutputStream } from "../terminal.ts";

const PULSE_MS = 1000;
const BYTES_PER_CHARACTER = 4;

/**
 * Without a terminal, sshd sends no signal when the client goes. Only a write that fails shows it, so `stream`
 * gets a carriage return every second.
 */
async function watchClient(stream: OutputStream, call: AbortController): Promise<void> {
  for (await pause(PULSE_MS, call.signal); !call.signal.aborted; await pause(PULSE_MS, call.signal)) {
    try {
      stream.writeSync(new Uint8Array([13]));
    } catch (error) {
      if (error instanceof Deno.errors.WouldBlock) continue;
      call.abort(new HailError("interrupted", "the key's holder hung up."));
    }
  }
}

export const pinnedCommand = defineCommand({
  synopsis: "_pinned <agent> <setting>...",
  brief: "The forced command of hail pin. All that the key's holder gives it is stdin",
  access: "none",
  needs: "programs",
  readsOwnArguments: true,
  async run({ environment, terminal }, _, ...words) {
    const adviser = await PinnedAdviser.open(words, environment);
    const { agent } = adviser;
    const call = new AbortController();
    // Of a call on a shared connection, sshd closes only stdout. hail, which shares, names a command and drops the
    // pulses. Plain ssh gets nothing but the reply there.
    const { stdout, stderr } = terminal.streams;
    const watching = watchClient(environment.variables.SSH_ORIGINAL_COMMAND ? stdout : stderr, call);
    try {
      const reading = terminal.readInput((agent.maxChars ?? REQUEST_BYTES) * BYTES_PER_CHARACTER);
      if (!await settlesBefore(reading, orAfter(call.signal, agent.timeoutSeconds))) {
        throw new HailError("temporary", "the message did not end in time. Close stdin after it.");
      }
      const message = await reading;
      if (message.trim() === "") return terminal.print(await adviser.check(call.signal));
      const { reply, problem } = await adviser.ask(message, call.signal);
      terminal.print(reply);
      if (problem) throw new HailError("agent_error", problem);
    } finally {
      call.abort();
      await Promise.all([watching, adviser.close()]);
    }
  },
});
