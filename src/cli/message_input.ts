// Stdin may be a slow program's output, or a pipe that a parent left open and will never write to. Nothing tells
// the two apart, so hail neither drops the input nor waits for it unseen.

import { blockFor, settlesWithin } from "../base/async.ts";
import { CONTEXT_KINDS } from "../base/attachment.ts";
import { usageError } from "../base/errors.ts";
import { statOrNothing } from "../base/files.ts";
import { mediaTypeOf } from "../base/media_type.ts";
import { requireText } from "../base/text/encoding.ts";
import type { AskRequest, Inputs } from "../calls/request.ts";
import { absolutePath } from "../config/environment.ts";
import type { CliContext } from "./context.ts";
import type { Terminal } from "./terminal.ts";

/** Time for a file, /dev/null or a filled pipe to be read, without the slow import that tells stdin's kind. */
const FIRST_LOOK_MS = 50;
/** How long hail waits before it says so, on a terminal that it may not draw on and without one. */
const QUIET_SECONDS = { terminal: 1, unseen: 10 };

/** Time for a Ctrl-C to arrive. It ends the writer too, and the end of stdin can overtake Deno's signal thread. */
const SIGNAL_MS = 100;

interface StdinReading {
  /** Settles at the first byte, or when `bytes` does. */
  readonly begun: Promise<unknown>;
  readonly bytes: Promise<Uint8Array>;
}

function startReadingStdin(terminal: Terminal, maxBytes?: number): StdinReading {
  const { promise: begun, resolve } = Promise.withResolvers<unknown>();
  const bytes = terminal.readBytes(maxBytes, () => resolve(undefined));
  bytes.then(resolve, resolve);
  return { begun, bytes };
}

/** Undefined if stdin stays silent for `ms`, as a pipe that a parent has merely left open does. */
export async function stdinIfAny(terminal: Terminal, ms: number, limit: number): Promise<string | undefined> {
  const { begun, bytes } = startReadingStdin(terminal, limit);
  return await settlesWithin(begun, ms) ? requireText(await bytes) : undefined;
}

/** With a `remedy` to print, a silent stdin is an error where no terminal shows the wait. */
async function waitFor(
  { begun, bytes }: StdinReading,
  terminal: Terminal,
  remedy?: string,
): Promise<Uint8Array> {
  const seconds = terminal.isErrorTerminal ? QUIET_SECONDS.terminal : QUIET_SECONDS.unseen;
  if (remedy && !terminal.isErrorTerminal && !await settlesWithin(begun, seconds * 1000)) {
    throw usageError(`stdin is open, but has sent nothing for ${seconds} s. ${remedy}`);
  }
  if (await settlesWithin(bytes, FIRST_LOOK_MS)) return await bytes;
  const stopSpinner = terminal.spin((frame, elapsed) => [`${frame} waiting for stdin · ${elapsed}`]);
  try {
    const isUnseen = !terminal.canRedraw && !await settlesWithin(bytes, seconds * 1000);
    if (isUnseen) terminal.remark("waiting for stdin to end.");
    return await bytes;
  } finally {
    stopSpinner();
    if (terminal.isErrorTerminal) blockFor(SIGNAL_MS);
  }
}

/** Stdin where the caller has named it with `-`, however long it takes. */
function namedStdin(terminal: Terminal): Promise<Uint8Array> {
  // A spinner would draw over what the person types.
  return terminal.isInputTerminal ? terminal.readBytes() : waitFor(startReadingStdin(terminal), terminal);
}

const readBesideMessage = new WeakMap<Terminal, Promise<Uint8Array>>();

/** What came on stdin beside a message, which is empty for a terminal and for a silent socket. It is read once. */
export function stdinBesideMessage(cli: CliContext): Promise<Uint8Array> {
  if (!readBesideMessage.has(cli.terminal)) readBesideMessage.set(cli.terminal, readStdinIfSent(cli));
  return readBesideMessage.get(cli.terminal)!;
}

