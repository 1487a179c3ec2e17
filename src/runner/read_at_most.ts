export interface ByteSource {
  read(buffer: Uint8Array): Promise<number | null>;
}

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
