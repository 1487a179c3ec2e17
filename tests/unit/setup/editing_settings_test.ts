import assert from "node:assert/strict";
import * as fc from "fast-check";
import { stringify as toToml } from "smol-toml";
import { stringify as toYaml } from "yaml";
import { isSame } from "../../../src/setup/install/formats/format.ts";
import { JSON_FORMAT } from "../../../src/setup/install/formats/json.ts";
import { TOML_FORMAT } from "../../../src/setup/install/formats/toml.ts";
import { YAML_FORMAT } from "../../../src/setup/install/formats/yaml.ts";
import { setting } from "../../../src/setup/install/part.ts";

/** Adds an entry to `text`, checks that it reads back, and returns the text with it and after its removal. */
function addAndRemove(format, text: string, entry: object = { command: "/bin/hail", args: ["mcp"] }) {
  const part = setting("server", { path: "file", format, within: ["servers"] }, entry, "hail");
  const added = part.write(text, entry);
  assert.ok(isSame(part.read(added), entry), added);
  // The TOML library pads a line whose inline table it has edited twice.
  const unpadded = (result: string) => result.replace(/} +#/g, "} #");
  assert.equal(unpadded(part.write(part.write(text, { older: [1] }), entry)), unpadded(added));
  return [added, part.write(added, undefined, part.depthIn(text))];
}

Deno.test("taking an entry out again gives back the same text, whatever the settings and the entry hold", async () => {
  const word = fc.oneof(
    fc.string({ unit: "grapheme", maxLength: 8 }),
    fc.constantFrom("yes", "# x", "a: b", "${A}", "}"),
  );
  const key = fc.stringMatching(/^[a-g]{1,3}$/);
  const table = fc.dictionary(key, fc.oneof(word, fc.nat(), fc.array(word, { maxLength: 2 })), {
    minKeys: 1,
    maxKeys: 3,
  });
  const servers = fc.dictionary(key, table, { minKeys: 1, maxKeys: 2 });
  const settings = fc.record({ first: table, servers, last: table }, { requiredKeys: ["first"] });
  const writers = [
    ...["", "  ", "\t"].map((indent) => [JSON_FORMAT, (value) => JSON.stringify(value, null, indent)]),
    [TOML_FORMAT, (value) => `# Mine\n${toToml(value).trim()}\n`],
    [YAML_FORMAT, (value) => `# Mine\n${toYaml(value, { indent: 4, indentSeq: false })}# End\n`],
  ];
  await fc.assert(
    fc.property(settings, table, (content, entry) => {
      for (const [format, write] of writers) {
        assert.equal(addAndRemove(format, write(content), entry)[1], write(content));
      }
    }),
    { seed: 1, numRuns: 100 },
  );
});

Deno.test("an entry goes into empty, inline and unfinished files, and their comments stay", () => {
  const cases = [
    [JSON_FORMAT, [
      "",
      "// Mine",
      "{ // Mine\n}",
      '{"servers": { /* Mine */ }}',
      '{"a": 1 // Mine\n}',
      '{"servers": null}',
    ]],
    [TOML_FORMAT, [
      "",
      "# Mine",
      "servers = { a = { b = 1 } } # Mine\n",
      "servers.a.b = 1 # Mine\n",
      "[servers] # Mine\n",
    ]],
    [YAML_FORMAT, [
      "",
      "# Mine",
      "servers: # Mine\na: 1",
      "servers: {} # Mine\n",
      "{a: 1} # Mine",
      "---\na: 1 # Mine\n...\n",
      "a: 1\na: 2\n",
    ]],
  ];
  for (const [format, texts] of cases) {
    for (const text of texts) {
      const [added, removed] = addAndRemove(format, text);
      assert.doesNotMatch(removed, /hail/);
      for (const result of [added, removed]) {
        assert.equal(result.includes("Mine"), text.includes("Mine"), result);
      }
    }
  }
});
