import { parse, TomlError } from "smol-toml";
import { HailError } from "../base/errors.ts";
import { type JsonObject, MAX_DEPTH } from "../base/text/json.ts";
import { withUnixLineEnds } from "../base/text/plain_text.ts";
import { type Finding, InvalidSetting } from "./fields.ts";

export interface TomlFile {
  readonly path: string;
  readonly text: string;
}

function isDeeperThan(levels: number, value: unknown): boolean {
  return typeof value === "object" && value !== null &&
    (levels === 0 || Object.values(value).some((part) => isDeeperThan(levels - 1, part)));
}

export function parseToml({ path, text }: TomlFile): JsonObject {
  const tooDeep = (place: string): HailError =>
    new HailError("config", `${place}: a setting is nested more than ${MAX_DEPTH} levels deep. Remove it.`);
  try {
    // A CR would stay in a string of several lines, and so in a script.
    const root = parse(withUnixLineEnds(text), { integersAsBigInt: "asNeeded", maxDepth: MAX_DEPTH });
    // The parser counts brackets, but not the dots of a key.
    if (isDeeperThan(MAX_DEPTH + 1, root)) throw tooDeep(path);
    return root;
  } catch (cause) {
    if (!(cause instanceof TomlError)) throw cause;
    if (cause.message.includes("excessively nested")) throw tooDeep(`${path}:${cause.line}`);
    // Only the key is quoted from the line, because its value may be a secret.
    const line = text.split("\n")[cause.line - 1] ?? "";
    const key = /^\s*(\[[^\]]{0,80}\]|[\w.-]{1,80}(?=\s*[=:]))/.exec(line)?.[1];
    const reason = cause.message.split("\n")[0]!.replace("Invalid TOML document: ", "");
    const problem = `${path}:${cause.line}: invalid TOML${key ? ` at ${key}` : ""}: ${reason}.`;
    throw new HailError("config", `${problem} ${syntaxHint(line, reason)}`, { cause });
  }
}

function syntaxHint(line: string, reason: string): string {
  if (reason.includes("redefine")) return "Remove or rename one of the two.";
  if (/[“”‘’]/.test(line)) return 'Replace the curly quotes with straight ones (").';
  if (/[\u00a0\u200b\u202f\ufeff]|[^\P{Cc}\t\r]/u.test(line)) {
    return "The line has an invisible character, such as a no-break space. Retype it.";
  }
  if (line.startsWith("```")) return "Remove the Markdown fence around the settings.";
  if (reason.includes("escape")) return "Put text with backslashes in single quotes: 'a\\b'.";
  return 'Write a setting as key = "text", key = 12, key = true or key = ["a", "b"].';
}

/** Puts the file, line and key in front of each finding. */
export async function describeFindings(file: TomlFile, findings: readonly Finding[]): Promise<string[]> {
  if (findings.length === 0) return [];
  const { linesOf } = await import("./toml_layout.ts");
  const lines = linesOf(file.text, findings.map(({ at }) => at));
  return findings.map(({ at, problem }, i) => `${file.path}:${lines[i]}: ${at.join(".")} ${problem}`);
}

/** Runs `read` on the file's content, and turns an `InvalidSetting` into an error that gives its line. */
export async function interpret<T>(file: TomlFile, read: (root: JsonObject) => T | Promise<T>): Promise<T> {
  try {
    return await read(parseToml(file));
  } catch (cause) {
    if (!(cause instanceof InvalidSetting)) throw cause;
    throw new HailError("config", (await describeFindings(file, [cause])).join(), { cause });
  }
}
