// Every word here is paid for in the context of each session, so the descriptions are short.

import * as z from "zod";
import { dryRun } from "../calls/dry_run.ts";
import { type AskRequest, type Inputs, missionPart } from "../calls/request.ts";
import { REQUEST_MODES } from "../config/modes.ts";
import type { Services } from "../core/services.ts";
import { pageOf } from "./results.ts";
import type { ToolResult } from "./tool.ts";

export const optionalText = (description: string): z.ZodOptional<z.ZodString> =>
  z.string().optional().describe(description);

export const PLACEMENT = {
  thread: optionalText("From your [hail] header, or an earlier reply to follow up"),
  from: optionalText("Your name in your [hail] header"),
  hop: z.int().min(0).max(100).optional().describe("The hop in your [hail] header"),
};

export const context_files = z.array(z.string()).optional()
  .describe("Text, image or PDF files in your working folder");

export const schema = z.unknown().optional().meta({
  type: "object",
  description: "JSON Schema for the reply",
});

/** The schema, and the files as they are now. */
export async function inputsIn(
  { context_files: names, schema }: { readonly context_files?: string[]; readonly schema?: unknown },
  services: Services,
): Promise<Inputs> {
  return {
    ...names && await (await import("../calls/context.ts")).readContext(names, services),
    schema: schema === undefined
      ? undefined
      : (await import("../calls/schema/read_schema.ts")).checkSchema(schema),
  };
}

export const REQUEST = {
  message: z.string().describe("All that the agent needs: it sees none of your context"),
  agent: optionalText("A name from hail_list"),
  skill: optionalText("In place of agent: the cheapest one with this skill"),
  context_files,
  schema,
  profile: optionalText("A profile that the person has set up"),
  worktree: z.boolean().optional(),
  mission: z.boolean().optional().describe("Work under the active mission"),
  criterion: optionalText("Only this criterion of it"),
  ...PLACEMENT,
};

export const ASK = {
  ...REQUEST,
  mode: z.enum(REQUEST_MODES).optional().describe(
    "advice (default), plan and draft are read-only; action needs a grant; execute asks the person first",
  ),
  dry_run: z.boolean().optional().describe("Show what would run, and run nothing"),
};

export const timeout = z.int().min(1).max(1e6).optional().describe("Seconds, for a long job");

type Input = z.infer<z.ZodObject<typeof REQUEST>> & { readonly mode?: string; readonly timeout?: number };

/** The request, with its context as the files are now. */
export async function requestIn(input: Input, services: Services): Promise<AskRequest> {
  const { message, agent, skill, profile, thread, from, hop, mode, worktree, timeout: timeoutSeconds } =
    input;
  const inputs = await inputsIn(input, services);
  const mission = missionPart(input.mission, input.criterion === undefined ? [] : [input.criterion]);
  return {
    message,
    agent,
    skill,
    profile,
    thread,
    from,
    hop,
    mode,
    worktree,
    timeoutSeconds,
    ...inputs,
    mission,
  };
}

export async function dryRunResult(request: AskRequest, services: Services): Promise<ToolResult> {
  const [{ prompt, command, ...facts }] = await dryRun(request, services);
  const { page, nextOffset } = pageOf(prompt);
  const words = command?.map((word) => word.replace(prompt, "PROMPT"));
  const data = { ...facts, command: words, prompt: page, prompt_is_cut: nextOffset !== undefined };
  return { text: JSON.stringify(data), data };
}
