import { randomUUID } from "node:crypto";
import type { Context } from "./pi.ts";
import { printable } from "../common/text.ts";

interface Memory {
  /** What the person last chose with /hail. */
  share?: boolean;
  /** Until the daemon has agreed with that choice. From then on the daemon's word counts, as after `hail sessions share`. */
  isChoiceUnheard?: boolean;
  /** The conversation that the choice is for. */
  conversation?: string;
  /** The conversations that pi has left with a "disconnect" that no daemon has heard. */
  unshared?: Set<string>;
  /** From leaving such a one until a daemon knows of that. */
  followsUnshare?: true;
  /** Tells this pi from one that had its process id before. */
  processId?: string;
  /** The ids of the prompts that were injected, oldest first. */
  readonly prompts: Set<string>;
  readonly warnings: Set<string>;
}

const KEY = Symbol.for("hail:pi-extension:1");

/** It lasts as long as the process, where /reload and /new would reset a module's own variables. */
export const memory: Memory = (globalThis as { [KEY]?: Memory })[KEY] ??= {
  prompts: new Set(),
  warnings: new Set(),
};

memory.processId ??= randomUUID();

export function warnOnce({ ui }: Context, text: string): void {
  if (memory.warnings.has(text)) return;
  memory.warnings.add(text);
  ui.notify(`hail: ${printable(text)}`, "warning");
}
