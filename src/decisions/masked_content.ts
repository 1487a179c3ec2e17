// A chat's service keeps what it is sent, so it gets a question masked. The asker's own process masks it, since
// only that one knows the values of its secret variables.

import { clip } from "../base/text/characters.ts";
import { decodeLossily, encode, encodingOf } from "../base/text/encoding.ts";
import { maskSecrets } from "../base/text/mask_secrets.ts";
import { plainText } from "../base/text/plain_text.ts";
import type { OutgoingMessage } from "../messengers/messenger.ts";
import { pageLink } from "../store/deliveries.ts";
import type { Journal } from "../store/journal.ts";
import type { QuestionRequest } from "../store/question_request.ts";
import type { Question } from "../store/questions.ts";
import { typeOf, type Upload } from "./attachments.ts";
import { maskedAttachmentPath } from "./question_files.ts";
import { LIMITS, originLine } from "./request.ts";

/** All of a question that its asker wrote. */
export interface Content extends Pick<QuestionRequest, "title" | "body" | "choices"> {
  readonly uploads: readonly Upload[];
}

const QUOTATION = /^> [^\n]*(?:\n> [^\n]*)*/gm;
/** The closing quote is optional, so that no part of a line is read twice. */
const STRING_LITERAL = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?/g;

function maskJsonString(literal: string): string {
  if (!literal.includes("\\")) return literal;
  try {
    const text: string = JSON.parse(literal);
    const masked = maskSecrets(text);
    return masked === text ? literal : JSON.stringify(masked);
  } catch {
    return literal;
  }
}

/**
 * Masks text in which hail has quoted a file, or shown a tool's input as JSON. Both hide where its lines start and
 * end, which is how the lines of a .env file or a private key are recognised.
 */
export function maskQuotedSecrets(text: string): string {
  const unquoted = text.replace(STRING_LITERAL, maskJsonString).replace(
    QUOTATION,
    (quotation) => `> ${maskSecrets(quotation.slice(2).replaceAll("\n> ", "\n")).replaceAll("\n", "\n> ")}`,
  );
  return maskSecrets(unquoted);
}

/** The same object if it holds no secret, or is not text. */
function maskUpload(upload: Upload): Upload {
  const text = decodeLossily(upload.bytes);
  const masked = text.includes("\0") ? text : maskQuotedSecrets(text);
  if (masked === text) return upload;
  const bytes = encode(masked, encodingOf(upload.bytes));
  return { ...upload, bytes, size: bytes.length };
}

export function maskContent({ title, body, choices, uploads }: Content): Content {
  // The mask can be longer than the secret.
  return {
    title: clip(maskSecrets(title), LIMITS.title),
    body: clip(maskQuotedSecrets(body), LIMITS.body),
    choices: choices.map((choice) => ({ ...choice, label: clip(maskSecrets(choice.label), LIMITS.label) })),
    uploads: uploads.map(maskUpload),
  };
}

export function hidesSomething(masked: Content, exact: Content): boolean {
  return masked.title !== exact.title || masked.body !== exact.body ||
    masked.choices.some(({ label }, i) => label !== exact.choices[i]?.label) ||
    masked.uploads.some((upload, i) => upload !== exact.uploads[i]);
}

/** What a messenger sends for a question. It is made from the journal's copy, and so masked. */
export function outgoingMessageOf(journal: Journal, { id, request: stored }: Question): OutgoingMessage {
  const { kind, title, body, choices, allowsText, declineLabel, attachments, origin } = stored;
  return {
    id,
    isQuestion: kind === "question",
    title: plainText(title).trim(),
    body: plainText(body).replace(/^\n+/, "").trimEnd(),
    isVerbatim: stored.approveVia !== undefined,
    from: originLine(origin),
    link: pageLink(journal, stored),
    isMasked: stored.isMasked,
    choices: choices.map((choice) => ({ ...choice, label: plainText(choice.label) })),
    bodyListsChoices: stored.bodyListsChoices,
    allowsText,
    declineLabel: declineLabel && plainText(declineLabel),
    attachments: attachments.map(({ filename }, i) => ({
      path: maskedAttachmentPath(journal, id, i),
      filename,
      ...typeOf(filename),
    })),
  };
}
