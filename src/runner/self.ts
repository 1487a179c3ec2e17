import manifest from "../../deno.json" with { type: "json" };

export const VERSION: string = manifest.version;

/** The flags that give `deno run` the same permissions as the compiled program. */
export const PERMISSION_FLAGS: readonly string[] = [
  "--no-prompt",
  ...Object.keys(manifest.permissions.hail).map((name) => `--allow-${name}`),
];

/** The flags for running the bundle, which must not pick up a Deno project that it is called from. */
export const BUNDLE_FLAGS: readonly string[] = [
  "--no-config",
  "--no-lock",
  "--no-npm",
  "--no-remote",
  ...PERMISSION_FLAGS,
];

/** The command that starts this same hail again: compiled, portable or from source. */
export function selfCommand(): [string, ...string[]] {
  const runtime = Deno.execPath();
  if (Deno.build.standalone) return [runtime];
  const isBundled = import.meta.url.endsWith(".js");
  if (isBundled) return [runtime, "run", ...BUNDLE_FLAGS, Deno.mainModule];
  const config = new URL("../../deno.json", import.meta.url);
  const configFlags = config.protocol === "file:"
    ? ["--config", decodeURIComponent(config.pathname)]
    : ["--no-config"];
  return [
    runtime,
    "run",
    "--quiet",
    ...configFlags,
    ...PERMISSION_FLAGS,
    new URL("../../mod.ts", import.meta.url).href,
  ];
}
