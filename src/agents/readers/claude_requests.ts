// Claude Code's requests for the person: permission prompts, its own questions, and plans.

import { isObject, type JsonObject, listAt, stringAt } from "../../base/text/json.ts";
import { type AgentQuestion, DENIAL, NO_ANSWER, type Permissions } from "../permissions.ts";
import { toolLabel } from "./event_format.ts";
import { optionsOf } from "./question_options.ts";

export interface PersonsReply {
  /** The request's suggestions are never sent back, since they would save a rule. */
  readonly response:
    | { readonly behavior: "allow"; readonly updatedInput: JsonObject }
    | { readonly behavior: "deny"; readonly message: string };
  /** False also where a plan was sent back, which Claude Code counts as a denial. */
  readonly isDenial: boolean;
}

type AskQuestion = (question: AgentQuestion) => Promise<string | undefined> | undefined;

const APPROVE = { label: "Approve", description: "It starts on the work" };
const REJECT = { label: "Reject", description: "It stops. Or write what it should change" };

const allow = (updatedInput: JsonObject): PersonsReply => ({
  response: { behavior: "allow", updatedInput },
  isDenial: false,
});
const deny = (message: string, isDenial = true): PersonsReply => ({
  response: { behavior: "deny", message },
  isDenial,
});

async function answerQuestions(input: JsonObject, ask: AskQuestion): Promise<PersonsReply> {
  const answers: [string, string][] = [];
  for (const question of listAt(input, "questions").filter(isObject)) {
    const title = stringAt(question, "question") ?? "";

    const answer = await ask({
      title,
      options: optionsOf(question),
      allowsSeveral: question.multiSelect === true,
    });
    if (!answer?.trim()) {
      const given = answers.map(([title, answer]) => `To "${title}" the user answered: ${answer}`);
      return deny([...given, given.length > 0 ? `To "${title}": ${NO_ANSWER}` : NO_ANSWER].join("\n"));
    }
    answers.push([title, answer]);
  }
  return answers.length > 0 ? allow({ ...input, answers: Object.fromEntries(answers) }) : deny(NO_ANSWER);
}

async function reviewPlan(input: JsonObject, ask: AskQuestion): Promise<PersonsReply> {
  const body = stringAt(input, "plan");
  const answer = await ask({ title: "Go ahead with this plan?", body, options: [APPROVE, REJECT] });
  if (!answer?.trim()) return deny(NO_ANSWER);
  if (answer === APPROVE.label) return allow(input);
  if (answer === REJECT.label) return deny("The user rejected the plan. Do not carry it out. Stop.", false);
  return deny(`The user has not approved the plan, and says: ${answer}`, false);
}

/** Puts a `can_use_tool` request to the person. Without a way to ask, or without an answer, it is denied. */
export async function decideRequest(
  tool: string,
  input: JsonObject,
  permissions: Permissions | undefined,
  signal: AbortSignal,
): Promise<PersonsReply> {
  const ask: AskQuestion = (question) =>
    signal.aborted ? undefined : permissions?.askQuestion?.(question, signal);
  if (tool === "AskUserQuestion") return await answerQuestions(input, ask);
  if (tool === "ExitPlanMode") return await reviewPlan(input, ask);
  let denial = DENIAL;
  const prompt = {
    tool: toolLabel(tool),
    details: JSON.stringify(input, null, 2),
    passOnReason: (reason: string) => denial = `The user did not allow this, and says: ${reason}`,
  };
  return await permissions?.ask?.(prompt, signal) ? allow(input) : deny(denial);
}
