// Runs the scripts that follow git.sh, and reads what they print.

import type { Changes } from "../../base/changes.ts";
import { AdvisedError, HailError, partsOf } from "../../base/errors.ts";
import { maskSecrets } from "../../base/text/mask_secrets.ts";
import { compactScript, shellPath, shellQuote } from "../../base/text/shell_quote.ts";
import type { Services } from "../../core/services.ts";
import { collectOutput } from "../../runner/collect_output.ts";
import { type Job, plainJob } from "../../runner/job.ts";
import { SH } from "../../runner/local_shell.ts";
import type { Worktree } from "../../store/worktrees.ts";
import { fileOf, MOST_FILES, unquoted } from "./change_watch.ts";
import gitScript from "./git.sh" with { type: "text" };
import worktreeScript from "./worktree.sh" with { type: "text" };

export type GitServices = Pick<Services, "config" | "environment" | "face" | "journal" | "runner" | "warn">;

const USUAL_SECONDS = 600;
/** A pack of about 300 MB. A string cannot be much longer. */
const OUTPUT = { characters: 400_000_000, beyond: "stop" } as const;
const REFUSED = 2;

/** Lines of a kind and its fields. After a line of one of three kinds, all that follows is its body. */
export class ScriptOutput {
  readonly #lines: Map<string, string[][]>;
  readonly body: string;

  constructor(text: string) {
    const last = /^(?:patch|base64|hex)\t\n/m.exec(text);
    const end = last ? last.index + last[0].length : text.length;
    this.#lines = Map.groupBy(
      text.slice(0, end).split("\n").map((line) => line.split("\t")),
      ([kind]) => kind!,
    );
    this.body = text.slice(end);
  }

  all(kind: string): string[][] {
    return this.#lines.get(kind)?.map((line) => line.slice(1)) ?? [];
  }

  value(kind: string): string | undefined {
    return this.all(kind)[0]?.join("\t");
  }

  has(kind: string): boolean {
    return this.#lines.has(kind);
  }

  /** The paths on the lines of a kind, masked. */
  paths(kind: string): string[] {
    return this.all(kind).map(([name = ""]) => maskSecrets(unquoted(name)));
  }

  /** What `list_changes` has printed. */
  changes(root: string): Changes & { checked: true } {
    const counts = this.all("lines");
    const files = this.all("file").map((raw, i) =>
      fileOf(["", "", ...counts[i]?.slice(0, 2) ?? ["", ""], ...raw])
    );
    const sum = (key: "added" | "removed"): number => files.reduce((all, file) => all + (file[key] ?? 0), 0);
    const skipped = this.paths("nested");
    return {
      checked: true,
      root: maskSecrets(root),
      count: files.length,
      added: sum("added"),
      removed: sum("removed"),
      files: files.slice(0, MOST_FILES),
      ...skipped.length > 0 && { skipped },
    };
  }
}

export interface ScriptRun {
  /** Starts the message of a failure, as in "could not make a worktree". */
  readonly failure: string;
  readonly signal: AbortSignal;
  readonly timeoutSeconds?: number;
}

/** The failure of a script that never began, and so has changed nothing. */
export class ScriptNotStarted extends AdvisedError {}

/** The failure of a script whose connection broke. It may still be running. */
export class ScriptCutOff extends AdvisedError {}

export async function runGitScript(
  script: string,
  { failure, signal, timeoutSeconds = USUAL_SECONDS, ...place }:
    & ScriptRun
    & Partial<Pick<Job, "remote" | "path" | "cwd">>,
  { runner, config: { secretVariables } }: GitServices,
): Promise<ScriptOutput> {
  const argv = [SH, "-c", `${compactScript(gitScript)}${script}`, "hail"] as const;
  const job = plainJob({ ...place, argv, secretVariables, timeoutSeconds });
  const { ending, output, isCut } = await collectOutput(runner, job, signal, OUTPUT);
  if (ending.kind === "exited" && ending.code === 0 && !isCut) return new ScriptOutput(output);
  if (ending.kind === "not_started") {
    const { problem, advice } = partsOf(ending.error);
    throw new ScriptNotStarted(ending.error.kind, `${failure}: ${problem}`, advice);
  }
  signal.throwIfAborted();
  if (isCut) {
    throw new HailError("other", `${failure}: the changes are too large. Copy them with git itself.`);
  }
  if (ending.kind === "stopped") throw new HailError("temporary", `${failure}: it took too long. Try again.`);
  if (ending.kind !== "exited") {
    throw new ScriptCutOff("temporary", `${failure}: the connection broke.`, "Try again.");
  }
  const said = maskSecrets(ending.stderr.trim()) || `git ended with code ${ending.code}.`;
  throw new HailError(ending.code === REFUSED ? "usage" : "could_not_run", `${failure}: ${said}`);
}

/** Runs `commands` after worktree.sh, on the worktree's machine. */
export function runOnWorktree(
  { name, agent, host, source, repository = "" }: Worktree,
  commands: string,
  run: ScriptRun,
  services: GitServices,
): Promise<ScriptOutput> {
  // The agent may have been removed or moved since.
  const current = services.config.agents.get(agent);
  const { path = [], sshReuse = false } = current && current.host === host ? current : {};
  const remote = host === undefined ? undefined : { host, isPinned: false, reuseConnection: sshReuse };
  const given = `name=${shellQuote(name)} source=${shellPath(source)} repository=${shellQuote(repository)}`;
  const script = `${given}\n${compactScript(worktreeScript)}${commands}`;
  return runGitScript(script, { ...run, remote, path, cwd: remote ? undefined : "/" }, services);
}
