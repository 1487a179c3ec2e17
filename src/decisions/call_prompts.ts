// The permission prompts and questions of an agent that hail runs, on their way to the person.

import type { AgentQuestion, PermissionPrompt } from "../agents/permissions.ts";
import { messageOf } from "../base/errors.ts";
import { clip, excerpt } from "../base/text/characters.ts";
import { parseObject } from "../base/text/json.ts";
import { plainText } from "../base/text/plain_text.ts";
import { visibleQuotation, visibleText } from "../base/text/quoting.ts";
import { loadHumanSettings } from "../config/human.ts";
import { PERSON } from "../config/names.ts";
import type { Services } from "../core/services.ts";
import type { Reaction } from "../messengers/messenger.ts";
import { audit } from "../store/audit.ts";
import { withoutAnswer } from "../store/question_outcome.ts";
import { NO, YES } from "./answering.ts";
import { decidePermission, permissionSubject, type Prompter } from "./approvals/approval_question.ts";
import { type AskTerminal, askWherePersonIs } from "./follow_presence.ts";
import type { QuestionDraft } from "./open_question.ts";
import { LIMITS } from "./request.ts";

/** The terminal that the person asked from. */
export interface PersonsTerminal {
  /** False while hail is a background job. */
  readonly canAsk: () => Promise<boolean>;
  /** Shows `text`, and repeats `question` until `parse` takes a line. Undefined if the input ends or `signal` aborts. */
  readonly ask: <T>(
    text: string,
    question: string,
    parse: (line: string) => T | undefined,
    signal: AbortSignal,
  ) => Promise<T | undefined>;
}

export interface CallPrompter extends Prompter {
  readonly terminal?: PersonsTerminal;
  /** True where the person chose to be asked, and is not asked only because they are at a terminal. */
  readonly isChosen: boolean;
}

/** A tool's input with each text as it is, since a command is hard to read as JSON. */
function readable(details: string): string {
  const input = parseObject(details);
  if (!input) return details;
  return Object.entries(input).map(([name, value]) => {
    const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
    return text.includes("\n") ? `${name}:\n  ${text.replaceAll("\n", "\n  ")}` : `${name}: ${text}`;
  }).join("\n");
}

function optionLine({ label, description }: AgentQuestion["options"][number]): string {
  return description ? `${label}: ${description}` : label;
}

/** A number chooses that option, and other words are the answer. */
function reactionTo({ options, allowsSeveral }: AgentQuestion, line: string): Reaction | undefined {
  if (!/^\d+(?:[\s,]+\d+)*$/.test(line)) return line === "" ? undefined : { text: line };
  const picks = line.split(/[\s,]+/).map((number) => Number(number) - 1);
  if (!picks.every((pick) => options[pick])) return { text: line };
  if (picks.length === 1) return { choice: picks[0]! };
  return allowsSeveral ? { text: picks.map((pick) => options[pick]!.label).join(", ") } : undefined;
}

function draftOf(question: AgentQuestion, { agent, thread, folder }: Prompter): QuestionDraft {
  const { title, body, options, allowsSeveral } = question;
  const shortTitle = excerpt(title, LIMITS.title);
  const list = options.some((option) => option.description || option.label.length > LIMITS.label)
    ? options.map((option) => `- ${optionLine(option)}`).join("\n")
    : "";
  const parts = [
    shortTitle !== title && title,
    body,
    list,
    allowsSeveral && "For several, type them with commas.",
  ];
  return {
    kind: "question",
    title: shortTitle,
    body: clip(parts.filter(Boolean).join("\n\n"), LIMITS.body),
    choices: options.slice(0, LIMITS.choices).map(({ label }, i) => ({
      id: String(i + 1),
      label: excerpt(plainText(label), LIMITS.label) || String(i + 1),
    })),
    allowsText: true,
    uploads: [],
    label: agent,
    thread,
    folder,
  };
}

export class CallPrompts {
  /** The tools that the person has allowed for the rest of the call. */
  readonly #allowed = new Set<string>();
  #last: Promise<unknown> = Promise.resolve();
  /** Set once a prompt at the terminal has got no answer. Each further one would hold the agent up as long. */
  #isUnattended = false;

