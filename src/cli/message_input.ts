import { HailError } from "../base/errors.ts";
import { statOrNothing } from "../base/files.ts";
import type { AskRequest, ContextFile } from "../calls/request.ts";
import { absolutePath } from "../config/environment.ts";
import type { CliContext } from "./context.ts";
import { namedStdin, stdinAsMessage, stdinBesideMessage } from "./stdin.ts";
import type { Terminal } from "./terminal.ts";

/** The words as one message. With none, or with `-` alone, it is stdin. */
export async function messageFrom(words: readonly string[], terminal: Terminal): Promise<string> {
  const message = words.join(" ");
  if (message === "-") return await namedStdin(terminal);
  if (words.length > 0) return message;
  if (terminal.isInputTerminal) {
    throw new HailError(
      "usage",
      'there is no message. Give one in quotes, or pipe it in: hail <agent> "message"',
    );
  }
  return await stdinAsMessage(terminal);
}

async function readFiles(names: readonly string[], cli: CliContext): Promise<ContextFile[]> {
  if (names.length === 0) return [];
  return await (await import("../calls/context.ts")).readContext(names, await cli.services());
}

/** Stdin beside words is context. It comes after the files, unless `--context -` gives it a place among them. */
export async function messageAndContext(
  cli: CliContext,
  words: readonly string[],
  files: readonly string[] = [],
): Promise<Pick<AskRequest, "message" | "context">> {
  const { terminal, environment, warn } = cli;
  const names = [...new Set(files.map((name) => name === "/dev/stdin" ? "-" : name))];
  const isStdinNamed = names.includes("-");
  const hasMessage = !["", "-"].includes(words.join(" "));
  if (isStdinNamed && !hasMessage) {
    throw new HailError(
      "usage",
      'stdin is the context, so give the message in quotes: --context - "review this"',
    );
  }
  if (names.length > 0 && words.length > 1 && statOrNothing(absolutePath(words[0]!, environment))?.isFile) {
    warn(`${words[0]} is taken as a word of the message. Each file needs its own --context.`);
  }
  // The files come first, so that a wrong name fails before any wait for stdin.
  const context = await readFiles(names.filter((name) => name !== "-"), cli);
  if (isStdinNamed) {
    const text = await namedStdin(terminal);
    if (text === "") warn("stdin is empty, so it adds no context.");
    context.splice(names.indexOf("-"), 0, { name: "stdin", text });
  } else if (hasMessage) {
    const text = await stdinBesideMessage(terminal, warn);
    if (text !== "") context.push({ name: "stdin", text });
  }
  return { message: await messageFrom(words, terminal), context: context.length > 0 ? context : undefined };
}
