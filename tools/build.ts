// Builds dist/hail: one compiled executable, or the portable form where Deno's base runtime cannot be had.

import { BUNDLE_FLAGS } from "../src/runner/self.ts";

const RUNTIME_FOLDER = "hail-runtime";
const COMPILE_LIMIT_MS = 300_000;

const LAUNCHER = `#!/bin/sh
# Runs hail on the Deno runtime beside it. Link to this file, or move it together with ${RUNTIME_FOLDER}/.
self=$0
while [ -L "$self" ]; do
  target=$(readlink "$self")
  case $target in /*) self=$target ;; *) self=$(dirname -- "$self")/$target ;; esac
done
case $self in */*) runtime=\${self%/*}/${RUNTIME_FOLDER} ;; *) runtime=./${RUNTIME_FOLDER} ;; esac
export DENO_NO_UPDATE_CHECK=1 DENO_DISABLE_NODE_SHIM=1
exec "$runtime/deno" run ${BUNDLE_FLAGS.join(" ")} "$runtime/mod.js" "$@"
`;

async function deno(...args: string[]): Promise<{ success: boolean; said: string }> {
  const { success, stderr } = await new Deno.Command(Deno.execPath(), {
    args,
    env: { NO_COLOR: "1" },
    signal: AbortSignal.timeout(COMPILE_LIMIT_MS),
  }).output();
  return { success, said: new TextDecoder().decode(stderr) };
}

async function writePortable(staging: string): Promise<void> {
  await Deno.copyFile(Deno.execPath(), `${staging}/${RUNTIME_FOLDER}/deno`);
  await Deno.writeTextFile(`${staging}/hail`, LAUNCHER, { mode: 0o755 });
}

async function build(staging: string): Promise<string> {
  const runtime = `${staging}/${RUNTIME_FOLDER}`;
  const bundle = await deno(
    "bundle",
    "--quiet",
    "--minify",
    "--code-splitting",
    "--outdir",
    runtime,
    "mod.ts",
  );
  if (!bundle.success) throw new Error(`The bundle failed:\n${bundle.said}`);

  const compile = await deno(
    ...["compile", "--no-check", "--no-prompt", "--permission-set=hail", "--exclude-unused-npm"],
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
