import type { AskRequest } from "../calls/request.ts";
import { absolutePath } from "../config/environment.ts";
import { statOrNothing } from "../config/files.ts";
import { HailError } from "../errors.ts";
import type { Session } from "./session.ts";
import { STDIN } from "./stdin.ts";
import type { Terminal } from "./terminal.ts";

/** The words as one message. Stdin is read only when there are none, since it may never close. */
export async function messageFrom(words: readonly string[], terminal: Terminal): Promise<string> {
  if (words.length > 0 && words.join(" ") !== "-") return words.join(" ");
  if (words.length === 0 && terminal.isInputTerminal) {
    throw new HailError(
      "usage",
      'there is no message. Give one in quotes, or pipe it in: hail <agent> "message"',
    );
  }
  return await terminal.readInput();
}

/** Only at a terminal: scripts and agents often leave stdin an idle pipe. */
async function warnOfUnreadInput({ terminal, warn }: Session): Promise<void> {
  if (terminal.isInputTerminal || !terminal.isErrorTerminal) return;
  const input = (await import("node:fs")).fstatSync(0);
  if (input.isFIFO() || input.isFile()) {
    warn("stdin is not sent beside a message. To send it, add --context -");
  }
}

export async function messageAndContext(
  session: Session,
  words: readonly string[],
  files: readonly string[] = [],
): Promise<Pick<AskRequest, "message" | "context">> {
  const names = files.map((name) => name === "/dev/stdin" ? "-" : name);
  const isContextPiped = names.includes("-");
  const isMessagePiped = ["", "-"].includes(words.join(" "));
  if (isContextPiped && isMessagePiped) {
    throw new HailError(
      "usage",
      'stdin is the context, so give the message in quotes: --context - "review this"',
    );
  }
  if (
    names.length > 0 && words.length > 1 &&
    statOrNothing(absolutePath(words[0]!, session.environment))?.isFile
  ) {
    session.warn(`${words[0]} is taken as a word of the message. Each file needs its own --context.`);
  }
  if (!isContextPiped && !isMessagePiped) await warnOfUnreadInput(session);
  const context = names.length === 0 ? undefined : await (await import("../calls/context.ts")).readContext(
    names,
    await session.services(),
    STDIN,
  );
  return { message: await messageFrom(words, session.terminal), context };
}