  constructor(readonly prompter: CallPrompter, readonly services: Services) {}

  /** A terminal takes one prompt at a time. `ask` gets it only if the person can be asked there. */
  #inTurn<T>(
    ask: (terminal?: PersonsTerminal) => Promise<T | undefined>,
    signal: AbortSignal,
  ): Promise<T | undefined> {
    const { terminal, isChosen, agent } = this.prompter;
    const run = async (): Promise<T | undefined> => {
      const open = await terminal?.canAsk() ? terminal : undefined;
      return signal.aborted || (!isChosen && !open) ? undefined : await ask(open);
    };
    const answer = (terminal ? this.#last.then(run) : run()).catch((error) => {
      if (!signal.aborted) {
        this.services.warn(`${agent} asked you something, and got no answer: ${messageOf(error)}`);
      }
      return undefined;
    });
    this.#last = answer.then((given) =>
      this.#isUnattended ||= !isChosen && given === undefined && !signal.aborted
    );
    return answer;
  }

  permission(prompt: PermissionPrompt, signal: AbortSignal): Promise<boolean | undefined> {
    const { prompter, services } = this;
    return this.#inTurn(async (given) => {
      if (this.#allowed.has(prompt.tool)) {
        audit(
          services.journal(),
          "approved",
          { name: PERSON, via: "terminal" },
          permissionSubject(prompt, prompter),
        );
        return true;
      }
      const { approveVia } = await loadHumanSettings(services.environment);
      const terminal = approveVia.includes("terminal") ? given : undefined;
      if (this.#isUnattended || (!terminal && !prompter.isChosen)) return undefined;
      const tool = visibleText(prompt.tool);
      const where = `${prompter.host ? `on ${prompter.host} ` : ""}in ${visibleText(prompter.folder)}`;
      const text = `${prompter.agent} wants to use ${tool}, ${where}:\n${
        visibleQuotation(readable(prompt.details))
      }`;
      let isForRest = false;
      const parse = (line: string): Reaction | undefined => {
        isForRest = /^a(?:ll|lways)?$/i.test(line);
        return isForRest || /^y(?:es)?$/i.test(line) ? YES : /^no?$/i.test(line) ? NO : undefined;
      };
      const question = `Allow? y = once, a = ${tool} for the rest of this call, n = no: `;
      const askTerminal: AskTerminal | undefined = terminal &&
        ((signal) => terminal.ask(text, question, parse, signal));
      const open: Prompter["open"] = (draft, human, signal) =>
        askWherePersonIs(draft, human, signal, askTerminal);
      const isAllowed = await decidePermission(prompt, { ...prompter, open }, services, signal);
      if (isAllowed && isForRest) this.#allowed.add(prompt.tool);
      return isAllowed;
    }, signal);
  }

  question(asked: AgentQuestion, signal: AbortSignal): Promise<string | undefined> {
    const { prompter, services } = this;
    const { title, body, options, allowsSeveral } = asked;
    const lines = options.map((option, i) => `  ${i + 1}. ${excerpt(optionLine(option), 500)}`);
    const text = plainText([body, `${prompter.agent} asks: ${title}`, ...lines].filter(Boolean).join("\n"));
    const numbers = options.length === 0 ? "" : allowsSeveral ? "numbers, or " : "a number, or ";
    const parse = (line: string): Reaction | undefined => reactionTo(asked, line);
    return this.#inTurn(async (terminal) => {
      if (this.#isUnattended) return undefined;
      const askTerminal: AskTerminal | undefined = terminal &&
        ((signal) => terminal.ask(text, `Type ${numbers}your answer: `, parse, signal));
      const human = { ...services, settings: await loadHumanSettings(services.environment) };
      const held = await askWherePersonIs(draftOf(asked, prompter), human, signal, askTerminal);
      const outcome = await held.outcome.finally(held.release);
      if (outcome.status !== "answered") throw new Error(withoutAnswer(outcome, held.request));
      return outcome.choice === undefined ? outcome.text : options[outcome.choice]?.label;
    }, signal);
  }
}
