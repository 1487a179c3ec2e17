import type { ParserName } from "../config/preset.ts";
import type { NativeSession } from "./native_session.ts";
import type { Dialogue, ReplyReader } from "./readers/reader.ts";
import { TextReader } from "./readers/text.ts";

/** The reader for one run and, where the program must be talked to, hail's side of that talk. */
export async function listenerFor(
  parser: ParserName,
  input: string,
  resumed: NativeSession | undefined,
): Promise<{ reader: ReplyReader; dialogue?: Dialogue }> {
  if (parser === "text") return { reader: new TextReader() };
  if (parser !== "acp") {
    return { reader: (await import("./reader_for.ts")).readerFor(parser, resumed?.spent) };
  }
  const dialogue = new (await import("./readers/acp.ts")).AcpDialogue(input, resumed);
  return { reader: new (await import("./readers/event_stream.ts")).EventStreamReader(dialogue), dialogue };
}
