import { HailError, messageOf, usageError } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { requireText } from "../../base/text/encoding.ts";
import { withUnixLineEnds } from "../../base/text/plain_text.ts";
import { absolutePath, type Environment } from "../../config/environment.ts";
import { TRANSPORTS } from "../../config/human.ts";
import { readUpload } from "../../decisions/attachments.ts";
import { readChoices } from "../../decisions/choices.ts";
import {
  type DatedOutcome,
  type HeldQuestion,
  openQuestion,
  type QuestionDraft,
} from "../../decisions/open_question.ts";
import { answerText, withoutAnswer } from "../../store/question_outcome.ts";
import { flag, type FlagsOf } from "../command.ts";
import type { CliContext } from "../context.ts";
import { stdinIfAny } from "../message_input.ts";
import {
  CHANNEL_FLAG,
  choicesFlag,
  commaListFlag,
  defineVerb,
  durationFlag,
  HUMAN_EXIT,
  humanServices,
  OUTPUT_FLAGS,
  printJson,
  wantsJson,
} from "./verb.ts";

const MESSAGE_FLAGS = {
  title: { ...flag.text("text", "A one-line summary"), short: "t" },
  message: { ...flag.text("text", "The body, in Markdown. - reads stdin"), short: "m" },
  messageFile: flag.text("path", "Read the body from a file"),
  attach: { ...flag.list("path", "An image or document"), short: "a" },
  transport: choicesFlag("names", "telegram, discord, ntfy, page, local or all", [...TRANSPORTS, "all"]),
  channel: CHANNEL_FLAG,
  agent: flag.text("label", "The asker's name, as the person sees it"),
  thread: flag.text("thread", "The thread that it belongs to"),
};

const QUESTION_FLAGS = {
  ...MESSAGE_FLAGS,
  choice: { ...commaListFlag("id=Label", "A choice. Repeat it, or write a,b"), short: "c" },
  primary: commaListFlag("ids", "Show these choices as the affirmative ones"),
  danger: commaListFlag("ids", "Show these choices as destructive"),
  free: flag.switch("Allow a typed answer. --free=false forces a choice"),
  timeout: durationFlag("How long to wait, as in 15m. 0 waits for ever"),
  default: flag.text("text", "Print this and exit 0 if the time runs out"),
  ...OUTPUT_FLAGS,
};

type QuestionFlags = FlagsOf<typeof QUESTION_FLAGS>;
type Kind = QuestionDraft["kind"];

const TITLE_HINT = "Give a title with -t, and a body with -m.";

/** More than the longest body, at four bytes a character. */
const MAX_BODY_BYTES = 1_000_000;
/** How long a pipe may be silent before a question that has a title goes without a body. */
const SILENT_PIPE_MS = 1500;

function readBodyFile(path: string): Uint8Array {
  try {
    if ((statOrNothing(path)?.size ?? 0) > MAX_BODY_BYTES) throw new Error("it is too large for a message");
    return Deno.readFileSync(path);
  } catch (cause) {
    const message = `cannot read ${path}: ${messageOf(cause)}. Correct --message-file, or attach the file.`;
    throw usageError(message, { cause });
  }
}

async function readBody({ terminal, environment, warn }: CliContext, flags: QuestionFlags): Promise<string> {
  const { messageFile: file, message } = flags;
  if (file && file !== "-") return requireText(readBodyFile(absolutePath(file, environment)), file);
  if (file === "-" || message === "-") return await terminal.readInput(MAX_BODY_BYTES);
  if (message !== undefined || terminal.isInputTerminal) return message ?? "";
  const silentMs = flags.title ? SILENT_PIPE_MS : 10 * SILENT_PIPE_MS;
  const piped = await stdinIfAny(terminal, silentMs, MAX_BODY_BYTES);
  if (piped === undefined) warn("stdin is open but silent, so there is no body. To wait for one, give -m -");
  return piped ?? "";
}

/** A path with a comma in it is one file, if there is such a file. */
function attachedPaths({ attach = [] }: QuestionFlags, environment: Environment): string[] {
  const absolute = (path: string): string => absolutePath(path, environment);
  return attach.flatMap((given) => statOrNothing(absolute(given)) ? given : given.split(",")).map(absolute);
}

