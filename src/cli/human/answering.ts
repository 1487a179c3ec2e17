import { HailError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { formatDuration } from "../../base/text/times.ts";
import { plainText } from "../../base/text/plain_text.ts";
import { agentSign, checkIsPerson } from "../../core/person_check.ts";
import { answerable, answerQuestion, withdrawQuestion } from "../../decisions/answering.ts";
import { typeOf } from "../../decisions/attachments.ts";
import { loginName } from "../../decisions/login_name.ts";
import { attachmentPath, exactRequest } from "../../decisions/question_files.ts";
import {
  closeStaleQuestions,
  openQuestions,
  type Question,
  readQuestion,
  sweepQuestionFiles,
} from "../../decisions/questions.ts";
import { headingOf, originLine } from "../../decisions/request.ts";
import type { Reaction } from "../../messengers/messenger.ts";
import { completeId } from "../../store/ids.ts";
import { columns } from "../columns.ts";
import type { Session } from "../session.ts";
import { PLATFORM_REMARK } from "../typed_confirmation.ts";
import { printJson } from "./context.ts";
import type { Arguments } from "./flags.ts";

/** The person gets them exact, and an agent masked. */
function waitingQuestions(session: Session): Question[] {
  const journal = session.journal();
  closeStaleQuestions(journal);
  sweepQuestionFiles(journal);
  return openQuestions(journal).map((question) => ({
    ...question,
    request: (!agentSign(session.environment.variables) && exactRequest(journal, question.id)) ||
      question.request,
  }));
}

function pendingJson({ id, request, created, thread }: Question): object {
  const unlessEmpty = <T>(list: readonly T[]): readonly T[] | undefined => list.length > 0 ? list : undefined;
  return {
    id,
    title: request.title,
    body: request.body,
    choices: unlessEmpty(request.choices),
    allow_free_text: request.allowsText,
    attachments: unlessEmpty(request.attachments.map(({ path, filename, size }) => {
      const { kind, mediaType } = typeOf(filename);
      return { path, filename, kind, media_type: mediaType, size };
    })),
    timeout: Math.round(request.timeoutSeconds * 1e9),
    transports: unlessEmpty(request.transports),
    origin: request.origin,
    created_at: new Date(created * 1000).toISOString(),
    thread,
  };
}

export function pending(session: Session, args: Arguments): void {
  const questions = waitingQuestions(session);
  if (args.isJson) return printJson(session, questions.map(pendingJson));
  if (questions.length === 0) return session.terminal.print("no pending questions");
  const rows = [
    ["ID", "AGE", "ORIGIN", "CHOICES", "TITLE"],
    ...questions.map(({ id, created, request }) => [
      id,
      formatDuration(Math.max(0, Math.floor(session.environment.clock.now() - created))),
      originLine({ ...request.origin, cwd: undefined }),
      String(request.choices.length),
      excerpt(plainText(headingOf(request)), 60),
    ]),
  ];
  session.terminal.print(columns(rows));
}

function reactionIn(args: Arguments, { request: { choices } }: Question): Reaction {
  const [id, text] = [args.text("choice"), args.text("text")];
  if (id === undefined) return text === undefined ? { declines: true } : { text };
  const choice = choices.findIndex((at) => at.id === id.normalize("NFC"));
  if (choice >= 0) return { choice };
  const next = choices.length > 0 ? `The ids are: ${choices.map((at) => at.id).join(", ")}.` : "Use --text.";
  throw new HailError("usage", `"${excerpt(id, 40)}" is not a choice of this question. ${next}`);
}

/** Throws unless the person types their yes on the controlling terminal. */
async function confirmApproval(session: Session, { id, request }: Question): Promise<void> {
  const { canApproveHere, confirmHere } = await import("../typed_confirmation.ts");
  if (!await canApproveHere(request.approveVia ?? [], session.environment.variables)) {
    throw new HailError(
      "refused",
      "this is an approval. It needs a yes typed on a terminal, and approve_via under [human] must allow that." +
        PLATFORM_REMARK,
    );
  }
  const [whole] = request.attachments.map((_, i) =>
    Deno.readTextFileSync(attachmentPath(session.journal(), id, i))
  );
  const text = plainText(whole ?? request.body);
  if (await session.interruptible((signal) => confirmHere(text, plainText(request.title), signal))) return;
  throw new HailError(
    "refused",
    "nothing was approved, and the question stays open. To end it, use --decline.",
  );
}

export async function answer(session: Session, args: Arguments): Promise<void> {
  const { environment: { variables }, terminal } = session;
  checkIsPerson(variables, "answer a question");
  const [given] = args.words;
  const ways =
    [args.text("choice") !== undefined, args.text("text") !== undefined, args.isOn("decline")].filter(Boolean)
      .length;
  if (ways > 1 || (ways === 1 ? given === undefined : !terminal.isInteractive)) {
    throw new HailError(
      "usage",
      "give a question's id and one of --choice, --text and --decline. On a terminal, give nothing, and pick.",
    );
  }
  const waiting = waitingQuestions(session).filter(({ request }) => !request.relayHost);
  if (given === undefined && waiting.length === 0) return terminal.print("no pending questions");
  const picker = ways === 0 ? await import("./picker.ts") : undefined;
  const id = given === undefined
    ? await picker!.pickQuestion(waiting)
    : completeId(session.journal(), "question", given);
  const question = waiting.find((at) => at.id === id) ?? answerable(session.journal(), id);
  if (typeof question === "string") throw new HailError("not_found", `${question} See: hail human pending`);

  const reaction = picker ? await picker.pickReaction(question) : reactionIn(args, question);
  if (!("declines" in reaction) && question.request.approveVia) await confirmApproval(session, question);
  const objection = answerQuestion(session.journal(), id, reaction, {
    transport: "cli",
    username: loginName(),
  });
  if (objection) throw new HailError("refused", objection);
  if (terminal.isOutputTerminal) terminal.print("declines" in reaction ? "Declined." : "Answered.");
}

export async function cancel(session: Session, args: Arguments): Promise<void> {
  const [given] = args.words;
  if (given === undefined) throw new HailError("usage", "give the question's id. See: hail human pending");
  const journal = session.journal();
  const id = completeId(journal, "question", given);
  await session.checkMayEnd(readQuestion(journal, id)?.sender ?? session.caller, `question ${id}`);
  withdrawQuestion(journal, id, args.text("reason") || undefined);
}
