import type { Socket } from "node:net";
import { type Fields, parseFields } from "./fields.ts";

const MAX_LINE_LENGTH = 16 * 1024 * 1024;
const MAX_WAITING_LENGTH = 4 * 1024 * 1024;
const FAREWELL_MS = 1000;

const lineOf = (frame: Fields): string => `${JSON.stringify(frame)}\n`;

/** One connection, with a frame on each line. It ends itself rather than wait for a daemon that does not read. */
export class Wire {
  readonly closed: Promise<void>;
  readonly #socket: Socket;
  readonly #waiting: (string | Iterator<Fields>)[] = [];
  #waitingLength = 0;
  #partialLine = "";

  constructor(socket: Socket, onFrame: (frame: Fields) => void) {
    this.#socket = socket;
    this.closed = new Promise((resolve) => socket.once("close", () => resolve()));
    socket.setEncoding("utf8");
    socket.on("data", (text: string) => this.#read(text, onFrame));
    socket.on("drain", () => {
      try {
        this.#write();
      } catch {
        // Thrown from here, it would end the agent.
        this.drop();
      }
    });
  }

  send(frame: Fields): void {
    if (this.#waitingLength > MAX_WAITING_LENGTH) return this.drop();
    const line = lineOf(frame);
    this.#waiting.push(line);
    this.#waitingLength += line.length;
    this.#write();
  }

  /** Each frame is made only when the daemon has room for it. Later frames wait their turn. */
  stream(frames: Iterator<Fields>): void {
    this.#waiting.push(frames);
    this.#write();
  }

  drop(): void {
    this.#socket.destroy();
  }

  /** Closes, after a last chance for what has been sent to arrive. */
  end(): void {
    this.#socket.end(this.#waiting.splice(0).filter((item) => typeof item === "string").join(""));
    setTimeout(() => this.drop(), FAREWELL_MS).unref();
  }

  #write(): void {
    for (let next; this.#socket.writable && !this.#socket.writableNeedDrain && (next = this.#waiting[0]);) {
      if (typeof next === "string") {
        this.#waiting.shift();
        this.#waitingLength -= next.length;
        this.#socket.write(next);
        continue;
      }
      const { done, value } = next.next();
      if (done) this.#waiting.shift();
      else this.#socket.write(lineOf(value));
    }
  }

  #read(text: string, onFrame: (frame: Fields) => void): void {
    const lines = text.split("\n");
    lines[0] = this.#partialLine + lines[0];
    this.#partialLine = lines.pop() ?? "";
    for (const line of lines) {
      const frame = parseFields(line);
      if (frame && this.#socket.writable) onFrame(frame);
    }
    if (this.#partialLine.length > MAX_LINE_LENGTH) this.drop();
  }
}
