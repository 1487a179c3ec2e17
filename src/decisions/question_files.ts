// The files of a question's payload: its exact request, its attachments and an exact answer.

import type { Journal } from "../store/journal.ts";
import { masked } from "../store/messages.ts";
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
  const copy = fileOf(id, `${index}.masked`);
  return payloadPath(journal, hasPayload(journal, copy) ? copy : fileOf(id, index));
}

export function keepRequest(
  journal: Journal,
  id: string,
  request: QuestionRequest,
  uploads: readonly Upload[],
  maskedUploads: readonly Upload[],
): void {
  for (const [index, upload] of uploads.entries()) {
    const copy = maskedUploads[index] ?? upload;
    if (copy !== upload) writePayload(journal, fileOf(id, `${index}.masked`), copy.bytes);
    writePayload(journal, fileOf(id, index), upload.bytes);
  }
  writePayload(journal, fileOf(id, "request"), JSON.stringify(request));
}

export function exactRequest(journal: Journal, id: string): QuestionRequest | undefined {
  const text = readPayload(journal, fileOf(id, "request"));
  return text === undefined ? undefined : JSON.parse(text);
}

/** Keeps a typed answer as the person wrote it, if the journal's copy will differ. */
export function keepExactAnswer(journal: Journal, id: string, { text }: QuestionOutcome): void {
  if (text !== undefined && masked(text) !== text) writePayload(journal, fileOf(id, "answer"), text);
}

/** The outcome with a typed answer as the person wrote it, while that is still kept. */
export function exactOutcome(journal: Journal, id: string, outcome: QuestionOutcome): QuestionOutcome {
  if (outcome.text === undefined) return outcome;
  return { ...outcome, text: readPayload(journal, fileOf(id, "answer")) ?? outcome.text };
}
