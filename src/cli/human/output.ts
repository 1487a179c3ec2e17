import { loadHumanSettings } from "../../config/human.ts";
import type { HumanServices } from "../../core/services.ts";
import type { CliContext } from "../context.ts";
import { terminalSafe } from "../json_line.ts";

/** herdr-hitl's codes, which `hail human` keeps. */
export const HUMAN_EXIT = { error: 1, usage: 2, timeout: 3, canceled: 4, terminal: 5, afk: 6 } as const;

export async function humanServices(
  { environment, runner, journal, warn }: CliContext,
): Promise<HumanServices> {
  return {
    environment,
    runner,
    journal,
    warn,
    settings: await loadHumanSettings(environment),
    face: "cli",
  };
}

/** Prints indented JSON, as herdr-hitl does. */
export function printJson({ terminal }: CliContext, value: unknown): void {
  terminal.write(`${terminalSafe(JSON.stringify(value, null, 2))}\n`);
}
