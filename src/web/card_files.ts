// The files that go with a question, a prepared request or an ask.

import { mediaTypeOf } from "../base/media_type.ts";
import { visibleText } from "../base/text/quoting.ts";
import { readPrepared } from "../calls/approval/prepare.ts";
import type { CallRequest } from "../calls/frozen_call.ts";
import { attachmentPath } from "../decisions/question_files.ts";
import { isApprovalId } from "../store/approvals.ts";
import { attachmentsOf, readAsk } from "../store/asks.ts";
import type { Journal } from "../store/journal.ts";
import { masked } from "../store/messages.ts";
import { isOnPage } from "../store/page_notices.ts";
import { hasPayload, readPayload } from "../store/payloads.ts";
import type { AttachedFile } from "../store/question_request.ts";
import { readQuestion } from "../store/questions.ts";
import type { CardFile } from "./card_wire.ts";
import { HttpRefusal } from "./requests.ts";

const GONE = "That file is gone, since its question has ended.";

/** By its bytes, and never its name. SVG, which can hold script, is not among the types that are known. */
function imageTypeOf(bytes: Uint8Array): string | undefined {
  const type = mediaTypeOf(bytes);
  return type?.startsWith("image/") ? type : undefined;
}

/** Empty if the file has just gone with its question. */
function startOf(path: string): Uint8Array {
  try {
    const [file, bytes] = [Deno.openSync(path), new Uint8Array(1024)];
    try {
      return bytes.subarray(0, file.readSync(bytes) ?? 0);
    } finally {
      file.close();
    }
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return new Uint8Array();
    throw error;
  }
}

export function questionFiles(journal: Journal, id: string, files: readonly AttachedFile[]): CardFile[] {
  return files.map(({ filename, size }, index) => ({
    name: visibleText(filename),
    size,
    url: `/files/${id}/${index}`,
    isImage: imageTypeOf(startOf(attachmentPath(journal, id, index))) !== undefined,
  }));
}

export function approvalFiles(id: string, { attachments = [] }: CallRequest): CardFile[] {
  return attachments.map(({ name, bytes, mediaType }, index) => ({
    name: visibleText(name),
    size: bytes,
    url: `/files/${id}/${index}`,
    isImage: mediaType.startsWith("image/"),
  }));
}

/** Empty unless all are still kept. */
export function askFiles(journal: Journal, ask: number, thread: string): CardFile[] {
  const files = attachmentsOf(journal, ask);
  if (!files.every(({ sha256 }) => hasPayload(journal, { kind: "context", id: thread, name: sha256 }))) {
    return [];
  }
  return files.map(({ name, bytes, mediaType }, index) => ({
    name: visibleText(masked(name)),
    size: bytes,
    url: `/files/asks/${ask}/${index}`,
    isImage: mediaType.startsWith("image/"),
  }));
}

async function fileAt(
  journal: Journal,
  id: string,
  index: number,
): Promise<[string, Uint8Array<ArrayBuffer>]> {
  if (isApprovalId(id)) {
    const file = readPrepared(journal, id).request.attachments?.[index];
    if (!file) throw new HttpRefusal(404, GONE);
    return [file.name, Uint8Array.fromBase64(file.base64)];
  }
  const question = readQuestion(journal, id);
  const file = question && (!question.outcome || isOnPage(journal, id)) &&
    question.request.attachments[index];
  if (!file) throw new HttpRefusal(404, GONE);
  return [file.filename, await Deno.readFile(attachmentPath(journal, id, index))];
}

/** Always a download, and of no known type unless it is a picture, so that a browser never runs what an agent attached. */
function fileResponse(filename: string, bytes: Uint8Array<ArrayBuffer>): Response {
  const name = new TextEncoder().encode(filename).toHex().replace(/../g, "%$&");
  return new Response(bytes, {
    headers: {
      "content-type": imageTypeOf(bytes) ?? "application/octet-stream",
      "content-disposition": `attachment; filename*=UTF-8''${name}`,
    },
  });
}

export async function attachment(journal: Journal, id: string, index: number): Promise<Response> {
  return fileResponse(...await fileAt(journal, id, index));
}

export function askAttachment(journal: Journal, ask: number, index: number): Response {
  const [file, thread] = [attachmentsOf(journal, ask)[index], readAsk(journal, ask)?.thread];
  const base64 = file && thread && readPayload(journal, { kind: "context", id: thread, name: file.sha256 });
  if (!base64) throw new HttpRefusal(404, "That file is no longer kept.");
  return fileResponse(masked(file.name), Uint8Array.fromBase64(base64));
}
