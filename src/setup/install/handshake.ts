import { excerpt } from "../../base/text/characters.ts";
import { isObject, listAt, parseObject, stringAt, valueAt } from "../../base/text/json.ts";
import { collectOutput } from "../../runner/collect_output.ts";
import type { Job } from "../../runner/job.ts";
import { plainJob } from "../../runner/plain_job.ts";
import type { Runner } from "../../runner/runner.ts";
import { VERSION } from "../../runner/self.ts";
import { lastWords } from "./agent_command.ts";
import type { Setup } from "./plan.ts";

const HANDSHAKE_SECONDS = 30;
const OUTPUT = { characters: 1_000_000, beyond: "keep start" } as const;
const PLACEHOLDER = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}|\{env:(\w+)\}/g;

const MESSAGES = [
  {
    id: 1,
    method: "initialize",
    params: {
      protocolVersion: "2025-06-18",
      capabilities: {},
      clientInfo: { name: "hail-doctor", version: VERSION },
    },
  },
  { method: "notifications/initialized" },
  { id: 2, method: "tools/list" },
].map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join("");

export interface Verdict {
  readonly ok: boolean;
  readonly detail: string;
}

/** The entry's command as its client would start it, or undefined for an entry that has none. */
function jobOf(entry: unknown, { environment, config }: Setup): Job | undefined {
  const expand = (word: unknown): string =>
    String(word).replace(
      PLACEHOLDER,
      (_, name, fallback, other) => environment.variables[name ?? other] || (fallback ?? ""),
    );
  const [program, ...args] = [valueAt(entry, "command") ?? [], listAt(entry, "args")].flat().map(expand);
  if (!program) return undefined;
  const env = valueAt(entry, "env") ?? valueAt(entry, "environment");
  return plainJob({
    argv: [program, ...args],
    input: MESSAGES,
    variables: Object.fromEntries(
      Object.entries(isObject(env) ? env : {}).map(([name, value]) => [name, expand(value)]),
    ),
    secretVariables: config.secretVariables,
    cwd: expand(stringAt(entry, "cwd") ?? "/"),
    timeoutSeconds: HANDSHAKE_SECONDS,
  });
}

/** Starts the command of an MCP entry, and checks that hail answers and lists tools. `fix` is the next step. */
export async function shakeHands(
  entry: unknown,
  fix: string,
  around: Setup & { readonly runner: Runner; readonly signal: AbortSignal },
): Promise<Verdict> {
  const job = jobOf(entry, around);
  if (!job) return { ok: false, detail: `the entry has no command. ${fix}` };
  const { ending, output } = await collectOutput(around.runner, job, around.signal, OUTPUT);
  const messages = output.split("\n").map(parseObject);
  const resultOf = (id: number): unknown => messages.find((message) => message?.id === id)?.result;
  // Only the program is named: its arguments may hold a secret.
  const program = lastWords(job.argv[0], {});
  const tools = listAt(resultOf(2), "tools");
  if (stringAt(resultOf(1), "serverInfo", "name") === "hail" && tools.length > 0) {
    const version = excerpt(stringAt(resultOf(1), "serverInfo", "version") ?? "", 40);
    return { ok: true, detail: `${program} answers as hail ${version}, with ${tools.length} tools` };
  }
  if (ending.kind === "not_started") return { ok: false, detail: ending.error.message };
  if (ending.kind === "exited" && ending.check?.verdict === "no-program") {
    return { ok: false, detail: `there is no program ${program}. ${fix}` };
  }
  const said = ending.kind === "exited"
    ? lastWords(ending.stderr, entry)
    : `no answer within ${HANDSHAKE_SECONDS} s`;
  return {
    ok: false,
    detail: `${program} does not answer as hail's MCP server${said && ` (${said})`}. ${fix}`,
  };
}
