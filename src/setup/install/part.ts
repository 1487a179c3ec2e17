import { configError } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { isObject } from "../../base/text/json.ts";
import { realPath } from "./files.ts";
import { appended, edited, type Format, lookUp, parseSettings, type ValuePath } from "./formats/format.ts";

/** One thing that hail puts into one file of another program. */
export interface InstallPart {
  readonly label: string;
  /** As the program names it. */
  readonly path: string;
  /** Names a second part in the same file. It goes in after the first, and comes out before it. */
  readonly slot?: string;
  readonly wanted: unknown;
  /** Absent for a text file. */
  readonly format?: Format;
  /** What stands in its place now, whoever wrote it. */
  read(text: string): unknown;
  /** How many of the tables around its place exist. Absent for a text file. */
  depthIn?(text: string): number;
  /** Puts `value` in its place, or takes out what is there, along with the emptied tables below `depth`. */
  write(text: string, value: unknown, depth?: number): string;
}

/** The file that holds the part. */
export function fileOf({ path }: InstallPart): string {
  return realPath(path);
}

export function receiptKey(part: InstallPart): string {
  return part.slot ? `${fileOf(part)}#${part.slot}` : fileOf(part);
}

export function checkWritable({ path }: InstallPart): void {
  if (((statOrNothing(path)?.mode ?? 0o200) & 0o200) !== 0) return;
  throw configError(`${path} is read-only. Make it writable, or make the change by hand.`);
}

export function wholeFile(label: string, path: string, wanted: string): InstallPart {
  return { label, path, wanted, read: (text) => text || undefined, write: (_, value) => String(value ?? "") };
}

const BLOCK_START = "<!-- hail:start -->";
const BLOCK_END = "<!-- hail:end -->";

/** A block between two comments in a Markdown file. */
export function markedBlock(label: string, path: string, wanted: string): InstallPart {
  function split(text: string): { before: string; body: string; after: string } | undefined {
    const [before = "", body, after, ...more] = text.split(new RegExp(`${BLOCK_START}|${BLOCK_END}`));
    if (body === undefined) return undefined;
    const isInOrder = text === before + BLOCK_START + body + BLOCK_END + after;
    if (after !== undefined && more.length === 0 && isInOrder) return { before, body, after };
    throw configError(
      `${path} must have one ${BLOCK_START} and then one ${BLOCK_END}, or neither. Correct it.`,
    );
  }
  return {
    label,
    path,
    wanted,
    read: (text) => split(text)?.body.trim(),
    write(text, value) {
      const found = split(text);
      const block = `${BLOCK_START}\n\n${value}\n\n${BLOCK_END}`;
      if (!found) return value === undefined ? text : appended(text, `${block}\n`, "\n");
      if (value !== undefined) return found.before + block + found.after;
      return found.before.replace(/\n\n$/, "\n") + found.after.replace(/^\n/, "");
    },
  };
}

interface SettingPlace {
  readonly path: string;
  readonly format: Format;
  /** The table or list that holds the part. */
  readonly within: readonly string[];
  /** Picks the part out of a list, even in an older form. By default it is the item that equals it. */
  readonly isOwn?: (item: unknown) => boolean;
}

/** A key of a table or, with no key, an item of a list. */
export function setting(label: string, place: SettingPlace, wanted: unknown, key?: string): InstallPart {
  const { path, format, within, isOwn = (item: unknown) => item === wanted } = place;

  function contentOf(text: string): unknown {
    const content = parseSettings(format, path, text);
    within.forEach((_, i) => {
      const at = within.slice(0, i + 1);
      const isList = key === undefined && at.length === within.length;
      const found = lookUp(content, at) ?? undefined;
      if (found === undefined || (isList ? Array.isArray(found) : isObject(found))) return;
      throw configError(`${path}: ${at.join(".")} must be a ${isList ? "list" : "table"}. Correct it.`);
    });
    return content;
  }

  function pathIn(content: unknown): ValuePath {
    if (key !== undefined) return [...within, key];
    const items = (lookUp(content, within) ?? []) as unknown[];
    return [...within, items.some(isOwn) ? items.findIndex(isOwn) : items.length];
  }

  function without(text: string, depth: number): string {
    const content = contentOf(text);
    let at = pathIn(content);
    if (lookUp(content, at) === undefined) return text;
    const isAlone = (): boolean => Object.keys(lookUp(content, at.slice(0, -1)) as object).length === 1;
    while (at.length > depth + 1 && isAlone()) at = at.slice(0, -1);
    return edited(format, path, text, at, undefined);
  }

  return {
    label,
    path,
    wanted,
    format,
    read(text) {
      const content = contentOf(text);
      return lookUp(content, pathIn(content));
    },
    depthIn(text) {
      const content = contentOf(text);
      return within.filter((_, i) => lookUp(content, within.slice(0, i + 1)) !== undefined).length;
    },
    write(text, value, depth = within.length) {
      if (value === undefined) return without(text, depth);
      return edited(format, path, text, pathIn(contentOf(text)), value);
    },
  };
}
