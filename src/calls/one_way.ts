import { usageError } from "../base/errors.ts";
import { PLATFORM } from "../base/platform.ts";
import { excerpt } from "../base/text/characters.ts";
import { type Agent, usesPresetCommand } from "../config/agent.ts";
import type { Environment } from "../config/environment.ts";
import { isReadOnly } from "../config/modes.ts";
import { unmatchedFlag } from "./extra_arguments.ts";
import type { CallSettings } from "./call_settings.ts";

/** The agent, with its preset's `[one_way]` applied if the dialogue cannot serve this call. Throws a `usage` error. */
export function agentAsRun(
  { agent, settings }: { agent: Agent; settings: CallSettings },
  variables: Environment["variables"],
): Agent {
  const { oneWay, parser } = agent.preset;
  if (!oneWay || !usesPresetCommand(agent)) return agent;
  const isLocal = agent.host === undefined;
  const cause = unmatchedFlag(settings.extraArguments ?? [], oneWay.dialogueArguments) ??
    oneWay.variables.find((name) => isLocal && variables[name]);
  if (cause !== undefined && settings.permissions === "ask") {
    throw usageError(
      `${agent.name} cannot pass on its prompts when it runs with ${excerpt(cause, 60)}. ` +
        "Go without that, or use --permissions edit.",
    );
  }
  // Codex's dialogue stays read-only by a kind of sandbox that Windows has only once an administrator has set it up.
  const isWindowsAdvice = PLATFORM === "windows" && isLocal && isReadOnly(settings.mode);
  return cause !== undefined || isWindowsAdvice || agent.parser !== parser
    ? { ...agent, preset: oneWay.preset }
    : agent;
}
