import { HailError, messageOf } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { withUnixLineEnds } from "../../base/text/plain_text.ts";
import { requireText } from "../../base/text/encoding.ts";
import { absolutePath, type Environment } from "../../config/environment.ts";
import { CHANNEL_POLICIES, TRANSPORTS } from "../../config/human.ts";
import { readUpload } from "../../decisions/attachments.ts";
import { readChoices } from "../../decisions/choices.ts";
import { type Draft, type Ended, pose, type Posed } from "../../decisions/open_question.ts";
import { answerText, withoutAnswer } from "../../decisions/question_outcome.ts";
import type { Session } from "../session.ts";
import { readStdinIfAny } from "../stdin.ts";
import { HUMAN_EXIT, humanServices, printJson } from "./context.ts";
import type { Arguments } from "./flags.ts";

/** More than the longest body, at four bytes a character. */
const MAX_BODY_BYTES = 1_000_000;
/** How long a pipe may be silent before a question that has a title goes without a body. */
const SILENT_PIPE_MS = 1500;

function readBodyFile(path: string): Uint8Array {
  try {
    if ((statOrNothing(path)?.size ?? 0) > MAX_BODY_BYTES) throw new Error("it is too large for a message");
    return Deno.readFileSync(path);
  } catch (cause) {
    throw new HailError(
      "usage",
      `cannot read ${path}: ${messageOf(cause)}. Correct --message-file, or attach the file.`,
      { cause },
    );
  }
}

async function readBody({ terminal, environment, warn }: Session, args: Arguments): Promise<string> {
  const [file, message] = [args.text("message-file"), args.text("message")];
  if (file && file !== "-") return requireText(readBodyFile(absolutePath(file, environment)), file);
  if (file === "-" || message === "-") return await terminal.readInput(MAX_BODY_BYTES);
  if (message !== undefined || terminal.isInputTerminal) return message ?? "";
  const piped = await readStdinIfAny(
    args.text("title") ? SILENT_PIPE_MS : 10 * SILENT_PIPE_MS,
    MAX_BODY_BYTES,
  );
  if (piped === undefined) warn("stdin is open but silent, so there is no body. To wait for one, give -m -");
  return piped ?? "";
}

/** A path with a comma in it is one file, if there is such a file. */
function attachedPaths(args: Arguments, environment: Environment): string[] {
  return args.all("attach").flatMap((given) =>
    statOrNothing(absolutePath(given, environment)) ? given : given.split(",")
  )
    .map((path) => absolutePath(path, environment));
}

async function readDraft(kind: Draft["kind"], session: Session, args: Arguments): Promise<Draft> {
  return {
    kind,
    title: args.text("title") ?? "",
    choices: readChoices(args.list("choice"), args.list("primary"), args.list("danger")),
    allowsText: kind === "question" && args.isOn("free", true),
    uploads: attachedPaths(args, session.environment).map(readUpload),
    timeoutSeconds: args.seconds("timeout"),
    transports: args.among("transport", [...TRANSPORTS, "all"]),
    channel: args.among("channel", CHANNEL_POLICIES).at(-1),
    label: args.text("agent"),
    thread: args.text("thread"),
    body: withUnixLineEnds(await readBody(session, args)).trimEnd(),
  };
}

/** Asks, and has `present` show the outcome before anything is tidied away. */
export async function asking(
  draft: Draft,
  session: Session,
  present: (ended: Ended, posed: Posed) => number | void,
  isVerbose = false,
): Promise<number | void> {
  const services = await humanServices(session);
  return await session.interruptible(async (signal) => {
    const posed = await pose(draft, services, signal);
    try {
      const isAnsweredHere = draft.kind === "question" && posed.request.transports.includes("local");
      if (isVerbose || (isAnsweredHere && !session.isQuiet)) {
        session.terminal.remark(
          `${draft.kind} ${posed.id} is in thread ${posed.thread}.${
            isAnsweredHere ? ' The person answers it with "hail human answer".' : ""
          }`,
        );
      }
      const ended = await posed.outcome;
      if (ended.status === "failed") {
        throw new HailError("other", `the ${draft.kind} failed: ${ended.reason}`);
      }
      return present(ended, posed);
    } finally {
      await posed.release();
    }
  });
}

function answerJson({ id, request }: Posed, ended: Ended, fallback: string | undefined): object {
  const choice = ended.choice === undefined ? undefined : request.choices[ended.choice];
  const isAnswered = ended.status === "answered";
  return {
    request_id: id,
    status: ended.status,
    choice_id: choice?.id,
    choice_label: choice?.label,
    text: isAnswered ? answerText(ended, request) : fallback,
    responder: ended.by ?? {},
    answered_at: isAnswered ? new Date(ended.at * 1000).toISOString() : "0001-01-01T00:00:00Z",
    reason: isAnswered ? undefined : `${ended.reason}; default used`,
  };
}

export async function ask(session: Session, args: Arguments): Promise<number | void> {
  const { terminal } = session;
  const [isJson, fallback] = [args.isJson, args.text("default")];
  return await asking(await readDraft("question", session, args), session, (ended, posed) => {
    const isAnswered = ended.status === "answered";
    if (!isAnswered && (ended.status !== "timeout" || fallback === undefined)) {
      terminal.remark(withoutAnswer(ended, posed.request));
      return ended.status === "timeout" ? HUMAN_EXIT.timeout : HUMAN_EXIT.canceled;
    }
    if (!isAnswered) session.warn("nobody answered, so this is the default.");
    if (isJson) printJson(session, answerJson(posed, ended, fallback));
    else terminal.print(isAnswered ? answerText(ended, posed.request) : fallback!);
  }, args.isOn("verbose"));
}

export async function notify(session: Session, args: Arguments): Promise<number | void> {
  return await asking(await readDraft("notice", session, args), session, ({ status, reason }) => {
    if (status !== "delivered") throw new HailError("interrupted", `the notice was withdrawn: ${reason}`);
  }, args.isOn("verbose"));
}
