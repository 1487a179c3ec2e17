import { HailError, messageOf } from "../base/errors.ts";
import type { OutgoingFile } from "../messengers/messenger.ts";
import type { AttachedFile } from "../store/question_request.ts";

const MAX_ATTACHMENT_BYTES = 10 * 1024 * 1024;

const MEDIA_TYPES = new Map(Object.entries({
  png: "image/png",
  jpg: "image/jpeg",
  jpeg: "image/jpeg",
  gif: "image/gif",
  webp: "image/webp",
  md: "text/markdown",
  txt: "text/plain",
  log: "text/plain",
  html: "text/html",
  csv: "text/csv",
  json: "application/json",
  pdf: "application/pdf",
}));

/** A file with its content as it was when the question was asked. */
export interface Upload extends AttachedFile {
  readonly bytes: Uint8Array;
}

export function typeOf(filename: string): Pick<OutgoingFile, "kind" | "mediaType"> {
  const mediaType = MEDIA_TYPES.get(filename.toLowerCase().split(".").slice(1).at(-1) ?? "") ??
    "application/octet-stream";
  return { kind: mediaType.startsWith("image/") ? "image" : "document", mediaType };
}

export function uploadOf(path: string, bytes: Uint8Array): Upload {
  if (bytes.length === 0 || bytes.length > MAX_ATTACHMENT_BYTES) {
    const size = bytes.length === 0 ? "empty" : "larger than 10 MiB";
    throw new HailError("usage", `cannot attach ${path}: it is ${size}. Leave it out.`);
  }
  const filename = path.split("/").at(-1)!.replace(/\p{Cc}/gu, "_").slice(-200) || "file";
  return { path, filename, size: bytes.length, bytes };
}

/** Throws a `usage` error that names the file. */
export function readUpload(path: string): Upload {
  let bytes: Uint8Array;
  try {
    const { isFile, size } = Deno.statSync(path);
    if (!isFile) throw new Error("it is not a regular file");
    if (size > MAX_ATTACHMENT_BYTES) throw new Error("it is larger than 10 MiB");
    bytes = Deno.readFileSync(path);
  } catch (cause) {
    const reason = cause instanceof Deno.errors.NotFound ? "there is no such file" : messageOf(cause);
    const message = `cannot attach ${path}: ${reason}. Correct the path, or leave it out.`;
    throw new HailError("usage", message, { cause });
  }
  return uploadOf(path, bytes);
}
