import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { dirname, join } from "node:path";
import { marked } from "marked";
import { ROOT } from "../support/machine.ts";

/** Plain text, as GitHub takes it for a heading's anchor. */
const wordsOf = (tokens): string => tokens.map((at) => at.tokens ? wordsOf(at.tokens) : at.text).join("");

function readPage(path: string) {
  const page = { anchors: new Set<string>(), links: [] as string[] };
  marked.walkTokens(marked.lexer(Deno.readTextFileSync(join(ROOT, path))), (token) => {
    if (token.type === "link" || token.type === "image") page.links.push(token.href);
    if (token.type === "html") page.links.push(...token.text.match(/(?<=\b(?:href|src)=")[^"]+/g) ?? []);
    if (token.type !== "heading") return;
    const slug = wordsOf(token.tokens).toLowerCase().replace(/[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-");
    let anchor = slug;
    for (let repeats = 1; page.anchors.has(anchor); repeats++) anchor = `${slug}-${repeats}`;
    page.anchors.add(anchor);
  });
  return page;
}

Deno.test("every relative link in the Markdown files leads to a file, and to a heading that it has", () => {
  const paths = globSync(["*.md", "{docs,integrations,presets,src,tools}/**/*.md"], { cwd: ROOT });
  const pages = new Map(paths.map((path) => [join(path), readPage(path)]));
  const links = [...pages].flatMap(([from, { links }]) =>
    links.filter((link) => !URL.canParse(link)).map((link) => ({ from, link }))
  );
  const broken = links.filter(({ from, link }) => {
    const [file, anchor] = link.split("#").map(decodeURIComponent);
    const to = file ? join(dirname(from), file) : from;
    return anchor && pages.has(to) ? !pages.get(to)!.anchors.has(anchor) : !existsSync(join(ROOT, to));
  });
  assert.deepEqual(broken.map(({ from, link }) => `${from}: ${link}`), []);
  assert.ok(links.some(({ link }) => link.includes(".md#")));
});
