import { settlesWithin } from "../base/async.ts";
import { readLines } from "../base/bounded_read.ts";
import { type JsonObject, parseObject } from "../base/text/json.ts";

const MAX_FRAME_BYTES = 16 * 1024 * 1024;
const LAST_MESSAGE_MS = 5000;

type OnMessage = (message: JsonObject, connection: Connection) => void;

/**
 * One JSON object a line, in both directions. A line that is anything else, or too long, ends the connection, and
 * so does a peer that lets too much go unread.
 */
export class Connection<Outgoing extends object = object> {
  /** Resolves once either side has closed it. */
  readonly closed: Promise<void>;
  readonly #socket: Deno.Conn;
  readonly #writer: WritableStreamDefaultWriter<Uint8Array>;
  #unreadBytes = 0;
  #isEnding = false;
  isClosed = false;

  constructor(socket: Deno.Conn, onMessage: OnMessage) {
    this.#socket = socket;
    this.#writer = socket.writable.getWriter();
    this.closed = readLines(socket, MAX_FRAME_BYTES, (line) => {
      if (this.#isEnding || line?.trim() === "") return;
      const message = line === undefined ? undefined : parseObject(line);
      if (message) onMessage(message, this);
      else this.close();
    }).then(() => this.close(), () => this.close());
  }

  /** Never fails: the other side may go at any time. */
  async send(message: Outgoing): Promise<void> {
    if (this.#unreadBytes > MAX_FRAME_BYTES) return this.close();
    const bytes = new TextEncoder().encode(`${JSON.stringify(message)}\n`);
    this.#unreadBytes += bytes.length;
    await this.#writer.write(bytes).catch(() => {});
    this.#unreadBytes -= bytes.length;
  }

  /** Takes nothing more, and closes once the message is out. */
  sendLast(message: Outgoing): void {
    this.#isEnding = true;
    settlesWithin(this.send(message), LAST_MESSAGE_MS).then(() => this.close());
  }

  close(): void {
    this.isClosed = this.#isEnding = true;
    try {
      this.#socket.close();
    } catch {
      // It was closed already.
    }
  }
}
