// What the Bot API refuses, in its own words.
import { Buffer } from "node:buffer";

export class Refusal extends Error {
  /** A `misuse` is one that no correct client could earn, and fails the test. */
  constructor(
    readonly status: number,
    description: string,
    readonly parameters?: object,
    readonly isMisuse = false,
  ) {
    super(description);
  }
}

export function misuse(description: string): never {
  throw new Refusal(400, `Bad Request: ${description}`, undefined, true);
}

export function refuse(description: string, parameters?: object): never {
  throw new Refusal(400, `Bad Request: ${description}`, parameters);
}

export function checkText({ text, entities = [], parse_mode }) {
  if (parse_mode) misuse("this fake knows no parse_mode");
  if (typeof text !== "string" || text.trim() === "") misuse("message text is empty");
  if (text.length > 4096) misuse("message is too long");
  if (!text.isWellFormed()) misuse("strings must be encoded in UTF-8");
  if (entities.length > 100) misuse("the entities past 100 are dropped");
  for (const { type, offset, length } of entities) {
    const overlaps = (other) => other.offset < offset + length && offset < other.offset + other.length;
    if (
      /code|pre/.test(type) &&
      entities.filter((other) => other.type !== "blockquote" && overlaps(other)).length > 1
    ) {
      misuse("can't parse entities: code can have no other style");
    }
    if (length <= 0 || offset + length > text.length || !text.slice(offset, offset + length).isWellFormed()) {
      misuse("can't parse entities: an entity is out of bounds");
    }
  }
}

export function checkKeyboard(markup) {
  const rows = markup?.inline_keyboard ?? [];
  if (rows.flat().length > 100 || rows.some((row) => row.length > 8)) misuse("reply markup is too long");
  for (const { text, callback_data = "", style, ...others } of rows.flat()) {
    const bytes = new TextEncoder().encode(callback_data).length;
    if (bytes < 1 || bytes > 64 || Object.keys(others).length > 0) misuse("BUTTON_DATA_INVALID");
    if (!text || ![undefined, "danger", "success", "primary"].includes(style)) {
      misuse("can't parse inline keyboard button");
    }
  }
}

/** Those whom the message would ping: Telegram finds mentions by itself, except in code. */
export function mentionsIn({ text, entities = [] }): string[] {
  const isInCode = (at: number) =>
    entities.some(({ type, offset, length }) =>
      ["code", "pre"].includes(type) && offset <= at && at < offset + length
    );
  return [...text.matchAll(/(?<!\w)@\w{4,}/g)].filter(({ index }) => !isInCode(index)).map(([name]) => name);
}

/** One message a second to a chat after a short burst, 20 a minute to a group, and 30 a second in all. */
export class FloodControl {
  readonly #sent: { chat: number; at: number }[] = [];

  /** `speed` makes time pass that much faster. */
  constructor(readonly speed: number) {}

  take(chat: number) {
    const now = performance.now() * this.speed / 1000;
    const own = this.#sent.filter((send) => send.chat === chat);
    const windows: [typeof own, number, number][] = [
      [this.#sent, 30, 1],
      chat < 0 ? [own, 20, 60] : [own, 15, 15],
    ];
    const wait = Math.max(
      ...windows.map(([sends, most, seconds]) => (sends.at(-most)?.at ?? -Infinity) + seconds - now),
    );
    if (wait <= 0) return void this.#sent.push({ chat, at: now });
    const retry_after = Math.ceil(wait / this.speed);
    throw new Refusal(429, `Too Many Requests: retry after ${retry_after}`, { retry_after });
  }
}

/** grammY leaves a file's name without quotes, which `Request.formData` refuses. */
export function readMultipart(body: Buffer, contentType: string) {
  const parts = body.toString("latin1").split(`--${/boundary=(\S+)/.exec(contentType)![1]}`).slice(1, -1);
  const fields = Object.fromEntries(parts.map((part) => {
    const [head] = part.split("\r\n\r\n", 1);
    const bytes = Buffer.from(part.slice(head.length + 4, -2), "latin1");
    const filename = /filename=([^ ;\r\n]+)\r\n/.exec(`${head}\r\n`)?.[1];
    return [
      /name="([^"]+)"/.exec(head)![1],
      filename ? { filename: Buffer.from(filename, "latin1").toString(), bytes } : bytes.toString(),
    ];
  }));
  const attached = (value) =>
    typeof value === "string" && value.startsWith("attach://") ? fields[value.slice(9)] : value;
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, attached(value)]));
}
