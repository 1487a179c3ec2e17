// Brings a worktree's work into the git project around the current folder, all or nothing.

import type { Changes } from "../../base/changes.ts";
import { HailError, messageOf, usageError } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { excerpt } from "../../base/text/characters.ts";
import { shownPath } from "../../base/text/quoting.ts";
import { compactScript, shellQuote } from "../../base/text/shell_quote.ts";
import { shortHash } from "../../base/text/short_ids.ts";
import { PERSON } from "../../config/names.ts";
import { identify } from "../../core/origin.ts";
import type { Worktree } from "../../store/worktrees.ts";
import { projectOf } from "../follow_up.ts";
import { policyRefusal } from "../guards.ts";
import applyScript from "./apply.sh" with { type: "text" };
import { unquoted } from "./change_watch.ts";
import { type GitServices, runGitScript, runOnWorktree, type ScriptOutput } from "./git_script.ts";
import { tidyWorktree } from "./worktree_life.ts";
import { targetOf, whileIdle } from "./worktrees.ts";

export interface ApplyOptions {
  /** Brings all the work, also what this folder has had before. */
  readonly again?: boolean;
  /** Writes conflicts into the files, with git's markers. The work then stays unapplied. */
  readonly markers?: boolean;
  readonly signal: AbortSignal;
}

export interface Applied {
  /** What changed in the folder. Its `skipped` are the repositories inside the worktree, whose work stays there. */
  readonly changes: Changes & { readonly checked: true };
  /** The files that got markers. */
  readonly conflicts: readonly string[];
  /** The first of the ignored files that were written in the worktree, for whose sake it stays a while. */
  readonly ignored: readonly string[];
}

/** Nothing was applied, since the folder and the work have changed the same places in the files `paths`. */
export class ApplyConflict extends HailError {
  constructor(message: string, readonly paths: readonly string[]) {
    super("other", message);
  }
}

const FAILURE = "nothing was applied";
const MOST_NAMED = 20;
const TIDY_SECONDS = 120;
const OBJECT_ID = /^(?:[\da-f]{40}|[\da-f]{64})$/;
const ENTRY =
  /^(000000|100644|100755|120000) (000000|100644|100755|120000) ([\da-f]{40,64}) ([\da-f]{40,64}) [ADMT]$/;
/** `.git` as some file system reads it: in any case, with a short name, or with characters that it ignores. */
const GIT_FOLDER = /^(?:\.git|git~1)[. ]*(?::.*)?$/i;

function isInsideProject(path: string): boolean {
  return !path.includes("\0") &&
    path.replace(/\p{Cf}/gu, "").split(/[/\\]/).every((name) =>
      !["", ".", ".."].includes(name) && !GIT_FOLDER.test(name)
    );
}

