// deno-lint-ignore-file no-control-regex

import * as fc from "fast-check";

/** Marks of Markdown and of the chats, markup that would run or load something, and plain words. */
const NOISE = [
  ..."* ** *** ` `` [ ] ( ) | || - + # ## -# ~ ~~ _ __ \\ < > . / : ! @ & 1. a bc 語 🎉".split(" "),
  ...[" ", " ", " ", "\n", "\n", "\n\n", "\n> ", "\n- ", "\n  - ", "\n    ", "\n|---|---|\n", "\n---\n"],
  ...["**bold**", "`code`", "**`a/**/b`**", "@everyone", "@**everyone**", "<@123456789012345678>", "/stop"],
  "<script>globalThis.ran = true</script>",
  '<img src="https://evil.example/i.png" onerror="globalThis.ran = true">',
  '<iframe src="https://evil.example/"></iframe><link rel="stylesheet" href="//evil.example/s.css">',
  "![image](https://evil.example/i.png)",
  "[run](javascript:globalThis.ran=true)",
  "[data](data:text/html,<script>ran=true</script>)",
  "[https://good.example](https://evil.example/)",
  "[trick](https://good.example@evil.example/)",
  "[**a** `b`](//evil.example/x)",
  "[ref]: https://evil.example/",
  "https://a.example/x_y_(z)",
  "\x1b]8;;https://evil.example/\x07",
  "\u202e",
];

/** What agents write outside code too. */
export const EXPRESSIONS = [
  "rm -rf build/**/tmp dist/**/cache",
  "**/*.ts and **/*.js, or src/** and lib/**",
  "a * b * c, a*b*c, 2**3**4, (**p)**2",
  "rm *not* _only_ *is*; for f in *never*; do ls _do_; done",
  "whether the glob is *only* or the folder is _not_",
  "it *is*.ts, this is *not*/a, x is ~not~ y",
  "f(*args, **kwargs)",
  "__init__.py, _private_, snake_case_name, ~/a ~~x~~",
  "C:\\dir\\*.ts \\\\server\\share \\d+\\.\\[x\\]",
  "Map<string, T> &amp; a || b || c",
  "handlers[i](event.data) m[1][2]",
  "sort a \\\n> out.txt",
  "x = f(y)\n    ~~~~^^^",
];

const noise = fc.array(fc.constantFrom(...NOISE), { maxLength: 25, size: "max" }).map((parts) =>
  parts.join("")
);
const codeOf = (pieces: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: "max" }).map((parts) => `x${parts.join("")}y`);
const CODE_PIECES = NOISE.filter((piece) => !/\p{Cf}|[^\P{Cc}\n]/u.test(piece));

const fenced = fc.tuple(
  codeOf([...CODE_PIECES, "\t", "\n```\n", "\n~~~\n"], 20),
  fc.constantFrom("", "sh", 'ts title="a.ts"', "diff"),
  fc.constantFrom("", "   ", "> "),
).map(([code, info, margin]) => {
  const marks = "`".repeat(Math.max(2, ...code.match(/`+/g)?.map(({ length }) => length) ?? []) + 1);
  const lines = [marks + info, ...code.split("\n"), marks].map((line) => margin + line);
  return { code, source: `${margin === "   " ? "1. Run:\n" : ""}${lines.join("\n")}` };
});
const inline = fc.tuple(
  codeOf(CODE_PIECES.filter((piece) => !/[`\n]/.test(piece)), 8),
  fc.constantFrom(["Run ", " now"], ["- **Use ", "**"], ["## ", ""], ["> ", ""], [
    "| a | b |\n|-|-|\n| ",
    " | c |",
  ]),
).map(([code, [before, after]]) => ({ code, source: `${before}\`${code}\`${after}` }));
const expression = fc.constantFrom(...EXPRESSIONS).map((code) => ({ code, source: `Try ${code}` }));
/** A fence that noise opened would take in the paragraphs after it. */
const paragraph = noise.map((source) => ({ code: undefined, source: source.replace(/`{3,}|~{3,}/g, "") }))
  .filter(({ source }) => !/`{3}|~{3}/.test(source.replace(/\p{Cf}|\x1b[^\x07]*\x07/gu, "")));

/** A text, and the code in it, of which a reader must see every character. It ends in any noise at all. */
export const anyMarkdown = fc.tuple(
  fc.array(fc.oneof(fenced, inline, expression, paragraph), { maxLength: 5 }),
  noise,
).map(([blocks, end]) => ({
  markdown: ["Look:", ...blocks.map(({ source }) => source), end].join("\n\nAnd:\n\n"),
  codes: blocks.flatMap(({ code }) => code ?? []),
}));
