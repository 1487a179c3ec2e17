// A task's thread, with the keys for its work: diff, apply and retry.

import { changesText, PATCH_IS_CUT, WHOEVER_CHANGED } from "../../base/changes.ts";
import { messageOf } from "../../base/errors.ts";
import { counted } from "../../base/text/amounts.ts";
import { shownPath } from "../../base/text/quoting.ts";
import { canRetry } from "../../calls/recap/read_recap.ts";
import { retryFollowers, retryTask } from "../../calls/tasks/retry.ts";
import { applyWorktree } from "../../calls/workspace/apply.ts";
import { diffWorktree, findWorktree } from "../../calls/workspace/worktrees.ts";
import { hasPatch, readPatch } from "../../store/changes.ts";
import { readTask } from "../../store/tasks.ts";
import { callsWithChanges, type Worktree, worktreesCalled } from "../../store/worktrees.ts";
import type { Style } from "../drawing/lines.ts";
import { BLANK, prose, remark, sentence } from "../drawing/paragraphs.ts";
import type { PageContent } from "../drawing/viewport.ts";
import type { Action, Page, ScreenContext } from "../parts.ts";
import { picker } from "../prompts/picker.ts";
import { threadPage } from "./thread.ts";

function styleOf(line: string): Style {
  if (line.startsWith("diff ")) return { bold: true };
  return { color: ({ "+": "green", "-": "red", "@": "cyan" } as const)[line[0] as "+"] };
}

/** The screen may have been started anywhere, so the person chooses the folder, which also confirms the key. */
function applyAction(screen: ScreenContext, worktree: Worktree): Action {
  async function applyIn(cwd: string): Promise<void> {
    const services = { ...screen.services(), environment: { ...screen.environment, cwd } };
    const { changes } = await applyWorktree(worktree, { signal: screen.signal }, services);
    if (changes.skipped) {
      services.warn(`left out, as repositories of their own: ${changes.skipped.map(shownPath).join(", ")}`);
    }
    screen.say(
      changes.count > 0
        ? `Applied ${counted(changes.count, "file")} in ${shownPath(cwd)}.`
        : "That folder has had all of this work.",
    );
  }
  const folders = new Set([...worktree.host ? [] : [worktree.source], screen.environment.cwd]);
  const options = [...folders].map((cwd) => ({ label: shownPath(cwd), choose: () => applyIn(cwd) }));
  return { keys: ["A"], label: "apply", run: () => screen.ask(picker("Apply it in", options)) };
}

interface ShownDiff {
  readonly summary: string;
  readonly patch: string;
}

async function diffOfWorktree(screen: ScreenContext, id: string): Promise<ShownDiff> {
  const options = { withPatch: true, signal: screen.signal };
  const { changes, patch = "" } = await diffWorktree(
    findWorktree(screen.journal, id),
    options,
    screen.services(),
  );
  return { summary: changesText(changes), patch };
}

function diffInPlace({ journal }: ScreenContext, task: string): ShownDiff {
  const calls = callsWithChanges(journal, "task", task);
  const patches = calls.flatMap(({ ask }) => readPatch(journal, ask) ?? []);
  const lists = calls.map(({ changes }) => changesText(changes));
  return {
    summary: [...lists, WHOEVER_CHANGED, patches.some(({ isCut }) => isCut) && PATCH_IS_CUT].filter(Boolean)
      .join("\n"),
    patch: patches.map(({ text }) => text).join(""),
  };
}

function diffPage(screen: ScreenContext, key: string, id: string, isInPlace: boolean): Page {
  let content: PageContent = [remark("Reading…")];
  async function read(): Promise<void> {
    try {
      const { summary, patch } = isInPlace ? diffInPlace(screen, id) : await diffOfWorktree(screen, id);
      const lines = patch.split("\n");
      const top = [...remark(summary || "No files changed."), BLANK];
      content = {
        length: lines.length,
        at: (i) => i === 0 ? top : prose(lines[i - 1]!, styleOf(lines[i - 1]!)),
      };
    } catch (error) {
      content = [prose(sentence(messageOf(error), screen.config.current), { color: "red" })];
    }
  }
  return {
    key,
    title: `Diff of ${id}`,
    open() {
      screen.attempt(read);
      return 0;
    },
    content: () => content,
    actions: () => workActions(screen, key, id).filter(({ label }) => label !== "diff"),
  };
}

async function retry(screen: ScreenContext, id: string): Promise<void> {
  screen.config.checkCanSend();
  const retried = await retryTask(id, {}, screen.services());
  if (!("task" in retried)) return screen.say("It needs your approval. To read it, press w.");
  const { length } = await retryFollowers(id, screen.services());
  screen.say(`Retried as ${retried.task.id}${length > 0 ? `, with the ${length} that followed it` : ""}.`);
}

function workActions(screen: ScreenContext, key: string, id: string): Action[] {
  const { journal } = screen;
  const task = readTask(journal, id);
  const worktree = worktreesCalled(journal, id).at(-1);
  const showDiff = (): void => screen.open(diffPage(screen, key, id, !worktree));
  const hasDiff = worktree || callsWithChanges(journal, "task", id).some(({ ask }) => hasPatch(journal, ask));
  return [
    ...hasDiff ? [{ keys: ["d"], label: "diff", run: showDiff }] : [],
    ...worktree?.isUnapplied ? [applyAction(screen, worktree)] : [],
    ...task && canRetry(journal, task) ? [{ keys: ["R"], label: "retry", run: () => retry(screen, id) }] : [],
  ];
}

/** `id` is a task's, or names a worktree. */
export function workPage(screen: ScreenContext, key: string, id: string): Page {
  const { journal } = screen;
  const thread = readTask(journal, id)?.thread ?? worktreesCalled(journal, id)[0]?.thread ?? id;
  const page = threadPage(screen, thread);
  return { ...page, key, actions: () => [...workActions(screen, key, id), ...page.actions!()] };
}
