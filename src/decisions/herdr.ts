// Herdr is optional. Whatever fails here is passed over, and without its program nothing is started.

import { statOrNothing } from "../base/files.ts";
import { excerpt } from "../base/text/characters.ts";
import { parseObject, stringAt } from "../base/text/json.ts";
import { plainText } from "../base/text/plain_text.ts";
import { findProgram } from "../config/environment.ts";
import type { HumanServices } from "../core/services.ts";
import { collectOutput } from "../runner/collect_output.ts";
import { plainJob } from "../runner/job.ts";
import { masked } from "../store/messages.ts";
import { outcomeLine } from "../store/question_outcome.ts";
import type { QuestionRequest } from "../store/question_request.ts";
import { openQuestions, readQuestion } from "../store/questions.ts";
import { headingOf } from "./request.ts";

const LIMIT_SECONDS = 5;
const OUTPUT = { characters: 1_000_000, beyond: "keep start" } as const;
const LONGEST_TOKEN_MS = 86_400_000;

export function herdrProgram({ environment }: Pick<HumanServices, "environment">): string | undefined {
  return findProgram(environment.variables.HERDR_BIN_PATH || "herdr", environment);
}

/** What Herdr printed, if it is there and succeeded. */
async function herdr(args: readonly string[], services: HumanServices): Promise<string | undefined> {
  const program = herdrProgram(services);
  if (!program) return undefined;
  const job = plainJob({
    argv: [program, ...args],
    secretVariables: Object.values(services.settings.tokens).flatMap(({ variables }) => variables),
    timeoutSeconds: LIMIT_SECONDS,
  });
  const { signal } = new AbortController();
  const run = await collectOutput(services.runner, job, signal, OUTPUT).catch(() => undefined);
  return run?.ending.kind === "exited" && run.ending.code === 0 ? run.output : undefined;
}

/** The label that Herdr gave a plugin's action, in a variable that holds JSON or a file's path. */
export function labelInContext({ environment }: Pick<HumanServices, "environment">): string | undefined {
  const context = environment.variables.HERDR_PLUGIN_CONTEXT_JSON ?? "";
  try {
    const json = statOrNothing(context)?.isFile ? Deno.readTextFileSync(context) : context;
    return stringAt(parseObject(json), "workspace_label") || undefined;
  } catch {
    return undefined;
  }
}

export async function workspaceLabel(services: HumanServices): Promise<string | undefined> {
  const id = services.environment.variables.HERDR_WORKSPACE_ID;
  const known = labelInContext(services);
  if (known || !id) return known;
  const json = await herdr(["workspace", "get", id], services) ?? "";
  return stringAt(parseObject(json), "result", "workspace", "label");
}

async function toast(title: string, body: string, sound: string, services: HumanServices): Promise<void> {
  if (!services.settings.herdr.notifications) return;
  // A leading dash would make the text a flag.
  const word = (text: string): string =>
    excerpt(masked(plainText(text.slice(0, 4000))), 200).replace(/^-/, "‐");
  await herdr(["notification", "show", word(title), "--sound", sound, "--body", word(body)], services);
}

async function paneToken(
  { origin, timeoutSeconds }: QuestionRequest,
  services: HumanServices,
): Promise<void> {
  if (!services.settings.herdr.paneTokens || !origin.pane_id) return;
  const open = openQuestions(services.journal());
  const lifetime = Math.min(Math.ceil(timeoutSeconds * 1000), LONGEST_TOKEN_MS);
  const change = open.some(({ request }) => request.origin.pane_id === origin.pane_id)
    ? ["--token", `hitl=? ${open.length}`, ...(lifetime > 0 ? ["--ttl-ms", String(lifetime)] : [])]
    : ["--clear-token", "hitl"];
  await herdr(["pane", "report-metadata", origin.pane_id, "--source", "hail", ...change], services);
}

/** Shows in Herdr that a question has been asked, or how it has ended. Never throws. */
export async function reportToHerdr(
  id: string,
  request: QuestionRequest,
  services: HumanServices,
): Promise<void> {
  if (request.kind === "notice" || !herdrProgram(services)) return;
  const outcome = readQuestion(services.journal(), id)?.outcome;
  const body = outcome ? outcomeLine(outcome, request) : request.body || "is waiting for you";
  const sound = outcome ? "done" : "request";
  await Promise.all([toast(headingOf(request), body, sound, services), paneToken(request, services)]);
}
