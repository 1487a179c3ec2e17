// `--everywhere`: one reading from each host, all at once.

import type * as z from "zod/mini";
import { orAfter } from "../../base/async.ts";
import { HailError, partsOf } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { parseJson } from "../../base/text/json.ts";
import { plainText } from "../../base/text/plain_text.ts";
import { shellCommand, shellQuote } from "../../base/text/shell_quote.ts";
import type { Services } from "../../core/services.ts";
import { homeId } from "./home_id.ts";
import { NotDeployed, runOnHost } from "./other_hail.ts";
import type { HostHello, RelayFrame } from "./protocol.ts";

/** A host whose hail has not started by then counts as down. */
const GREETING_SECONDS = 5;
const ANSWER_SECONDS = 30;
const LONGEST_ANSWER = 32_000_000;

export interface HostRows<Row> extends HostHello {
  readonly host: string;
  readonly rows: readonly Row[];
}

export interface HostProblem {
  readonly host: string;
  /** One line, which names the host. */
  readonly problem: string;
  readonly next: string;
}

export interface HostQuery<Row> {
  /** A command line, to which --json is added. */
  readonly args: readonly [string, ...string[]];
  readonly row: z.ZodMiniType<Row>;
  readonly signal: AbortSignal;
  /** Without it, a host gets as long as ssh gives it. */
  readonly greetingSeconds?: number;
  /** An exit code besides 0 with which the command still prints its rows. */
  readonly alsoExits?: number;
}

/** The lines of JSON that the command prints there. */
export async function readHost<Row>(
  host: string,
  { args, row, signal, greetingSeconds, alsoExits }: HostQuery<Row>,
  services: Services,
): Promise<HostRows<Row>> {
  const said = { stdout: "", stderr: "" };
  const givingUp = new AbortController();
  const giveUp = (what: string): void => givingUp.abort(new HailError("temporary", `${host} ${what}.`));
  const silence = greetingSeconds &&
    setTimeout(giveUp, greetingSeconds * 1000, `did not answer within ${greetingSeconds} s`);
  function onFrame({ stdout = "", stderr = "" }: RelayFrame): void {
    clearTimeout(silence);
    if (said.stdout.length > LONGEST_ANSWER) return giveUp("printed too much");
    said.stdout += stdout;
    said.stderr = (said.stderr + stderr).slice(0, 2000);
  }
  const limit = orAfter(signal, ANSWER_SECONDS);
  const options = { signal: AbortSignal.any([limit, givingUp.signal]), onFrame };
  const { code, hello } = await runOnHost(host, { args: [...args, "--json"] }, services, options)
    .catch((error) => {
      if (!limit.aborted || signal.aborted) throw error;
      throw new HailError("temporary", `${host} did not finish within ${ANSWER_SECONDS} s.`);
    }).finally(() => clearTimeout(silence));
  if (code !== 0 && !(code === alsoExits && said.stdout)) {
    const failure = parseJson(said.stderr.trimEnd().split("\n").at(-1)!).value as { error?: unknown };
    throw new HailError("other", `${host}: ${plainText(String(failure?.error ?? `exit code ${code}`))}`);
  }
  const rows = said.stdout.split("\n").filter(Boolean).map((line) => {
    const parsed = row.safeParse(parseJson(line).value);
    if (parsed.success) return parsed.data;
    throw new NotDeployed(`the hail on ${host} is of another version than this one.`, host);
  });
  return { ...hello, host, rows };
}

/** Tells of each host as soon as it has answered or failed. One that is this machine, or was read under another name, is left out. */
export async function readHosts<Row>(
  hosts: readonly string[],
  query: Omit<HostQuery<Row>, "greetingSeconds">,
  services: Services,
  onHost: (answer: HostRows<Row> | HostProblem) => void | Promise<void>,
): Promise<void> {
  const homes = new Set([homeId(services.environment)]);
  const problemOf = (host: string, error: unknown): HostProblem =>
    error instanceof NotDeployed
      ? { host, problem: error.problem, next: `hail deploy ${shellQuote(host)}` }
      : {
        host,
        problem: excerpt(plainText(partsOf(error).problem), 300),
        next: shellCommand(["hail", query.args[0], "--on", host]),
      };
  await Promise.all(hosts.map(async (host) => {
    const answer = await readHost(host, { ...query, greetingSeconds: GREETING_SECONDS }, services)
      .catch((error) => problemOf(host, error));
    if (query.signal.aborted || ("home" in answer && homes.has(answer.home))) return;
    if ("home" in answer) homes.add(answer.home);
    await onHost(answer);
  }));
  query.signal.throwIfAborted();
}
