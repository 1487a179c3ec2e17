import { type Agent, usesPresetCommand } from "../config/agent.ts";
import type { EventFormat } from "./readers/event_format.ts";
import type { Dialogue, ReplyReader, Turn } from "./readers/reader.ts";
import { TextReader } from "./readers/text.ts";

async function dialogueFor(agent: Agent, turn: Turn): Promise<EventFormat & Dialogue | undefined> {
  const { parser, preset } = agent;
  const isDialogue = preset.isDialogue && usesPresetCommand(agent);
  if (parser === "acp") return new (await import("./readers/acp.ts")).AcpDialogue(turn);
  if (parser === "codex" && isDialogue) {
    return new (await import("./readers/codex_dialogue.ts")).CodexDialogue(turn);
  }
  if (parser === "claude" && (isDialogue || turn.permissions?.ask)) {
    return new (await import("./readers/claude_dialogue.ts")).ClaudeDialogue(turn);
  }
}

/** The reader for one run and, where the program must be talked to, hail's side of that dialogue. */
export async function openReader(
  agent: Agent,
  turn: Turn,
): Promise<{ reader: ReplyReader; dialogue?: Dialogue }> {
  const { parser } = agent;
  if (agent.live) return { reader: new (await import("./readers/live.ts")).LiveReader() };
  if (parser === "text") return { reader: new TextReader() };
  if (parser === "ollama") {
    const isVerbose = usesPresetCommand(agent) && agent.preset.args.includes("--verbose");
    return { reader: new (await import("./readers/ollama.ts")).OllamaReader(isVerbose) };
  }
  const dialogue = await dialogueFor(agent, turn);
  if (!dialogue) return { reader: (await import("./reader_for.ts")).readerFor(parser, turn.resumed?.spent) };
  return { reader: new (await import("./readers/event_stream.ts")).EventStreamReader(dialogue), dialogue };
}
