/**
 * hail asks AI agents, on this machine or over SSH, and asks the person on their phone. Run this module to use
 * the command line. Import it to make the same calls, with the same agents file, guards and journal.
 *
 * Every function rejects with a {@link HailError}, whose `kind` says what to do next.
 *
 * @module
 */

import type * as Public from "./src/library/types.ts";

export { type ErrorKind, EXIT_CODES, HailError } from "./src/base/errors.ts";
export type * from "./src/library/types.ts";

/**
 * Asks an agent, and resolves to its reply.
 *
 * @example
 * ```ts
 * import { ask } from "@hail/cli";
 *
 * const first = await ask("claude", "Why does this test fail?", { mode: "advice" });
 * const next = await ask("claude", "What would fix it?", { mode: "advice", thread: first.thread });
 * console.log(next.reply);
 * ```
 */
export async function ask(
  agent: string,
  message: string,
  options: Public.AskOptions = {},
): Promise<Public.Reply> {
  return await (await import("./src/library/agents.ts")).ask(Deno.env.toObject(), agent, message, options);
}

/**
 * Asks 2 to 6 agents at once. A member that fails has `ok: false`, and costs none of the other answers.
 *
 * @example
 * ```ts
 * import { council } from "@hail/cli";
 *
 * const { answers } = await council(["claude", "codex"], "Postgres or SQLite?");
 * for (const { agent, reply } of answers) console.log(`${agent}: ${reply}`);
 * ```
 */
export async function council(
  agents: readonly string[],
  question: string,
  options: Public.CouncilOptions = {},
): Promise<Public.CouncilResult> {
  return await (await import("./src/library/agents.ts")).council(
    Deno.env.toObject(),
    agents,
    question,
    options,
  );
}

/**
 * Starts an ask in the background, where it outlives this process.
 *
 * @example
 * ```ts
 * import { send, wait } from "@hail/cli";
 *
 * const { id } = await send("codex", "Fix the nightly scraper", { ref: "scraper-1" });
 * const { status, reply } = await wait(id, { signal: AbortSignal.timeout(600_000) });
 * console.log(`${status}: ${reply}`);
 * ```
 */
export async function send(
  agent: string,
  message: string,
  options: Public.SendOptions = {},
): Promise<Public.SentTask> {
  return await (await import("./src/library/agents.ts")).send(Deno.env.toObject(), agent, message, options);
}

/** Resolves when the task from {@link send} has ended. Aborting ends the wait, and the task goes on. */
export async function wait(id: string, options: Public.CommonOptions = {}): Promise<Public.EndedTask> {
  return await (await import("./src/library/agents.ts")).wait(Deno.env.toObject(), id, options);
}

/**
 * Asks the person, and resolves only if they answer. Silence rejects as `temporary`, and declining as `refused`.
 *
 * @example
 * ```ts
 * import { askPerson } from "@hail/cli";
 *
 * const { choice } = await askPerson("Deploy now?", { choices: ["yes=Deploy", "no=Wait"], free: false });
 * console.log(choice === "yes" ? "Deploying." : "Waiting.");
 * ```
 */
export async function askPerson(
  title: string,
  options: Public.QuestionOptions = {},
): Promise<Public.PersonAnswer> {
  return await (await import("./src/library/person.ts")).askPerson(Deno.env.toObject(), title, options);
}

if (import.meta.main) {
  const { main, thisProcess } = await import("./src/cli/main.ts");
  Deno.exit(await main(Deno.args, thisProcess(Deno.env.toObject())));
}
