import * as z from "zod";
import { orAfter, pause, settlesBefore, until } from "../base/async.ts";
import { EXIT_CODES, HailError, messageOf, usageError } from "../base/errors.ts";
import { realPathOf } from "../base/files.ts";
import { absolutePath } from "../config/environment.ts";
import { loadHumanSettings } from "../config/human.ts";
import { isInAllowedFolder, whyPrivate } from "../config/private_paths.ts";
import type { Services } from "../core/services.ts";
import { readUpload, type Upload } from "../decisions/attachments.ts";
import { readChoices } from "../decisions/choices.ts";
import type { QuestionDraft } from "../decisions/open_question.ts";
import { exactOutcome, exactRequest } from "../decisions/question_files.ts";
import { answerText, failureKind, withoutAnswer } from "../store/question_outcome.ts";
import { type Question, readQuestion } from "../store/questions.ts";
import { reapDecision } from "../store/reap_decisions.ts";
import { defineTool, type ToolContext, type ToolResult, type ToolTable } from "./tool.ts";

/** How long an exact answer stays for a caller that collects it with hail_wait. */
const COLLECTION_MS = 3_600_000;

/** By question: what ends the wait for its collection. */
const awaitingCollection = new Map<string, AbortController>();

/** A tool call may be made with no prompt, so it can send only what lies in the caller's own folder. */
function uploadInFolder(given: string, { environment }: Services): Upload {
  const upload = readUpload(absolutePath(given, environment));
  const realPath = realPathOf(upload.path);
  const secrecy = whyPrivate(realPath, environment);
  if (secrecy) throw new HailError("refused", `cannot attach ${given}: it is ${secrecy}. Leave it out.`);
  if (isInAllowedFolder(environment.cwd, realPath)) return upload;
  throw usageError(
    `cannot attach ${given}: it is outside ${environment.cwd}. Copy it there, or leave it out.`,
  );
}

/** Only the server that asked gives the exact answer. */
function questionResult(question: Question, { journal }: Services): ToolResult {
  const { id, thread, outcome, holder } = question;
  if (!outcome) {
    const next =
      `No answer yet, and silence is not approval. Do not ask again: call hail_wait(task="${id}").`;
    return { text: `question ${id} is open. ${next}`, data: { task: id, status: "working", thread, next } };
  }
  const isOwn = holder === journal().locks.id;
  const request = (isOwn && exactRequest(journal(), id)) || question.request;
  const exact = isOwn ? exactOutcome(journal(), id, outcome) : outcome;
  awaitingCollection.get(id)?.abort();
  const data = { task: id, status: outcome.status, thread };
  if (outcome.status === "delivered") return { text: "The notice was delivered.", data };
  if (outcome.status !== "answered") {
    const [error, kind] = [withoutAnswer(outcome, request), failureKind(outcome)];
    const failure = { ...data, error, kind, code: EXIT_CODES[kind] };
    return { text: `hail error: ${error}`, data: failure, isError: true };
  }
  const text = answerText(exact, request);
  const choice = exact.choice === undefined ? undefined : request.choices[exact.choice];
  const verb = choice ? "chose" : "wrote";
  return { text: `The person ${verb}: ${text}`, data: { ...data, text, choice_id: choice?.id } };
}

/** Waits until `deadline` for the question's outcome. */
export async function waitForQuestion(
  id: string,
  { services, signal }: ToolContext,
  deadline = orAfter(signal, services.config.mcpWaitSeconds),
): Promise<ToolResult> {
  const journal = services.journal();
  if (!readQuestion(journal, id)) throw new HailError("not_found", `there is no question ${id}.`);
  await until(() => {
    reapDecision(journal, id);
    return readQuestion(journal, id)?.outcome;
  }, deadline);
  signal.throwIfAborted();
  return questionResult(readQuestion(journal, id)!, services);
}

/** The question lives as long as the client does, or until its request is cancelled before it has an id. */
async function reachPerson(draft: QuestionDraft, context: ToolContext): Promise<ToolResult> {
  const { services, signal, disconnected, stayFor } = context;
  const { openQuestion } = await import("../decisions/open_question.ts");
  const cancelled = new AbortController();
  const collected = new AbortController();
  const gone = AbortSignal.any([disconnected, cancelled.signal]);
  const settings = await loadHumanSettings(services.environment);
  const held = await openQuestion(draft, { ...services, settings }, gone);
  awaitingCollection.set(held.id, collected);
  const kept = held.outcome.then(
    () => pause(COLLECTION_MS, AbortSignal.any([gone, collected.signal])),
    (error) => services.warn(messageOf(error)),
  );
  stayFor(kept.then(held.release).finally(() => awaitingCollection.delete(held.id)));
  const hasEnded = await settlesBefore(held.outcome, orAfter(signal, services.config.mcpWaitSeconds));
  if (signal.aborted) cancelled.abort(signal.reason);
  signal.throwIfAborted();
  if (hasEnded) await held.outcome;
  return questionResult(readQuestion(services.journal(), held.id)!, services);
}

const MESSAGE_INPUT = {
  title: z.string().describe("One line"),
  message: z.string().optional().describe("All that they need to decide, on a phone"),
  attach: z.array(z.string()).optional().describe("Files in your working folder"),
  thread: z.string().optional().describe("From your [hail] header"),
};

function messageIn(
  { title, message = "", attach = [], thread }: z.infer<z.ZodObject<typeof MESSAGE_INPUT>>,
  services: Services,
): Pick<QuestionDraft, "title" | "body" | "uploads" | "thread"> {
  return { title, body: message, uploads: attach.map((path) => uploadInFolder(path, services)), thread };
}

export const PERSON_TOOLS: ToolTable = {
  hail_ask_human: defineTool({
    description:
      "Ask the person, on their phone, for a decision that you must not make alone. A slow answer returns a task id " +
      "for hail_wait. Only an explicit answer approves: never silence, a timeout or an error.",
    sets: ["human"],
    effect: "tells",
    input: {
      ...MESSAGE_INPUT,
      choices: z.array(z.string()).optional().describe("Buttons, each Label or id=Label"),
      danger: z.array(z.string()).optional().describe("The ids of destructive choices"),
      free: z.boolean().optional().describe("false allows only a choice"),
      timeout: z.int().min(1).max(1e7).optional().describe("Seconds"),
    },
    run({ choices = [], danger, free = true, timeout, ...input }, context) {
      const message = messageIn(input, context.services);
      const answering = { choices: readChoices(choices, [], danger), allowsText: free };
      return reachPerson({ ...message, kind: "question", ...answering, timeoutSeconds: timeout }, context);
    },
  }),
  hail_notify: defineTool({
    description: "Tell the person something that needs no answer, such as that long work has ended.",
    sets: ["human"],
    effect: "tells",
    input: { ...MESSAGE_INPUT, message: z.string().optional() },
    run(input, context) {
      const message = messageIn(input, context.services);
      return reachPerson({ ...message, kind: "notice", choices: [], allowsText: false }, context);
    },
  }),
};
