import { settlesWithin } from "../base/async.ts";
import { HailError } from "../base/errors.ts";
import { maskedExcerpt } from "../base/text/mask_secrets.ts";
import { isWindows } from "../config/environment.ts";
import { Child, type ChildOptions, Tail } from "./child.ts";
import { limitUntagWords } from "./limit_tag.ts";
import { SH } from "./local_shell.ts";
import { RUNTIME_VARIABLES, selfCommand } from "./self.ts";
import { type SpawnContext, untagged } from "./spawn_context.ts";

const START_LIMIT_MS = 30_000;

type Listeners = Pick<ChildOptions, "onStdout" | "onStderr">;

/**
 * The shell exits at once. hail is then in no caller's group or family, whoever cleans those up. Until then,
 * family.sh knows it by its name. Windows detaches a child by itself.
 */
function launch(args: readonly string[], context: SpawnContext, listeners: Listeners): Child {
  const { environment, env: inherited } = context;
  const detaching = [...limitUntagWords(inherited), SH, "-c", 'exec 3<&0; "$@" <&3 3<&- &', "hail-detached"];
  const words = [...isWindows(environment) ? [] : detaching, ...selfCommand(), ...args];
  const env = { ...untagged(inherited), ...RUNTIME_VARIABLES };
  const options = { ...listeners, env, cwd: environment.cwd, outlivesHail: true };
  return new Child(words as [string, ...string[]], options);
}

async function detach(launched: Child, context: SpawnContext): Promise<void> {
  if (isWindows(context.environment)) launched.protect();
  else await launched.exited;
}

/** Starts `hail ARGS` to outlive this process, without waiting for it to be ready. */
export async function startDetached(args: readonly string[], context: SpawnContext): Promise<void> {
  const shell = launch(args, context, {});
  shell.endInput();
  await detach(shell, context);
}

/** A worker is ready once it prints anything on stdout. */
export async function startWorker(
  args: readonly string[],
  input: string,
  context: SpawnContext,
): Promise<void> {
  const stderr = new Tail();
  const ready = Promise.withResolvers<void>();
  let isReady = false;
  const shell = launch(args, context, {
    onStderr: stderr.push,
    onStdout() {
      isReady = true;
      ready.resolve();
    },
  });
  shell.endInput(input);
  await settlesWithin(Promise.race([ready.promise, shell.drained]), START_LIMIT_MS);
  await Promise.all([detach(shell, context), shell.release()]);
  if (isReady) return;
  const problem = `its worker did not start (${maskedExcerpt(stderr.text, 300) || "it said nothing"}).`;
  throw new HailError("could_not_run", problem);
}
