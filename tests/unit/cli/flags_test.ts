import assert from "node:assert/strict";
import { HAIL_DIALECT } from "../../../src/cli/dialect.ts";
import { COMMANDS } from "../../../src/cli/index.ts";
import { readArguments, scanArguments } from "../../../src/cli/parse.ts";
import { RECORDER } from "../../support/delegating.ts";
import { Machine, messageIn } from "../../support/machine.ts";

/** `line` is a command and its arguments, with double quotes as in a shell. */
async function parsed(line: string) {
  const [name, ...args] = line.match(/"[^"]*"|\S+/g)!.map((arg) => arg.replaceAll('"', ""));
  const scanned = scanArguments(name, await COMMANDS.get(name)!.load(), args, HAIL_DIALECT);
  return (await readArguments(scanned, HAIL_DIALECT))!;
}

Deno.test("an unknown flag before the message, or beside a quoted one, is refused with a way on", async () => {
  const cases: [string, RegExp][] = [
    ["ask claude --version", /^--version is not a flag.*put -- before/],
    ["ask a -la", /^-la is not a flag/],
    ['ask a --effort high "x"', /^--effort is not a flag/],
    ["ask --effort high a fix the bug", /^--effort is not a flag/],
    ['ask a "x y" -i one.png two.png', /^-i is not a flag/],
    ['send a "deploy" --when 03:00', /^--when is not a flag/],
    ["ask a hi --thread t --color=auto", /^--color is not a flag/],
    ["council --agents a,b --fast is it so", /^--fast is not a flag/],
    ['note t1 "do it" --now', /^--now is not a flag/],
    ['ask a "x y" --timout 5', /Did you mean --timeout\?/],
    ['ask a "x y" --ref r', /flag of another command, hail send/],
    ["list --all", /The flags are: --help/],
    // One that ends a line of bare words, and is nearly hail's, was meant for hail.
    ["ask a delete the logs --dry", /Did you mean --dry-run\?/],
    ["ask a delete the logs --read-only --json", /Did you mean --mode advice\?/],
    ["ask a delete the logs --mod advice", /Did you mean --mode\?/],
    ["council --agents a,b should we ship --dry-run", /flag of another command, hail ask/],
  ];
  for (const [line, message] of cases) await assert.rejects(parsed(line), { kind: "usage", message }, line);
});

Deno.test("among bare words, short and unknown flags are text", async () => {
  for (
    const message of [
      "what does ls -la do",
      "what does grep -c do",
      "what does git commit -m do",
      "what does ls -h do",
      "does --force delete my files",
      "what does docker run --read-only do",
      "explain git push --force",
      "explain git commit -m",
      "explain head -n5 --color=auto",
    ]
  ) {
    const { flags, words } = await parsed(`ask a --json ${message} --thread t`);
    assert.equal(words.join(" "), `a ${message}`);
    assert.deepEqual(flags, { json: true, thread: "t" });
  }
  assert.deepEqual((await parsed("ask a -- --version -c")).words, ["a", "--version", "-c"]);
  assert.deepEqual((await parsed("ask --skill s why does ls -la hang")).words, [
    "why",
    "does",
    "ls",
    "-la",
    "hang",
  ]);
});

Deno.test("short flags count before the message and beside a quoted one", async () => {
  for (
    const line of [
      'ask a -c -m big "go on"',
      "ask -c a -m big go on",
      'send a "go on" -c -m big',
      "ask a go -c -m big",
    ]
  ) {
    assert.deepEqual((await parsed(line)).flags, { continue: true, model: "big" }, line);
  }
  assert.match((await parsed("ask a go on -m big")).warnings.join(), /^-m is taken as a word.*--model/);
  assert.deepEqual((await parsed("ask a what does grep -c do")).warnings, []);
});

Deno.test("--extra-args takes one value, whatever it looks like, and is named for a flag that hail lacks", async () => {
  await using machine = new Machine();
  machine.fake(RECORDER, { preset: "codex" });
  const extra = ["--extra-args", "--effort high", "--extra-args", "--dry-run", "--extra-args=--help"];
  const [{ command }] = await machine.json(["fake", "x", ...extra, "--dry-run"]);
  assert.match(command.join("\n"), /\n--effort\nhigh\n--dry-run\n--help(\n|$)/);
  await assert.rejects(parsed('ask a --effort high "x y"'), /--extra-args "--effort \.\.\."/);
  await assert.rejects(parsed('ask a "x y" --extra-args'), /needs a value/);
});

Deno.test("a refused flag runs nothing, and a short flag that became text is pointed out", async () => {
  await using machine = new Machine();
  machine.fake(RECORDER);
  await machine.fails(2, ["fake", "--version"], /--version is not a flag/, { stdin: null });
  assert.deepEqual([machine.has("prompt"), machine.kinds()], [false, []]);
  assert.match((await machine.hail(["fake", "explain", "ls", "-h"])).stderr, /-h is taken as a word.*--help/);
  assert.equal(messageIn(machine.read("prompt")), "explain ls -h");
});
