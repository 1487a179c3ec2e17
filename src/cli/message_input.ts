// Stdin may be a slow program's output, or a pipe that a parent left open and will never write to. Nothing tells
// the two apart, so hail neither drops the input nor waits for it unseen.

import { blockFor, settlesWithin } from "../base/async.ts";
import { usageError } from "../base/errors.ts";
import { statOrNothing } from "../base/files.ts";
import type { AskRequest, ContextFile } from "../calls/request.ts";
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
  /** Settles at the first byte, or when `text` does. */
  readonly begun: Promise<unknown>;
  readonly text: Promise<string>;
}

function startReadingStdin(terminal: Terminal, maxBytes?: number): StdinReading {
  const { promise: begun, resolve } = Promise.withResolvers<unknown>();
  const text = terminal.readInput(maxBytes, () => resolve(undefined));
  text.then(resolve, resolve);
  return { begun, text };
}

/** Undefined if stdin stays silent for `ms`, as a pipe that a parent has merely left open does. */
export async function stdinIfAny(terminal: Terminal, ms: number, limit: number): Promise<string | undefined> {
  const { begun, text } = startReadingStdin(terminal, limit);
  return await settlesWithin(begun, ms) ? await text : undefined;
}

/** With a `remedy` to print, a silent stdin is an error where no terminal shows the wait. */
async function waitFor({ begun, text }: StdinReading, terminal: Terminal, remedy?: string): Promise<string> {
  const seconds = terminal.isErrorTerminal ? QUIET_SECONDS.terminal : QUIET_SECONDS.unseen;
  if (remedy && !terminal.isErrorTerminal && !await settlesWithin(begun, seconds * 1000)) {
    throw usageError(`stdin is open, but has sent nothing for ${seconds} s. ${remedy}`);
  }
  if (await settlesWithin(text, FIRST_LOOK_MS)) return await text;
  const stopSpinner = terminal.spin((frame, elapsed) => [`${frame} waiting for stdin · ${elapsed}`]);
  try {
    const isUnseen = !terminal.canRedraw && !await settlesWithin(text, seconds * 1000);
    if (isUnseen) terminal.remark("waiting for stdin to end.");
    return await text;
  } finally {
    stopSpinner();
    if (terminal.isErrorTerminal) blockFor(SIGNAL_MS);
  }
}

/** Stdin where the caller has named it with `-`, however long it takes. */
function namedStdin(terminal: Terminal): Promise<string> {
  // A spinner would draw over what the person types.
  return terminal.isInputTerminal ? terminal.readInput() : waitFor(startReadingStdin(terminal), terminal);
}

/** What came on stdin beside a message, which is empty for a terminal and for a silent socket. */
async function stdinBesideMessage({ terminal, warn }: CliContext): Promise<string> {
  if (terminal.isInputTerminal) return "";
  const reading = startReadingStdin(terminal);
  const hasBegun = (): Promise<boolean> => settlesWithin(reading.begun, FIRST_LOOK_MS);
  // Node gives its children a socket, whether or not it means to write to it.
  if (!await hasBegun() && (await terminal.streams.statStdin()).isSocket() && !await hasBegun()) {
    reading.begun.then((text) => {
      if (text !== "") warn("stdin came too late to be sent. To wait for it, add --context -");
    });
    return "";
  }
  const remedy = "To wait for it, add --context -. To go without it, add </dev/null";
  const text = await waitFor(reading, terminal, remedy);
  // Scripts often leave stdin an empty pipe, but a person who typed one meant it to hold something.
  if (text === "" && terminal.isErrorTerminal && (await terminal.streams.statStdin()).isFIFO()) {
    warn("the pipe on stdin was empty, so the message goes without it.");
  }
  return text;
}

/** The words as one message. With none, or with `-` alone, it is stdin. */
export async function messageFrom(words: readonly string[], terminal: Terminal): Promise<string> {
  const message = words.join(" ");
  if (message === "-") return await namedStdin(terminal);
  if (words.length > 0) return message;
  if (terminal.isInputTerminal) {
    throw usageError('there is no message. Give one in quotes, or pipe it in: hail <agent> "message"');
  }
  const remedy = "Give the text in quotes, or - in its place to wait for stdin.";
  return await waitFor(startReadingStdin(terminal), terminal, remedy);
}

async function readFiles(names: readonly string[], cli: CliContext): Promise<ContextFile[]> {
  if (names.length === 0) return [];
  return await (await import("../calls/context.ts")).readContext(names, await cli.services());
}

/** Stdin beside words is context. It comes after the files, unless `--context -` gives it a place among them. */
export async function messageAndContext(
  cli: CliContext,
  words: readonly string[],
  files: readonly string[] = [],
): Promise<Pick<AskRequest, "message" | "context">> {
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
  const context = await readFiles(names.filter((name) => name !== "-"), cli);
  if (isStdinNamed) {
    const text = await namedStdin(terminal);
    if (text === "") warn("stdin is empty, so it adds no context.");
    context.splice(names.indexOf("-"), 0, { name: "stdin", text });
  } else if (hasMessage) {
    const text = await stdinBesideMessage(cli);
    if (text !== "") context.push({ name: "stdin", text });
  }
  return { message: await messageFrom(words, terminal), context: context.length > 0 ? context : undefined };
}
