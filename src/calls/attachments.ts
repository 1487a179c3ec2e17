// Which images and PDFs go with a prompt. One either reaches the agent, or its caller is told.

import {
  type Attachment,
  ATTACHMENT_BYTES,
  type HashedAttachment,
  kindOf,
  MOST_ATTACHMENTS,
} from "../base/attachment.ts";
import { usageError } from "../base/errors.ts";
import { counted } from "../base/text/amounts.ts";
import { excerpt } from "../base/text/characters.ts";
import { type Agent, usesPresetCommand } from "../config/agent.ts";
import type { ContextRef } from "../store/asks.ts";
import type { Journal } from "../store/journal.ts";
import { readPayload } from "../store/payloads.ts";

type Typed = Pick<Attachment, "mediaType">;

function takes(agent: Agent, file: Typed): boolean {
  const { takes, args } = agent.preset.attachments;
  const hasRoute = agent.parser === "acp"
    ? !agent.target.fixed
    : usesPresetCommand(agent) && (agent.preset.isDialogue || args.length > 0);
  return hasRoute && takes.includes(kindOf(file));
}

function mostFor({ preset }: Agent): number {
  return Math.min(preset.attachments.most ?? Infinity, MOST_ATTACHMENTS);
}

export function takesImages(agent: Agent): boolean {
  return takes(agent, { mediaType: "image/jpeg" });
}

function takesAll(agent: Agent, files: readonly Typed[]): boolean {
  return files.length <= mostFor(agent) && files.every((file) => takes(agent, file));
}

function obstacle(agent: Agent, files: readonly Attachment[]): string {
  const refused = files.find((file) => !takes(agent, file));
  if (!refused) {
    return `${agent.name} takes ${
      counted(mostFor(agent), "attachment")
    } at a time, and these are ${files.length}.`;
  }
  const what = kindOf(refused) === "pdf" ? "a PDF" : "an image";
  const way =
    { pinned: " through a pinned key", live: " in a live session", local: "", ssh: "" }[agent.target.kind];
  return `${excerpt(refused.name, 200)} is ${what}, and hail has no way to give ${agent.name} one${way}.`;
}

/** Throws a `usage` error that names the agents which could take the files, unless `agent` can. */
export function checkAttachments(
  agent: Agent,
  files: readonly HashedAttachment[],
  agents: readonly Agent[],
): void {
  const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
  if (bytes > ATTACHMENT_BYTES || files.length > MOST_ATTACHMENTS) {
    throw usageError(
      `the images and PDFs are ${counted(files.length, "file")} of ${bytes} bytes, and a message takes ` +
        `${MOST_ATTACHMENTS} of ${ATTACHMENT_BYTES} (10 MiB) in all. Send fewer, or scale them down.`,
    );
  }
  if (takesAll(agent, files)) return;
  const able = agents.filter((other) => takesAll(other, files)).map(({ name }) => name);
  const next = able.length > 0
    ? `Ask an agent that can take it: ${able.join(", ")}`
    : "None of your agents can take it. One with the claude preset could.";
  throw usageError(`${obstacle(agent, files)} Nothing was sent. ${next}`);
}

/** Of a thread's earlier attachments, the newest that fit beside `own`, oldest first, and the rest as phrases. */
export function earlierAttachments(
  journal: Journal,
  { thread, agent, own }: { thread: string; agent: Agent; own: readonly HashedAttachment[] },
  refs: readonly ContextRef[],
): { files: HashedAttachment[]; leftOut: string[] } {
  const [files, leftOut]: [HashedAttachment[], string[]] = [[], []];
  const seen = new Set(own.map(({ sha256 }) => sha256));
  for (const { name = "", mediaType, sha256, bytes } of refs.toReversed()) {
    if (mediaType === undefined || seen.has(sha256)) continue;
    seen.add(sha256);
    const taken = [...files, ...own];
    const fits = taken.length < mostFor(agent) &&
      taken.reduce((sum, file) => sum + file.bytes, bytes) <= ATTACHMENT_BYTES;
    const why = !takes(agent, { mediaType }) ? "which it cannot take" : fits ? undefined : "no room";
    const base64 = why ? undefined : readPayload(journal, { kind: "context", id: thread, name: sha256 });
    if (base64) files.unshift({ name, mediaType, base64, sha256, bytes });
    else leftOut.unshift(`${name} (${why ?? "expired"})`);
  }
  return { files, leftOut };
}
