import { type AgentQuestion, DENIAL, type PermissionPrompt } from "../../../agents/permissions.ts";
import { toolLabel } from "../../../agents/readers/event_format.ts";
import { optionsOf } from "../../../agents/readers/question_options.ts";
import { isObject, type JsonObject, listAt, stringAt, valueAt } from "../../../base/text/json.ts";
import type { SessionReports } from "../../driver.ts";

type Asker = Pick<SessionReports, "askPermission" | "askQuestion">;

function objectAt(value: unknown, key: string): JsonObject {
  const found = valueAt(value, key);
  return isObject(found) ? found : {};
}

/** OpenCode asks for a permission, which is not always a tool: `external_directory` is asked on behalf of one. */
export function permissionPromptOf(dialog: unknown): PermissionPrompt {
  const permission = stringAt(dialog, "permission") ?? "";
  const [metadata, input] = [objectAt(dialog, "metadata"), objectAt(dialog, "input")];
  const [tool = permission, diff] = [stringAt(dialog, "tool"), stringAt(metadata, "diff")];
  const prompt = (tool: string, details: object): PermissionPrompt => ({
    tool: toolLabel(tool),
    details: JSON.stringify(details, null, 2),
  });
  if (permission === "edit" && diff !== undefined) {
    // The diff of several files needs its headings.
    const hasOneFile = listAt(metadata, "files").length <= 1;
    const hunks = hasOneFile ? diff.slice(Math.max(0, diff.search(/^@@ /m))) : diff;
    const movedTo = hasOneFile ? stringAt(listAt(metadata, "files")[0], "movePath") : undefined;
    return prompt(tool, { file_path: stringAt(metadata, "filepath"), moved_to: movedTo, diff: hunks });
  }
  if (permission === tool && Object.keys(input).length > 0) return prompt(tool, input);
  // A command's patterns are only its own parts.
  const isCommand = permission === "bash" && stringAt(metadata, "command") !== undefined;
  const about = isCommand ? metadata : { patterns: listAt(dialog, "patterns"), ...metadata };
  return prompt(permission, permission === tool ? about : { ...about, tool, input });
}

function questionOf(question: unknown): AgentQuestion {
  const allowsSeveral = valueAt(question, "multiple") === true;
  return { title: stringAt(question, "question") ?? "", options: optionsOf(question), allowsSeveral };
}

async function answerQuestions(questions: unknown[], asker: Asker, signal: AbortSignal) {
  const answers: string[][] = [];
  for (const question of questions.map(questionOf)) {
    const answer = signal.aborted ? undefined : await asker.askQuestion(question, signal);
    if (answer === false) return { reply: "reject" };
    if (!answer?.trim()) return undefined;
    const labels = answer.split(",").map((label) => label.trim());
    const areLabels = labels.every((label) => question.options.some((option) => option.label === label));
    answers.push(question.allowsSeveral && areLabels ? labels : [answer]);
  }
  return { answers };
}

/** Puts a dialog to the person. Gives OpenCode's reply to it, or undefined, which leaves it open in the terminal. */
export async function answerDialog(
  dialog: unknown,
  asker: Asker,
  signal: AbortSignal,
): Promise<JsonObject | undefined> {
  const questions = listAt(dialog, "questions");
  if (questions.length > 0) return await answerQuestions([...questions], asker, signal);
  const isAllowed = await asker.askPermission(permissionPromptOf(dialog), signal);
  if (isAllowed === undefined) return undefined;
  // "always" would save a rule.
  return isAllowed ? { reply: "once" } : { reply: "reject", message: DENIAL };
}
