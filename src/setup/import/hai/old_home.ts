import * as z from "zod";
import { messageOf } from "../../../base/errors.ts";
import { realPathOf } from "../../../base/files.ts";
import { isInside } from "../../../base/platform.ts";
import { decode } from "../../../base/text/encoding.ts";
import { parseJson } from "../../../base/text/json.ts";
import { parseIsoTime } from "../../../missions/given_values.ts";
import type { Journal } from "../../../store/journal.ts";

const MAX_FILE_BYTES = 16 * 1024 * 1024;
const LOCK_FILES = [".mission.lock", ".owner_gate.lock"];

export interface OldFile<Content> {
  /** Its path inside the home. */
  readonly name: string;
  /** The groups of the pattern that found it. */
  readonly parts: readonly string[];
  readonly content: Content;
}

/** A HAI_HOME, read once. Each file in it is either taken by some part of the import, or named as left out. */
export class OldHome {
  readonly #untaken = new Map<string, string>();
  readonly #leftOut = new Map<string, string>();

  /** `root` is the real path of a folder. */
  constructor(readonly root: string) {
    for (const name of this.#entriesOf(root)) if (!LOCK_FILES.includes(name)) this.#read(name);
  }

  #entriesOf(folder: string): string[] {
    return Array.from(Deno.readDirSync(folder), ({ name }) => name).sort();
  }

  #read(name: string): void {
    const path = `${this.root}/${name}`;
    try {
      if (Deno.lstatSync(path).isDirectory) {
        return this.#entriesOf(path).forEach((entry) => this.#read(`${name}/${entry}`));
      }
      if (!isInside(this.root, realPathOf(path))) {
        return this.leaveOut(name, "it links out of the home");
      }
      const { isFile, size } = Deno.statSync(path);
      if (!isFile) return this.leaveOut(name, "it is not a regular file");
      if (size > MAX_FILE_BYTES) return this.leaveOut(name, "it is over 16 MiB");
      const text = decode(Deno.readFileSync(path));
      if (text === undefined) this.leaveOut(name, "it is not UTF-8 text");
      else this.#untaken.set(name, text);
    } catch (error) {
      this.leaveOut(name, `it cannot be read (${messageOf(error).replace(/ \(os error.*/s, "")})`);
    }
  }

  leaveOut(name: string, reason: string): void {
    this.#leftOut.set(name, reason);
  }

  takeTexts(pattern: RegExp): OldFile<string>[] {
    return [...this.#untaken].flatMap(([name, content]) => {
      const match = pattern.exec(name);
      if (!match) return [];
      this.#untaken.delete(name);
      return [{ name, parts: match.slice(1), content }];
    });
  }

  /** The matching files that hold JSON of the right shape. Their content is whole, whatever `schema` names. */
  take<Content>(pattern: RegExp, schema: z.ZodType<Content>): OldFile<Content>[] {
    return this.takeTexts(pattern).flatMap((file) => {
      const { value: content, problem } = parseJson(file.content);
      const issue = problem ? undefined : schema.safeParse(content).error?.issues[0];
      const fault = issue
        ? `is not as HAI-MCP writes it (${[...issue.path, issue.message].join(": ")})`
        : problem;
      if (fault) this.leaveOut(file.name, `it ${fault}`);
      return fault ? [] : [{ ...file, content: content as Content }];
    });
  }

  /** Like `take`, for records whose `key` must be the id that the pattern's last group finds in their name. */
  takeRecords<Key extends string, Content extends Record<Key, string>>(
    pattern: RegExp,
    key: Key,
    schema: z.ZodType<Content>,
  ): OldFile<Content>[] {
    return this.take(pattern, schema).filter(({ name, parts, content }) => {
      if (content[key] === parts.at(-1)) return true;
      this.leaveOut(name, `its ${key} differs from its name`);
      return false;
    });
  }

  /** Each file that was not imported, with the reason. */
  get leftOut(): [name: string, reason: string][] {
    const unknown = this.#untaken.keys().map((name): [string, string] => [name, "hail does not know it"]);
    return [...this.#leftOut, ...unknown].sort(([a], [b]) => a < b ? -1 : 1);
  }
}

export const TIME = z.string().refine((text) => parseIsoTime(text) !== undefined, "not a time");

export const CHANGED = "it has changed since it was imported, and hail keeps the first version";

/** One import in progress, inside its transaction. */
export class ImportRun {
  /** How many records of each kind were new or had changed. */
  readonly counts = new Map<string, number>();

  constructor(readonly home: OldHome, readonly journal: Journal) {}

  count(noun: string, isNew = true): void {
    if (isNew) this.counts.set(noun, (this.counts.get(noun) ?? 0) + 1);
  }
}
