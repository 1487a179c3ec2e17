import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { cpSync } from "node:fs";
import { basename, dirname } from "node:path";
import { HAIL, type Machine, ROOT } from "./machine.ts";

export const INSTALLER = `${ROOT}/scripts/install`;
export const COMMAND = ".local/bin/hail";
export const STORE = ".local/lib/hail";

export async function succeeds({ done }: ReturnType<Machine["spawn"]>) {
  const { code, stdout, stderr } = await done;
  assert.equal(code, 0, stdout + stderr);
  return stdout.trimEnd();
}

/** Leaves on PATH all that the system has, but for Node and Deno. */
export function hideRuntimes(machine: Machine) {
  const folder = `${machine.root}/system`;
  Deno.mkdirSync(folder);
  for (const { name } of Deno.readDirSync("/usr/bin")) {
    if (!/^(node|nodejs|npm|npx|deno)$/.test(name)) Deno.symlinkSync(`/usr/bin/${name}`, `${folder}/${name}`);
  }
  machine.env.PATH = `${machine.path("tools")}:${folder}`;
}

/** The hail under test in a new folder. It borrows the build's Deno, which takes seconds to pack. */
export function lightBuild(machine: Machine) {
  const folder = Deno.makeTempDirSync({ dir: machine.root });
  const program = Deno.realPathSync(HAIL);
  const runtime = `${dirname(program)}/hail-runtime`;
  Deno.copyFileSync(program, `${folder}/hail`);
  cpSync(runtime, `${folder}/hail-runtime`, {
    recursive: true,
    filter: (path) => path !== `${runtime}/deno`,
  });
  machine.script(`${folder}/hail-runtime/deno`, `exec '${runtime}/deno' "$@"`);
  return folder;
}

/** A build whose hail is this script, for what no real one can be made to do. */
export function scriptedBuild(machine: Machine, body: string) {
  return dirname(machine.script(`${Deno.makeTempDirSync({ dir: machine.root })}/hail`, body));
}

/** Packs `build` into a new folder, beside its SHA256SUMS. */
export async function archiveOf(machine: Machine, build: string, target: string = Deno.build.target) {
  const path = `${Deno.makeTempDirSync({ dir: machine.root })}/hail-9.9.9-${target}.tar.gz`;
  await succeeds(machine.spawn("sh", ["-c", 'tar -cf - . | gzip -1 >"$0"', path], { cwd: build }));
  const sum = createHash("sha256").update(Deno.readFileSync(path)).digest("hex");
  machine.write(`${dirname(path)}/SHA256SUMS`, `${sum}  ${basename(path)}\n`);
  return path;
}

export function scriptedRelease(machine: Machine, version: string) {
  return archiveOf(machine, scriptedBuild(machine, `echo hail ${version}`));
}

export function copiesIn(machine: Machine) {
  return [...Deno.readDirSync(machine.path(STORE))].map(({ name }) => name).filter((name) =>
    name !== "command"
  );
}

export function installedVersion(machine: Machine, command = COMMAND) {
  return succeeds(machine.spawn(machine.path(command), ["--version"]));
}
