// A conversation that the person has open in the program's own terminal interface. A program that resumed it meanwhile
// would write to a history that the terminal never learns of.

import { HailError } from "../base/errors.ts";
import { PLATFORM } from "../base/platform.ts";
import { shellQuote } from "../base/text/shell_quote.ts";
import type { Agent } from "../config/agent.ts";

const MARK = "the conversation is open in a terminal.";

/** Whether a process on a terminal runs the program `$1` with the id as an argument. hail's own runs have no terminal. */
const IS_ON_COMMAND_LINE = `ps -A -ww -o tty= -o args= | awk -v id="$session_id" -v program="\${1##*/}" '
  $1 !~ /^[?]/ && index($2 " " $3, program) { for (i = 3; i <= NF; i++) { sub(/^--[a-z-]*=/, "", $i); found += $i == id } }
  END { exit !found }'`;

/** Lines of sh that run `then` if the conversation is open, where `"$@"` is the program. Some programs check themselves. */
export function ifOpenInTerminal(
  { preset: { session } }: Agent,
  id: string,
  then: string,
): string | undefined {
  const usual = session.open.length > 0 && session.open_error === undefined ? IS_ON_COMMAND_LINE : undefined;
  const test = session.open_test ?? usual;
  return test && `if (session_id=${shellQuote(id)}\n${test}\n) </dev/null >/dev/null 2>&1; then ${then}; fi`;
}

/** The step of a job's script that keeps it from resuming such a conversation. */
export function refuseIfOpen(agent: Agent, id: string): string | undefined {
  // A script would make every follow-up need Git's sh, which cannot see Windows' processes either.
  if (PLATFORM === "windows" && agent.target.startsHere) return undefined;
  return ifOpenInTerminal(agent, id, `refuse ${shellQuote(MARK)}`);
}

export function openInTerminalError({ name, host }: Agent, more = ""): HailError {
  const where = `${name}'s conversation is open in a terminal${host ? ` on ${host}` : ""}`;
  return new HailError(
    "temporary",
    `${where}, so it was not given this. Say it there, or close that and ask again.${more}`,
  );
}

/** The error for a run that did no work, if its words are that step's refusal or the program's own. */
export function refusalAsOpen(agent: Agent, words: string): HailError | undefined {
  const { open_error: pattern } = agent.preset.session;
  if (words.includes(MARK)) return openInTerminalError(agent);
  if (pattern === undefined || !new RegExp(pattern).test(words)) return undefined;
  // Codex's shared daemon keeps a conversation for 60 s after its last terminal has gone.
  return openInTerminalError(agent, " Its program may keep it for a minute after that.");
}
