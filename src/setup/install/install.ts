import { dirname } from "node:path";
import { configError, HailError } from "../../base/errors.ts";
import { encodingOf } from "../../base/text/encoding.ts";
import { runAgentCommand } from "./agent_command.ts";
import { allOrNothing, entryAt, type FileTransaction, readTextFile, type TextFile } from "./files.ts";
import { contains, isSame } from "./formats/format.ts";
import { checkWritable, fileOf, type InstallPart, receiptKey, wholeFile } from "./part.ts";
import { EXTENSION } from "./pi_extension.ts";
import { type ChangeOptions, type InstallChange, type InstallStep, keptAs } from "./plan.ts";
import { fileHash, type Receipt, Receipts, restored } from "./receipts.ts";

type Action = Extract<InstallChange["action"], "add" | "update" | "replace" | "keep">;

interface Installation extends ChangeOptions {
  readonly receipts: Receipts;
  readonly transaction: FileTransaction;
}

/** Throws where the user's own work is in the way, or the file cannot take the part. */
function decide(part: InstallPart, file: TextFile, { receipts, force }: Installation): Action {
  if (part.format && file.bytes && encodingOf(file.bytes).label !== "utf-8") {
    throw configError(
      `${part.path} is UTF-16, which its program cannot be relied on to read. Save it as UTF-8.`,
    );
  }
  const current = part.read(file.text);
  const receipt = receipts.files.get(receiptKey(part));
  if (force ? isSame(current, part.wanted) : contains(current, part.wanted)) return "keep";
  const action = current === undefined ? "add" : isSame(current, receipt?.value) ? "update" : "replace";
  if (action === "replace" && !force) {
    throw configError(
      receipt
        ? `the ${part.label} in ${part.path} was edited after hail added it. --force replaces it, and keeps a copy.`
        : `${part.path} already has hail's ${part.label}, but hail did not add it. --force replaces it until you uninstall.`,
    );
  }
  checkWritable(part);
  part.write(file.text, part.wanted);
  return action;
}

/**
 * The agents' own commands write the whole file anew, and lose comments, line ends or a link in doing so.
 * They get only a file that has none of those.
 */
function suitsAgentCommand({ path, format }: InstallPart, file: TextFile): boolean {
  return file.isPlain && !format?.hasComments(file.text) && !entryAt(path)?.isSymlink;
}

/** Writes the part, through the program's own command where that loses nothing. */
async function put(step: InstallStep, file: TextFile, action: Action, work: Installation): Promise<void> {
  const { part, job } = step;
  const real = fileOf(part);
  let base = file;
  if (job && part.format && action === "add" && suitsAgentCommand(part, file)) {
    const settings = part.format.parse(file.text) ?? {};
    const isDone = (): boolean => part.read(readTextFile(real).text) !== undefined;
    work.transaction.remember(real);
    await runAgentCommand(job, work, { path: part.path, settings, isDone });
    const written = readTextFile(real);
    // Gemini CLI, for one, writes out the secrets that other servers' entries only name.
    if (contains(part.format.parse(written.text), settings)) base = written;
  }
  if (isSame(part.read(base.text), part.wanted)) return;
  work.transaction.write(real, base.encode(part.write(base.text, part.wanted)), !part.format);
}

async function apply(step: InstallStep, work: Installation): Promise<InstallChange> {
  const { target, part } = step;
  const { receipts, transaction } = work;
  const real = fileOf(part);
  const file = readTextFile(real);
  const action = decide(part, file, work);
  const change = { action, target, label: part.label, path: part.path };
  const old = receipts.files.get(receiptKey(part));
  const owners = [...new Set([...old?.owners ?? [], target])];
  if (action === "keep") {
    if (old && owners.length > old.owners.length) {
      receipts.files.set(receiptKey(part), { ...old, owners });
      receipts.save(transaction);
    }
    return change;
  }

  const before = old ? restored(part, file, old) : file.bytes;
  const copy = old && action === "replace" && receipts.keepCopy(part.path, file.bytes!, transaction);
  receipts.makeFolder(dirname(real), transaction);
  await put(step, file, action, work);

  const after = readTextFile(real);
  const receipt: Receipt = {
    owners,
    value: part.wanted,
    previous: old ? old.previous : part.read(file.text),
    depth: old?.depth ?? part.depthIn?.(file.text) ?? 0,
    isNewFile: before === undefined,
    sha256: fileHash(after),
  };
  const original = isSame(restored(part, after, receipt), before) ? undefined : before?.toBase64();
  receipts.files.set(receiptKey(part), { ...receipt, original });
  // After every file, so that even a killed install can be uninstalled.
  receipts.save(transaction);
  return { ...change, ...(copy && keptAs(copy)) };
}

