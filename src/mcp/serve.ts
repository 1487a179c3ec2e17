import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { orAfter, settlesBefore, settlesWithin, until } from "../base/async.ts";
import { HailError, usageError } from "../base/errors.ts";
import { didYouMean } from "../base/text/likely_name.ts";
import { cancelAbandoned } from "./cancel_work.ts";
import { createServer, type Hosting } from "./server.ts";
import { StdioTransport } from "./stdio.ts";
import type { Tool, ToolSet } from "./tool.ts";
import { TOOLS } from "./tools.ts";
import { UnreadResults } from "./unread_results.ts";

/** How long the last answers may take to be written, in case the client no longer reads. */
export const FLUSH_SECONDS = 2;

/** The tools of the sets in a list with commas. Throws a `usage` error for a name that is none. */
export async function toolsIn(list: string): Promise<Tool[]> {
  const sets = list.split(",").map((name) => name.trim());
  const known = ["default", "all", "missions", ...new Set(TOOLS.flatMap((tool) => tool.sets))];
  const unknown = sets.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const hint = didYouMean(unknown, known) || ` Choose from: ${known.join(", ")}.`;
    throw usageError(`"${unknown}" is not a set of tools.${hint}`);
  }
  const isChosen = (set: ToolSet): boolean =>
    sets.includes(set) || sets.includes("all") || (sets.includes("default") && set !== "actions");
  const hasMissions = sets.includes("missions") || sets.includes("all");
  const missionTools = hasMissions ? (await import("./missions/tools.ts")).MISSION_TOOLS : [];
  return [...TOOLS.filter((tool) => tool.sets.some(isChosen)), ...missionTools];
}

/**
 * Serves on stdin and stdout until the client goes or `shutdown` aborts. The calls that have no task id then end.
 * Those that have one go on, unless `shutdown` aborts, and this resolves once all of them are recorded.
 */
export async function serve(tools: readonly Tool[], hosting: Hosting): Promise<void> {
  const { shutdown } = hosting;
  const disconnect = new AbortController();
  const host = hosting.hostUntil(disconnect.signal);
  const cancel = async (id: string | undefined): Promise<void> => {
    if (id) await cancelAbandoned(id, await host.services(), shutdown);
  };
  const transport = new StdioTransport(new UnreadResults((work) => host.stayFor(work.then(cancel))));
  const connection = serveStdio(() => createServer(tools, host), { transport });
  await settlesBefore(transport.clientGone, shutdown);
  disconnect.abort(shutdown.reason ?? new HailError("interrupted", "the MCP client went away."));
  await until(() => transport.isIdle || undefined, orAfter(shutdown, FLUSH_SECONDS));
  await hosting.finishWork();
  await connection.close();
  await settlesWithin(transport.flushed(), FLUSH_SECONDS * 1000);
}
