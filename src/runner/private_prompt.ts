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

/** The command stays among the arguments, where a sandbox looks for the program. */
const START = `set -- ${SH} -c 'exec 7<&0 </dev/null; eval "$HAIL_PROMPT_STARTER"' hail "$@"`;

/** The job with `prompt` out of its arguments. Without a shell it stays there, and a secret gets an error instead. */
export function withPrivatePrompt(job: Job, prompt: string, hasShell: boolean): Job | HailError {
  const isSecret = maskSecrets(prompt) !== prompt;
  if (!hasShell) return isSecret ? new HailError("could_not_run", REFUSAL) : job;
  const mark = `hail-prompt-${randomHex(8)}`;
  const [program, ...args] = job.argv;
  return {
    ...job,
    argv: [program, ...args.map((word) => word.replaceAll(prompt, mark))],
    input: prompt,
    script: `${job.script ?? ""}\n${START}`,
    variables: {
      ...job.variables,
      HAIL_PROMPT_MARK: mark,
      HAIL_PROMPT_REFUSAL: isSecret ? REFUSAL : "",
      HAIL_PROMPT_STARTER: `${REFUSE_FUNCTION}\n${starter}`,
      HAIL_PROMPT_PYTHON: python,
    },
  };
}
