// How a prompt reaches a program, when it may be too long for an argument.

import { HailError } from "../base/errors.ts";
import { countBytes } from "../base/text/characters.ts";
import { maskSecrets } from "../base/text/mask_secrets.ts";
import { type Agent, usesPresetCommand } from "../config/agent.ts";
import type { Job } from "../runner/job.ts";
import FOLDER_SCRIPT from "../runner/private_folder.sh" with { type: "text" };
import { type AgentCommand, commandOf, settingsFor } from "./command_line.ts";
import type { Invocation } from "./invocation.ts";
import PROMPT_FILE_SCRIPT from "./prompt_file.sh" with { type: "text" };

/** Linux refuses a single argument of 128 KiB, its closing NUL included. */
export const MAX_ARGUMENT_BYTES = 128 * 1024 - 1;

/** What the program gets in place of the prompt. The script puts the file's path where this ends. */
function pointerTo(prompt: string): string {
  return `${maskSecrets(prompt.slice(0, prompt.indexOf("\n")))}\nThe request is too long to give here. ` +
    "Read all of this file first, page by page if need be, and take it as the request: HAIL_PROMPT_FILE";
}

function readsPromptFile({ preset }: Agent, isAdvice: boolean): boolean {
  return preset.message.fileToolset !== undefined && !isAdvice;
}

/** Throws a `usage` error unless the agent can be given `prompt` in a file. */
function checkReadsFile(agent: Agent, { prompt, isAdvice, hasContext }: Invocation): void {
  if (hasContext && readsPromptFile(agent, isAdvice)) return;
  const { name, preset } = agent;
  const { args, fileToolset } = preset.message;
  const fileAdvice = isAdvice
    ? ` It could read a file only with its "${fileToolset}" tools, which also write, and so not in a read-only mode.`
    : " Context can be longer, so put the question in quotes and pipe in the rest.";
  const why = fileToolset === undefined ? "" : fileAdvice;
  const upgrade = `, or upgrade ${preset.name} to a version that reads stdin and set message_via = "stdin"`;
  const size = countBytes(prompt);
  throw new HailError(
    "usage",
    `${name} takes the message as an argument, and this one is ${size} bytes with its header. ` +
      `The system allows ${MAX_ARGUMENT_BYTES} bytes.${why} Shorten it${args.stdin ? upgrade : ""}.`,
  );
}

/** For a program that takes only an argument, when context or history makes the prompt too long for one. */
export function commandWithPromptFile(agent: Agent, call: Invocation): AgentCommand {
  checkReadsFile(agent, call);
  const chosen = settingsFor(agent, call).get("toolsets");
  const toolsets = chosen && [...new Set([...chosen.split(","), agent.preset.message.fileToolset])].join(",");
  const options = { ...call.options, ...(toolsets && { toolsets }) };
  const command = commandOf(agent, { ...call, options, prompt: pointerTo(call.prompt) });
  return {
    ...command,
    input: call.prompt,
    script: [command.script ?? "", FOLDER_SCRIPT, PROMPT_FILE_SCRIPT].join("\n"),
  };
}

/** How the prompt reaches the program. */
export function deliveryOf({ input, script }: Job): "argument" | "stdin" | "file" {
  return input === "" ? "argument" : script?.endsWith(PROMPT_FILE_SCRIPT) ? "file" : "stdin";
}

/** The most that a prompt for `agent` can have, as far as its way to the program decides. */
export function deliverableBytes(agent: Agent, isAdvice: boolean): number {
  const isArgument = agent.messageVia === "argument" && usesPresetCommand(agent);
  // The rest of the argument is the flag that the prompt is attached to.
  return isArgument && !readsPromptFile(agent, isAdvice) ? MAX_ARGUMENT_BYTES - 100 : Infinity;
}
