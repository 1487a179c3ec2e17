// hail has never run on Windows. These are its decisions for that platform, as pure functions.

import assert from "node:assert/strict";
import { parentFolder } from "../../../src/base/files.ts";
import { endingSignals, isInside, pathOfFileUrl } from "../../../src/base/platform.ts";
import {
  absolutePath,
  environmentOf,
  hailHome,
  isOpenToOthers,
  programCandidates,
  searchPath,
} from "../../../src/config/environment.ts";
import { resolvePath } from "../../../src/missions/project_path.ts";
import type { Job } from "../../../src/runner/job.ts";
import { inheritedVariables } from "../../../src/runner/spawn_context.ts";
import { controlSocket } from "../../../src/runner/ssh/shared_connection.ts";
import { SYSTEM_CLOCK } from "../../../src/runner/system_clock.ts";
import { cmdArguments } from "../../../src/runner/windows/batch_file.ts";
import { windowsCommand } from "../../../src/runner/windows/command.ts";
import { fixture } from "../../support/machine.ts";

const WINDOWS = environmentOf(
  {
    Path: 'C:\\Git\\cmd;;"C:\\My Tools"',
    PathExt: ".COM;.EXE;.CMD;.JS",
    UserProfile: "C:\\Users\\Me",
    SystemRoot: "C:\\Windows",
    My_Token: "secret",
    "=C:": "C:\\work",
  },
  "c:\\work",
  SYSTEM_CLOCK,
  "windows",
);

function commandOf(
  files: Record<string, string>,
  argv: Job["argv"],
  more: Partial<Job> = {},
  cwd = "C:/work",
) {
  const job = {
    argv,
    input: "",
    variables: {},
    secretVariables: [],
    path: [],
    programWord: "",
    timeoutSeconds: 9,
  };
  const disk = { isFile: (path: string) => path in files, read: (path: string) => files[path] };
  return windowsCommand({ ...job, ...more }, { ...WINDOWS, cwd }, disk);
}

Deno.test("drives, shares, backslashes and ~ give absolute paths in one spelling", () => {
  const expected = {
    "notes\\a.md": "C:/work/notes/a.md",
    "d:\\a": "D:/a",
    "D:/a": "D:/a",
    "\\a": "C:/a",
    "c:a": "C:/work/a",
    "D:a": "D:/a",
    "~\\.hail": "C:/Users/Me/.hail",
    "\\\\nas\\share\\a": "//nas/share/a",
    "\\\\?\\C:\\a": "C:/a",
    "\\\\?\\UNC\\nas\\share\\a": "//nas/share/a",
  };
  for (const [given, path] of Object.entries(expected)) assert.equal(absolutePath(given, WINDOWS), path);
  assert.equal(hailHome(WINDOWS), "C:/Users/Me/.hail");
  assert.equal(absolutePath("C:\\a", { variables: {}, cwd: "/work", platform: "posix" }), "/work/C:\\a");
  assert.equal(pathOfFileUrl(new URL("file:///C:/My%20Tools/deno.json"), "windows"), "C:/My Tools/deno.json");
});

Deno.test("going up ends at the drive or share", () => {
  const parents = ["C:\\a\\b", "C:/a", "C:/", "//nas/share/a", "//nas/share/"].map((path) =>
    parentFolder(path, "windows")
  );
  assert.deepEqual(parents, ["C:/a", "C:/", "C:/", "//nas/share/", "//nas/share/"]);
  assert.equal(resolvePath("C:/work", "..\\..\\..\\a", "windows"), "C:/a");
  assert.equal(resolvePath("//nas/share/work", "../../a", "windows"), "//nas/share/a");
});

Deno.test("no spelling of an outside path counts as inside a project, and case does not matter", () => {
  const inside = (path: string) => isInside("C:/work", resolvePath("C:/work", path, "windows")!, "windows");
  for (const path of ["src\\a.ts", "c:\\WORK\\a", "\\work\\a", "C:a", "src\\..\\a"]) {
    assert.ok(inside(path), path);
  }
  for (
    const path of [
      "..\\a",
      "src\\..\\..\\a",
      "D:\\work\\a",
      "D:a",
      "\\a",
      "C:..\\a",
      "C:\\workshop",
      "\\\\nas\\work",
    ]
  ) {
    assert.ok(!inside(path), path);
  }
  assert.ok(!isInside("/work", "/WORK/a", "posix"));
});

Deno.test("a secret variable is kept from children in whatever case it is named", () => {
  assert.deepEqual(Object.keys(inheritedVariables(WINDOWS, ["my_token"])), [
    "PATH",
    "PATHEXT",
    "USERPROFILE",
    "SYSTEMROOT",
  ]);
});

