import { rethrowIfDropped } from "../base/errors.ts";
import { statOrNothing } from "../base/files.ts";
import { PLATFORM } from "../base/platform.ts";

export interface ChildOptions {
  readonly env: Readonly<Record<string, string>>;
  readonly cwd?: string;
  /** On Windows: the arguments are quoted already. */
  readonly isVerbatim?: boolean;
  /** On Windows, any other child ends with hail. One that does not has no console, and nor have its children. */
  readonly outlivesHail?: boolean;
  readonly onStdout?: (text: string) => void;
  /** In place of `onStdout`. */
  readonly onStdoutBytes?: (bytes: Uint8Array) => void;
  readonly onStderr?: (text: string) => void;
}

/**
 * Deno's `detached` copies the whole process to start a session, which takes longer the more memory hail holds.
 * Where there is a program for that, it is quicker.
 */
const SETSID = Deno.build.os === "linux" ? ["/usr/bin/setsid", "/bin/setsid"].find(statOrNothing) : undefined;

const ignore = (): void => {};

/** Sends a signal to a process or, for a negative id, a group. False if there is none. */
export function trySignal(pid: number, signal: Deno.Signal | 0): boolean {
  try {
    Deno.kill(pid, signal);
    return true;
  } catch (error) {
    rethrowIfDropped(error);
    return false;
  }
}

/** A child process that leads a session of its own, so that the terminal's signals reach only hail. */
export class Child {
  readonly pid: number;
  /** The exit code, or 128 plus the signal's number. */
  readonly exited: Promise<number>;
  /** Resolves when all output has been read, which a descendant that holds the pipes can put off for ever. */
  readonly drained: Promise<unknown>;
  hasExited = false;
  readonly #process: Deno.ChildProcess;
  readonly #input: WritableStreamDefaultWriter<Uint8Array>;
  readonly #outputs: ReadableStreamDefaultReader<Uint8Array>[] = [];

  constructor([program, ...args]: readonly [string, ...string[]], options: ChildOptions) {
    const { env, cwd, isVerbatim, outlivesHail = false, onStdout, onStdoutBytes, onStderr } = options;
    const child = new Deno.Command(SETSID ?? program, {
      args: SETSID ? [program, ...args] : args,
      cwd,
      env,
      clearEnv: true,
      detached: PLATFORM === "windows" ? outlivesHail : !SETSID,
      windowsRawArguments: isVerbatim ?? false,
      stdin: "piped",
      stdout: onStdout || onStdoutBytes ? "piped" : "null",
      stderr: onStderr ? "piped" : "null",
    }).spawn();
    this.#process = child;
    this.pid = child.pid;
    this.#input = child.stdin.getWriter();
    this.exited = child.status.then(({ code }) => {
      this.hasExited = true;
      return code;
    });
    this.drained = Promise.all([
      onStdout && this.#readText(child.stdout, onStdout),
      onStdoutBytes && this.#read(child.stdout, onStdoutBytes),
      onStderr && this.#readText(child.stderr, onStderr),
    ]);
  }

  async #read(stream: ReadableStream<Uint8Array>, onBytes: (bytes: Uint8Array) => void): Promise<void> {
    const reader = stream.getReader();
    this.#outputs.push(reader);
    for (let next; !(next = await reader.read()).done;) onBytes(next.value);
  }

  async #readText(stream: ReadableStream<Uint8Array>, onText: (text: string) => void): Promise<void> {
    const decoder = new TextDecoder();
    const decode = (bytes?: Uint8Array): void => {
      const text = decoder.decode(bytes, { stream: bytes !== undefined });
      if (text !== "") onText(text);
    };
    await this.#read(stream, decode);
    decode();
  }

  /** Never fails: a child is free to exit without reading. */
  send(data: string | Uint8Array): Promise<void> {
    return this.#input.write(typeof data === "string" ? new TextEncoder().encode(data) : data).catch(ignore);
  }

  /** Closes stdin, after `last` if it is given. */
  endInput(last?: string | Uint8Array): void {
    if (last !== undefined) this.send(last);
    this.#input.close().catch(ignore);
  }

  /** Keeps Deno from killing the child should hail crash. Returns the undoing, which `exited` needs. */
  protect(): () => void {
    this.#process.unref();
    return () => this.#process.ref();
  }

  kill(): void {
    if (!this.hasExited) trySignal(this.pid, "SIGKILL");
  }

  /** Lets go of the pipes, whoever still holds their other ends. */
  async release(): Promise<void> {
    this.#input.abort().catch(ignore);
    await Promise.all(this.#outputs.map((reader) => reader.cancel().catch(ignore)));
  }
}

/** The end of a stream of diagnostics, which is where the cause of a failure stands. */
export class Tail {
  text = "";

  readonly push = (piece: string): void => {
    this.text = (this.text + piece).slice(-8192);
  };
}
