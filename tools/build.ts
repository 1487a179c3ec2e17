// Builds dist/hail: one compiled executable, or the portable form where Deno's base runtime cannot be had.

import { BUNDLE_FLAGS, ENGINE_FLAG, RUNTIME_ASSIGNMENTS } from "../src/runner/self.ts";
import { bundle } from "./bundle.ts";
import { runDeno } from "./run_deno.ts";

const RUNTIME_FOLDER = "hail-runtime";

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
  const compile = await runDeno(
    ...["compile", "--no-check", "--no-prompt", "--permission-set=hail", "--exclude-unused-npm", ENGINE_FLAG],
    ...[...Deno.readDirSync(runtime)].flatMap(({ name }) => ["--include", `${runtime}/${name}`]),
    ...["--output", `${staging}/hail`, `${runtime}/mod.js`],
  );
  if (compile.success) {
    await Deno.remove(runtime, { recursive: true });
    return "Built dist/hail as one executable.";
  }
  if (!/denort/.test(compile.said)) throw new Error(`The compilation failed:\n${compile.said}`);
  await writePortable(staging);
  return "Deno's base runtime, denort, cannot be downloaded here, so dist/hail is the portable form:\n" +
    `a launcher for the bundle and the Deno runtime in dist/${RUNTIME_FOLDER}/.`;
}

await Deno.mkdir(".tools", { recursive: true });
const staging = await Deno.makeTempDir({ dir: ".tools", prefix: "build-" });
try {
  const summary = await build(staging);
  await Deno.chmod(staging, 0o755);
  await Deno.mkdir("dist", { recursive: true });
  await Deno.remove("dist", { recursive: true });
  await Deno.rename(staging, "dist");
  console.log(summary);
} catch (error) {
  await Deno.remove(staging, { recursive: true });
  console.error(error instanceof Error ? error.message : error);
  Deno.exit(1);
}
