import { createHash } from "node:crypto";
import type { Part } from "./part.ts";
import type { Receipt } from "./receipts.ts";
import type { TextFile } from "./text_file.ts";

export function fingerprint({ bytes }: TextFile): string {
  return bytes ? createHash("sha256").update(bytes).digest("hex") : "";
}

/** The file without hail's part: as it once was, unless it has changed since. Undefined stands for no file. */
export function restored(part: Part, file: TextFile, receipt: Receipt): Uint8Array | undefined {
  const { isNewFile, original, previous, depth } = receipt;
  if (!file.bytes) return undefined;
  if (fingerprint(file) === receipt.sha256) {
    if (isNewFile) return undefined;
    if (original !== undefined) return Uint8Array.fromBase64(original);
  }
  const text = part.write(file.text, previous, depth);
  return isNewFile && /^\s*(\{\s*\}\s*)?$/.test(text) ? undefined : file.encode(text);
}
