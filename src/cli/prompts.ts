import { isCancel, multiselect, select, text } from "@clack/prompts";
import { HailError } from "../base/errors.ts";
import { agentNameProblem } from "../config/names.ts";
import type { Preset } from "../config/preset.ts";
import type { Presets } from "../config/presets.ts";
import { AGENT_FIELDS } from "../config/read_agent.ts";

export interface AgentDraft {
  readonly name?: string;
  readonly preset?: string;
  readonly host?: string;
  readonly command?: string;
}

export async function answerTo<T>(prompt: Promise<T>): Promise<Exclude<T, symbol>> {
  const answer = await prompt;
  if (isCancel(answer)) throw new HailError("interrupted", "cancelled. Nothing was written.");
  return answer as Exclude<T, symbol>;
}

function option({ name, description }: Preset): { value: string; label: string; hint: string } {
  return { value: name, label: name, hint: description };
}

export function chooseAgents(found: readonly Preset[]): Promise<string[]> {
  return answerTo(multiselect({
    message: "These agents are on this machine. Which should hail reach?",
    options: found.map(option),
    initialValues: found.map(({ name }) => name),
    required: false,
  }));
}

/** Asks for what the draft lacks. */
export async function completeAgent(draft: AgentDraft, presets: Presets): Promise<AgentDraft> {
  const loaded = await Promise.all(presets.names().map((name) => presets.get(name)));
  const known = loaded.filter((preset) => preset !== undefined);
  const options = known.map(option);
  const preset = draft.preset ?? await answerTo(select({ message: "Which program is it?", options }));
  const name = draft.name ?? await answerTo(text({
    message: "What do you want to call it?",
    placeholder: preset,
    defaultValue: preset,
    validate: (value) => value && agentNameProblem(value) ? `That ${agentNameProblem(value)}` : undefined,
  }));
  const host = draft.host ?? await answerTo(text({
    message: "Which SSH host does it run on? Leave this empty for this machine.",
    validate: (value) =>
      AGENT_FIELDS.host.read(value ?? "") === undefined ? `Give ${AGENT_FIELDS.host.expected}.` : undefined,
  }));
  const needsCommand = draft.command === undefined && known.some((at) => at.name === preset && at.isShell);
  const command = !needsCommand ? draft.command : await answerTo(text({
    message: "Which shell command runs it? It gets the message on stdin.",
    validate: (value) => value?.trim() ? undefined : "Give a command.",
  }));
  return { name, preset, host, command };
}
