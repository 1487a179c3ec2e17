import { HailError } from "../../base/errors.ts";
import { openLockFile } from "../../base/files.ts";
import { runCheckCommand } from "../../calls/check/run_command.ts";
import { identify } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";
import type { Agreement } from "../../store/missions/contracts.ts";
import { resolvePath } from "../project_path.ts";
import { Refusal } from "../refusal.ts";

export type CheckResult = {
  readonly criterion_id: string;
  readonly check: string;
  /** Null if it timed out or could not start. */
  readonly exit_code: number | null;
  readonly timed_out: boolean;
  /** The end of stdout and stderr together, masked. */
  readonly output: string;
};

function approvedRoot(root: string | undefined, { checkRoots }: Agreement): string {
  // A folder that has since become a link is another folder.
  if (root !== undefined && checkRoots.includes(root) && resolvePath("/", root) === root) return root;
  throw new Refusal(
    "check_not_allowed",
    `the owner has not approved this contract's checks for what is now at ${root ?? "its root"}. ` +
      "Restore the folder, or recontract so that the owner is asked.",
  );
}

/** Two runs of one test suite in one folder would get in each other's way. */
export async function asOnlyChecker<T>({ journal }: Services, work: () => Promise<T>): Promise<T> {
  const lock = openLockFile(`${journal().home}/checks.lock`);
  try {
    if (lock.tryLockSync(true)) return await work();
    const message = "somebody else is running this mission's checks. Look again when they have ended.";
    throw new Refusal("checks_running", message);
  } finally {
    lock.close();
  }
}

/** Runs each of the contract's checks in turn. Call it outside any transaction. `from` is the caller's own name. */
export async function runChecks(
  agreement: Agreement,
  { root, from }: { readonly root?: string; readonly from?: string },
  services: Services,
  signal: AbortSignal,
): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  for (const { id, check } of agreement.contract.done_criteria) {
    if (check === undefined) continue;
    if (identify({ from }, services).isInsideAdvice) {
      throw new Refusal(
        "check_not_allowed",
        "completing this mission runs its checks, and you were asked only for advice. Leave it to whoever asked you.",
      );
    }
    const place = {
      cwd: approvedRoot(root, agreement),
      secretVariables: services.config.secretVariables,
      timeoutSeconds: services.config.missions.checkSeconds,
    };
    const { exitCode, wasStopped, output } = await runCheckCommand(check, place, services.runner, signal);
    if (signal.aborted) {
      throw new HailError("interrupted", "the checks were stopped. The mission is still active.");
    }
    results.push({ criterion_id: id, check, exit_code: exitCode ?? null, timed_out: wasStopped, output });
  }
  return results;
}
