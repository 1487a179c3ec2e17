// The files that people download. Each packer takes a folder that holds one build, and returns the name it wrote.

import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { VERSION } from "../src/runner/self.ts";
import { RUNTIME_FOLDER, sha256Of } from "../src/setup/deploy.ts";
import { isForWindows, programName, TARGETS } from "./targets.ts";

const LICENSE = fileURLToPath(new URL("../LICENSE", import.meta.url));

/** Runs `program` in `build`, with the names of the build's files and the licence after `args`. */
async function pack(build: string, program: string, args: string[]): Promise<void> {
  await Deno.copyFile(LICENSE, `${build}/LICENSE`);
  const files = [...Deno.readDirSync(build)].map(({ name }) => name).sort();
  // macOS's tar would add a file of its own for each.
  const options = { args: [...args, ...files], cwd: build, env: { COPYFILE_DISABLE: "1" } };
  const { success, stderr } = await new Deno.Command(program, options).output();
  if (!success) throw new Error(`${program} failed:\n${new TextDecoder().decode(stderr)}`);
}

export async function packArchive(build: string, target: string, into: string): Promise<string> {
  const name = `hail-${VERSION}-${target}.tar.gz`;
  await pack(build, "tar", ["-czf", resolve(into, name)]);
  return name;
}

/** Claude Desktop unpacks every file without its execute bit. */
const RESTORE_AND_RUN = '[ -x "$0" ] && [ -x "$1" ] || /bin/chmod u+x "$0" "$1"; shift; exec "$0" "$@"';

function serverCommand(target: string): { command: string; args: string[] } {
  const [command, args] = [`\${__dirname}/${programName(target)}`, ["mcp", "--as", "claude-desktop"]];
  if (isForWindows(target)) return { command, args };
  const runtime = `\${__dirname}/${RUNTIME_FOLDER}/deno`;
  return { command: "/bin/sh", args: ["-c", RESTORE_AND_RUN, command, runtime, ...args] };
}

function desktopManifest(target: string): object {
  return {
    manifest_version: "0.3",
    name: "hail",
    version: VERSION,
    description: "Consult other AI agents, on this machine or over SSH.",
    author: { name: "The hail authors" },
    license: "MIT",
    server: { type: "binary", entry_point: programName(target), mcp_config: serverCommand(target) },
    // The tools depend on the agents file.
    tools_generated: true,
    compatibility: { platforms: [TARGETS[target]] },
  };
}

/** The bundle for Claude Desktop. */
export async function packMcpb(build: string, target: string, into: string): Promise<string> {
  const name = `hail-${VERSION}-${target}.mcpb`;
  await Deno.writeTextFile(`${build}/manifest.json`, JSON.stringify(desktopManifest(target), null, 2));
  await pack(build, "zip", ["-qrXD", resolve(into, name)]);
  await Deno.remove(`${build}/manifest.json`);
  return name;
}

/** In the format of `sha256sum`. */
export async function writeChecksums(folder: string, names: readonly string[]): Promise<void> {
  let text = "";
  for (const name of names) text += `${await sha256Of(await Deno.readFile(`${folder}/${name}`))}  ${name}\n`;
  await Deno.writeTextFile(`${folder}/SHA256SUMS`, text);
}
