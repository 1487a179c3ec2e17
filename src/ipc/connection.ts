import { settlesWithin } from "../base/async.ts";
import { type JsonObject, parseObject } from "../base/text/json.ts";

const MAX_FRAME_BYTES = 16 * 1024 * 1024;
const LAST_MESSAGE_MS = 5000;
const NEWLINE = 0x0a;

type OnMessage = (message: JsonObject, connection: Connection) => void;

/**
 * One JSON object a line, in both directions. A line that is anything else, or too long, ends the connection, and
 * so does a peer that lets too much go unread.
 */
export class Connection {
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
    this.closed = this.#read(onMessage).catch(() => {}).finally(() => this.close());
  }

  async #read(onMessage: OnMessage): Promise<void> {
    const buffer = new Uint8Array(16_384);
    const decoder = new TextDecoder();
    let [line, bytes] = ["", 0];
    for (let size; (size = await this.#socket.read(buffer));) {
      for (let chunk = buffer.subarray(0, size); chunk.length > 0 && !this.#isEnding;) {
        const end = chunk.indexOf(NEWLINE) + 1;
        const part = chunk.subarray(0, end || chunk.length);
        chunk = chunk.subarray(part.length);
        if ((bytes += part.length) > MAX_FRAME_BYTES) return;
        line += decoder.decode(part, { stream: true });
        if (end === 0) continue;
        const message = parseObject(line);
        if (message) onMessage(message, this);
        else if (line.trim() !== "") return;
        [line, bytes] = ["", 0];
      }
    }
  }

  /** Never fails: the other side may go at any time. */
  async send(message: object): Promise<void> {
    if (this.#unreadBytes > MAX_FRAME_BYTES) return this.close();
    const bytes = new TextEncoder().encode(`${JSON.stringify(message)}\n`);
    this.#unreadBytes += bytes.length;
    await this.#writer.write(bytes).catch(() => {});
    this.#unreadBytes -= bytes.length;
  }

  /** Takes nothing more, and closes once the message is out. */
  sendLast(message: object): void {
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
