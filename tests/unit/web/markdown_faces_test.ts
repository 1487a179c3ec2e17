// One text through the emitters of the page, Telegram and Discord.

import assert from "node:assert/strict";
import { parse } from "discord-markdown-parser";
import * as fc from "fast-check";
import { plainText } from "../../../src/base/text/plain_text.ts";
import { openContentOf } from "../../../src/messengers/discord/content.ts";
import { inertMarkdown as forDiscord, literal, quoted } from "../../../src/messengers/discord/markup.ts";
import { outgoingText } from "../../../src/messengers/telegram/outgoing_messages.ts";
import { inertMarkdown as forTelegram } from "../../../src/messengers/telegram/styled_text.ts";
import { gistOf, ProseDraft, proseParts } from "../../../src/web/prose_parts.ts";
import { anyMarkdown } from "../../support/any_markdown.ts";
import { outgoingWith } from "../../support/discord/bench.ts";
import { chunkings, runs } from "../../support/fuzzing.ts";
import { checkText, mentionsIn } from "../../support/telegram/rules.ts";

/** The text of the page's parts. A link that can be followed must be a web address, with its host in plain view. */
function onPage(node): string {
  if (typeof node === "string") return node;
  if (Array.isArray(node)) return node.map(onPage).join("");
  if (node.isAddress) assert.match(node.target, /^https?:\/\/[\w.-]+(?:[:/?#]|$)/);
  if (node.mark) return node.mark + node.text + node.mark;
  const shown = [node.marker, node.label, node.text, node.inlines, node.target, node.parts, node.rows];
  return onPage(shown.filter(Boolean));
}

function onTelegram(markdown: string): string {
  return forTelegram(plainText(markdown), 3800).map((part) => {
    checkText({ ...part, parse_mode: undefined });
    assert.ok(part.entities.every(({ type }) => /^(?:bold|code|pre|blockquote)$/.test(type)));
    // In an address, Telegram takes none for a mention.
    const text = part.text.replace(
      /https:\/\/\w+\.example[\w.-]*\/[\w/@.-]*/g,
      (url) => "x".repeat(url.length),
    );
    assert.deepEqual(mentionsIn({ ...part, text }), []);
    return part.text;
  }).join("");
}

/** What an independent reader of Discord's markup shows. All of it must be in one quotation, and none of it hidden. */
function onDiscord(markup: string): string {
  function shown(node): string {
    if (Array.isArray(node)) return node.map(shown).join("");
    assert.match(node.type, /^(?:text|br|newline|strong|inlineCode|codeBlock|autolink|everyone|twemoji)$/);
    if (node.type === "br" || node.type === "newline") return "\n";
    if (node.type === "autolink") assert.equal(shown(node.content), node.target);
    if (node.type === "everyone") return "@everyone";
    return node.name ?? (typeof node.content === "string" ? node.content : shown(node.content));
  }
  const [quotation, ...others] = parse(quoted(markup), "extended");
  assert.deepEqual([quotation.type, others], ["blockQuote", []]);
  return shown(quotation.content).replaceAll("\u200b", "");
}

const FACES = {
  page: (markdown: string) => onPage(proseParts(markdown)),
  Telegram: onTelegram,
  Discord: (markdown: string) => onDiscord(forDiscord(plainText(markdown))),
};

for (const [face, show] of Object.entries(FACES)) {
  Deno.test(`${face}: no Markdown hides, pings or loads anything, or loses a character of code`, async () => {
    const letters = (text: string) => text.replace(/[^\p{L}\p{N}]/gu, "");
    const property = fc.property(anyMarkdown, ({ markdown, codes }) => {
      const shown = show(markdown);
      // The reader of Discord's markup makes spaces of every tab.
      for (const code of codes.map((at) => face === "Discord" ? at.replaceAll("\t", "    ") : at)) {
        assert.ok(shown.includes(code), `${JSON.stringify(code)} is not in:\n${shown}`);
      }
      // Only a fence's language, and the label that a link repeats, may go.
      const kept = (text: string) => letters(text).replace(/sh|diff|ts/g, "");
      if (!/```|~~~/.test(plainText(markdown))) assert.equal(kept(shown), kept(plainText(markdown)));
    });
    await fc.assert(property, runs(400));
  });
}

Deno.test("an approval is not Markdown: a chat shows every character of it", async () => {
  const body = "On box:\n> command: echo `date` **x** [a](b.c)\n> ```\n> ## y";
  const outgoing = outgoingWith({ body, isVerbatim: true });
  assert.ok(outgoingText(outgoing).text.includes(body));
  assert.ok(openContentOf(outgoing).text.includes(quoted(literal(body))));
  const property = fc.property(anyMarkdown, ({ markdown }) => {
    const [text, lines] = [
      plainText(markdown).replaceAll("\t", " ").trim(),
      (text: string) => text.split(/\s*\n\s*/),
    ];
    assert.deepEqual(lines(onDiscord(literal(text))), lines(text));
  });
  await fc.assert(property, runs(100));
});

const REPLY = `## Plan
See [the docs](https://a.dev/x).

1. **Run** \`a_b\`
   - then this

> It said so.

| File | n |
|---|--:|
| \`a|b\` | 100 |

\`\`\`ts title="a.ts"
let a;
\`\`\`
Done.`;

Deno.test("headings, links, lists, quotations, tables and fences are drawn", () => {
  assert.deepEqual(
    proseParts(REPLY).map(({ kind }) => kind).join(" "),
    "heading paragraph item item quote table code paragraph",
  );
  const [{ text, entities }] = forTelegram(REPLY, 2000);
  assert.match(text, /^Plan\nSee the docs \(https:\/\/a\.dev\/x\)\.\n\n1\. Run a_b\n {2}- then this\n\n/);
  const table = "File │   n\n─────┼────\na|b  │ 100";
  assert.deepEqual(entities.map(({ type, offset, length }) => [type, text.substr(offset, length)]), [
    ["blockquote", "It said so."],
    ["bold", "Plan"],
    ["bold", "Run"],
    ["code", "a_b"],
    ["pre", table],
    ["pre", "let a;"],
  ]);
  assert.equal(
    forDiscord(REPLY),
    "**Plan**\nSee the docs (<https://a.dev/x>).\n\n1\\. **Run** `a_b`\n  \\- then this\n\n▎It said so.\n\n" +
      `\`\`\`\n${table}\n\`\`\`\n\nts title="a.ts"\n\`\`\`ts\nlet a;\n\`\`\`\nDone.`,
  );
});

Deno.test("the page draws bullets, titles and emphasis, and keeps what may be a diff, a comment or a glob", () => {
  const markers = (markdown: string) => proseParts(markdown).map(({ marker }) => marker).join(" ");
  assert.equal(markers("- a\n  * b\n- [x] c\n- [ ] d\n1. e"), "• ◦ ☑ ☐ 1.");
  assert.equal(markers("- old\n+ new"), "- +");
  for (const show of Object.values(FACES)) {
    assert.match(show("# The plan\n\nFirst this."), /^The plan/);
    for (const comment of ["# Install it\nnpm ci", "# rm -rf build\n\nmake", "# PORT=80"]) {
      assert.match(show(comment), /^# /);
    }
  }
  const stressed = (markdown: string) =>
    proseParts(markdown)[0].inlines.flatMap(({ mark, text }) => mark ? text : []);
  assert.deepEqual(stressed("It is *not yet* done (_really_), *no*."), ["not yet", "really", "no"]);
  assert.deepEqual(stressed("a*b*c *.ts *a*.js src/*x* __init__ _a_b_ 2 * x * 3"), []);
  assert.equal(FACES.page("rm *test* _build_"), "rm *test* _build_");
  assert.equal(gistOf("## Done\nIt is **in** `a/**/b`"), "Done\nIt is in a/**/b");
});

Deno.test("code that Telegram gets in several messages is code in each", () => {
  const code = "rm **a** `b` @scope\n".repeat(400);
  const parts = forTelegram(`\`\`\`\n${code}\`\`\`\nThe **end**`, 3800);
  const styledText = (type: string) =>
    parts.flatMap(({ text, entities }) =>
      entities.filter((at) => at.type === type).map(({ offset, length }) => text.substr(offset, length))
    ).join("");
  assert.deepEqual([parts.length, `${styledText("pre")}\n`, styledText("bold")], [3, code, "end"]);
});

Deno.test("the patches of a streaming reply give its parts, and are about as long as what was added", async () => {
  function stream(pieces: string[]) {
    const draft = new ProseDraft();
    let [markdown, json, sent] = ["", "", 0];
    for (const piece of pieces) {
      const { keep, text } = draft.patchTo(markdown += piece) ?? { keep: json.length, text: "" };
      assert.ok(text.isWellFormed());
      [json, sent] = [json.slice(0, keep) + text, sent + text.length];
    }
    assert.deepEqual(json.split("\n").map((line) => JSON.parse(line)), proseParts(markdown));
    return sent / markdown.length;
  }
  const property = fc.property(anyMarkdown, chunkings, ({ markdown }, cut) => {
    stream(cut([...markdown]).map((piece) => piece.join("")));
  });
  await fc.assert(property, runs(30));
  const long = `${`${REPLY}\n\n`.repeat(20)}\`\`\`ts\n${"export const answer = 42;\n".repeat(400)}`;
  assert.ok(stream(long.match(/[^]{1,60}/g)!) < 3);
});

Deno.test("a text that is made to be slow or deep is shown all the same", () => {
  const units = [
    "*_",
    "*a ",
    "[",
    "[a](",
    "`a ``",
    "> ",
    "- ",
    " ",
    "|",
    "|-",
    "http://",
    "~",
    "*[",
    "<a ",
    "<!--",
  ];
  for (const unit of units) {
    for (const length of [290, 3900, 100_000]) {
      const markdown = `a|b\n-|-\n\n${
        `${unit.repeat(length / unit.length)}*x\n`.repeat(length > 4000 ? 1 : 5)
      }END`;
      assert.match(onPage(proseParts(markdown)), /END$/);
    }
  }
  assert.equal(
    proseParts(Array.from({ length: 400 }, (_, i) => `${" ".repeat(i)}- a`).join("\n")).length,
    400,
  );
});
