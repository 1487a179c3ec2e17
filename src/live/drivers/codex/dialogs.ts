// Codex sends each request to all subscribers, and takes the first response. So hail responds only with the person's answer.

import { type AgentQuestion, NO_ANSWER } from "../../../agents/permissions.ts";
import { approvalOf, questionOf } from "../../../agents/readers/codex_requests.ts";
import { toolLabel } from "../../../agents/readers/event_format.ts";
import { isObject, type JsonObject, listAt, stringAt, valueAt } from "../../../base/text/json.ts";
import { approvalOfForm } from "../../../decisions/approvals/form_mark.ts";
import type { SessionReports } from "../../driver.ts";

const DECLINE = "Decline the form";
const SKIP = "Leave it empty";

export interface CodexDialog {
  readonly method: string;
  readonly params: unknown;
  /** The item that the request names, if hail has seen it. */
  readonly item: unknown;
  readonly signal: AbortSignal;
  /** Gives the model the person's reason for a no. */
  readonly passOn: (reason: string) => Promise<unknown>;
}

type Asker = Pick<SessionReports, "askPermission" | "askQuestion" | "message">;

/** A secret would stay in the journal, so questions with one are left to the terminal. */
async function answerQuestions(
  asker: Asker,
  { params, signal }: CodexDialog,
): Promise<JsonObject | undefined> {
  const questions = listAt(params, "questions");
  if (questions.length === 0 || questions.some((asked) => valueAt(asked, "isSecret") === true)) {
    return undefined;
  }
  const answers = [];
  let answer: string | false | undefined;
  for (const asked of questions) {
    // Once one is declined, the rest are not put.
    if (answer !== false) {
      const question = questionOf(asked);
      // No item of the turn holds the question.
      const key = `asked:${stringAt(params, "itemId")}:${stringAt(asked, "id")}`;
      asker.message([{ kind: "notice", text: `Asked: ${question.title}` }], key);
      answer = await asker.askQuestion(question, signal);
    }
    if (answer === undefined) return undefined;
    answers.push([stringAt(asked, "id"), { answers: [answer || NO_ANSWER] }]);
  }
  return { answers: Object.fromEntries(answers) };
}

/** The values that a form's field offers, by their labels. */
function choicesOf(field: unknown): Map<string, unknown> {
  if (valueAt(field, "type") === "boolean") return new Map([["Yes", true], ["No", false]]);
  return new Map([
    ...listAt(field, "enum").map((value) =>
      [typeof value === "string" ? value : JSON.stringify(value), value] as const
    ),
    ...listAt(field, "oneOf").map((option) =>
      [stringAt(option, "title") ?? "", valueAt(option, "const")] as const
    ),
  ]);
}

/** Undefined if the answer does not fit the field. */
function valueOf(field: unknown, answer: string): unknown {
  const [type, choices] = [valueAt(field, "type"), choicesOf(field)];
  if (choices.size > 0) return choices.get(answer);
  if (type === "string") return answer;
  return (type === "integer" ? Number.isInteger : Number.isFinite)(Number(answer))
    ? Number(answer)
    : undefined;
}

/** An MCP server's form, with one question for each field. A link to open, or a list to fill, is left to the terminal. */
async function answerForm(asker: Asker, { params, signal }: CodexDialog): Promise<JsonObject | undefined> {
  // An approval is a decision already. As a question, anybody who may answer one could approve.
  if (approvalOfForm(params) !== undefined) return undefined;
  const [server = "", message = ""] = [stringAt(params, "serverName"), stringAt(params, "message")];
  const properties = valueAt(params, "requestedSchema", "properties");
  const fields = Object.entries(isObject(properties) ? properties : {});
  if (valueAt(params, "mode") !== "form" || fields.some(([, field]) => valueAt(field, "type") === "array")) {
    return undefined;
  }
  if (fields.length === 0) {
    const isAllowed = await asker.askPermission(
      { tool: toolLabel(`mcp__${server}`), details: message },
      signal,
    );
    return isAllowed === undefined
      ? undefined
      : isAllowed
      ? { action: "accept", content: {} }
      : { action: "decline" };
  }
  const content = new Map<string, unknown>();
  for (const [name, field] of fields) {
    const isOptional = !listAt(params, "requestedSchema", "required").includes(name);
    const question: AgentQuestion = {
      title: `${server} asks for: ${stringAt(field, "title") ?? name}`,
      body: [message, stringAt(field, "description")].filter(Boolean).join("\n\n"),
      options: [...choicesOf(field).keys(), ...isOptional ? [SKIP] : [], DECLINE].map((label) => ({ label })),
    };
    for (let remark = ""; content.get(name) === undefined; remark = "That answer does not fit.\n\n") {
      const answer = await asker.askQuestion({ ...question, body: remark + question.body }, signal);
      if (answer === undefined) return undefined;
      if (answer === false || answer === DECLINE) return { action: "decline" };
      if (answer === SKIP && isOptional) break;
      content.set(name, valueOf(field, answer));
    }
  }
  return { action: "accept", content: Object.fromEntries(content) };
}

/** The response to a request, or undefined to leave it to the terminal. */
export async function answerDialog(asker: Asker, dialog: CodexDialog): Promise<JsonObject | undefined> {
  const { method, params, item, signal } = dialog;
  if (method === "item/tool/requestUserInput") return await answerQuestions(asker, dialog);
  // Nobody should allow an edit that they cannot see.
  if (method === "item/fileChange/requestApproval" && item === undefined) return undefined;
  const approval = approvalOf(method, params, item);
  if (!approval) {
    return method === "mcpServer/elicitation/request" ? await answerForm(asker, dialog) : undefined;
  }
  const { tool, input, fields, details = JSON.stringify(input, null, 2) } = approval;
  let reason: string | undefined;
  const passOnReason = (given: string): void => void (reason = given);
  const isAllowed = await asker.askPermission(
    { tool: toolLabel(tool), details, fields, passOnReason },
    signal,
  );
  if (isAllowed === undefined) return undefined;
  // A decision has no room for words. Sent ahead of it, they reach the model together with the refusal.
  if (reason && !signal.aborted) await dialog.passOn(reason);
  return isAllowed ? approval.yes : approval.no;
}
