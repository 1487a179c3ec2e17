import assert from "node:assert/strict";
import { shellWords } from "../../../src/base/text/shell_quote.ts";
import type { CommandSpec } from "../../../src/cli/command_spec.ts";
import { HAIL_DIALECT } from "../../../src/cli/dialect.ts";
import { DETAILS } from "../../../src/cli/help/details.ts";
import { readSubject, SUBJECTS } from "../../../src/cli/help/subjects.ts";
import { findTopic, listedCommands } from "../../../src/cli/help/topic.ts";
import { HERDR_DIALECT } from "../../../src/cli/human/human.ts";
import { COMMANDS } from "../../../src/cli/index.ts";
import { readArguments, scanArguments } from "../../../src/cli/parse.ts";
import { isRequestMode } from "../../../src/config/modes.ts";
import { InProcessMachine } from "../../support/in_process.ts";
import { ROOT } from "../../support/machine.ts";

/** Reads a shell line as hail would, and gives the name of its command. Throws if hail would refuse it. */
async function commandOf(line: string): Promise<string> {
  const [program, ...args] = shellWords(line.replace(/^git diff \| /, ""))!;
  assert.equal(program, "hail", line);
  if (!COMMANDS.has(args[0])) assert.match(args[0], /^(claude|codex|vps|AGENT|live:.*)$/, line);
  let name = COMMANDS.has(args[0]) ? args.shift()! : "ask";
  const dialect = name === "human" ? HERDR_DIALECT : HAIL_DIALECT;
  let command: CommandSpec = await COMMANDS.get(name)!.load();
  const verb = command.verbs?.[args[0]];
  if (verb) [name, command] = [`${name} ${args.shift()}`, await verb()];
  const { flags, words, warnings } =
    (await readArguments(scanArguments(name, command, args, dialect), dialect))!;
  assert.deepEqual(warnings, [], line);
  // The commands check these two themselves.
  if (flags.mode) assert.ok(isRequestMode(flags.mode as string), line);
  const choices = /<([\w-]+\|[\w|-]+)>/.exec(command.synopsis)?.[1].split("|");
  if (choices) assert.ok(choices.includes(words[0]), line);
  return name;
}

Deno.test("every command's help shows examples that parse, and defaults of flags that it has", async () => {
  await using machine = new InProcessMachine();
  const parents = await Promise.all(
    (await listedCommands(COMMANDS)).map(({ name }) => findTopic(COMMANDS, name)),
  );
  const topics = parents.flatMap((topic) => [topic!, ...topic!.verbs]);
  assert.deepEqual(Object.keys(DETAILS).sort(), topics.map(({ fullName }) => fullName).sort());
  for (const { fullName, flags } of topics) {
    const page = await machine.ok(["help", ...fullName.split(" ")]);
    const examples = /^Examples\n((?: {2}.*\n?)+)/m.exec(page)![1].match(/(?<=^ {2})[^#].*/gm)!;
    for (const line of examples) assert.ok(`${await commandOf(line)} `.startsWith(`${fullName} `), line);
    for (const [flag, text] of Object.entries(DETAILS[fullName].defaults ?? {})) {
      assert.ok(flags.some(({ name }) => name === flag), `${fullName} ${flag}`);
      assert.ok(page.replace(/\s+/g, " ").includes(`Default: ${text}`), `${fullName} ${flag}`);
    }
  }
  await assert.rejects(commandOf("hail wait k-3f9a --timeout soon"), /will not do/);
  await assert.rejects(commandOf("hail mission open x --alow src"), /--alow/);
});

Deno.test("the command lines of the topics and of the agents' skill parse", async () => {
  const blocks = (await Promise.all([...SUBJECTS.keys()].map(readSubject))).flatMap((blocks) => blocks!);
  const ofTopics = blocks.flatMap((block) => typeof block === "string" ? [] : block.lines ?? [])
    .filter((line) => line.includes("hail ")).map((line) => line.replace(/ {3}.*/, ""));
  const skill = Deno.readTextFileSync(`${ROOT}/integrations/plugin/skills/hail/SKILL.md`);
  const ofSkill = skill.match(/(?<=`)(git diff \| )?hail (?!help)[^`]+/g)!;
  assert.ok(ofTopics.length > 5 && ofSkill.length > 15);
  for (const line of [...ofTopics, ...ofSkill]) await commandOf(line);
});

Deno.test("an ask loads no page of help", () => {
  const loaded = new Set([new URL("../../../src/cli/main.ts", import.meta.url).href]);
  for (const url of loaded) {
    const imports = Deno.readTextFileSync(new URL(url)).matchAll(
      /^import (?!type)[^;]*from "(\.[^"]+\.ts)"/gm,
    );
    for (const [, path] of imports) loaded.add(new URL(path, url).href);
  }
  assert.ok([...loaded].some((url) => url.endsWith("/cli/commands/ask.ts")));
  assert.deepEqual([...loaded].filter((url) => url.includes("/src/cli/help/")), []);
});
