// Every account on a machine can read a command line, so a prompt travels on stdin even to a program that wants an
// argument. private_prompt.sh takes it from there.

import { HailError } from "../base/errors.ts";
import { maskSecrets } from "../base/text/mask_secrets.ts";
import { randomHex } from "../base/text/short_ids.ts";
import type { Job } from "./job.ts";
import { SH } from "./local_shell.ts";
import python from "./private_prompt.py" with { type: "text" };
import starter from "./private_prompt.sh" with { type: "text" };
import { REFUSE_FUNCTION } from "./reports.ts";

const REFUSAL = "the prompt seems to hold a secret, and this program would get it in a command line, " +
  "which every account on its machine can read. Nothing was sent. Take the secret out of the message or its " +
  'context, or use a version that reads stdin and set message_via = "stdin".';

const NO_PYTHON = "hail cannot get into its Python, to check that it will not drop the attachment. " +
  "Set bin to the program in its virtual environment.";

/** The command stays among the arguments, where a sandbox looks for the program. */
function start(redirection: string): string {
  return `set -- ${SH} -c 'exec ${redirection}; eval "$HAIL_PROMPT_STARTER"' hail "$@"`;
}

/**
 * The job with its prompt out of its arguments, and with its Python on the way into the program. Without a shell the
 * prompt stays there, and a secret or Python gets an error instead.
 */
export function withPrivatePrompt(job: Job, hasShell: boolean): Job | HailError {
  const { promptInArguments: prompt = "", python: first = "" } = job;
  const refusal = first ? NO_PYTHON : maskSecrets(prompt) === prompt ? "" : REFUSAL;
  if (!hasShell) return refusal ? new HailError("could_not_run", refusal) : job;
  const mark = `hail-prompt-${randomHex(8)}`;
  const [program, ...args] = job.argv;
  return {
    ...job,
    ...prompt && { argv: [program, ...args.map((word) => word.replaceAll(prompt, mark))], input: prompt },
    script: `${job.script ?? ""}\n${start(prompt ? "7<&0 </dev/null" : "7</dev/null")}`,
    variables: {
      ...job.variables,
      HAIL_PROMPT_MARK: mark,
      HAIL_PROMPT_REFUSAL: refusal,
      HAIL_PROMPT_STARTER: `${REFUSE_FUNCTION}\n${starter}`,
      HAIL_PROMPT_PYTHON: python.replace("# FIRST", () => first),
    },
  };
}
