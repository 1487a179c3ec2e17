import { ATTACHMENT_BYTES, CONTEXT_KINDS, type HashedAttachment } from "../base/attachment.ts";
import { readAtMost } from "../base/bounded_read.ts";
import { type HailError, messageOf, usageError } from "../base/errors.ts";
import { realPathOf } from "../base/files.ts";
import { isWholeFile, mediaTypeOf } from "../base/media_type.ts";
import { excerpt } from "../base/text/characters.ts";
import { encodingOf, requireText } from "../base/text/encoding.ts";
import { orAbsent } from "../base/text/json.ts";
import { LARGEST_CONTEXT_BYTES } from "../config/config.ts";
import { absolutePath } from "../config/environment.ts";
import { isInAllowedFolder, whyPrivate } from "../config/private_paths.ts";
import { isServer, type Services } from "../core/services.ts";
import type { ContextFile, Inputs } from "./request.ts";

const MOST_FILES = 256;
const ATTACHMENT_LIMIT = "A message's images and PDFs may be 10 MiB in all";

/** Enough for a text of that many bytes in UTF-16, with its mark. The budget itself counts the decoded text. */
function encodedRoom(bytes: number): number {
  return 2 * bytes + 3;
}

function tooMuch(maxBytes: number): string {
  const way = maxBytes < LARGEST_CONTEXT_BYTES ? `, which max_bytes under [context] can raise to 8 MiB` : "";
  return `it takes the context past its ${maxBytes} bytes${way}`;
}

/** A tool call may be made with no prompt, so it gets only what lies in the caller's folder or a root. */
function confined(path: string, { environment, config }: Services): string {
  const real = realPathOf(path);
  const roots = [environment.cwd, ...config.context.roots].map((root) => absolutePath(root, environment));
  const secret = whyPrivate(real, environment);
  if (secret) throw new Error(`it is ${secret}`);
  if (roots.some((root) => isInAllowedFolder(root, real))) return real;
  throw new Error(`it is outside ${environment.cwd}, and outside the roots under [context]`);
}

/** Undefined for a file of more than `room` bytes. */
export async function readGivenFile(
  name: string,
  room: number,
  services: Services,
): Promise<Uint8Array | undefined> {
  const given = absolutePath(name, services.environment);
  const path = isServer(services.face) ? confined(given, services) : given;
  // Of all pipes, only a shell's <(command) is sure to have a writer.
  if (!/^\/dev\/fd\/\d+$/.test(path) && !Deno.statSync(path).isFile) {
    throw new Error("it is not a regular file");
  }
  const file = await Deno.open(path);
  return await readAtMost(file, room).finally(() => file.close());
}

export function whyUnreadable(cause: unknown): string {
  return cause instanceof Deno.errors.NotFound ? "there is no such file" : messageOf(cause);
}

function unusable(name: string, cause: unknown): HailError {
  const message = `cannot use ${excerpt(name, 300)} as context: ${
    whyUnreadable(cause)
  }. Correct that, or leave it out.`;
  return usageError(message, { cause });
}

/** The bytes as an attachment, or undefined if they are no image or PDF. Throws a `usage` error for a broken one. */
export async function asAttachment(name: string, bytes: Uint8Array): Promise<HashedAttachment | undefined> {
  const mediaType = mediaTypeOf(bytes);
  if (!mediaType) return undefined;
  if (!isWholeFile(bytes)) throw unusable(name, `it starts as ${mediaType} does, but is cut short`);
  const sha256 = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes as Uint8Array<ArrayBuffer>))
    .toHex();
  return { name, mediaType, base64: bytes.toBase64(), sha256, bytes: bytes.length };
}

/** Reads the files as they are now, and tells text from images and PDFs. Throws a `usage` error that names the file. */
export async function readContext(names: readonly string[], services: Services): Promise<Inputs> {
  if (names.length > MOST_FILES) {
    throw usageError(`there are ${names.length} context files. Give at most ${MOST_FILES}.`);
  }
  const { maxBytes } = services.config.context;
  const [context, attachments]: [ContextFile[], HashedAttachment[]] = [[], []];
  let [textRoom, attachmentRoom] = [encodedRoom(maxBytes), ATTACHMENT_BYTES];
  for (const name of new Set(names)) {
    const bytes = await readGivenFile(name, Math.max(textRoom, ATTACHMENT_BYTES), services)
      .catch((cause) => Promise.reject(unusable(name, cause)));
    if (!bytes) throw unusable(name, `${tooMuch(maxBytes)}. ${ATTACHMENT_LIMIT}`);
    const attachment = await asAttachment(name, bytes);
    if (attachment) {
      if ((attachmentRoom -= bytes.length) < 0) throw unusable(name, `it does not fit. ${ATTACHMENT_LIMIT}`);
      attachments.push(attachment);
      continue;
    }
    // Only UTF-16 can take less room once it is decoded.
    const isTooLong = bytes.length > LARGEST_CONTEXT_BYTES + 3 && encodingOf(bytes).label === "utf-8";
    if (bytes.length > textRoom || isTooLong) throw unusable(name, tooMuch(maxBytes));
    const text = requireText(bytes, name, CONTEXT_KINDS);
    if (text === "") services.warn(`${name} is empty, so it adds no context.`);
    textRoom -= Math.max(0, bytes.length - 3);
    context.push({ name, text });
  }
  return { context: orAbsent(context), attachments: orAbsent(attachments) };
}
