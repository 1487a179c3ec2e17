import { HailError } from "../base/errors.ts";
import { shellWords } from "../base/text/shell_quote.ts";
import { findAgent } from "../calls/find_agent.ts";
import { type AskRequest, missionPart } from "../calls/request.ts";
import { givenOptions } from "../config/profiles.ts";
import type { AskFlags } from "./catalog/flags.ts";
import { messageAndContext } from "./message_input.ts";
import type { Session } from "./session.ts";

function extraWords(text: string): string[] {
  const words = shellWords(text);
  if (words) return words;
  throw new HailError("usage", "--extra-args has a quote that is not closed. Close it, or put \\ before it.");
}

/** The request that the flags and words of `ask` or `send` stand for. */
export async function readAskRequest(
  session: Session,
  flags: AskFlags,
  given: string[],
): Promise<AskRequest> {
  const { skill, thread, mode, from, hop, cwd, yolo, timeout: timeoutSeconds, continue: continuesThread } =
    flags;
  const { model, provider, source, maxTurns, preset, profile = preset } = flags;
  const services = await session.services();
  // With a skill, the first word is an agent only if it is one's name and is not the whole message.
  const isNamed = skill === undefined || (given.length > 1 && services.config.agents.has(given[0]!));
  const agent = isNamed ? given[0] : undefined;
  const words = isNamed ? given.slice(1) : given;
  if (isNamed && agent === undefined) {
    throw new HailError("usage", 'name an agent, as in: hail claude "your message"');
  }
  // Codex takes a setting after -c, and other programs the id of a conversation.
  if (continuesThread && words.length > 1 && /^(?:[\w.]+=.*|t-[\da-f]{2,8})$/.test(words[0]!)) {
    const meant = words[0]!.includes("=") ? `--extra-args "-c ${words[0]}"` : `--thread ${words[0]}`;
    throw new HailError(
      "usage",
      `-c is --continue, and takes no value. Did you mean ${meant}? As text, put it in the message's quotes.`,
    );
  }
  // A mistyped command must not sit waiting for stdin.
  if (agent !== undefined) {
    await findAgent(agent, session.caller, { ...services, warn() {} });
  }
  const options = givenOptions({ model, provider, source, max_turns: maxTurns?.toString() });
  const placement = { thread, continuesThread, mode, from, hop };
  return {
    agent,
    skill,
    ...await messageAndContext(session, words, flags.context),
    ...placement,
    cwd,
    profile,
    options,
    yolo,
    permissions: flags.permissions,
    extraArguments: flags.extraArgs?.flatMap(extraWords),
    mission: missionPart(flags.mission, flags.criterion),
    timeoutSeconds,
  };
}