Deno.test("programs are looked for through PATH and PATHEXT, and never in the working folder", () => {
  const inFolder = (folder: string) => [".com", ".exe", ".cmd"].map((ending) => `${folder}/fake${ending}`);
  assert.deepEqual(programCandidates("fake", WINDOWS), [
    ...inFolder("C:/Git/cmd"),
    ...inFolder("C:/My Tools"),
  ]);
  assert.deepEqual(programCandidates("bin\\fake", WINDOWS), inFolder("C:/work/bin"));
  assert.deepEqual(programCandidates("D:\\fake.EXE", WINDOWS), ["D:/fake.EXE"]);
  assert.equal(searchPath(["~/bin"], WINDOWS), `C:\\Users\\Me\\bin;${WINDOWS.variables.PATH}`);
});

Deno.test("a file counts as private only inside the user's profile", () => {
  assert.ok(!isOpenToOthers("C:/users/me/.hail/serve.token", 0o666, WINDOWS));
  assert.ok(isOpenToOthers("C:/hail/serve.token", 0o600, WINDOWS));
  assert.ok(isOpenToOthers("C:/Users/Me/.hail", 0o600, { ...WINDOWS, variables: {} }));
});

Deno.test("SSH connections are not shared, and Ctrl-Break interrupts", () => {
  const remote = { host: "vps", isPinned: false, reuseConnection: true };
  assert.equal(controlSocket(remote, WINDOWS), undefined);
  assert.deepEqual(endingSignals("windows"), [...endingSignals("posix"), "SIGBREAK"]);
});

Deno.test("npm's shims are passed over for what they start, unless they do more than that", () => {
  const start = (shim: string, others: Record<string, string> = {}) =>
    commandOf({ "C:/My Tools/fake.cmd": fixture(`npm_shims/${shim}.cmd`), ...others }, ["fake", "a\nb"])
      ?.argv;
  const folder = "C:/My Tools/node_modules/fake";
  const node = { "C:/Git/cmd/node.exe": "" };
  assert.deepEqual(start("program"), [`${folder}/fake.exe`, "a\nb"]);
  assert.deepEqual(start("script", node), ["C:/Git/cmd/node.exe", `${folder}/cli.js`, "a\nb"]);
  assert.equal(start("script", { ...node, "C:/My Tools/node.exe": "" })?.[0], "C:/My Tools/node.exe");
  assert.throws(() => start("script"), /needs node.exe/);
  assert.throws(() => start("flags", node), /is run by cmd.exe/);
});

Deno.test("cmd.exe gets only arguments that arrive whole, in quotes", () => {
  assert.deepEqual(cmdArguments("C:/My Tools/fake.cmd", ["--tools", "a,b", "x & y", "", "D:\\a b\\"]), [
    ...["/d", "/v:off", "/s", "/c"],
    '""C:\\My Tools\\fake.cmd" --tools "a,b" "x & y" "" "D:\\a b\\\\""',
  ]);
  for (const word of ["a\nb", "a\r", '"a" & b', "%PATH%", "!PATH!", "a".repeat(9000)]) {
    assert.ok("problem" in cmdArguments("C:/fake.cmd", [word, "--read-only"]), word);
  }
  const files = { "C:/My Tools/fake.cmd": "@fake.py %*" };
  assert.throws(() => commandOf(files, ["fake"], {}, "//nas/share"), /network folder/);
});

Deno.test("a script runs in Git's sh or not at all, and the sandbox is refused", () => {
  const program = { "C:/My Tools/fake.exe": "" };
  const git = { "C:/Git/cmd/git.exe": "", "C:/Git/bin/sh.exe": "", "C:/My Tools/sh.exe": "" };
  const script = { script: "set -- --read-only" };
  assert.equal(commandOf({ ...program, ...git }, ["fake"], script)?.argv[0], "C:/Git/bin/sh.exe");
  assert.throws(() => commandOf({ ...program, "C:/My Tools/bash.exe": "" }, ["fake"], script), /needs sh/);
  assert.throws(
    () => commandOf({ ...git, "C:/My Tools/fake.cmd": "" }, ["fake"], script),
    /cannot start the batch/,
  );
  assert.throws(
    () => commandOf({ ...program, ...git }, ["fake"], { sandbox: { writable: [] } }),
    /needs Linux/,
  );
  assert.throws(() => commandOf(program, ["fake", "a".repeat(33_000)]), /Windows allows 30000 characters/);
});
