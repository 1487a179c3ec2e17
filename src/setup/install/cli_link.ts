import { resolve } from "node:path";
import { configError, HailError } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { PLATFORM } from "../../base/platform.ts";
import { absolutePath } from "../../config/environment.ts";
import { ownProgram } from "../own_command.ts";
import { allOrNothing, entryAt, type FileTransaction, realPath } from "./files.ts";
import { type ChangeOptions, type InstallChange, keptAs } from "./plan.ts";
import { Receipts } from "./receipts.ts";

/** Where the file that `--force` replaced is kept until the uninstall. */
const asideOf = (path: string): string => `${path}.replaced`;

function linkPath(folder: string, { environment }: ChangeOptions): string {
  return resolve(realPath(absolutePath(folder, environment)), "hail");
}

function isRecorded(path: string, receipts: Receipts): boolean {
  return entryAt(path)?.isSymlink === true && Deno.readLinkSync(path) === receipts.links.get(path);
}

function move(from: string, to: string, transaction: FileTransaction): void {
  Deno.renameSync(from, to);
  transaction.onRollback(from, () => Deno.renameSync(to, from));
}

function unlink(path: string, transaction: FileTransaction): void {
  const target = Deno.readLinkSync(path);
  Deno.removeSync(path);
  transaction.onRollback(path, () => Deno.symlinkSync(target, path));
}

/** Links the running copy into `folder`. A link, because the launcher needs its runtime beside it. */
export function installLink(folder: string, options: ChangeOptions): Promise<InstallChange[]> {
  return allOrNothing(options.environment, options.signal, (transaction): InstallChange[] => {
    if ((options.environment.platform ?? PLATFORM) === "windows") {
      throw new HailError("usage", "hail makes no links on Windows. Add the folder of hail.exe to PATH.");
    }
    const program = ownProgram();
    if (!program) {
      const message = "this hail has no launcher to link to. Run the hail file of a build.";
      throw new HailError("could_not_run", message);
    }
    const receipts = new Receipts(options.environment);
    const path = linkPath(folder, options);
    const about = { target: "cli", label: "link", path };
    if (statOrNothing(path) && realPath(path) === realPath(program)) return [{ ...about, action: "keep" }];
    const action = !entryAt(path) ? "add" : isRecorded(path, receipts) ? "update" : "replace";
    if (action === "replace" && !options.force) {
      throw configError(`${path} is another program. --force moves it aside until you uninstall.`);
    }
    if (action === "replace" && entryAt(asideOf(path))) {
      throw configError(`${asideOf(path)} is in the way. Move or remove it.`);
    }
    if (options.dryRun) return [{ ...about, action }];

    receipts.makeFolder(resolve(path, ".."), transaction);
    if (action === "update") unlink(path, transaction);
    if (action === "replace") move(path, asideOf(path), transaction);
    Deno.symlinkSync(program, path);
    transaction.onRollback(path, () => Deno.removeSync(path));
    receipts.links.set(path, program);
    receipts.save(transaction);
    return [{ ...about, action, ...(action === "replace" && keptAs(asideOf(path))) }];
  });
}

export function uninstallLink(folder: string, options: ChangeOptions): Promise<InstallChange[]> {
  return allOrNothing(options.environment, options.signal, (transaction): InstallChange[] => {
    const receipts = new Receipts(options.environment);
    const path = linkPath(folder, options);
    const about = { target: "cli", label: "link", path };
    const found = entryAt(path);
    if (!found && !receipts.links.has(path)) return [];
    if (found && !isRecorded(path, receipts) && !(options.force && found.isSymlink)) {
      return [{ ...about, action: "keep", note: "hail did not add it" }];
    }
    const action = entryAt(asideOf(path)) ? "restore" : "remove";
    if (options.dryRun) return [{ ...about, action }];

    if (found) unlink(path, transaction);
    if (action === "restore") move(asideOf(path), path, transaction);
    receipts.links.delete(path);
    receipts.tidyAbove(path, transaction);
    receipts.save(transaction);
    return [{ ...about, action }];
  });
}
