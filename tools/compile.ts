import { HEAP_FLAGS } from "../src/runner/self.ts";
import { runDeno } from "./run_deno.ts";

/** Every target of a release, with Node's name for its system. */
export const TARGETS: Readonly<Record<string, "linux" | "darwin" | "win32">> = {
  "x86_64-unknown-linux-gnu": "linux",
  "aarch64-unknown-linux-gnu": "linux",
  "x86_64-apple-darwin": "darwin",
  "aarch64-apple-darwin": "darwin",
  "x86_64-pc-windows-msvc": "win32",
};

/**
 * A compiled program would keep its code cache under a fixed name in the temporary folder, and run it whoever
 * wrote it. That cache never holds a lazy chunk either. Without one, it is quickest to compile only what runs.
 */
const UNCACHED_FLAGS = ["--no-code-cache", `--v8-flags=${HEAP_FLAGS}`];

export function programName(target: string): string {
  return TARGETS[target] === "win32" ? "hail.exe" : "hail";
}

/** Compiles the bundle in `folder`. Each chunk is named, because the bundle hides its lazy imports from Deno. */
export function compile(folder: string, output: string, target: string): ReturnType<typeof runDeno> {
  return runDeno(
    ...["compile", "--no-check", "--no-prompt", "--permission-set=hail", "--exclude-unused-npm"],
    ...UNCACHED_FLAGS,
    ...[...Deno.readDirSync(folder)].flatMap(({ name }) => ["--include", `${folder}/${name}`]),
    ...["--config", "deno.json", "--target", target, "--output", output, `${folder}/mod.js`],
  );
}