/** Installs every step or none. Each is checked before the first is written. */
export function install(all: readonly InstallStep[], options: ChangeOptions): Promise<InstallChange[]> {
  return allOrNothing(options.environment, options.signal, async (transaction) => {
    const work = { ...options, transaction, receipts: new Receipts(options.environment) };
    const steps = all.filter(({ isRetired }) => !isRetired);
    const changes: InstallChange[] = steps.map(({ target, part }) => {
      const action = decide(part, readTextFile(fileOf(part)), work);
      return { action, target, label: part.label, path: part.path };
    });
    const removals = all.flatMap((step) => step.isRetired ? takeOut(step, work) : []);
    if (options.dryRun) return [...removals, ...changes];
    if (removals.length > 0) work.receipts.save(transaction);
    for (const [i, step] of steps.entries()) {
      const done = await apply(step, work);
      // A shared file counts as added for each of its targets.
      if (done.action !== "keep") changes[i] = done;
    }
    return [...removals, ...changes];
  });
}

/** In a dry run, only the receipts in memory change. */
function takeOut({ target, part }: InstallStep, work: Installation): InstallChange[] {
  const { receipts, transaction, force, dryRun } = work;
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
    throw configError(
      `the ${label} in ${path} was edited after hail added it. --force removes it, and keeps a copy.`,
    );
  }
  checkWritable(part);
  const byHand = { owners: [], value: current, depth: Infinity, isNewFile: !part.format, sha256: "" };
  const bytes = restored(part, file, receipt ?? byHand);
  const copy = isUsers && !dryRun && receipts.keepCopy(path, file.bytes!, transaction);
  receipts.files.delete(receiptKey(part));
  if (!dryRun) {
    transaction.write(real, bytes);
    if (label === "skill" && !receipt) transaction.removeFolderIfEmpty(dirname(real));
    receipts.tidyAbove(real, transaction);
  }
  const action = receipt?.previous === undefined ? "remove" : "restore";
  return [{ ...about, action, ...(copy && keptAs(copy)) }];
}

/** The files of an extension that an earlier hail installed, and this one no longer has. */
function droppedFiles(steps: readonly InstallStep[], receipts: Receipts): InstallStep[] {
  const current = steps.filter(({ target, part }) =>
    part.label === EXTENSION && receipts.isInstalled(target)
  );
  const paths = current.map(({ part }) => fileOf(part));
  const targets = new Map(current.map(({ target, part }) => [dirname(fileOf(part)), target]));
  return [...receipts.files].flatMap(([path, { owners }]) => {
    const target = paths.includes(path) ? undefined : targets.get(dirname(path));
    return target && owners.includes(target) ? [{ target, part: wholeFile(EXTENSION, path, "") }] : [];
  });
}

/** Takes out what hail added for these steps, and puts back what it replaced. */
export function uninstall(steps: readonly InstallStep[], options: ChangeOptions): Promise<InstallChange[]> {
  return allOrNothing(options.environment, options.signal, (transaction) => {
    const receipts = new Receipts(options.environment);
    const ordered = [...steps.filter(({ part }) => part.slot), ...steps.filter(({ part }) => !part.slot)];
    const changes = [...ordered, ...droppedFiles(steps, receipts)].flatMap((step) => {
      try {
        return takeOut(step, { ...options, receipts, transaction });
      } catch (error) {
        // A broken file of a program that hail never touched must not stop `uninstall all`.
        const isOurs = options.force || receipts.isInstalled(step.target);
        if (isOurs || !(error instanceof HailError)) throw error;
        return [];
      }
    });
    if (!options.dryRun && changes.length > 0) receipts.save(transaction);
    // A shared file needs one line: what became of it in the end.
    return changes.filter((change) =>
      change === changes.findLast(({ path, label }) => path === change.path && label === change.label)
    );
  });
}
