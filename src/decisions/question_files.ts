// The files of a question's payload: its exact request, its attachments and an exact answer.

import type { Journal } from "../store/journal.ts";
import { hasPayload, type Payload, payloadPath, readPayload, writePayload } from "../store/payloads.ts";
import type { QuestionOutcome } from "../store/question_outcome.ts";
import type { QuestionRequest } from "../store/question_request.ts";
import type { Upload } from "./attachments.ts";

function fileOf(id: string, name: string | number): Payload {
  return { kind: "question", id, name: String(name) };
}

export function attachmentPath(journal: Journal, id: string, index: number): string {
  return payloadPath(journal, fileOf(id, index));
}

/** The copy of an attachment that a chat may get. */
export function maskedAttachmentPath(journal: Journal, id: string, index: number): string {
  const masked = fileOf(id, `${index}.masked`);
  return payloadPath(journal, hasPayload(journal, masked) ? masked : fileOf(id, index));
}

export function keepRequest(
  journal: Journal,
  id: string,
  request: QuestionRequest,
  uploads: readonly Upload[],
  maskedUploads: readonly Upload[],
): void {
  for (const [index, upload] of uploads.entries()) {
    const masked = maskedUploads[index] ?? upload;
    if (masked !== upload) writePayload(journal, fileOf(id, `${index}.masked`), masked.bytes);
    writePayload(journal, fileOf(id, index), upload.bytes);
  }
  writePayload(journal, fileOf(id, "request"), JSON.stringify(request));
}

export function exactRequest(journal: Journal, id: string): QuestionRequest | undefined {
  const text = readPayload(journal, fileOf(id, "request"));
  return text === undefined ? undefined : JSON.parse(text);
}

export function keepAnswer(journal: Journal, id: string, text: string): void {
  writePayload(journal, fileOf(id, "answer"), text);
}

/** The outcome with a typed answer as the person wrote it, while that is still kept. */
export function exactOutcome(journal: Journal, id: string, outcome: QuestionOutcome): QuestionOutcome {
  return outcome.text === undefined
    ? outcome
    : { ...outcome, text: readPayload(journal, fileOf(id, "answer")) ?? outcome.text };
}
