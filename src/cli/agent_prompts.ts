// Putting a running agent's prompts to the person, at the terminal that they asked from.

import { until } from "../base/async.ts";
import type { PersonsTerminal } from "../decisions/call_prompts.ts";
import { terminalGroups } from "../runner/controlling_terminal.ts";
import { openLockFile } from "../store/pending.ts";
import type { CliContext } from "./context.ts";
import { askHere, canConfirmHere } from "./typed_confirmation.ts";
import { MarkdownStream } from "./watching/markdown_stream.ts";
import { ADDED, FAILURE, styled } from "./watching/styles.ts";

/** Leaves the screen to `work`. */
export type Pause = <T>(work: () => Promise<T>) => Promise<T>;

export function personsTerminal(cli: CliContext, pause: Pause): PersonsTerminal {
  const { terminal } = cli;
  return {
    styleDiff: (quotation) =>
      terminal.hasStyles
        ? quotation.replace(/(?<=^> )[-+].*/gm, (line) => styled(line, [line[0] === "+" ? ADDED : FAILURE]))
        : quotation,
    renderMarkdown(text) {
      if (!terminal.hasStyles) return text;
      const markdown = new MarkdownStream(() => terminal.columns);
      return markdown.push(text) + markdown.flush();
    },
    canAsk: () => canConfirmHere(cli.environment.variables),
    async ask(text, question, parse, signal) {
      // The hails of one job, as under `xargs -P`, take turns, so that a yes for one is never read by another.
      const [group] = await terminalGroups();
      const lock = openLockFile(cli.journal(), `terminal-${group}`);
      try {
        if (!await until(() => lock.tryLockSync(true) || undefined, signal)) return undefined;
        return await pause(() => askHere(`\n${text}\n`, question, parse, signal));
      } finally {
        lock.close();
      }
    },
  };
}
