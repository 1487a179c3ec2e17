export interface ByteSource {
  read(buffer: Uint8Array): Promise<number | null>;
}

const NEWLINE = 0x0a;
const FIRST_BYTES = 65_536;
const LARGEST_READ = 1_048_576;

/** All that `source` holds, or undefined if that is more than `maxBytes`. It takes memory only as the bytes come. */
export async function readAtMost(
  source: ByteSource,
  maxBytes: number,
  onData?: () => void,
): Promise<Uint8Array | undefined> {
  let buffer = new ArrayBuffer(Math.min(FIRST_BYTES, maxBytes + 1));
  for (let size = 0; size <= maxBytes;) {
    if (size === buffer.byteLength) buffer = buffer.transfer(Math.min(2 * size, maxBytes + 1));
    const read = await source.read(new Uint8Array(buffer).subarray(size, size + LARGEST_READ));
    if (!read) return new Uint8Array(buffer, 0, size);
    size += read;
    onData?.();
  }
}

/**
 * Gives `onLine` each line of `source`, and resolves to the text after the last line end. A line of more than
 * `maxBytes` is given as undefined as soon as it is that long, and is never held in memory.
 */
export async function readLines(
  source: ByteSource,
  maxBytes: number,
  onLine: (line: string | undefined) => void,
): Promise<string> {
  const buffer = new Uint8Array(FIRST_BYTES);
  const decoder = new TextDecoder();
  let [line, bytes] = ["", 0];
  for (let size; (size = await source.read(buffer));) {
    for (let chunk = buffer.subarray(0, size); chunk.length > 0;) {
      const end = chunk.indexOf(NEWLINE);
      const part = end < 0 ? chunk : chunk.subarray(0, end);
      chunk = chunk.subarray(part.length + 1);
      if (bytes <= maxBytes && bytes + part.length > maxBytes) onLine(undefined);
      bytes += part.length;
      const text = decoder.decode(part, { stream: end < 0 });
      line = bytes > maxBytes ? "" : line + text;
      if (end < 0) continue;
      if (bytes <= maxBytes) onLine(line);
      [line, bytes] = ["", 0];
    }
  }
  return line;
}
