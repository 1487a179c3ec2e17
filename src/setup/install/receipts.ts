import { createHash } from "node:crypto";
import { basename } from "node:path";
import * as z from "zod/mini";
import { configError } from "../../base/errors.ts";
import { isInside } from "../../base/platform.ts";
import { parseObject } from "../../base/text/json.ts";
import { randomHex } from "../../base/text/short_ids.ts";
import { type Environment, hailHome } from "../../config/environment.ts";
import { type FileTransaction, readTextFile, type TextFile } from "./files.ts";
import type { InstallPart } from "./part.ts";

const RECEIPT = z.object({
  /** The targets that use the part. It stays until the last is uninstalled. */
  owners: z.array(z.string()),
  value: z.unknown(),
  /** What `--force` replaced. */
  previous: z.optional(z.unknown()),
  /** How many of the tables around the part were there before. */
  depth: z.number(),
  isNewFile: z.boolean(),
  /** Of the file as hail left it. */
  sha256: z.string(),
  /** The old file in base64, kept only where taking the part out would not give its exact bytes. */
  original: z.optional(z.base64()),
});

const RECEIPTS = z.object({
  files: z.record(z.string(), RECEIPT),
  /** The target of each link that `install cli` made. */
  links: z.record(z.string(), z.string()),
  folders: z.array(z.string()),
});

/** What hail did to one file. */
export type Receipt = z.infer<typeof RECEIPT>;

/** The record by which hail tells its own work from the user's. It may hold secrets, so it is owner-only. */
export class Receipts {
  readonly files: Map<string, Receipt>;
  readonly links: Map<string, string>;
  readonly #folders: Set<string>;
  readonly #home: string;

  constructor(environment: Environment) {
    this.#home = hailHome(environment);
    const { bytes, text } = readTextFile(this.#path);
    const { data } = RECEIPTS.safeParse(bytes ? parseObject(text) : { files: {}, links: {}, folders: [] });
    if (!data) {
      throw configError(`${this.#path} is damaged. Remove it, and then use --force where hail asks for it.`);
    }
    this.files = new Map(Object.entries(data.files));
    this.links = new Map(Object.entries(data.links));
    this.#folders = new Set(data.folders);
  }

  get #path(): string {
    return `${this.#home}/installed.json`;
  }

  isInstalled(target: string): boolean {
    return this.files.values().some(({ owners }) => owners.includes(target));
  }

  makeFolder(path: string, transaction: FileTransaction): void {
    for (const made of transaction.makeFolder(path)) this.#folders.add(made);
  }

  /** Removes the folders that hail made for `path`, as far as they are empty. */
  tidyAbove(path: string, transaction: FileTransaction): void {
    const inUse = [...this.files.keys(), ...this.links.keys()];
    for (const folder of [...this.#folders].sort().reverse()) {
      const holds = (file: string): boolean => file !== folder && isInside(folder, file);
      if (!holds(path) || inUse.some(holds)) continue;
      transaction.removeFolderIfEmpty(folder);
      this.#folders.delete(folder);
    }
  }

  /** Keeps a copy of a file that `--force` is about to change. Returns its path. */
  keepCopy(path: string, bytes: Uint8Array, transaction: FileTransaction): string {
    const copy = `${this.#home}/replaced/${randomHex(8)}-${basename(path)}`;
    transaction.makeFolder(`${this.#home}/replaced`, 0o700);
    transaction.write(copy, bytes);
    return copy;
  }

  save(transaction: FileTransaction): void {
    if (this.files.size + this.links.size === 0) {
      transaction.write(this.#path, undefined);
      return transaction.removeFolderIfEmpty(this.#home);
    }
    const content = {
      files: Object.fromEntries(this.files),
      links: Object.fromEntries(this.links),
      folders: [...this.#folders],
    };
    transaction.makeFolder(this.#home, 0o700);
    transaction.write(this.#path, new TextEncoder().encode(`${JSON.stringify(content, null, 2)}\n`));
  }
}

/** Empty where there is no file. */
export function fileHash({ bytes }: TextFile): string {
  return bytes ? createHash("sha256").update(bytes).digest("hex") : "";
}

/** The file without hail's part: as it once was, unless it has changed since. Undefined stands for no file. */
export function restored(part: InstallPart, file: TextFile, receipt: Receipt): Uint8Array | undefined {
  const { isNewFile, original, previous, depth } = receipt;
  if (!file.bytes) return undefined;
  if (fileHash(file) === receipt.sha256) {
    if (isNewFile) return undefined;
    if (original !== undefined) return Uint8Array.fromBase64(original);
  }
  const text = part.write(file.text, previous, depth);
  return isNewFile && /^\s*(\{\s*\}\s*)?$/.test(text) ? undefined : file.encode(text);
}
