import * as z from "zod";
import { HailError } from "../base/errors.ts";
import type { Variables } from "../config/environment.ts";
import { loadHumanSettings } from "../config/human.ts";
import { readChoices } from "../decisions/choices.ts";
import { openQuestion, type QuestionDraft } from "../decisions/open_question.ts";
import { answerText, failureKind, withoutAnswer } from "../store/question_outcome.ts";
import { checkArguments, QUESTION } from "./options.ts";
import { withServices } from "./services.ts";
import type { PersonAnswer, QuestionOptions } from "./types.ts";

export function askPerson(
  variables: Variables,
  title: string,
  options: QuestionOptions,
): Promise<PersonAnswer> {
  checkArguments({ title: z.string(), options: QUESTION }, { title, options });
  const { message = "", choices = [], free = true, timeoutSeconds, thread, agent } = options;
  const draft: QuestionDraft = {
    kind: "question",
    title,
    body: message,
    choices: readChoices(choices),
    allowsText: free,
    uploads: [],
    timeoutSeconds,
    thread,
    label: agent,
  };
  return withServices(variables, "work", options, async (services, signal) => {
    const settings = await loadHumanSettings(services.environment);
    const { request, outcome, release } = await openQuestion(draft, { ...services, settings }, signal);
    const ended = await outcome.finally(release);
    if (ended.status !== "answered") throw new HailError(failureKind(ended), withoutAnswer(ended, request));
    const choice = ended.choice !== undefined && { choice: request.choices[ended.choice]?.id };
    return { text: answerText(ended, request), ...choice };
  });
}
