import { remoteOf } from "../../agents/job_for.ts";
import { shellPath } from "../../base/text/shell_quote.ts";
import type { Agent } from "../../config/agent.ts";
import type { Services } from "../../core/services.ts";
import { collectOutput } from "../../runner/collect_output.ts";
import { plainJob } from "../../runner/job.ts";
import { SH } from "../../runner/local_shell.ts";
import { masked } from "../../store/messages.ts";
import { foldersToLookUp, recordTree, treeCall } from "../../store/tree_turns.ts";

const LOOK_UP_SECONDS = 30;

/** Prints one line: the top of the work tree around `$1`, or nothing. A whole home folder is none. */
const TOP_OF = `top_of() (
  cd -P && home=$PWD && CDPATH= cd -P -- "$1" 2>/dev/null && at=$PWD || at=
  until [ -z "$at" ] || [ -e "$at/.git" ]; do at=\${at%/*}; done
  [ "$at" = "$home" ] || printf %s "$at" | tr '\\n' ' '
  echo
)`;

/**
 * Finds and records the work trees of the call and of those ahead of it on its host. That costs a connection, so it is
 * done only once two calls meet there. If the host does not answer, each folder stands for its tree.
 */
export async function lookUpTrees(
  askId: number,
  agent: Agent,
  services: Services,
  signal: AbortSignal,
): Promise<void> {
  const journal = services.journal();
  const own = treeCall(journal, askId);
  const folders = own ? foldersToLookUp(journal, own) : [];
  if (folders.length === 0) return;
  const job = plainJob({
    argv: [SH, "-c", [TOP_OF, ...folders.map((folder) => `top_of ${shellPath(folder)}`)].join("\n")],
    remote: remoteOf(agent),
    secretVariables: services.config.secretVariables,
    timeoutSeconds: LOOK_UP_SECONDS,
  });
  const { ending, output } = await collectOutput(services.runner, job, signal, {
    characters: 1e6,
    beyond: "stop",
  });
  if (signal.aborted) return;
  const tops = ending.kind === "exited" && ending.code === 0 ? output.split("\n") : folders;
  journal.transaction(() =>
    folders.forEach((folder, i) =>
      recordTree(journal, own!.host!, folder, tops[i] ? masked(tops[i]) : undefined)
    )
  );
}
