// hail's shell scripts share stdout with login noise and with the agent. Their own lines start with a
// control character and a mark that is new for every run, so that nothing else can pass for one.

import { randomHex } from "../base/text/short_ids.ts";
import type { ProgramCheck } from "./job.ts";

const VERDICTS = ["found", "no-program", "no-interpreter", "not-executable"] as const;
const LONGEST_REPORT = 16_384;

export interface Report {
  readonly name: string;
  readonly details: readonly string[];
}

export function newMark(): string {
  return randomHex(16);
}

/** Defines `report NAME [DETAIL [DETAIL]]` for a script. */
export function reportFunction(mark: string): string {
  return `report() { printf '\\036${mark}%s\\t%s\\t%s\\n' "$1" "\${2-}" "\${3-}"; }`;
}

export function asProgramCheck({ name, details }: Report): ProgramCheck | undefined {
  const verdict = VERDICTS.find((known) => known === name);
  return verdict && { verdict, name: details[0] ?? "", foundIn: details[1] || undefined };
}

/** Returns a function that takes a stream's pieces and parts the reports from the other text. */
export function reportSplitter(
  mark: string,
  onText: (text: string) => void,
  onReport: (report: Report) => void,
  longest = LONGEST_REPORT,
): (piece: string) => void {
  const opening = `\x1e${mark}`;
  let held = "";
  return (piece) => {
    let text = held + piece;
    for (let start; (start = text.indexOf(opening)) >= 0;) {
      if (start > 0) onText(text.slice(0, start));
      const end = text.indexOf("\n", start);
      if (end < 0) {
        held = text.slice(start, start + longest);
        return;
      }
      const [name = "", ...details] = text.slice(start + opening.length, end).split("\t");
      onReport({ name, details });
      text = text.slice(end + 1);
    }
    const last = text.lastIndexOf("\x1e");
    held = last >= 0 && opening.startsWith(text.slice(last)) ? text.slice(last) : "";
    if (text.length > held.length) onText(text.slice(0, text.length - held.length));
  };
}

const REFUSED = 125;
const REFUSAL_MARK = "hail refuses: ";

export const REFUSE_FUNCTION =
  `refuse() { printf '\\n%s%s\\n' '${REFUSAL_MARK}' "$1" >&2; exit ${REFUSED}; }`;

/** Why a job's script or sandbox did not let its program start, if that is how it ended. */
export function launchRefusal({ code, stderr }: { code: number; stderr: string }): string | undefined {
  const at = stderr.lastIndexOf(`\n${REFUSAL_MARK}`);
  if (code !== REFUSED || at < 0) return undefined;
  return stderr.slice(at + 1 + REFUSAL_MARK.length).trim();
}
