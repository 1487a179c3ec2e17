// The permission prompts and questions of an agent that hail runs, on their way to the person.

import type { AgentQuestion, PermissionPrompt } from "../agents/permissions.ts";
import { messageOf } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { plainText } from "../base/text/plain_text.ts";
import { visibleText } from "../base/text/quoting.ts";
import { loadHumanSettings } from "../config/human.ts";
import { PERSON } from "../config/names.ts";
import type { Services } from "../core/services.ts";
import type { Reaction } from "../messengers/messenger.ts";
import { audit } from "../store/audit.ts";
import { answerTo, optionLine, questionDraft, severalAsText } from "./agent_question.ts";
import { NO, YES } from "./answering.ts";
import { decidePermission, permissionSubject, type Prompter } from "./approvals/approval_question.ts";
import { type AskTerminal, askWherePersonIs } from "./follow_presence.ts";
import { promptText, scopeOf } from "./prompt_text.ts";

/** The terminal that the person asked from. */
export interface PersonsTerminal {
  /** False while hail is a background job. */
  readonly canAsk: () => Promise<boolean>;
  /** Colours the added and removed lines of a quoted diff. */
  readonly styleDiff: (quotation: string) => string;
  readonly renderMarkdown: (text: string) => string;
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

const NO_WITH_REASON = /^no?(?:[\s,.:;!]+(.*))?$/i;

/** A number chooses that option, and other words are the answer. */
function reactionTo({ options, allowsSeveral }: AgentQuestion, line: string): Reaction | undefined {
  if (!/^\d+(?:[\s,]+\d+)*$/.test(line)) return line === "" ? undefined : { text: line };
  const picks = line.split(/[\s,]+/).map((number) => Number(number) - 1);
  if (!picks.every((pick) => options[pick])) return { text: line };
  if (picks.length === 1) return { choice: picks[0]! };
  return allowsSeveral ? { text: severalAsText(picks.map((pick) => options[pick]!.label)) } : undefined;
}

export class CallPrompts {
  /** What the person has allowed for the rest of the call. */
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
    const scope = scopeOf(prompt);
    return this.#inTurn(async (given) => {
      if (this.#allowed.has(scope)) {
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
      let isForRest = false;
      let reason: string | undefined;
      const parse = (line: string): Reaction | undefined => {
        isForRest = /^a(?:ll|lways)?$/i.test(line);
        const no = (prompt.passOnReason ? NO_WITH_REASON : /^no?$/i).exec(line);
        reason = no?.[1];
        return isForRest || /^y(?:es)?$/i.test(line) ? YES : no ? NO : undefined;
      };
      const question = `Allow? y = once, a = ${visibleText(scope)} for the rest of this call, n${
        prompt.passOnReason ? " [reason]" : ""
      } = no: `;
      const askTerminal: AskTerminal | undefined = terminal &&
        ((signal) => terminal.ask(promptText(prompt, prompter, terminal.styleDiff), question, parse, signal));
      const open: Prompter["open"] = (draft, human, signal) =>
        askWherePersonIs(draft, human, signal, askTerminal);
      const isAllowed = await decidePermission(prompt, { ...prompter, open }, services, signal);
      if (isAllowed && isForRest) this.#allowed.add(scope);
      if (isAllowed === false && reason) prompt.passOnReason?.(reason);
      return isAllowed;
    }, signal);
  }

  question(asked: AgentQuestion, signal: AbortSignal): Promise<string | undefined> {
    const { prompter, services } = this;
    const { title, body, options, allowsSeveral } = asked;
    const lines = options.map((option, i) => `  ${i + 1}. ${excerpt(optionLine(option), 500)}`);
    const text = plainText([`${prompter.agent} asks: ${title}`, ...lines].join("\n"));
    const numbers = options.length === 0 ? "" : allowsSeveral ? "numbers, or " : "a number, or ";
    const parse = (line: string): Reaction | undefined => reactionTo(asked, line);
    return this.#inTurn(async (terminal) => {
      if (this.#isUnattended) return undefined;
      const above = terminal && body ? `${terminal.renderMarkdown(plainText(body)).trimEnd()}\n\n` : "";
      const askTerminal: AskTerminal | undefined = terminal &&
        ((signal) => terminal.ask(above + text, `Type ${numbers}your answer: `, parse, signal));
      const human = { ...services, settings: await loadHumanSettings(services.environment) };
      return await answerTo(
        asked,
        await askWherePersonIs(questionDraft(asked, prompter), human, signal, askTerminal),
      );
    }, signal);
  }
}
