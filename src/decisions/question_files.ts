// The journal holds only masked text. A question's exact text, its attachments and an exact answer wait in a folder
// of its own, until they have been delivered.

import { entriesOlderThan, removeIfPresent, replaceFile, statOrNothing } from "../base/files.ts";
import { readDecision } from "../store/decisions.ts";
import type { Journal } from "../store/journal.ts";
import type { Outcome } from "../store/question_outcome.ts";
import type { QuestionRequest } from "../store/question_request.ts";
import { hasMessengerWork } from "../store/questions.ts";
import { isAwaited } from "../store/reap_decisions.ts";
import type { Upload } from "./attachments.ts";

/** How long a folder may be without its row, which is written after it. */
const ORPHAN_SECONDS = 600;

function folderOf({ home }: Journal, id = ""): string {
  return `${home}/questions/${id}`;
}

function readIfPresent(path: string): string | undefined {
  try {
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(Deno.readFileSync(path));
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}

export function attachmentPath(journal: Journal, id: string, index: number): string {
  return `${folderOf(journal, id)}/${index}`;
}

/** The copy of an attachment that a chat may get. */
export function maskedAttachmentPath(journal: Journal, id: string, index: number): string {
  const exact = attachmentPath(journal, id, index);
  return statOrNothing(`${exact}.masked`) ? `${exact}.masked` : exact;
}

export function keepRequest(
  journal: Journal,
  id: string,
  request: QuestionRequest,
  uploads: readonly Upload[],
  maskedUploads: readonly Upload[],
): void {
  Deno.mkdirSync(folderOf(journal, id), { recursive: true, mode: 0o700 });
  for (const [index, upload] of uploads.entries()) {
    const [path, masked] = [attachmentPath(journal, id, index), maskedUploads[index] ?? upload];
    if (masked !== upload) replaceFile(`${path}.masked`, masked.bytes);
    replaceFile(path, upload.bytes);
  }
  replaceFile(`${folderOf(journal, id)}/request`, new TextEncoder().encode(JSON.stringify(request)));
}

export function exactRequest(journal: Journal, id: string): QuestionRequest | undefined {
  const text = readIfPresent(`${folderOf(journal, id)}/request`);
  return text === undefined ? undefined : JSON.parse(text);
}

export function keepAnswer(journal: Journal, id: string, text: string): void {
  Deno.mkdirSync(folderOf(journal, id), { recursive: true, mode: 0o700 });
  replaceFile(`${folderOf(journal, id)}/answer`, new TextEncoder().encode(text));
}

function exactAnswer(journal: Journal, id: string): string | undefined {
  return readIfPresent(`${folderOf(journal, id)}/answer`);
}

function dropAnswer(journal: Journal, id: string): void {
  removeIfPresent(`${folderOf(journal, id)}/answer`);
}

/** Removes the folders of the questions for which `isNeeded` is false. It gives undefined for an unknown one. */
function sweepFiles(journal: Journal, isNeeded: (id: string) => boolean | undefined): void {
  if (!statOrNothing(folderOf(journal))) return;
  const old = new Set(entriesOlderThan(folderOf(journal), ORPHAN_SECONDS).map(({ name }) => name));
  for (const { name } of [...Deno.readDirSync(folderOf(journal))]) {
    if (!/^[0-9a-f]{12}$/.test(name) || (isNeeded(name) ?? !old.has(name))) continue;
    try {
      Deno.removeSync(folderOf(journal, name), { recursive: true });
    } catch (error) {
      // Another process is sweeping too.
      if (!(error instanceof Deno.errors.NotFound)) throw error;
    }
  }
}

/** The outcome with a typed answer as the person wrote it, while that is still kept. */
export function exactOutcome(journal: Journal, id: string, outcome: Outcome): Outcome {
  return outcome.text === undefined
    ? outcome
    : { ...outcome, text: exactAnswer(journal, id) ?? outcome.text };
}

/** Removes the exact text of the questions that nobody waits for, and no messenger still has to show. */
export function sweepQuestionFiles(journal: Journal): void {
  sweepFiles(journal, (id) => {
    const decision = readDecision(journal, id);
    if (!decision || decision.isAsking) return decision && true;
    if (decision.id === id && isAwaited(journal, decision, journal.clock.now())) return true;
    dropAnswer(journal, id);
    return hasMessengerWork(journal, id);
  });
}
