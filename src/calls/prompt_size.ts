// How large a request and its prompt may be. A limit that the user has set takes the place of the default.

import { deliverableBytes } from "../agents/prompt_delivery.ts";
import { usageError } from "../base/errors.ts";
import { countBytes, countCharacters } from "../base/text/characters.ts";
import type { Agent } from "../config/agent.ts";
import { type Config, LARGEST_CONTEXT_BYTES, REQUEST_BYTES } from "../config/config.ts";
import { isReadOnly } from "../config/modes.ts";
import { type Project, PROJECT_FILE } from "../config/project.ts";
import { composePrompt, type PromptParts } from "./prompt.ts";
import type { AskRequest } from "./request.ts";

export interface Room {
  characters: number;
  bytes: number;
}

/** Throws a `usage` error for a message or context that is too large for `agent`, as the user has set it up. */
export function checkRequestSize(request: AskRequest, agent: Agent, project: Project, config: Config): void {
  const context = (request.context ?? []).reduce((sum, { text }) => sum + countBytes(text), 0);
  const { maxBytes, isSet } = config.context;
  const limit = Math.min(isSet ? maxBytes : Infinity, project.maxContextBytes ?? Infinity);
  if (context > limit) {
    const where = limit < maxBytes ? `in ${PROJECT_FILE}` : `(up to ${LARGEST_CONTEXT_BYTES})`;
    throw usageError(
      `the context is ${context} bytes, and may be ${limit}. Send less, or raise max_bytes under [context] ${where}.`,
    );
  }
  const bytes = (isSet ? 0 : context) + (agent.maxChars === undefined ? countBytes(request.message) : 0);
  if (bytes <= REQUEST_BYTES) return;
  throw usageError(
    `the message and its context are ${bytes} bytes, and hail takes ${REQUEST_BYTES} (4 MiB). ` +
      "Send less, or name the files for the agent to read.",
  );
}

/** What a prompt has left for history, beside these parts. Throws a `usage` error if they alone are too long. */
export function roomBeside(parts: PromptParts, projectChars = Infinity): Room {
  const { agent, mode } = parts;
  const { name, target, pinnedTo } = agent;
  const maxChars = Math.min(agent.maxChars ?? Infinity, projectChars);
  // A contract's size is not the caller's choice, and context has a limit of its own.
  const size = maxChars === Infinity
    ? 0
    : countCharacters(composePrompt({ ...parts, missionLines: [], context: [] }));
  if (size > maxChars) {
    throw usageError(
      `the message is ${size} characters with its header, and ${name} takes ${maxChars}. Shorten it, ` +
        `or raise or remove max_chars under [agents.${name}], and in ${PROJECT_FILE} if that sets it.`,
    );
  }
  const prompt = composePrompt(parts);
  const programChars = (agent.maxChars === undefined && agent.preset.message.maxChars) || Infinity;
  if (prompt.length > programChars && countCharacters(prompt) > programChars) {
    throw usageError(
      `the prompt is ${
        countCharacters(prompt)
      } characters, and ${agent.preset.name} itself takes ${programChars}. ` +
        `Send less, or name the files for it to read. If your version takes more, set max_chars under [agents.${name}].`,
    );
  }
  const bytes = countBytes(prompt);
  const cutAt = pinnedTo || agent.maxChars !== undefined ? undefined : target.cutsAtBytes;
  if (cutAt !== undefined && bytes > cutAt) {
    throw usageError(
      `the prompt is ${bytes} bytes, and the script behind a pinned key usually cuts at ${cutAt}. ` +
        `Send less or, if that of ${name} takes more, set max_chars under [agents.${name}].`,
    );
  }
  const pinnedBytes = cutAt ?? (pinnedTo ? REQUEST_BYTES : Infinity);
  return {
    characters: maxChars - size,
    bytes: Math.min(deliverableBytes(agent, isReadOnly(mode)), pinnedBytes, programChars) - bytes,
  };
}