/** The files that apply.sh reads. They come from another machine, so all of them are checked. */
export function filesToApply(work: ScriptOutput): Record<string, string | Uint8Array> {
  const entries = work.all("entry").map(([raw = "", name = "", extra]) => {
    const [, oldMode, newMode, oldId, newId] = ENTRY.exec(raw) ?? [];
    const isWellQuoted = /^(?:[^"\\]+|"(?:[^"\\]|\\[abtnvfr"\\]|\\[0-3][0-7]{2})+")$/.test(name);
    if (oldMode && extra === undefined && isWellQuoted && isInsideProject(unquoted(name))) {
      return { old: `${oldMode} ${oldId}\t${name}`, new: `${newMode} ${newId}\t${name}` };
    }
    const shown = shownPath(excerpt(unquoted(name), 200));
    throw new HailError(
      "refused",
      `${FAILURE}: ${shown} is not a file that a project may hold. Discard this work.`,
    );
  });
  const lines = (texts: readonly string[]): string => texts.map((text) => `${text}\n`).join("");
  const encoded = work.body.replace(/\s+/g, "");
  // Removals come first, since a file may take the place of a folder.
  return {
    old: lines(entries.map((entry) => entry.old).sort()),
    new: lines(entries.map((entry) => entry.new).sort()),
    paths: lines(work.all("path").flat()),
    commits: lines(work.all("commit").flat().filter((id) => OBJECT_ID.test(id))),
    pack: work.has("hex") ? Uint8Array.fromHex(encoded) : Uint8Array.fromBase64(encoded),
  };
}

function conflictError(conflicts: readonly string[], target: string, { agent }: Worktree): HailError {
  const more = conflicts.length - MOST_NAMED;
  const lines = [
    `${FAILURE}: this folder and ${agent}'s work have changed the same places in`,
    ...conflicts.slice(0, MOST_NAMED).map((path) => `  ${shownPath(path)}`),
    ...more > 0 ? [`  and ${more} more`] : [],
    `Resolve them by hand: hail apply ${target} --markers`,
    `Or undo your own changes there, and apply again. See its side with: hail diff ${target}`,
    `Or drop its work: hail discard ${target}`,
  ];
  return new ApplyConflict(lines.join("\n"), conflicts);
}

async function merge(
  work: ScriptOutput,
  top: string,
  agent: string,
  markers: boolean,
  services: GitServices,
): Promise<ScriptOutput> {
  const files = filesToApply(work);
  const given = await Deno.makeTempDir({ prefix: "hail-apply-" });
  try {
    for (const [name, content] of Object.entries(files)) {
      await Deno.writeFile(
        `${given}/${name}`,
        typeof content === "string" ? new TextEncoder().encode(content) : content,
      );
    }
    const script = `given=${shellQuote(given)} agent=${shellQuote(agent)}\n${compactScript(applyScript)}` +
      `enter_project ${shellQuote(top)} 'Go to the project.'\napply_work ${markers ? "markers" : "''"}`;
    // Ctrl-C waits for it, so that it never ends between two files.
    return await runGitScript(
      script,
      { failure: FAILURE, signal: new AbortController().signal, cwd: top },
      services,
    );
  } finally {
    await Deno.remove(given, { recursive: true });
  }
}

/** An agent must still be allowed to have the worktree's agent act. */
function checkPolicy({ agent: name }: Worktree, services: GitServices): void {
  const origin = identify({ mode: "action" }, services);
  if (origin.sender === PERSON) return;
  const agent = services.config.agents.get(name);
  const refusal = agent ? policyRefusal(services.config.policy, origin, agent) : new HailError(
    "refused",
    `${name} is no longer in the agents file, so only the person can apply its work.`,
  );
  if (refusal) throw refusal;
}

/** Throws, with no file changed, for a conflict. The worktree's folder and branch go once all its work is applied. */
export function applyWorktree(
  given: Worktree,
  { again = false, markers = false, signal }: ApplyOptions,
  services: GitServices,
): Promise<Applied> {
  return whileIdle(given, "apply", services, async (worktree) => {
    checkPolicy(worktree, services);
    const top = projectOf(services.environment.cwd);
    if (!statOrNothing(`${top}/.git`)) {
      throw usageError(`${top} is not in a git repository. Go to the project.`);
    }
    if (worktree.host === undefined && top === worktree.top) {
      throw usageError(`this is the worktree itself. Go to the project: cd ${shellQuote(worktree.source)}`);
    }
    const key = shortHash(top);
    const work = await runOnWorktree(worktree, `export_work ${key} ${again ? "again" : "''"}`, {
      failure: FAILURE,
      signal,
    }, services);
    const state = work.value("state") ?? "";
    if (!OBJECT_ID.test(state)) {
      throw new HailError(
        "not_found",
        `${FAILURE}: the worktree is gone. Forget it with: hail discard ${worktree.name}`,
      );
    }
    signal.throwIfAborted();
    const merged = work.has("entry") ? await merge(work, top, worktree.agent, markers, services) : undefined;
    const conflicts = merged?.paths("conflict") ?? [];
    if (conflicts.length > 0 && !markers) {
      throw conflictError(conflicts, targetOf(services.journal(), worktree), worktree);
    }
    let ignored: string[] = [];
    if (conflicts.length === 0) {
      const failure = "the work is applied, but its worktree still counts as unapplied";
      const first = merged ? `mark_applied ${key} ${state}` : "";
      const run = { failure, first, signal: new AbortController().signal, timeoutSeconds: TIDY_SECONDS };
      const left = await tidyWorktree(worktree, "folder", run, services)
        .catch((error) => services.warn(messageOf(error)));
      ignored = left?.paths("ignored") ?? [];
    }
    const { skipped } = work.changes(top);
    const changes = merged?.changes(top) ??
      { checked: true, root: top, count: 0, added: 0, removed: 0, files: [] };
    return { changes: { ...changes, ...skipped && { skipped } }, conflicts, ignored };
  });
}
