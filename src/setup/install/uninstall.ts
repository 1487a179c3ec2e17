import { dirname } from "node:path";
import { HailError } from "../../base/errors.ts";
import { type ChangeOptions, type InstallChange, type InstallStep, keptAs } from "./plan.ts";
import { isSame } from "./formats/format.ts";
import { checkWritable, fileOf, receiptKey, wholeFile } from "./part.ts";
import { EXTENSION } from "./pi_extension.ts";
import { Receipts, restored } from "./receipts.ts";
import { readTextFile } from "./text_file.ts";
import { allOrNothing, type FileTransaction } from "./transaction.ts";

/** Without a transaction, only the receipts in memory change. */
function takeOut(
  { target, part }: InstallStep,
  receipts: Receipts,
  force: boolean,
  transaction?: FileTransaction,
): InstallChange[] {
  const { label, path } = part;
  const about = { target, label, path };
  const real = fileOf(part);
  const receipt = receipts.files.get(receiptKey(part));
  const others = receipt?.owners.filter((owner) => owner !== target) ?? [];
  if (receipt && others.length > 0) {
    if (others.length === receipt.owners.length) return [];
    receipts.files.set(receiptKey(part), { ...receipt, owners: others });
    return [{ ...about, action: "keep", note: `still used by ${others.join(", ")}` }];
  }

  const file = readTextFile(real);
  const current = part.read(file.text);
  if (!receipt && current === undefined) return [];
  if (!receipt && !force) {
    return [{ ...about, action: "keep", note: "hail did not add it; --force removes it" }];
  }
  const isUsers = current !== undefined && !isSame(current, receipt?.value);
  if (isUsers && !force) {
    throw new HailError(
      "config",
      `the ${label} in ${path} was edited after hail added it. --force removes it, and keeps a copy.`,
    );
  }
  checkWritable(part);
  const byHand = { owners: [], value: current, depth: Infinity, isNewFile: !part.format, sha256: "" };
  const bytes = restored(part, file, receipt ?? byHand);
  const copy = isUsers && transaction && receipts.keepCopy(path, file.bytes!, transaction);
  receipts.files.delete(receiptKey(part));
  if (transaction) {
    transaction.write(real, bytes);
    if (label === "skill" && !receipt) transaction.removeFolderIfEmpty(dirname(real));
    receipts.tidyAbove(real, transaction);
  }
  const action = receipt?.previous === undefined ? "remove" : "restore";
  return [{ ...about, action, ...(copy && keptAs(copy)) }];
}

/** The files of an extension that an earlier hail installed, and this one no longer has. */
function droppedFiles(steps: readonly InstallStep[], receipts: Receipts): InstallStep[] {
  const current = steps.filter(({ part }) => part.label === EXTENSION);
  const [first] = current;
  if (!first || !receipts.isInstalled(first.target)) return [];
  const paths = current.map(({ part }) => fileOf(part));
  return [...receipts.files.keys()]
    .filter((path) => !paths.includes(path) && dirname(path) === dirname(fileOf(first.part)))
    .map((path) => ({ target: first.target, part: wholeFile(EXTENSION, path, "") }));
}

/** Takes out what hail added for these steps, and puts back what it replaced. */
export function uninstall(steps: readonly InstallStep[], options: ChangeOptions): Promise<InstallChange[]> {
  return allOrNothing(options.environment, options.signal, (transaction) => {
    const receipts = new Receipts(options.environment);
    const writer = options.dryRun ? undefined : transaction;
    const ordered = [...steps.filter(({ part }) => part.slot), ...steps.filter(({ part }) => !part.slot)];
    const changes = [...ordered, ...droppedFiles(steps, receipts)].flatMap((step) => {
      try {
        return takeOut(step, receipts, options.force, writer);
      } catch (error) {
        // A broken file of a program that hail never touched must not stop `uninstall all`.
        const isOurs = options.force || receipts.isInstalled(step.target);
        if (isOurs || !(error instanceof HailError)) throw error;
        return [];
      }
    });
    if (writer && changes.length > 0) receipts.save(writer);
    // A shared file needs one line: what became of it in the end.
    return changes.filter((change) =>
      change === changes.findLast(({ path, label }) => path === change.path && label === change.label)
    );
  });
}
