import { loadHumanSettings } from "../../config/human.ts";
import type { HumanServices } from "../../decisions/services.ts";
import { terminalSafe } from "../json_line.ts";
import type { Session } from "../session.ts";
import type { Arguments } from "./flags.ts";

/** herdr-hitl's codes, which `hail human` keeps. */
export const HUMAN_EXIT = { error: 1, usage: 2, timeout: 3, canceled: 4, terminal: 5, afk: 6 } as const;

/** A subcommand's work. It returns the exit code, or nothing for 0. */
export type HumanHandler = (session: Session, args: Arguments) => number | void | Promise<number | void>;

export async function humanServices({ environment, runner, journal, warn }: Session): Promise<HumanServices> {
  return {
    environment,
    runner,
    journal,
    warn,
    settings: await loadHumanSettings(environment),
    face: "cli",
  };
}

/** Indented, as herdr-hitl prints it. */
export function printJson({ terminal }: Session, value: unknown): void {
  terminal.write(`${terminalSafe(JSON.stringify(value, null, 2))}\n`);
}
