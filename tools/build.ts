// Builds dist/hail: one compiled executable, or the portable form where Deno's base runtime cannot be had.

import { BUNDLE_FLAGS, RUNTIME_ASSIGNMENTS } from "../src/runner/self.ts";
import { RUNTIME_FOLDER } from "../src/setup/deploy.ts";
import { bundle } from "./bundle.ts";
import { compile } from "./compile.ts";
import { replaceDist } from "./dist.ts";
import { packArchive, writeChecksums } from "./packing.ts";

const LAUNCHER = `#!/bin/sh
# Runs hail on the Deno runtime beside it. Link to this file, or move it together with ${RUNTIME_FOLDER}/.
self=$0
while [ -L "$self" ]; do
  target=$(readlink "$self")
  case $target in /*) self=$target ;; *) self=$(dirname -- "$self")/$target ;; esac
done
case $self in */*) runtime=\${self%/*}/${RUNTIME_FOLDER} ;; *) runtime=./${RUNTIME_FOLDER} ;; esac
# Deno cuts carriage returns off the end of its arguments. hail takes the padding off again.
case $* in *'\r'*) for arg; do shift && set -- "$@" "$arg."; done && set -- _padded "$@" ;; esac
export ${RUNTIME_ASSIGNMENTS.join(" ")}
exec "$runtime/deno" run ${BUNDLE_FLAGS.join(" ")} "$runtime/mod.js" "$@"
`;

async function writePortable(staging: string): Promise<void> {
  await Deno.copyFile(Deno.execPath(), `${staging}/${RUNTIME_FOLDER}/deno`);
  await Deno.writeTextFile(`${staging}/hail`, LAUNCHER, { mode: 0o755 });
}

async function build(staging: string): Promise<string> {
  const runtime = `${staging}/${RUNTIME_FOLDER}`;
  await bundle(runtime);
  const { success, said } = await compile(runtime, `${staging}/hail`, Deno.build.target);
  if (success) {
    await Deno.remove(runtime, { recursive: true });
    return "Built dist/hail as one executable.";
  }
  if (!/denort/.test(said)) throw new Error(`The compilation failed:\n${said}`);
  await writePortable(staging);
  return "Deno's base runtime, denort, cannot be downloaded here, so dist/hail is the portable form:\n" +
    `a launcher for the bundle and the Deno runtime in dist/${RUNTIME_FOLDER}/.`;
}

await replaceDist(async (staging) => {
  const unknown = Deno.args.find((arg) => arg !== "--archive");
  if (unknown !== undefined) throw new Error(`There is no flag ${unknown}. Usage: scripts/build [--archive]`);
  const summary = await build(staging);
  if (!Deno.args.includes("--archive")) return summary;
  const name = await packArchive(staging, Deno.build.target, staging);
  await writeChecksums(staging, [name]);
  return `${summary}\nPacked dist/${name}, and wrote dist/SHA256SUMS.`;
});
