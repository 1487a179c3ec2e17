import { type JsonObject, parseObject } from "../../text/json.ts";

const LONGEST_LINE = 1024 * 1024;

/** One JSON object a line, in both directions. A line that is anything else ends the connection. */
export class Connection {
  /** Resolves once either side has closed it. */
  readonly closed: Promise<void>;
  readonly #socket: Deno.Conn;
  readonly #writer: WritableStreamDefaultWriter<Uint8Array>;
  isClosed = false;

  constructor(socket: Deno.Conn, onMessage: (message: JsonObject, connection: Connection) => void) {
    this.#socket = socket;
    this.#writer = socket.writable.getWriter();
    this.closed = this.#read(onMessage).catch(() => {}).finally(() => this.close());
  }

  async #read(onMessage: (message: JsonObject, connection: Connection) => void): Promise<void> {
    const buffer = new Uint8Array(4096);
    const decoder = new TextDecoder();
    let rest = "";
    for (let size; rest.length <= LONGEST_LINE && (size = await this.#socket.read(buffer));) {
      const lines = (rest + decoder.decode(buffer.subarray(0, size), { stream: true })).split("\n");
      rest = lines.pop()!;
      for (const line of lines) {
        const message = parseObject(line);
        if (!message) return;
        onMessage(message, this);
      }
    }
  }

  /** Never fails: the other side may go at any time. */
  send(message: object): Promise<void> {
    return this.#writer.write(new TextEncoder().encode(`${JSON.stringify(message)}\n`)).catch(() => {});
  }

  close(): void {
    this.isClosed = true;
    try {
      this.#socket.close();
    } catch {
      // It was closed already.
    }
  }
}
