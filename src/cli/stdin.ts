import { HailError, messageOf } from "../errors.ts";
import { type ByteSource, readAtMost } from "../runner/read_at_most.ts";
import { settlesWithin } from "../runner/waiting.ts";
import { decode } from "../text/encoding.ts";

/** Enough for the largest message in UTF-8. */
const MAX_INPUT_BYTES = 32_000_000;

export const STDIN: ByteSource = {
  read: (buffer) =>
    Deno.stdin.read(buffer).catch((cause) => {
      throw new HailError("usage", `cannot read stdin: ${messageOf(cause)}. Pipe in text, or a file.`, {
        cause,
      });
    }),
};

/** All of stdin as text, however long it takes to end. */
export async function readStdin(maxBytes = MAX_INPUT_BYTES, onData?: () => void): Promise<string> {
  const bytes = await readAtMost(STDIN, maxBytes, onData);
  if (!bytes) {
    throw new HailError("usage", `stdin holds more than ${maxBytes / 1e6} MB. Send a file's path instead.`);
  }
  const text = decode(bytes);
  if (text !== undefined) return text;
  throw new HailError("usage", "stdin is not UTF-8 text. Convert it first, as in: iconv -f latin1 -t utf-8");
}

/** Undefined if stdin stays silent for `ms`, as a pipe that a parent has merely left open does. */
export async function readStdinIfAny(ms: number, maxBytes: number): Promise<string | undefined> {
  const begun = Promise.withResolvers<void>();
  const reading = readStdin(maxBytes, begun.resolve);
  return await settlesWithin(Promise.race([begun.promise, reading]), ms) ? await reading : undefined;
}
