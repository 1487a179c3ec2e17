import { parse, TomlError } from "smol-toml";
import { HailError, messageOf } from "../errors.ts";
import { decode, type Encoding, encodingOf } from "../text/encoding.ts";
import type { JsonObject } from "../text/json.ts";
import { type Finding, InvalidSetting } from "./fields.ts";

const MAX_BYTES = 1024 * 1024;

export interface TomlFile {
  readonly path: string;
  readonly text: string;
}

/** The file's text, or undefined if there is no such file. */
export function readTomlFile(path: string): (TomlFile & { encoding: Encoding }) | undefined {
  const bytes = readSettingsBytes(path);
  if (bytes === undefined) return undefined;
  const text = decode(bytes);
  if (text === undefined || text.includes("\0")) {
    const lines = new TextDecoder().decode(bytes).split("\n");
    const line = lines.findIndex((at) => at.includes("\ufffd") || at.includes("\0")) + 1;
    throw new HailError(
      "config",
      `${path}:${line || 1}: this is not UTF-8, or UTF-16 with a byte order mark. Save the file as UTF-8.`,
    );
  }
  // TOML knows no lone CR, which some editors still end every line with.
  return {
    path,
    text: text.includes("\n") ? text : text.replaceAll("\r", "\n"),
    encoding: encodingOf(bytes),
  };
}

export function readSettingsBytes(path: string): Uint8Array | undefined {
  try {
    const file = Deno.statSync(path);
    if (!file.isFile) throw new Error("it is not a regular file");
    if (file.size > MAX_BYTES) throw new Error("it is larger than 1 MiB");
    return Deno.readFileSync(path);
  } catch (cause) {
    if (cause instanceof Deno.errors.NotFound && !isLink(path)) return undefined;
    throw new HailError(
      "config",
      `cannot read ${path}: ${messageOf(cause)}. Check the path and its permissions.`,
      {
        cause,
      },
    );
  }
}

/** A link whose target is gone is a lost config, and must not pass for having none. */
function isLink(path: string): boolean {
  try {
    return Deno.lstatSync(path).isSymlink;
  } catch {
    return false;
  }
}

export function parseToml({ path, text }: TomlFile): JsonObject {
  try {
    return parse(text, { integersAsBigInt: "asNeeded", maxDepth: 200 });
  } catch (cause) {
    if (!(cause instanceof TomlError)) throw cause;
    // Only the key is quoted from the line, because its value may be a secret.
    const line = text.split("\n")[cause.line - 1] ?? "";
    const key = /^\s*(\[[^\]]{0,80}\]|[\w.-]{1,80}(?=\s*[=:]))/.exec(line)?.[1];
    const reason = cause.message.split("\n")[0]!.replace("Invalid TOML document: ", "");
    throw new HailError(
      "config",
      `${path}:${cause.line}: invalid TOML${key ? ` at ${key}` : ""}: ${reason}. ${syntaxHint(line, reason)}`,
      { cause },
    );
  }
}

function syntaxHint(line: string, reason: string): string {
  if (reason.includes("redefine")) return "Remove or rename one of the two.";
  if (/[“”‘’]/.test(line)) return 'Replace the curly quotes with straight ones (").';
  if (/[\u00a0\u200b\u202f\ufeff]/.test(line)) {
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
