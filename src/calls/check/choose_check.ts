import { HailError, usageError } from "../../base/errors.ts";
import { MASK, maskSecrets } from "../../base/text/mask_secrets.ts";
import type { Agent } from "../../config/agent.ts";
import { isWindows } from "../../config/environment.ts";
import { isExecution, isReadOnly, type Mode } from "../../config/modes.ts";
import { PERSON } from "../../config/names.ts";
import { agentSign, type Origin } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";

/** In place of a command, this ends the thread's check. */
const NO_CHECK = "none";
/** An approval must be able to show all of it. */
const LONGEST_CHECK = 2000;

interface ChosenCheck {
  /** What this call runs. */
  readonly command?: string;
  /** What its follow-ups keep, masked. */
  readonly kept?: string;
  readonly remark?: string;
}

function whyNot(command: string, agent: Agent, mode: Mode, { environment }: Services): string | undefined {
  const { fixed, startsHere } = agent.target;
  if (command.trim() === "" || command.includes("\0")) return 'needs a command, as in --check "make test".';
  if (command.length > LONGEST_CHECK) {
    return `may have ${LONGEST_CHECK} characters. Put the rest in a script.`;
  }
  if (isReadOnly(mode)) return "cannot go with a read-only mode. Leave it out, or use --mode action.";
  if (fixed) return `cannot run where ${agent.name} does, which ${fixed.ownOptions}. Leave it out.`;
  if (startsHere && isWindows(environment)) return "needs sh, which Windows lacks. Leave it out, or use WSL.";
}

/** The check that is `given`, or else the one that the thread has `kept`. Throws where it cannot or may not run. */
export function chooseCheck(
  { given, kept }: { readonly given?: string; readonly kept?: string },
  { agent, origin, mode }: { readonly agent: Agent; readonly origin: Origin; readonly mode: Mode },
  services: Services,
): ChosenCheck {
  if (given === NO_CHECK || (given ?? kept) === undefined) return {};
  // No permission of the agent's program holds the command back. An agent's `execute` always waits for the person.
  const mayRun = isExecution(mode) ||
    (origin.sender === PERSON && !agentSign(services.environment.variables));
  const rule = "an agent may use --check only with mode execute, which the person approves.";
  if (given !== undefined) {
    const problem = whyNot(given, agent, mode, services);
    if (problem) throw usageError(`--check ${problem}`);
    if (!mayRun) throw new HailError("refused", rule);
    return { command: given, kept: maskSecrets(given) };
  }
  if (isReadOnly(mode)) return { kept };
  if (!mayRun) return { kept, remark: `this thread's check does not run: ${rule}` };
  if (kept!.includes(MASK)) {
    throw usageError(
      `this thread's check held a secret, which hail does not keep. Give --check again, or --check ${NO_CHECK}.`,
    );
  }
  return { command: kept, kept };
}
