// The body of a card, as the parts that the page draws.

import { isObject, listAt, orAbsent, parseObject, valueAt } from "../base/text/json.ts";
import { visibleText } from "../base/text/quoting.ts";
import { choicesToList } from "../decisions/request.ts";
import type { QuestionRequest } from "../store/question_request.ts";
import { proseParts } from "./prose_parts.ts";
import type { Part } from "./text_wire.ts";
import { toolInputParts } from "./tool_parts.ts";

/** Only `\n` ends a line, where `.` would also stop at `\r`. */
const QUOTATION = /((?<=^|\n)(?:> [^\n]*(?:\n|$))+)/;

function linePart(line: string): Part {
  const [, name, text] = /^([\w ,]{1,24}): ([^]*)/.exec(line) ?? [];
  return name ? { kind: "field", name, text: text! } : { kind: "paragraph", inlines: [line] };
}

/**
 * The text of an approval, with every word of it. hail marks each line of an agent's with `>`, which a narrow screen
 * would lose where the line wraps, so those lines get a box. The request's own box comes first.
 */
export function approvalParts(text: string): Part[] {
  const pieces = visibleText(text).split(QUOTATION);
  const parts = pieces.flatMap((own, i): Part[] => {
    if (i % 2 === 1) return [];
    const [lines, quoted] = [own.split("\n").filter(Boolean), pieces[i + 1]];
    if (quoted === undefined) return lines.map(linePart);
    const label = lines.at(-1)?.endsWith(":") ? lines.pop()!.slice(0, -1) : "";
    const words = quoted.replace(/\n$/, "").slice(2).replaceAll("\n> ", "\n");
    return [...lines.map(linePart), { kind: "code", label, wraps: true, text: words }];
  });
  const isRequest = (part: Part): boolean => part.kind === "code" && part.label === "Request";
  return [...parts.filter(isRequest), ...parts.filter((part) => !isRequest(part))];
}

/** An ACP agent gives an edit as entries of `content`, each with a file's old and new text. */
function promptParts(tool: string, input: string, folder: string): Part[] {
  const fields = parseObject(input);
  const content = listAt(fields, "content");
  const edits = content.filter(isObject).filter(({ type }) => type === "diff");
  if (edits.length === 0) return toolInputParts(tool, input, folder);
  const rest = { ...fields, content: orAbsent(content.filter((entry) => valueAt(entry, "type") !== "diff")) };
  return [
    ...toolInputParts(tool, JSON.stringify(rest), folder),
    ...edits.flatMap((edit) =>
      toolInputParts(
        "Edit",
        JSON.stringify({ ...edit, type: undefined, oldText: edit.oldText ?? "" }),
        folder,
      )
    ),
  ];
}

/** A question as its thread keeps it. An approval has no choices to list, and the next line says how it ended. */
export function askedParts(request: QuestionRequest): Part[] {
  const { title, body, attachments, approveVia } = request;
  const listed = (name: string, words: readonly string[]): Part[] =>
    words.length > 0 ? [{ kind: "field", name, text: visibleText(words.join(" · ")) }] : [];
  const heading: Part = { kind: "paragraph", inlines: [{ kind: "strong", inlines: [visibleText(title)] }] };
  return [
    ...title ? [heading] : [],
    ...approveVia ? approvalParts(body) : proseParts(body),
    ...listed("Choices", approveVia ? [] : choicesToList(request).map(({ label }) => label)),
    ...listed("Attached", attachments.map(({ filename }) => filename)),
  ];
}

/** `request` is the whole and exact one. `shortened` is for the folder of a tool that runs where it was asked. */
export function requestParts(
  { body, source, approveVia }: QuestionRequest,
  shortened: (folder: string) => string = String,
): Part[] {
  if (source?.kind === "options") return proseParts(source.body);
  if (source?.kind !== "tool") return approveVia ? approvalParts(body) : proseParts(body);
  const { tool, input, host, folder } = source;
  const place = host ? visibleText(`${folder} on ${host}`) : shortened(visibleText(folder));
  return [{ kind: "field", name: "In", text: place }, ...promptParts(tool, input, folder)];
}
