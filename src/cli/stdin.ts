// Stdin may be a slow program's output, or a pipe that a parent left open and will never write to. Nothing tells
// the two apart, so hail neither drops the input nor waits for it unseen.

import { blockFor, settlesWithin } from "../base/async.ts";
import { HailError } from "../base/errors.ts";
import { Spinner } from "./spinner.ts";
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
export async function readStdinIfAny(
  terminal: Terminal,
  ms: number,
  maxBytes: number,
): Promise<string | undefined> {
  const { begun, text } = startReadingStdin(terminal, maxBytes);
  return await settlesWithin(begun, ms) ? await text : undefined;
}

async function waitVisibly({ text }: StdinReading, terminal: Terminal, quietMs: number): Promise<string> {
  if (await settlesWithin(text, FIRST_LOOK_MS)) return await text;
  const spinner = new Spinner(terminal, (frame, elapsed) => [`${frame} waiting for stdin · ${elapsed}`]);
  try {
    if (!terminal.canRedraw && !await settlesWithin(text, quietMs)) {
      terminal.remark("waiting for stdin to end.");
    }
    return await text;
  } finally {
    spinner.stop();
    if (terminal.isErrorTerminal) blockFor(SIGNAL_MS);
  }
}

/** With a `remedy` to print, a silent stdin is an error where no terminal shows the wait. */
async function waitFor(reading: StdinReading, terminal: Terminal, remedy?: string): Promise<string> {
  const seconds = terminal.isErrorTerminal ? QUIET_SECONDS.terminal : QUIET_SECONDS.unseen;
  if (remedy && !terminal.isErrorTerminal && !await settlesWithin(reading.begun, seconds * 1000)) {
    throw new HailError("usage", `stdin is open, but has sent nothing for ${seconds} s. ${remedy}`);
  }
  return await waitVisibly(reading, terminal, seconds * 1000);
}

/** Stdin where the caller has named it with `-`, however long it takes. */
export function namedStdin(terminal: Terminal): Promise<string> {
  // A spinner would draw over what the person types.
  return terminal.isInputTerminal ? terminal.readInput() : waitFor(startReadingStdin(terminal), terminal);
}

/** Stdin in place of a message that was not given. */
export function stdinAsMessage(terminal: Terminal): Promise<string> {
  const remedy = "Give the text in quotes, or - in its place to wait for stdin.";
  return waitFor(startReadingStdin(terminal), terminal, remedy);
}

/** What came on stdin beside a message, which is empty for a terminal and for a silent socket. */
export async function stdinBesideMessage(
  terminal: Terminal,
  warn: (message: string) => void,
): Promise<string> {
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
  const text = await waitFor(
    reading,
    terminal,
    "To wait for it, add --context -. To go without it, add </dev/null",
  );
  // Scripts often leave stdin an empty pipe, but a person who typed one meant it to hold something.
  if (text === "" && terminal.isErrorTerminal && (await terminal.streams.statStdin()).isFIFO()) {
    warn("the pipe on stdin was empty, so the message goes without it.");
  }
  return text;
}