async function readStdinIfSent({ terminal, warn }: CliContext): Promise<Uint8Array> {
  if (terminal.isInputTerminal) return new Uint8Array();
  const reading = startReadingStdin(terminal);
  const hasBegun = (): Promise<boolean> => settlesWithin(reading.begun, FIRST_LOOK_MS);
  // Node gives its children a socket, whether or not it means to write to it.
  if (!await hasBegun() && (await terminal.streams.statStdin()).isSocket() && !await hasBegun()) {
    reading.begun.then((first) => {
      const isEmpty = first instanceof Uint8Array && first.length === 0;
      if (!isEmpty) warn("stdin came too late to be sent. To wait for it, add --context -");
    });
    return new Uint8Array();
  }
  const remedy = "To wait for it, add --context -. To go without it, add </dev/null";
  const bytes = await waitFor(reading, terminal, remedy);
  // Scripts often leave stdin an empty pipe, but a person who typed one meant it to hold something.
  if (bytes.length === 0 && terminal.isErrorTerminal && (await terminal.streams.statStdin()).isFIFO()) {
    warn("the pipe on stdin was empty, so the message goes without it.");
  }
  return bytes;
}

function asMessage(bytes: Uint8Array): string {
  const mediaType = mediaTypeOf(bytes);
  if (!mediaType) return requireText(bytes);
  throw usageError(
    `stdin holds ${mediaType}, which cannot be the message. Give that in quotes, as in: "what is this?"`,
  );
}

/** The words as one message. With none, or with `-` alone, it is stdin. */
export async function messageFrom(words: readonly string[], terminal: Terminal): Promise<string> {
  const message = words.join(" ");
  if (message === "-") return asMessage(await namedStdin(terminal));
  if (words.length > 0) return message;
  if (terminal.isInputTerminal) {
    throw usageError('there is no message. Give one in quotes, or pipe it in: hail <agent> "message"');
  }
  const remedy = "Give the text in quotes, or - in its place to wait for stdin.";
  return asMessage(await waitFor(startReadingStdin(terminal), terminal, remedy));
}

async function readFiles(names: readonly string[], cli: CliContext): Promise<Inputs> {
  if (names.length === 0) return {};
  return await (await import("../calls/context.ts")).readContext(names, await cli.services());
}

async function readSchema(path: string | undefined, cli: CliContext): Promise<Inputs["schema"]> {
  if (path === undefined) return undefined;
  return await (await import("../calls/schema/read_schema.ts")).readSchemaFile(path, await cli.services());
}

/** `inputs` with stdin as one more, which stands before the files that are named in `later`. */
async function withStdin(inputs: Inputs, bytes: Uint8Array, later: readonly string[]): Promise<Inputs> {
  const placed = <File extends { name: string }>(files: readonly File[], file: File): File[] => {
    const isLater = ({ name }: File): boolean => later.includes(name);
    return [...files.filter((other) => !isLater(other)), file, ...files.filter(isLater)];
  };
  const attachment = mediaTypeOf(bytes) &&
    await (await import("../calls/context.ts")).asAttachment("stdin", bytes);
  if (attachment) return { ...inputs, attachments: placed(inputs.attachments ?? [], attachment) };
  const text = requireText(bytes, undefined, CONTEXT_KINDS);
  return { ...inputs, context: placed(inputs.context ?? [], { name: "stdin", text }) };
}

/** Stdin beside words is context. It comes after the files, unless `--context -` gives it a place among them. */
export async function messageAndInputs(
  cli: CliContext,
  words: readonly string[],
  { context: files = [], schema }: { readonly context?: readonly string[]; readonly schema?: string },
): Promise<Inputs & Pick<AskRequest, "message">> {
  const { terminal, environment, warn } = cli;
  const names = [...new Set(files.map((name) => name === "/dev/stdin" ? "-" : name))];
  const isStdinNamed = names.includes("-");
  const hasMessage = !["", "-"].includes(words.join(" "));
  if (isStdinNamed && !hasMessage) {
    throw usageError('stdin is the context, so give the message in quotes: --context - "review this"');
  }
  if (names.length > 0 && words.length > 1 && statOrNothing(absolutePath(words[0]!, environment))?.isFile) {
    warn(`${words[0]} is taken as a word of the message. Each file needs its own --context.`);
  }
  // The files come first, so that a wrong name fails before any wait for stdin.
  let inputs: Inputs = {
    ...await readFiles(names.filter((name) => name !== "-"), cli),
    schema: await readSchema(schema, cli),
  };
  if (isStdinNamed) {
    const bytes = await namedStdin(terminal);
    if (bytes.length === 0) warn("stdin is empty, so it adds no context.");
    inputs = await withStdin(inputs, bytes, names.slice(names.indexOf("-")));
  } else if (hasMessage) {
    const bytes = await stdinBesideMessage(cli);
    if (bytes.length > 0) inputs = await withStdin(inputs, bytes, []);
  }
  return { message: await messageFrom(words, terminal), ...inputs };
}
