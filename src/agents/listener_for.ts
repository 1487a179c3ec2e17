import type { NativeSession } from "../base/usage.ts";
import type { ParserName } from "../config/preset.ts";
import type { Job } from "../runner/job.ts";
import type { Permissions } from "./permissions.ts";
import type { EventFormat } from "./readers/event_format.ts";
import type { Dialogue, ReplyReader } from "./readers/reader.ts";
import { TextReader } from "./readers/text.ts";

/** The reader for one run and, where the program must be talked to, hail's side of that talk. */
export async function listenerFor(
  parser: ParserName,
  { input, remote }: Job,
  resumed: NativeSession | undefined,
  permissions: Permissions | undefined,
): Promise<{ reader: ReplyReader; dialogue?: Dialogue }> {
  if (parser === "text") return { reader: new TextReader() };
  let dialogue: EventFormat & Dialogue;
  if (parser === "acp") {
    const { AcpDialogue } = await import("./readers/acp.ts");
    dialogue = new AcpDialogue(input, resumed, { permissions, isLocal: remote === undefined });
  } else if (parser === "claude" && permissions?.ask) {
    const { ClaudeDialogue } = await import("./readers/claude_dialogue.ts");
    dialogue = new ClaudeDialogue(input, resumed?.spent ?? {}, permissions.ask);
  } else return { reader: (await import("./reader_for.ts")).readerFor(parser, resumed?.spent) };
  return { reader: new (await import("./readers/event_stream.ts")).EventStreamReader(dialogue), dialogue };
}
