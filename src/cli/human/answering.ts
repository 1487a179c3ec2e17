import { until } from "../../base/async.ts";
import { HailError, usageError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { plainText } from "../../base/text/plain_text.ts";
import { formatDuration } from "../../base/text/times.ts";
import { agentSign, checkIsPerson } from "../../core/origin.ts";
import { answer, answerable, personAtTerminal, withdrawQuestion } from "../../decisions/answering.ts";
import { typeOf } from "../../decisions/attachments.ts";
import { attachmentPath, exactRequest } from "../../decisions/question_files.ts";
import { headingOf, originLine } from "../../decisions/request.ts";
import type { Reaction } from "../../messengers/messenger.ts";
import { completeId } from "../../store/ids.ts";
import { openQuestions, type Question, readQuestion } from "../../store/questions.ts";
import { flag, type FlagsOf, optionalWord } from "../command.ts";
import type { CliContext } from "../context.ts";
import { columns } from "../listing.ts";
import { canApproveHere, confirmHere, PLATFORM_REMARK } from "../typed_confirmation.ts";
import { defineVerb, OUTPUT_FLAGS, printJson, wantsJson } from "./verb.ts";

const ANSWER_FLAGS = {
  choice: { ...flag.text("id", "The choice that you take, by its id or its label"), short: "c" },
  text: flag.text("text", "A typed answer"),
  decline: flag.switch("Refuse to answer"),
};

/** The open questions, exact for the person and masked for an agent. */
function waitingQuestions(cli: CliContext): Question[] {
  const journal = cli.journal();
  const questions = openQuestions(journal);
  if (agentSign(cli.environment.variables)) return questions;
  return questions.map((each) => ({ ...each, request: exactRequest(journal, each.id) ?? each.request }));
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

export const pendingCommand = defineVerb({
  synopsis: "pending",
  brief: "List the open questions",
  access: "read",
  needs: "files",
  flags: OUTPUT_FLAGS,
  run(cli, flags) {
    const questions = waitingQuestions(cli);
    if (wantsJson(flags)) return printJson(cli, questions.map(pendingJson));
    if (questions.length === 0) return cli.terminal.print("no pending questions");
    const rows = questions.map(({ id, created, request }) => [
      id,
      formatDuration(Math.max(0, Math.floor(cli.environment.clock.now() - created))),
      originLine({ ...request.origin, cwd: undefined }),
      String(request.choices.length),
      excerpt(plainText(headingOf(request)), 60),
    ]);
    cli.terminal.print(columns([["ID", "AGE", "ORIGIN", "CHOICES", "TITLE"], ...rows]));
  },
});

function reactionIn(flags: FlagsOf<typeof ANSWER_FLAGS>, { request: { choices } }: Question): Reaction {
  const { choice: id, text } = flags;
  if (id === undefined) return text === undefined ? { declines: true } : { text };
  const choice = choices.findIndex((at) => at.id === id.normalize("NFC"));
  if (choice >= 0) return { choice };
  const labelled = choices.filter(({ label }) => label.toLowerCase() === id.normalize("NFC").toLowerCase());
  if (labelled.length === 1) return { choice: choices.indexOf(labelled[0]!) };
  const next = choices.length > 0 ? `The ids are: ${choices.map((at) => at.id).join(", ")}.` : "Use --text.";
  throw usageError(
    `"${excerpt(id, 40)}" is not a choice of this question. ${next} To refuse, use --decline.`,
  );
}

/** Runs `ask`, whose signal aborts if the question is answered elsewhere or ends. Then this throws, and says which. */
async function whileOpen<T>(
  cli: CliContext,
  id: string,
  ask: (closed: AbortSignal) => Promise<T>,
): Promise<T> {
  const over = new AbortController();
  const look = (): string | undefined => {
    const question = answerable(cli.journal(), id);
    return typeof question === "string" ? question : undefined;
  };
  const whyClosed = until(look, over.signal).finally(() => over.abort());
  const [asked, closed] = await Promise.allSettled([ask(over.signal).finally(() => over.abort()), whyClosed]);
  if (closed.status === "rejected") throw closed.reason;
  if (closed.value !== undefined) throw new HailError("refused", closed.value);
  if (asked.status === "rejected") throw asked.reason;
  return asked.value;
}

/** Throws unless the person types their yes on the controlling terminal. */
async function confirmApproval(
  cli: CliContext,
  { id, request }: Question,
  closed: AbortSignal,
): Promise<void> {
  if (!await canApproveHere(request.approveVia ?? [], cli.environment.variables)) {
    throw new HailError(
      "refused",
      "this is an approval. It needs a yes typed on a terminal, and approve_via under [human] must allow that." +
        PLATFORM_REMARK,
    );
  }
  const [whole] = request.attachments.map((_, i) =>
    Deno.readTextFileSync(attachmentPath(cli.journal(), id, i))
  );
  const text = plainText(whole ?? request.body);
  const title = plainText(request.title);
  if (await cli.interruptible((signal) => confirmHere(text, title, AbortSignal.any([signal, closed])))) {
    return;
  }
  throw new HailError(
    "refused",
    "nothing was approved, and the question stays open. To end it, use --decline.",
  );
}

export const answerCommand = defineVerb({
  synopsis: "answer [id]",
  brief: "Answer a question here. With no id, pick one",
  access: "none",
  needs: "programs",
  words: optionalWord("id"),
  extraWordHint: "Give the answer with --choice or --text.",
  flags: ANSWER_FLAGS,
  async run(cli, flags, given?: string) {
    const { environment: { variables }, terminal } = cli;
    checkIsPerson(variables, "answer a question");
    const ways = [flags.choice !== undefined, flags.text !== undefined, flags.decline].filter(Boolean).length;
    if (ways > 1 || (ways === 1 ? given === undefined : !terminal.isInteractive)) {
      throw usageError(
        "give a question's id and one of --choice, --text and --decline. On a terminal, give nothing, and pick.",
      );
    }
    const waiting = waitingQuestions(cli).filter(({ request }) => !request.relayHost);
    if (given === undefined && waiting.length === 0) return terminal.print("no pending questions");
    const picker = ways === 0 ? await import("./picker.ts") : undefined;
    const id = given === undefined
      ? await picker!.pickQuestion(waiting)
      : completeId(cli.journal(), "question", given);
    const question = waiting.find((at) => at.id === id) ?? answerable(cli.journal(), id);
    if (typeof question === "string") throw new HailError("not_found", `${question} See: hail human pending`);

    const reaction = picker
      ? await whileOpen(cli, id, (closed) => picker.pickReaction(question, closed))
      : reactionIn(flags, question);
    if (!("declines" in reaction) && question.request.approveVia) {
      await whileOpen(cli, id, (closed) => confirmApproval(cli, question, closed));
    }
    const objection = answer(cli.journal(), id, reaction, personAtTerminal());
    if (objection) throw new HailError("refused", objection);
    if (terminal.isOutputTerminal) terminal.print("declines" in reaction ? "Declined." : "Answered.");
  },
});

export const cancelCommand = defineVerb({
  synopsis: "cancel <id>",
  brief: "Withdraw a question",
  access: "work",
  needs: "files",
  words: optionalWord("id"),
  flags: { reason: flag.text("text", "Why, for the person and the thread") },
  async run(cli, flags, given?: string) {
    if (given === undefined) throw usageError("give the question's id. See: hail human pending");
    const journal = cli.journal();
    const id = completeId(journal, "question", given);
    await cli.checkMayEnd(readQuestion(journal, id)?.sender ?? cli.caller, `question ${id}`);
    withdrawQuestion(journal, id, flags.reason || undefined);
  },
});
