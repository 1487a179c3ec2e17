import { JSON_FLAG, type JsonFlags, limitFlag, textFlag } from "../command.ts";
import type { CliContext } from "../context.ts";
import { jsonLine } from "../json_line.ts";

export const PROJECT_FLAG = textFlag("folder", "The project, if not this folder or the mission's around it");
export const LISTING_FLAGS = { limit: limitFlag("How many to show (20)"), json: JSON_FLAG };

export function show({ terminal }: CliContext, { json }: JsonFlags, data: object, text: string): void {
  terminal.print(json ? jsonLine(data) : text);
}
