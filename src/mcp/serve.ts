import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Services } from "../calls/services.ts";
import { HailError } from "../errors.ts";
import { orAfter, pollFor, settlesBefore, settlesWithin } from "../runner/waiting.ts";
import { didYouMean } from "../text/likely_name.ts";
import { createServer, type Host } from "./server.ts";
import { StdioTransport } from "./stdio.ts";
import type { Tool } from "./tool.ts";
import { TOOLS } from "./tools.ts";

/** How long the last answers may take to be written, in case the client no longer reads. */
const LAST_WORDS_SECONDS = 2;

/** The tools of the named sets. Throws a `usage` error for a name that is none. */
export function toolsIn(sets: readonly string[]): Tool[] {
  const everything = ["default", "all"];
  const known = [...everything, ...new Set(TOOLS.flatMap((tool) => tool.sets))];
  const unknown = sets.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new HailError(
      "usage",
      `"${unknown}" is not a set of tools.${
        didYouMean(unknown, known) || ` Choose from: ${known.join(", ")}.`
      }`,
    );
  }
  return TOOLS.filter((tool) => [...everything, ...tool.sets].some((name) => sets.includes(name)));
}

/**
 * Serves on stdin and stdout until the client goes or `shutdown` aborts. The calls that have no task id then end.
 * Those that have one go on, unless `shutdown` aborts, and this resolves once all of them are recorded.
 */
export async function serve(
  tools: readonly Tool[],
  services: () => Promise<Services>,
  shutdown: AbortSignal,
): Promise<void> {
  const unfinished = new Set<Promise<unknown>>();
  const disconnect = new AbortController();
  const host: Host = {
    services,
    shutdown,
    disconnected: disconnect.signal,
    stayFor(work) {
      const forget = (): boolean => unfinished.delete(work);
      unfinished.add(work);
      work.then(forget, forget);
    },
  };
  const finishWork = async (): Promise<void> => {
    while (unfinished.size > 0) await Promise.allSettled(unfinished);
  };

  const transport = new StdioTransport();
  const connection = serveStdio(() => createServer(tools, host), { transport });
  await settlesBefore(transport.clientGone, shutdown);
  disconnect.abort(shutdown.reason ?? new HailError("interrupted", "the MCP client went away."));
  await pollFor(() => transport.isIdle || undefined, orAfter(shutdown, LAST_WORDS_SECONDS));
  await finishWork();
  await connection.close();
  await settlesWithin(transport.flushed(), LAST_WORDS_SECONDS * 1000);
}
