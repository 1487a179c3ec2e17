import assert from "node:assert/strict";
import { HAIL, type Machine } from "./machine.ts";

/** Each file before and after. The last one makes the patch end in a context line that is one space. */
export const FILES = {
  "controls.txt": ["bell\x07 _\bu \x05\x0e\x0f\none\n", "bell\x07 _\bu \x05\x0e\x0f\n1\b\n"],
  "decoded_twice.txt": ["â\x80\x9cmÄ\x9bstoâ\x80\x9d tÄ\x9b 1\x85\x90\n", "“město” tě 1\n"],
  "crlf.bat": ["one\r\ntwo\r\n", "one\r\n2 \r\n"],
  "mac.txt": ["one\rtwo\r\x1a", "one\r2\r\x1a"],
  "pages.c": ["\f\n\tone\t\n\v\n", "\f\n\t1\t\n\v\n\n\n"],
  "rtl.po": ["\u202bone\u202c\n", "\u202b1\u202c\n"],
  "z.txt": ["one\n\n", "1\n\n"],
};

export async function sh(machine: Machine, script: string, stdin = "") {
  const { code, stdout, stderr } = await machine.spawn("sh", ["-ec", script, HAIL], { stdin }).done;
  assert.equal(code, 0, stderr);
  return stdout;
}

/** Makes a repository with the files as they were before, and returns git's own patch. */
export async function makePatch(machine: Machine) {
  const write = (version: number) =>
    Object.entries(FILES).forEach(([name, texts]) => machine.write(`repo/${name}`, texts[version]));
  write(0);
  await sh(machine, "cd repo; git init -q; git add .");
  write(1);
  const patch = await sh(machine, "cd repo; git diff; git checkout -q .");
  assert.ok(patch.endsWith("\n \n"));
  machine.write("patch", patch);
  return patch;
}

export async function assertApplies(machine: Machine, command: string) {
  await sh(machine, `cd repo; git checkout -q .; "$0" ${command} </dev/null | git apply`);
  for (const [name, [, after]] of Object.entries(FILES)) assert.equal(machine.read(`repo/${name}`), after);
}
