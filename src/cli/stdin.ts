import { settlesWithin } from "../base/async.ts";
import { HailError, messageOf } from "../base/errors.ts";
import { requireText } from "../base/text/encoding.ts";
import { readAtMost } from "../runner/read_at_most.ts";

/** Enough for the largest message in UTF-8. */
const MAX_INPUT_BYTES = 32_000_000;

async function read(buffer: Uint8Array): Promise<number | null> {
  try {
    return await Deno.stdin.read(buffer);
  } catch (cause) {
    // `nohup` on a terminal leaves stdin open only for writing, to say that there is no input.
    if (cause instanceof Error && "code" in cause && cause.code === "EBADF") return null;
    throw new HailError("usage", `cannot read stdin: ${messageOf(cause)}. Pipe in text, or a file.`, {
      cause,
    });
  }
}

/** All of stdin as text, however long it takes to end. */
export async function readStdin(maxBytes = MAX_INPUT_BYTES, onData?: () => void): Promise<string> {
  const bytes = await readAtMost({ read }, maxBytes, onData);
  if (bytes) return requireText(bytes);
  throw new HailError("usage", `stdin holds more than ${maxBytes / 1e6} MB. Send a file's path instead.`);
}

export interface StdinReading {
  /** Settles at the first byte, or when `text` does. */
  readonly begun: Promise<unknown>;
  readonly text: Promise<string>;
}

export function startReadingStdin(maxBytes = MAX_INPUT_BYTES): StdinReading {
  const { promise: begun, resolve } = Promise.withResolvers<unknown>();
  const text = readStdin(maxBytes, () => resolve(undefined));
  text.then(resolve, resolve);
  return { begun, text };
}

/** Undefined if stdin stays silent for `ms`, as a pipe that a parent has merely left open does. */
export async function readStdinIfAny(ms: number, maxBytes: number): Promise<string | undefined> {
  const { begun, text } = startReadingStdin(maxBytes);
  return await settlesWithin(begun, ms) ? await text : undefined;
}
