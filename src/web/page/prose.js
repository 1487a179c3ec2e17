// @ts-check

import { el } from "./dom.js";

/** @param {string} text */
function spans(text) {
  return text.split(/(`[^`\n]+`|\*\*[^*\n]+\*\*|^#{1,4} .+$)/m).map((part, i) => {
    if (i % 2 === 0) return part;
    if (part.startsWith("`")) return el("code", {}, part.slice(1, -1));
    return el("strong", {}, part.startsWith("#") ? part.replace(/^#+ /, "") : part.slice(2, -2));
  });
}

/**
 * Sets off an agent's code, headings and bold words. It makes no link or image, so nothing can be loaded or followed.
 * @param {string} text
 */
export function prose(text) {
  const blocks = text.split(/^ {0,3}```[\w+#-]* *(?:\n|$)/m).map((block, i) =>
    block.trim() !== "" &&
    (i % 2 === 1
      ? el("pre", {}, block.trimEnd())
      : el("p", { dir: "auto" }, ...spans(block.replace(/^\n+/, "").trimEnd())))
  );
  return el("div", { className: "prose" }, ...blocks);
}

/**
 * A request, exactly as written. hail marks each line of an agent's with `>`, which a narrow screen would lose where
 * the line wraps, so a bar beside those lines takes its place.
 * @param {string} text
 */
export function verbatim(text) {
  const blocks = text.split(/^((?:> .*(?:\n|$))+)/m).map((block, i) => {
    if (i % 2 === 1) return [el("pre", {}, block.replace(/^> /gm, "").replace(/\n$/, ""))];
    return block.split("\n").filter(Boolean).map((line) => {
      const [name = ""] = /^[\w ]{1,24}:/.exec(line) ?? [];
      return el("p", {}, el("span", { className: "detail" }, name), line.slice(name.length));
    });
  });
  return el("div", { className: "verbatim" }, ...blocks.flat());
}
