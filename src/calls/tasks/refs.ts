// A ref is a sender's own name for a request. Sent again, that request gives the same task.

import { type HailError, usageError } from "../../base/errors.ts";
import { orAbsent } from "../../base/text/json.ts";
import { sha256 } from "../../base/text/sha256.ts";
import type { Journal } from "../../store/journal.ts";
import { type Task, taskWithRef } from "../../store/tasks.ts";
import type { CallRequest } from "../frozen_call.ts";

/** hail-agent's digest, so that the refs in its journal still hold. Options that it lacks count only when given. */
export function digestOf(request: CallRequest, sender: string): string {
  const { agent, skill, message, mode, cwd, profile, yolo, mission, permissions, extraArguments } = request;
  const { model, ...options } = request.options ?? {};
  const inputs = {
    schema: request.schema,
    attachments: request.attachments?.map((file) => [file.name, file.sha256]),
  };
  const newer = Object.entries({
    ...options,
    profile,
    yolo,
    mission,
    permissions,
    extraArguments,
    worktree: request.worktree,
    ...inputs,
    check: request.check,
    after: orAbsent(request.after ?? []),
    at: request.at,
  });
  const older = [agent, skill, message.trim(), mode, sender, ...(model || cwd ? [model, cwd] : [])];
  const parts = [...older, ...newer.filter(([, value]) => value), ...request.context ?? []];
  return sha256(`[${parts.map((part) => JSON.stringify(part ?? null)).join(", ")}]`);
}

export function refInUse(ref: string): HailError {
  return usageError(`the ref "${ref}" was used for another request. Choose a new one.`);
}

/** The task that the ref stands for, unless it failed and the request may be tried again. */
export function taskOfRef(journal: Journal, ref: string, digest: string | undefined): Task | undefined {
  const task = taskWithRef(journal, ref);
  if (task && task.digest !== digest) throw refInUse(ref);
  return task?.status === "failed" || task?.status === "cancelled" ? undefined : task;
}
