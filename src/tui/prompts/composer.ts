import { sendOrPrepare } from "../../calls/approval/in_background.ts";
import { MODES } from "../../config/modes.ts";
import { sentence } from "../drawing/paragraphs.ts";
import type { Prompt, ScreenContext } from "../parts.ts";
import { textPrompt } from "./text_prompt.ts";

export interface MessageAddress {
  readonly agent: string;
  /** The other agents that Shift-Tab offers. */
  readonly others?: readonly string[];
  /** Absent for a new thread. */
  readonly thread?: string;
  /** Absent for the agent's default mode. */
  readonly mode?: string;
}

const CYCLE: readonly (string | undefined)[] = [undefined, ...MODES];

function after<T>(current: T, cycle: readonly T[]): T {
  return cycle[(cycle.indexOf(current) + 1) % cycle.length]!;
}

/** Asks for a message, and sends it as a task. `onSent` gets its thread. */
export function composer(
  screen: ScreenContext,
  address: MessageAddress,
  onSent?: (thread: string) => void,
): Prompt {
  const { thread, others = [] } = address;
  let { agent, mode } = address;
  const agents = [...new Set([agent, ...others])];
  const title = thread ? "Reply to" : "New thread with";
  const prompt = textPrompt(screen, { title, draft: thread ?? `new ${agent}` }, async (message) => {
    screen.config.checkCanSend();
    let remark = "";
    const inform = (text: string): void => void (remark ||= ` ${sentence(text, screen.config.current)}`);
    const sent = await sendOrPrepare({ agent, thread, mode, message }, { ...screen.services(), inform });
    onSent?.(sent.thread);
    screen.say(sent.approval ? "It needs your approval. To read it, press w." : `Sent to ${agent}.${remark}`);
  });
  const hints = prompt.hints.toSpliced(1, 0, ["tab", "mode"]);
  return {
    ...prompt,
    get title() {
      return `${title} ${agent} · ${mode ?? (thread ? "mode as before" : "default mode")}`;
    },
    hints: agents.length > 1 ? [...hints, ["shift-tab", "agent"]] : hints,
    take(key) {
      if (key.name === "tab") mode = after(mode, CYCLE);
      else if (key.name === "shift-tab") agent = after(agent, agents);
      else return prompt.take(key);
    },
  };
}
