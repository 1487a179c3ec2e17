import manifest from "../../deno.json" with { type: "json" };
import { pathOfFileUrl } from "../base/platform.ts";

export const VERSION: string = manifest.version;

/** The flags that give `deno run` the permission set in deno.json. */
const PERMISSION_FLAGS = [
  "--no-prompt",
  ...Object.keys(manifest.permissions.hail).map((name) => `--allow-${name}`),
];

/**
 * A young heap of fixed size saves collections at start-up, and stays small when an agent floods hail. Left alone, the
 * old heap of a busy server grows to four times what it holds, which doubles the memory of the process.
 */
export const HEAP_FLAGS = "--min-semi-space-size=4,--max-semi-space-size=4,--heap-growing-percent=30";

/** The flags for running the bundle, which must not pick up a Deno project that it is called from. */
export const BUNDLE_FLAGS: readonly string[] = [
  "--no-config",
  "--no-lock",
  "--no-npm",
  "--no-remote",
  // Otherwise each lazy import erases the terminal's current line, to make room for a progress bar.
  "--quiet",
  // Compiling every function at once puts them all in the user's code cache, which later starts then use.
  `--v8-flags=--no-lazy,${HEAP_FLAGS}`,
  ...PERMISSION_FLAGS,
];

/**
 * The arguments as the user gave them. `deno run` cuts carriage returns off the end of each, so a launcher
 * that sees one puts `_padded` first and a dot after every argument.
 */
export function ownArguments(args: readonly string[]): string[] {
  return args[0] === "_padded" ? args.slice(1).map((arg) => arg.slice(0, -1)) : [...args];
}

let isEmbedded = false;

/** Says that another program has imported hail, so that the main module is not hail. */
export function declareEmbedded(): void {
  isEmbedded = true;
}

/** The command that starts this same hail again: compiled, bundled or from source. */
export function selfCommand(): [string, ...string[]] {
  const runtime = Deno.execPath();
  const isBundled = import.meta.url.endsWith(".js");
  // hail cannot be started out of another program's build, and starting that again would repeat its work.
  if (isEmbedded && (isBundled || Deno.build.standalone)) return ["hail"];
  if (Deno.build.standalone) return [runtime];
  if (isBundled) return [runtime, "run", ...BUNDLE_FLAGS, Deno.mainModule];
  const config = new URL("../../deno.json", import.meta.url);
  const configFlags = config.protocol === "file:" ? ["--config", pathOfFileUrl(config)] : ["--no-config"];
  const main = new URL("../../mod.ts", import.meta.url).href;
  return [runtime, "run", "--quiet", ...configFlags, ...PERMISSION_FLAGS, main];
}

/** What the launchers set, so that Deno neither looks for updates nor poses as Node. */
export const RUNTIME_VARIABLES = { DENO_NO_UPDATE_CHECK: "1", DENO_DISABLE_NODE_SHIM: "1" } as const;

/** The same, as words for `export` or `env`. */
export const RUNTIME_ASSIGNMENTS: readonly string[] = Object.entries(RUNTIME_VARIABLES).map((pair) =>
  pair.join("=")
);
