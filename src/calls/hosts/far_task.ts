// One task of another machine, as `hail status --on` gives it.

import * as z from "zod/mini";
import { EXIT_CODES, HailError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import type { Services } from "../../core/services.ts";
import { readHost } from "./everywhere.ts";
import { agentHosts } from "./other_hail.ts";

const GREETING_SECONDS = 10;
const TEXT = z.optional(z.string());

const FAR_TASK = z.object({
  status: z.enum(["submitted", "working", "completed", "failed", "cancelled"]),
  title: z.string(),
  updated: z.iso.datetime(),
  agent: TEXT,
  folder: TEXT,
  result: TEXT,
  error: TEXT,
  waits_for: TEXT,
  doing: TEXT,
  changes: z.optional(z.object({
    files: z.optional(z.array(z.object({ path: z.string(), change: z.string() }))),
  })),
});

export function isTaskId(id: string): boolean {
  return /^k-[0-9a-f]+$/.test(id);
}

/** Only the host of one of the agents is read. */
export async function readFarTask(
  host: string,
  id: string,
  services: Services,
  signal: AbortSignal,
): Promise<z.infer<typeof FAR_TASK>> {
  const unknown = new HailError(
    "not_found",
    `there is no task "${excerpt(id, 40)}" on ${excerpt(host, 60)}.`,
  );
  if (!isTaskId(id) || !agentHosts(services).includes(host)) throw unknown;
  const { rows: [task] } = await readHost(host, {
    args: ["status", id],
    row: FAR_TASK,
    signal,
    greetingSeconds: GREETING_SECONDS,
    alsoExits: EXIT_CODES.agent_error,
  }, services);
  if (!task) throw unknown;
  return task;
}
