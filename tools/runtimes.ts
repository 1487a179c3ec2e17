// The Deno that hail is shipped with. It is Deno's own build, since one from Homebrew or a distribution needs that
// machine's libraries, and would break when they are upgraded or hail is deployed.

import { createHash } from "node:crypto";
import { runDeno } from "./run_deno.ts";

/** The same as in scripts/deno. */
export const RUNTIME_VERSION = "2.9.6";

/** For each target, Deno's npm package and the SHA-256 of the file `deno` in it. */
const RUNTIMES: Readonly<Record<string, readonly [name: string, sha256: string]>> = {
  "x86_64-unknown-linux-gnu": [
    "@deno/linux-x64-glibc",
    "bceb5b6a6239b0b010418406d8c77a508f67cf4337d94288f1c19fe71304aab0",
  ],
  "aarch64-unknown-linux-gnu": [
    "@deno/linux-arm64-glibc",
    "d08d392418df53f4e6e88a08909c0e1bccbf9adcead7232df72b6ad6075ec416",
  ],
  "x86_64-apple-darwin": [
    "@deno/darwin-x64",
    "ec9fbd8e8f5f6ca5ceb0ebe4a564636f2c698bf60e3187460ded400cc0147fd5",
  ],
  "aarch64-apple-darwin": [
    "@deno/darwin-arm64",
    "b3ac3bd206e48c26026cadd80c1367e96c149f9c66130952382a642b09fa8a71",
  ],
};

function checksumOf(path: string): string {
  return createHash("sha256").update(Deno.readFileSync(path)).digest("hex");
}

/** Has Deno fetch the package into its cache, unless it is there, and resolves to its folder. */
async function fetchPackage(id: string): Promise<string> {
  const { success, printed, said } = await runDeno("info", "--json", "--no-config", "--no-lock", `npm:${id}`);
  const info = success ? JSON.parse(printed) : undefined;
  const folder = info?.npmPackages?.[id]?.localPath;
  if (folder) return folder;
  throw new Error(`${id} could not be fetched from npm:\n${info?.modules?.[0]?.error ?? said}`);
}

/** The path of the runtime for `target`. Throws if it cannot be fetched, or is not the pinned file. */
export async function runtimeFor(target: string): Promise<string> {
  const pinned = RUNTIMES[target];
  // Deno makes no build for this system, so the one that runs is the only one.
  if (!pinned) return Deno.execPath();
  const [name, sha256] = pinned;
  if (target === Deno.build.target && checksumOf(Deno.execPath()) === sha256) return Deno.execPath();
  const folder = await fetchPackage(`${name}@${RUNTIME_VERSION}`);
  if (checksumOf(`${folder}/deno`) === sha256) return `${folder}/deno`;
  throw new Error(
    `The Deno in ${folder} does not match its checksum in tools/runtimes.ts. Delete that folder, and try again.`,
  );
}
