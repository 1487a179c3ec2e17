import type { Context } from "./pi.ts";
import { printable } from "./text.ts";

interface Memory {
  /** What the person last chose with /hail. */
  share?: boolean;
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

export function warnOnce({ ui }: Context, text: string): void {
  if (memory.warnings.has(text)) return;
  memory.warnings.add(text);
  ui.notify(`hail: ${printable(text)}`, "warning");
}
