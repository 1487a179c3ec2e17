// What lets the daemon tell which conversation has called hail. It is sent without sharing, so it holds nothing that is said.
//
// OpenCode names the conversation neither to an MCP server nor to a command. A server plugin could add the name, but with
// any such plugin OpenCode starts only once it has installed a library from npm.

import { createHash } from "node:crypto";
import { type Fields, fieldsOf, stringOf } from "../common/fields.ts";

/** Times are in Unix milliseconds. */
interface ToolRun {
  readonly conversation: string;
  /** For a shell command, when its process was started, which may be long after the model asked for it. */
  readonly began: number;
  readonly hasProcess: boolean;
  readonly ended?: number;
  /** The digests of the calls of hail's tools that it has made. */
  readonly calls: readonly string[];
}

/** The same as `toolCallDigest` in hail's MCP server. OpenCode puts the server's name first. Another's tool has none. */
function digestsOf({ tool, input = {} }: Fields): string[] {
  const name = /.*[_.](hail?_[a-z_]+)$/.exec(stringOf(tool) ?? "")?.[1];
  return name ? [createHash("sha256").update(JSON.stringify([name, input])).digest("hex").slice(0, 8)] : [];
}

/** The tools that run in all conversations. A call of hail's is kept for its turn, since an approval outlasts it. */
export class ToolRuns {
  /** By their part's id. */
  readonly #runs = new Map<unknown, ToolRun>();

  take(conversation: string, { part, status, time }: Fields): void {
    if (fieldsOf(part).type === "tool") {
      this.#takeTool(conversation, fieldsOf(part), Number(time) || Date.now());
    }
    if (fieldsOf(status).type !== "idle") return;
    for (const [id, run] of this.#runs) if (run.conversation === conversation) this.#runs.delete(id);
  }

  /** As the daemon gets them. */
  list(isOwn: (conversation: string) => boolean): Fields[] {
    return [...this.#runs.values()]
      .map(({ conversation, began, ended, calls }) => ({ isOwn: isOwn(conversation), began, ended, calls }));
  }

  #takeTool(conversation: string, { id, tool, state }: Fields, now: number): void {
    const { status, input, metadata } = fieldsOf(state);
    const run = this.#runs.get(id);
    if (status !== "running") {
      if (run?.calls.length) this.#runs.set(id, { ended: now, ...run });
      else this.#runs.delete(id);
    } else if (!run?.hasProcess) {
      // In code mode, one tool makes the calls of others.
      const { output, toolCalls } = fieldsOf(metadata);
      const inner = Array.isArray(toolCalls) ? toolCalls.map(fieldsOf) : [];
      const calls = [{ tool, input }, ...inner].flatMap(digestsOf);
      // The shell tool reports an empty output just before it starts the process.
      const hasProcess = output === "";
      this.#runs.set(id, { conversation, began: hasProcess ? now : run?.began ?? now, hasProcess, calls });
    }
  }
}
