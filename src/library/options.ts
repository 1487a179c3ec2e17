// JavaScript callers have no type checker, and a misspelt `mode` must not quietly become an action.

import * as z from "zod";
import { usageError } from "../base/errors.ts";
import { PERMISSION_LEVELS } from "../config/agent.ts";
import { MODES, READ_ONLY_MODES } from "../config/modes.ts";

const listener = z.custom<(text: string) => void>(
  (value) => typeof value === "function",
  "expected a function",
);
const texts = z.array(z.string());

export const COMMON = z.strictObject({
  signal: z.instanceof(AbortSignal),
  env: z.record(z.string(), z.string()),
  onWarning: listener,
}).partial();

const CALL = COMMON.extend({
  thread: z.string(),
  context: texts,
  schema: z.looseObject({}),
  timeoutSeconds: z.number().positive(),
});
const AGENT = CALL.extend({
  mode: z.enum(MODES),
  cwd: z.string(),
  worktree: z.boolean(),
  profile: z.string(),
  permissions: z.enum(PERMISSION_LEVELS),
  model: z.string(),
  check: z.string(),
});

export const ASK = AGENT.extend({ onText: listener }).partial();
export const SEND = AGENT.extend({ ref: z.string(), after: texts, at: z.string() }).partial();
export const COUNCIL = CALL.extend({ mode: z.enum([...READ_ONLY_MODES, "action"]), synth: z.string() })
  .partial();
export const QUESTION = COMMON.extend({
  message: z.string(),
  choices: texts,
  free: z.boolean(),
  timeoutSeconds: z.number().nonnegative(),
  thread: z.string(),
  agent: z.string(),
}).partial();

/** Throws a `usage` error that names the argument, or the option within it. */
export function checkArguments(shapes: z.ZodRawShape, given: Readonly<Record<string, unknown>>): void {
  const issue = z.object(shapes).safeParse(given).error?.issues[0];
  if (issue) throw usageError(`${issue.path.join(".")} will not do. ${issue.message}.`);
}
