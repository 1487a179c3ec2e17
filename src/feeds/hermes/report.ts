import { withUnixLineEnds } from "../../base/text/plain_text.ts";
import { isSilent } from "../values.ts";

export interface Outcome {
  readonly answer: string;
  readonly failed?: boolean;
  /** The job's name when it ran. */
  readonly title?: string;
}

const HEADER = /^# Cron Job: (.*?)( \(FAILED\))?\n((?:\n|\*\*[\w ]+:\*\*.*\n)*)/;

/** An editor may have changed the line ends, or left spaces before them. */
function tidied(text: string): string {
  return withUnixLineEnds(text).split("\n").map((line) => line.trimEnd()).join("\n");
}

/**
 * A prompt may hold the heading too, as when it quotes an earlier report, so the last one counts. So may an
 * answer, which only the prompt's own end tells apart.
 */
function sectionAfter(heading: string, body: string, prompt: string | undefined): string {
  const opening = `\n${heading}\n`;
  for (const anchor of prompt ? [`${prompt}\n${opening}`, opening] : [opening]) {
    const at = body.lastIndexOf(anchor);
    if (at >= 0) return body.slice(at + anchor.length).trim();
  }
  return "(its answer comes after a long prompt)";
}

/** What a file in Hermes' output folder has to say. Undefined for a run that had nothing to report. */
export function outcomeOf(file: string, prompt: string | undefined): Outcome | undefined {
  const text = `${tidied(file).trim()}\n`;
  const [header, title, failedMark, details = ""] = HEADER.exec(text) ?? [];
  if (header === undefined) return isSilent(text) ? undefined : { answer: text };
  const body = text.slice(header.length);
  const status = /^\*\*Status:\*\* *(.*)/m.exec(details)?.[1] ?? "";
  if (/^(silent|no_change)/i.test(status) || /^Script gate returned `wakeAgent=false`/.test(body)) {
    return undefined;
  }
  const failed = failedMark !== undefined || /failed|blocked/i.test(status);
  const answer = /^## (Prompt|Response|Error)\n/.test(body)
    ? sectionAfter(failedMark ? "## Error" : "## Response", `\n${body}`, prompt && tidied(prompt))
    : body.replace(/^---\n/, "");
  if (failed) return { answer: answer.replace(/^```\n|\n```$/g, ""), failed, title };
  return isSilent(answer) ? undefined : { answer, title };
}
