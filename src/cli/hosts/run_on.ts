// `--on HOST`: the command line is read and checked here, and runs there.

import { plainText, withoutEscapes } from "../../base/text/plain_text.ts";
import { shellQuote } from "../../base/text/shell_quote.ts";
import { checkHost, runOnHost } from "../../calls/hosts/other_hail.ts";
import type { RelayFrame } from "../../calls/hosts/protocol.ts";
import { RELAYED_COMMANDS } from "../../calls/hosts/relayed_commands.ts";
import type { CliContext } from "../context.ts";
import { messageFrom } from "../message_input.ts";
import type { ScannedArguments } from "../parse.ts";

/** A command with an id, as hail's remarks suggest one. */
const SUGGESTION = /\bhail ([a-z]+) [kt]-[\da-f]{8}\b/g;

/** The arguments without `--on`, spelled so that no word or value can be taken for a flag. */
function farArguments({ name, given, words }: ScannedArguments): string[] {
  const flags = given.flatMap(({ flag, text, following }) =>
    !flag || following || flag.name === "--on" ? [] : flag.value ? `${flag.name}=${text}` : flag.name
  );
  return [name, ...flags, "--", ...words];
}

/** Resolves to the far side's exit code. */
export async function runOn(
  cli: CliContext,
  host: string,
  scanned: ScannedArguments,
): Promise<number> {
  const { terminal } = cli;
  const services = await cli.services();
  checkHost(host, services);
  const message = scanned.words.slice(1);
  const readsInput = scanned.command.takesMessage && (message.length === 0 || message.join(" ") === "-");
  const request = {
    args: farArguments(scanned),
    input: readsInput ? await messageFrom(message, terminal) : undefined,
    columns: terminal.isOutputTerminal ? terminal.columns : undefined,
  };
  const unread = new AbortController();
  const withHost = (suggestion: string, name: string): string =>
    RELAYED_COMMANDS.has(name) ? `${suggestion} --on ${shellQuote(host)}` : suggestion;
  // A patch in a pipe must be exact, as it is without --on.
  const forPipe = scanned.name === "diff" ? String : withoutEscapes;
  function onFrame({ stdout, stderr }: RelayFrame): void {
    if (stdout) terminal.write(terminal.isOutputTerminal ? plainText(stdout) : forPipe(stdout));
    if (stderr) terminal.writeError(plainText(stderr).replace(SUGGESTION, withHost));
    if (terminal.isOutputClosed) unread.abort();
  }
  try {
    return await cli.interruptible(async (interrupt) => {
      const signal = AbortSignal.any([interrupt, unread.signal]);
      return (await runOnHost(host, request, services, { signal, onFrame })).code;
    });
  } catch (error) {
    if (unread.signal.aborted) return 0;
    throw error;
  }
}