async function readDraft(kind: Kind, cli: CliContext, flags: QuestionFlags): Promise<QuestionDraft> {
  return {
    kind,
    title: flags.title ?? "",
    choices: readChoices(flags.choice ?? [], flags.primary ?? [], flags.danger ?? []),
    allowsText: kind === "question" && (flags.free ?? true),
    uploads: attachedPaths(flags, cli.environment).map(readUpload),
    timeoutSeconds: flags.timeout,
    transports: flags.transport ?? [],
    channel: flags.channel?.at(-1),
    label: flags.agent,
    thread: flags.thread,
    body: withUnixLineEnds(await readBody(cli, flags)).trimEnd(),
  };
}

/** Asks, and has `present` show the outcome before anything is tidied away. */
export async function asking(
  draft: QuestionDraft,
  cli: CliContext,
  present: (ended: DatedOutcome, held: HeldQuestion) => number | void,
  isVerbose = false,
): Promise<number | void> {
  const services = await humanServices(cli);
  return await cli.interruptible(async (signal) => {
    const held = await openQuestion(draft, services, signal);
    try {
      const isAnsweredHere = draft.kind === "question" && held.request.transports.includes("local");
      if (isVerbose || (isAnsweredHere && !cli.isQuiet)) {
        const how = isAnsweredHere ? ' The person answers it with "hail human answer".' : "";
        cli.terminal.remark(`${draft.kind} ${held.id} is in thread ${held.thread}.${how}`);
      }
      const ended = await held.outcome;
      if (ended.status === "failed") {
        throw new HailError("other", `the ${draft.kind} failed: ${ended.reason}`);
      }
      return present(ended, held);
    } finally {
      await held.release();
    }
  });
}

function answerJson({ id, request }: HeldQuestion, ended: DatedOutcome, fallback?: string): object {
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

export const askCommand = defineVerb({
  synopsis: "ask",
  brief: "Ask the person, and wait for the answer",
  access: "work",
  needs: "daemon",
  footnote: "Exit codes: 0 answered, 1 error, 2 usage, 3 timeout, 4 declined or withdrawn,\n" +
    "5 ask in your own interface, 6 the person is unavailable.\nOnly an answer can approve anything.",
  extraWordHint: TITLE_HINT,
  flags: QUESTION_FLAGS,
  async run(cli, flags) {
    const { terminal } = cli;
    const [isJson, fallback] = [wantsJson(flags), flags.default];
    return await asking(await readDraft("question", cli, flags), cli, (ended, held) => {
      const isAnswered = ended.status === "answered";
      if (!isAnswered && (ended.status !== "timeout" || fallback === undefined)) {
        terminal.remark(withoutAnswer(ended, held.request));
        return ended.status === "timeout" ? HUMAN_EXIT.timeout : HUMAN_EXIT.canceled;
      }
      if (!isAnswered) cli.warn("nobody answered, so this is the default.");
      if (isJson) printJson(cli, answerJson(held, ended, fallback));
      else terminal.print(isAnswered ? answerText(ended, held.request) : fallback!);
    }, flags.verbose);
  },
});

export const notifyCommand = defineVerb({
  synopsis: "notify",
  brief: "Tell the person something",
  access: "work",
  needs: "daemon",
  extraWordHint: TITLE_HINT,
  flags: MESSAGE_FLAGS,
  async run(cli, flags) {
    return await asking(await readDraft("notice", cli, flags), cli, ({ status, reason }) => {
      if (status !== "delivered") throw new HailError("interrupted", `the notice was withdrawn: ${reason}`);
    }, flags.verbose);
  },
});

/** Ten attachments of the largest size, in base64, each exact and masked. */
const MAX_REQUEST_BYTES = 284_000_000;

export const relayCommand = defineVerb({
  synopsis: "relay",
  brief: "Take another machine's questions, over SSH",
  access: "all",
  needs: "daemon",
  async run(cli) {
    const { terminal } = cli;
    if (terminal.isInputTerminal) {
      throw usageError("another machine's hail runs this over SSH. Set host under [human] there.");
    }
    const input = await terminal.readInput(MAX_REQUEST_BYTES);
    const { relay } = await import("../../decisions/relay/server.ts");
    const response = await cli.interruptible((signal) => relay(input, () => humanServices(cli), signal));
    const { RESPONSE_MARK } = await import("../../decisions/relay/protocol.ts");
    terminal.write(`\n${RESPONSE_MARK}${JSON.stringify(response)}\n`);
  },
});
