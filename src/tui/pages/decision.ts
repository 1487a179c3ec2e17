// A question or an approval, and the ways to answer it.

import { HailError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { plainText } from "../../base/text/plain_text.ts";
import { visibleText } from "../../base/text/quoting.ts";
import { approveAndSend, denyApproval } from "../../calls/approval/in_background.ts";
import { readPrepared } from "../../calls/approval/prepare.ts";
import { wholeText } from "../../calls/approval/preview.ts";
import { type ApprovalWay, loadHumanSettings } from "../../config/human.ts";
import { PERSON } from "../../config/names.ts";
import { actorOf, agentSign, checkIsPerson } from "../../core/origin.ts";
import { answer, personAtTerminal } from "../../decisions/answering.ts";
import { type PendingDecision, whatWaits, wholeRequest } from "../../decisions/approvals/waiting.ts";
import { choicesToList, originLine } from "../../decisions/request.ts";
import type { Reaction } from "../../messengers/messenger.ts";
import type { Approval } from "../../store/approvals.ts";
import type { QuestionRequest } from "../../store/question_request.ts";
import type { Question } from "../../store/questions.ts";
import { BLANK, INDENT, labelled, type Paragraph, prose, remark, wrap } from "../drawing/paragraphs.ts";
import { stamp } from "../drawing/stamps.ts";
import type { Action, Page, Prompt, ScreenContext } from "../parts.ts";
import { type Option, picker } from "../prompts/picker.ts";
import { textPrompt } from "../prompts/text_prompt.ts";
import { threadPage } from "./thread.ts";

const LABEL_WIDTH = 7;
const QUOTE = { text: "> " };

/** Every character is shown. A quoted line keeps its mark when it wraps, so that it cannot pass for a fact. */
function exactly(text: string): Paragraph[] {
  return visibleText(text).split("\n").flatMap((line) =>
    line.startsWith(QUOTE.text)
      ? prose(line.slice(QUOTE.text.length), { bold: true }, QUOTE)
      : prose(line).map((paragraph) => ({ ...paragraph, hang: INDENT }))
  );
}

function fact(label: string, text: string): Paragraph {
  return labelled(label, LABEL_WIDTH, text);
}

function oneLine(text: string): string {
  return excerpt(plainText(text), 200);
}

/** What differs between a question and a prepared request. */
interface Card {
  readonly title: string;
  readonly body: readonly Paragraph[];
  /** Present if a yes lets something act. */
  readonly approval?: {
    readonly ways: () => Promise<readonly ApprovalWay[]>;
    readonly approve: () => Promise<void>;
  };
  readonly answer?: () => void;
  readonly decline: () => void;
}

function questionBody(request: QuestionRequest): Paragraph[] {
  const { body, origin, attachments, approveVia } = request;
  // An approval is asked by hail, whose folder need not be that of the work.
  const from = fact("From", originLine(approveVia ? { ...origin, cwd: undefined } : origin));
  const files = attachments.map(({ path }) => fact("File", visibleText(path)));
  if (approveVia) return [from, ...files, BLANK, ...exactly(body)];
  const options = choicesToList(request).map(({ label }) => labelled("○", 2, oneLine(label)));
  return [from, ...files, BLANK, ...body ? [...prose(body.trimEnd(), {}, INDENT), BLANK] : [], ...options];
}

function questionCard(screen: ScreenContext, question: Question, done: (words: string) => void): Card {
  const { journal, environment: { variables } } = screen;
  const request = agentSign(variables) ? question.request : wholeRequest(journal, question);
  const { choices, allowsText, approveVia } = request;
  const title = approveVia ? visibleText(request.title) : oneLine(request.title) || "A question";

  function react(reaction: Reaction, words: string): void {
    checkIsPerson(variables, "answer a question");
    const objection = answer(journal, question.id, reaction, personAtTerminal());
    if (objection) throw new HailError("refused", objection);
    done(words);
  }

  const write = (): void =>
    screen.ask(textPrompt(screen, { title, draft: question.id }, (text) => react({ text }, "Answered.")));
  const options = choices.map(({ label, style }, choice): Option => ({
    label: oneLine(label),
    style: { color: style === "danger" ? "red" : undefined },
    choose: () => react({ choice }, "Answered."),
  }));
  if (allowsText) options.push({ label: "Write an answer…", style: { color: "cyan" }, choose: write });

  const card = { title, body: questionBody(request), decline: () => react({ declines: true }, "Declined.") };
  if (!approveVia) {
    return { ...card, answer: choices.length > 0 ? () => screen.ask(picker(title, options)) : write };
  }
  const approve = (): Promise<void> => Promise.try(react, { choice: 0 }, "Approved.");
  return { ...card, approval: { ways: () => Promise.resolve(approveVia), approve } };
}

function approvalCard(screen: ScreenContext, { id }: Approval, done: (words: string) => void): Card {
  const { journal, environment } = screen;
  function decline(): void {
    denyApproval(journal, id, actorOf(screen.services()));
    done("Declined. Nothing ran.");
  }
  async function approve(): Promise<void> {
    screen.config.checkCanSend();
    const thread = await approveAndSend(id, { name: PERSON, via: "terminal" }, screen.services());
    screen.open(threadPage(screen, thread));
    screen.say("Approved.");
  }
  try {
    checkIsPerson(environment.variables, "read a whole request");
    const prepared = readPrepared(journal, id);
    const ways = async (): Promise<readonly ApprovalWay[]> =>
      (await loadHumanSettings(environment)).approveVia;
    const body = [BLANK, ...exactly(wholeText(prepared))];
    return { title: prepared.preview.title, body, approval: { ways, approve }, decline };
  } catch (error) {
    if (!(error instanceof HailError)) throw error;
    return { title: "This cannot be approved", body: [BLANK, ...prose(error.message)], decline };
  }
}

export function decisionPage(screen: ScreenContext, decision: PendingDecision): Page {
  const { id, deadline } = decision;
  const isOpen = (): boolean => whatWaits(screen.journal).some((other) => other.id === id);
  let wasReadToEnd = false;
  let isClosed = false;

  function done(words: string): void {
    screen.close(page);
    screen.say(words);
  }
  const { title, body, approval, answer, decline } = "question" in decision
    ? questionCard(screen, decision.question, done)
    : approvalCard(screen, decision.approval, done);
  const top = [
    ...prose(title, { bold: true, color: "yellow" }),
    ...deadline ? [fact("Until", stamp(deadline, screen.journal.clock.now()))] : [],
  ];

  const approving = approval && (async ({ isInBurst }): Promise<void> => {
    checkIsPerson(screen.environment.variables, "approve a request");
    if (isInBurst) return screen.say("That y came with other keys. To approve, press it alone.");
    if (!wasReadToEnd) return screen.say("Read the request to its end, then press y again.");
    if (!await screen.canApproveHere(await approval.ways())) {
      const message = "this terminal cannot approve. approve_via under [human] must allow that.";
      throw new HailError("refused", message);
    }
    // Keys that came meanwhile may have put another request on the screen.
    if (!isClosed) screen.ask(confirmation(title, approval.approve));
  }) satisfies Action["run"];

  const actions: Action[] = [
    ...approving ? [{ keys: ["y"], label: "approve", needsPage: true, run: approving }] : [],
    ...answer ? [{ keys: ["r", "i"], label: "answer", needsPage: true, run: answer }] : [],
    { keys: ["d"], label: "decline", run: decline },
  ];
  const page: Page = {
    key: id,
    title: `${answer ? "Question" : "Approval"} ${id}`,
    // The prompt takes rows from the page, and the request, which is last, must stay in view.
    follows: true,
    content: () => isOpen() ? [top, body] : [remark("This no longer waits for you.")],
    sawEnd: () => void (wasReadToEnd = true),
    close: () => void (isClosed = true),
    actions: () => isOpen() ? actions : [],
  };
  return page;
}

const DIGITS = 4;

/**
 * Takes a yes only as a number that is drawn now. Keys that were typed ahead, pasted or meant for another window
 * cannot hold it, as they could hold a word.
 */
function confirmation(title: string, approve: () => Promise<void>): Prompt {
  const code = Array.from(crypto.getRandomValues(new Uint32Array(DIGITS)), (n) => n % 10).join("");
  let typed = "";
  function refuse(): never {
    const message = "that was not the number, so nothing was approved. To try again, press y.";
    throw new HailError("refused", message);
  }
  return {
    mode: "CONFIRM",
    title,
    hints: [["enter", "approve"], ["esc", "back"]],
    lines({ columns }) {
      const request = [{ text: "To approve, type " }, { text: code, bold: true, color: "yellow" as const }];
      return wrap({ spans: [...request, { text: `: ${typed}` }, { text: " ", inverse: true }] }, columns);
    },
    take({ name }) {
      if (name === "enter") return typed === code ? approve : refuse;
      if (name === "backspace") typed = typed.slice(0, -1);
      else if (name.length === 1 && typed.length <= DIGITS) typed += name;
    },
  };
}
