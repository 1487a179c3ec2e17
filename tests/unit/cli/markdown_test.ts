// deno-lint-ignore-file no-control-regex

import assert from "node:assert/strict";
import * as fc from "fast-check";
import { MarkdownStream } from "../../../src/cli/watching/markdown_stream.ts";
import { chunkings, runs } from "../../support/fuzzing.ts";

const STYLE_NAMES = { 1: "b", 2: "dim", 4: "u", 36: "code" };

function render(...pieces: string[]) {
  const stream = new MarkdownStream(() => 40);
  return pieces.map((piece) => stream.push(piece)).join("") + stream.flush();
}

const unstyled = (text: string) => text.replace(/\x1b\[[\d;]*m/g, "");
/** With each run of one style as `<b:text>`. */
const tagged = (text: string) =>
  text.replace(
    /\x1b\[([\d;]+)m((?:[^\x1b]*\x1b\[0m\x1b\[\1m)*[^\x1b]*)\x1b\[0m/g,
    (_, styles, run) => `<${styles.split(";").map((style) => STYLE_NAMES[style])}:${unstyled(run)}>`,
  );

function assertRenders(source: string, expected: string) {
  assert.equal(tagged(render(source)), expected);
  assert.equal(tagged(render(...source)), expected);
}

Deno.test("emphasis, code, headings and links are rendered, whole or a character at a time", () => {
  assertRenders("It is **not `x`** (**yet**).", "It is <b:not ><b,code:x> (<b:yet>).");
  assertRenders("这是**重点**内容, ***really***", "这是<b:重点>内容, <b:really>");
  assertRenders("## The `a` plan\n# Title\n", "<b:The ><b,code:a><b: plan>\n<dim:# ><b:Title>\n");
  assertRenders("- **One**: ``a`b``\n  1. two", "- <b:One>: <code:a`b>\n  1. two");
  assertRenders("See [the docs](https://a.dev/x_(y)).", "See <u:the docs> <dim:(https://a.dev/x_(y))>.");
  assertRenders("[https://good.dev](https://bad.dev)", "<u:https://good.dev> <dim:(https://bad.dev)>");
});

Deno.test("a path, a glob or an expression never loses a character", () => {
  for (
    const text of [
      "rm -rf build/**/tmp dist/**/cache",
      "**/*.ts and **/*.js, or src/** and lib/**",
      'ignore ["**", "src/**"] and *.log, *test* or **foo**.txt',
      "a * b * c, a*b*c, 2**3**4, 2 ** 3 ** 4, (**p)**2",
      "f(*args, **kwargs) and {**a, **b}",
      "__init__.py, __main__, _private_, snake_case_name",
      "~/a and ~/b, ~~x~~",
      "C:\\dir\\*.ts, \\\\server\\share, \\d+\\.\\[x\\]",
      "Map<string, T>, <div>, a &amp; b, <https://a.dev>",
      "handlers[i](event.data), m[1][2], [a, b](c), [x]: y, ![alt](a.png)",
      "- old\n+ new\n* 2\n> out\n---\n===\n#include <a.h>\n1. a\n1. b",
      "a lone ` mark, and **no end",
      "| grep `a|b` | wc\n|---|---|\n".replaceAll("`", "'"),
      "Run:\n\n    echo `date` **x**\n",
      '{"a": "`b` **c**"}',
      "diff --git a/x b/x\n+## `a`\n ```\n",
      "#!/bin/sh\n## note\necho `date`",
    ]
  ) {
    assert.equal(unstyled(render(text)), text);
    assert.equal(unstyled(render(...text)), text);
  }
});

Deno.test("fenced code comes as it is, without the indentation of its list", () => {
  assertRenders(
    "1. Run:\n   ````sh\n   cat <<E\n   \t**a** `b`\n\n   ```\n   E\n   ````\n**Done**",
    "1. Run:\n<dim:─── sh>\n<code:cat <<E>\n<code:\t**a** `b`>\n\n<code:```>\n<code:E>\n<dim:───>\n<b:Done>",
  );
});

Deno.test("a table is aligned, unless it is too wide or a cell would be lost", () => {
  const table = "| Name | n |\n|---|--:|\n| `日本語` | 100 |\n";
  assert.equal(unstyled(render(...`${table}After`)), "Name      n\n──────  ───\n日本語  100\nAfter");
  for (const row of [`| ${"x".repeat(50)} | 1 |\n`, "| a | b | c |\n"]) {
    assert.equal(unstyled(render(table + row)), table.replaceAll("`", "") + row);
  }
});

Deno.test("text streams: only an open mark is held back, and not for ever", () => {
  const stream = new MarkdownStream(() => 80);
  const pieces = ["On", "e * two [1] **thr", "ee** fo", "ur\n```\nle", "t a\n```\n`", "x ".repeat(600)];
  assert.deepEqual(pieces.map((piece) => unstyled(stream.push(piece))), [
    "On",
    "e * two [1] ",
    "three fo",
    "ur\n───\nle",
    "t a\n───\n",
    `\`${"x ".repeat(600)}`,
  ]);
});

Deno.test("however a text is marked up and cut into pieces, only marks go", async () => {
  const parts = fc.constantFrom(
    ..."* ** *** ` ``` [ ] ( ) | - # ~ _ \\ < > . / a bc 語 🎉".split(" "),
    " ",
    "\n",
  );
  const kept = (text: string) => text.replace(/[\s*`~[\]()<>|#─\\-]/g, "");
  await fc.assert(
    fc.property(fc.array(parts, { maxLength: 60, size: "max" }), chunkings, (parts, cut) => {
      const text = parts.join("");
      const pieces = cut([...text]).map((piece) => piece.join(""));
      assert.equal(kept(unstyled(render(...pieces))), kept(text));
    }),
    runs(500),
  );
});
