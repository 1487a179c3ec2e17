// For a program that takes its message only as an argument, when context or history makes the prompt too long for one.

import { HailError } from "../base/errors.ts";
import { countBytes } from "../base/text/characters.ts";
import { maskSecrets } from "../base/text/mask_secrets.ts";
import type { Agent } from "../config/agent.ts";
import script from "./prompt_file.sh" with { type: "text" };

/** Linux refuses a single argument of 128 KiB, its closing NUL included. */
export const MAX_ARGUMENT_BYTES = 128 * 1024 - 1;

export const PROMPT_FILE_SCRIPT: string = script;

/** What the program gets in place of the prompt. The script puts the file's path where this ends. */
export function pointerTo(prompt: string): string {
  return `${maskSecrets(prompt.slice(0, prompt.indexOf("\n")))}\nThe request is too long to give here. ` +
    "Read all of this file first, page by page if need be, and take it as the request: HAIL_PROMPT_FILE";
}

export function readsPromptFile({ preset }: Agent, isAdvice: boolean): boolean {
  return preset.message.fileToolset !== undefined && !isAdvice;
}

/** Throws a `usage` error unless the agent can be given `prompt` in a file. */
export function checkReadsFile(
  agent: Agent,
  { prompt, isAdvice, hasContext }: { prompt: string; isAdvice: boolean; hasContext?: boolean },
): void {
  if (hasContext && readsPromptFile(agent, isAdvice)) return;
  const { name, preset } = agent;
  const { args, fileToolset } = preset.message;
  const why = fileToolset === undefined
    ? ""
    : !isAdvice
    ? " Context can be longer, so put the question in quotes and pipe in the rest."
    : ` It could read a file only with its "${fileToolset}" tools, which also write, and so not in a read-only mode.`;
  const upgrade = `, or upgrade ${preset.name} to a version that reads stdin and set message_via = "stdin"`;
  throw new HailError(
    "usage",
    `${name} takes the message as an argument, and this one is ${
      countBytes(prompt)
    } bytes with its header. ` +
      `The system allows ${MAX_ARGUMENT_BYTES} bytes.${why} Shorten it${args.stdin ? upgrade : ""}.`,
  );
}
