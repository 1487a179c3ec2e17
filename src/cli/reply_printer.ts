import { quoteImitations } from "../base/text/quoting.ts";
import type { Terminal } from "./terminal.ts";

const HEADINGS = /== /;

/**
 * Prints the heading, if any, and returns what prints a whole reply below it: rendered on a terminal, and as written in
 * a pipe. A heading begins with `== `, and no line of the reply can pass for another.
 */
export async function replyPrinter(terminal: Terminal, heading?: string): Promise<Pick<Terminal, "print">> {
  const view = terminal.isOutputTerminal
    ? await (await import("./watching/work_view.ts")).WorkView.open(terminal)
    : undefined;
  if (heading === undefined) return view ?? terminal;
  terminal.print(heading);
  return {
    print: (reply) =>
      view ? view.printAmong(HEADINGS, reply) : terminal.print(quoteImitations(reply, HEADINGS)),
  };
}
