// Makes a program of the bundle. Linux and macOS get a launcher and the stock Deno, which caches the code of every
// chunk in the user's own folder. `deno compile` would cache no lazy chunk, and would run the cache that it finds
// under a fixed name in /tmp, whoever wrote it. Only Windows gets a compiled program, since it cannot start the launcher
// and has a temporary folder for each user.

import { cpSync } from "node:fs";
import { BUNDLE_FLAGS, HEAP_FLAGS, RUNTIME_ASSIGNMENTS } from "../src/runner/self.ts";
import { RUNTIME_FOLDER } from "../src/setup/deploy.ts";
import { runDeno } from "./run_deno.ts";
import { runtimeFor } from "./runtimes.ts";
import { isForWindows, programName } from "./targets.ts";

/** Its variables have hail's name, since one that the user has exported would reach the agents changed. */
const LAUNCHER = `#!/bin/sh
# Runs hail on the Deno runtime beside it. Link to this file, or move it together with ${RUNTIME_FOLDER}/.
case $0 in */*) hail_file=$0 ;; *) hail_file=./$0 ;; esac
while [ -L "$hail_file" ]; do
  hail_link=$(PATH=/usr/bin:/bin:$PATH && exec readlink -- "$hail_file") || exit 127
  case $hail_link in /*) hail_file=$hail_link ;; *) hail_file=\${hail_file%/*}/$hail_link ;; esac
done
hail_runtime=\${hail_file%/*}/${RUNTIME_FOLDER}
if [ ! -e "$hail_runtime/deno" ]; then
  printf 'hail: %s is missing. Keep that folder beside this file, and put a link to the file on PATH.\\n' "$hail_runtime" >&2
  exit 127
fi
# Deno cuts carriage returns off the end of its arguments. hail takes the padding off again.
case $* in *'\r'*) for hail_word; do shift && set -- "$@" "$hail_word."; done && set -- _padded "$@" ;; esac
export ${RUNTIME_ASSIGNMENTS.join(" ")}
exec "$hail_runtime/deno" run ${BUNDLE_FLAGS.join(" ")} "$hail_runtime/mod.js" "$@"
`;

async function writeWithRuntime(bundle: string, folder: string, target: string): Promise<void> {
  const runtime = `${folder}/${RUNTIME_FOLDER}`;
  cpSync(bundle, runtime, { recursive: true });
  await Deno.copyFile(await runtimeFor(target), `${runtime}/deno`);
  await Deno.chmod(`${runtime}/deno`, 0o755);
  await Deno.writeTextFile(`${folder}/${programName(target)}`, LAUNCHER, { mode: 0o755 });
}

/** For Windows, which cannot start the launcher. Its temporary folder, and so the code cache, is the user's own. */
async function compile(bundle: string, folder: string, target: string): Promise<void> {
  const { success, said } = await runDeno(
    ...["compile", "--no-check", "--no-prompt", "--permission-set=hail", "--exclude-unused-npm"],
    `--v8-flags=${HEAP_FLAGS}`,
    // Each chunk is named, because the bundle hides its lazy imports from Deno.
    ...[...Deno.readDirSync(bundle)].flatMap(({ name }) => ["--include", `${bundle}/${name}`]),
    ...["--config", "deno.json", "--target", target, "--output", `${folder}/${programName(target)}`],
    `${bundle}/mod.js`,
  );
  if (!success) throw new Error(`The compilation for ${target} failed:\n${said}`);
}

/** Writes into `folder` all that hail needs to run on `target`. */
export function writeProgram(bundle: string, folder: string, target: string): Promise<void> {
  return (isForWindows(target) ? compile : writeWithRuntime)(bundle, folder, target);
}
