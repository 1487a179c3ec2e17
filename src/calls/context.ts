import { readAtMost } from "../base/bounded_read.ts";
import { type HailError, messageOf, usageError } from "../base/errors.ts";
import { realPathOf } from "../base/files.ts";
import { excerpt } from "../base/text/characters.ts";
import { encodingOf, requireText } from "../base/text/encoding.ts";
import { LARGEST_CONTEXT_BYTES } from "../config/config.ts";
import { absolutePath } from "../config/environment.ts";
import { isInAllowedFolder, whyPrivate } from "../config/private_paths.ts";
import { isServer, type Services } from "../core/services.ts";
import type { ContextFile } from "./request.ts";

const MOST_FILES = 256;

/** Enough for a text of that many bytes in UTF-16, with its mark. The budget itself counts the decoded text. */
function encodedRoom(bytes: number): number {
  return 2 * bytes + 3;
}

function tooMuch(maxBytes: number): Error {
  const way = maxBytes < LARGEST_CONTEXT_BYTES ? `, which max_bytes under [context] can raise to 8 MiB` : "";
  return new Error(`it takes the context past its ${maxBytes} bytes${way}`);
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

async function readFile(name: string, room: number, services: Services): Promise<Uint8Array> {
  const given = absolutePath(name, services.environment);
  const path = isServer(services.face) ? confined(given, services) : given;
  // Of all pipes, only a shell's <(command) is sure to have a writer.
  if (!/^\/dev\/fd\/\d+$/.test(path) && !Deno.statSync(path).isFile) {
    throw new Error("it is not a regular file");
  }
  const file = await Deno.open(path);
  const bytes = await readAtMost(file, room).finally(() => file.close());
  // Only UTF-16 can take less room once it is decoded.
  if (!bytes || (bytes.length > LARGEST_CONTEXT_BYTES + 3 && encodingOf(bytes).label === "utf-8")) {
    throw tooMuch(services.config.context.maxBytes);
  }
  return bytes;
}

function unusable(name: string, cause: unknown): HailError {
  const reason = cause instanceof Deno.errors.NotFound ? "there is no such file" : messageOf(cause);
  const message = `cannot use ${excerpt(name, 300)} as context: ${reason}. Correct that, or leave it out.`;
  return usageError(message, { cause });
}

/** Reads the files as they are now. Throws a `usage` error that names the file. */
export async function readContext(names: readonly string[], services: Services): Promise<ContextFile[]> {
  if (names.length > MOST_FILES) {
    throw usageError(`there are ${names.length} context files. Give at most ${MOST_FILES}.`);
  }
  const files: ContextFile[] = [];
  let room = encodedRoom(services.config.context.maxBytes);
  for (const name of new Set(names)) {
    const bytes = await readFile(name, room, services).catch((cause) =>
      Promise.reject(unusable(name, cause))
    );
    const text = requireText(bytes, name);
    if (text === "") services.warn(`${name} is empty, so it adds no context.`);
    room -= Math.max(0, bytes.length - 3);
    files.push({ name, text });
  }
  return files;
}
