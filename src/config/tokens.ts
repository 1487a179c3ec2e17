import { HailError, messageOf } from "../base/errors.ts";
import { statOrNothing } from "../base/files.ts";
import { variableName } from "../base/platform.ts";
import { decode } from "../base/text/encoding.ts";
import { stringAt } from "../base/text/json.ts";
import { holdsBotToken } from "../base/text/mask_secrets.ts";
import { absolutePath, type Environment, type Variables } from "./environment.ts";
import type { MessengerName } from "./messengers.ts";

/** Where a messenger's token may be. The first variable that is set wins over the file. */
export interface TokenSource {
  readonly variables: readonly string[];
  readonly file?: string;
}

export interface Token {
  readonly value: string;
  /** The variable that holds it. Absent if the file does. */
  readonly variable?: string;
}

export function tokenSource(name: MessengerName, table: unknown, variables: Variables): TokenSource {
  const prefix = name.toUpperCase();
  // The table may not have been checked, and these names get printed.
  const [named, file] = ["token_env", "token_file"].map((key) => stringAt(table, key))
    .map((value) => value && !holdsBotToken(value) ? value : undefined);
  const own = [`HITL_${prefix}_BOT_TOKEN`, named ? variableName(named) : `HAIL_${prefix}_TOKEN`];
  // Hermes and OpenClaw keep their own bots' tokens under this name, so it counts only where nothing else could.
  const isElsewhere = file || named || own.some((at) => variables[at]) ||
    (table !== undefined && variables.HAIL_SELF);
  return { variables: isElsewhere ? own : [...own, `${prefix}_BOT_TOKEN`], file };
}

function readTokenFile(path: string): string {
  try {
    const file = statOrNothing(path);
    if (!file?.isFile || file.size > 4096) {
      throw new Error(file ? "it is not a small text file" : "it does not exist");
    }
    const text = decode(Deno.readFileSync(path));
    if (text === undefined || text.includes("\0")) throw new Error("it is not UTF-8 text");
    return text;
  } catch (error) {
    const problem = `cannot read the token in ${path}: ${messageOf(error)}. Correct token_file.`;
    throw new HailError("config", problem);
  }
}

/** Undefined if there is none. Throws a `config` error, which never quotes the token. */
export function readToken({ variables, file }: TokenSource, environment: Environment): Token | undefined {
  const variable = variables.find((name) => environment.variables[name]?.trim());
  if (variable === undefined && file === undefined) return undefined;
  const text = variable ? environment.variables[variable]! : readTokenFile(absolutePath(file!, environment));
  const value = text.trim().replace(/^(["'])(.*)\1$/, "$2");
  if (/^[\w.:+=-]+$/.test(value)) return { value, variable };
  const problem = `${variable ?? file} does not hold a token. Put the token there alone, on one line.`;
  throw new HailError("config", problem);
}
