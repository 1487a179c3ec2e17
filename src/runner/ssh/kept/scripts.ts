// What hail sends to the far side's shell for a kept job. Each piece is one compound command, which a shell reads to
// the end before it runs any of it.

import { compactScript, shellCommand, shellPath, shellQuote } from "../../../base/text/shell_quote.ts";
import diagnoseScript from "../../diagnose.sh" with { type: "text" };
import { type Job, KEPT_DAYS, type Survey } from "../../job.ts";
import { withFamilyScript } from "../../local_shell.ts";
import { reportFunction } from "../../reports.ts";
import { REMOTE_TAG_SUFFIX } from "../../wait_marks.ts";
import { jobLines, surveyLines } from "../remote_script.ts";
import superviseScript from "../supervise.sh" with { type: "text" };
import expiryScript from "./expiry.sh" with { type: "text" };
import keeperScript from "./keeper.sh" with { type: "text" };
import sessionScript from "./session.sh" with { type: "text" };

/** In blocks of 512 bytes: 256 MiB. */
const OUTPUT_BLOCKS = 524_288;
/** While hail is in touch, it gets to stop the agent first, in the way that the agent's program prefers. */
const GRACE_SECONDS = 5;

/** `is_expired FOLDER DAYS`: whether nothing in it has changed for so long. A look writes to a pipe, so those do not count. */
const IS_EXPIRED = `is_expired() { young=$(find "$1" ! -type p -mtime "-$2") && [ -z "$young" ]; }\n`;

/**
 * Patterns by which the keeper follows a dialogue with Claude Code, Codex or an ACP agent: hail's line that starts the
 * turn, the agent's prompt, and hail's answer. Text within a JSON string has its quotes escaped, and so matches none.
 */
const DIALOGUE_SIGNS = {
  turn: '"type":"user"|"method":"(turn/start|session/prompt)"',
  prompt:
    '"type": ?"control_request"|"method": ?"[^"]*/(requestApproval|requestUserInput|request_permission|elicitation/request)"',
  answer: '"type":"control_response"|"id":[^,]*,"result":',
};

/** A kept job's folder is `name/run`. */
export interface JobPlace {
  readonly name: string;
  readonly run: number;
}

function tagOf({ name, run }: JobPlace): string {
  return `${name}.${run}${REMOTE_TAG_SUFFIX}`;
}

export function commandLine(...words: (string | number)[]): string {
  return `{ ${shellCommand(words.map(String))}; }\n`;
}

function opening(mark: string, lines: string): string {
  return `
${reportFunction(mark)}
{
hail_root=$HOME/.local/state/hail/tasks hail_days=${KEPT_DAYS}
${IS_EXPIRED}${compactScript(withFamilyScript(sessionScript))}
${lines}
}
`;
}

/** Reports are marked with the job's name, since its keeper writes some for a later connection to send. */
export function attachScript(job: Job, place: JobPlace, id: string, inputs: number, bytes: number): string {
  const folder = `hail_dir=$hail_root/${place.name}/${place.run}`;
  const family = `hail_tag=${tagOf(place)} hail_spare=${shellQuote(job.spare ?? "")}`;
  return opening(place.name, `${folder} ${family}\ntell ready\nattach ${id} ${inputs} ${bytes}`);
}

function keptSurveyLines(survey: Survey | undefined): string {
  return `${surveyLines(survey, "$hail_dir/survey")}\nhail_survey=${shellQuote(survey?.script ?? "")}`;
}

/** Takes the survey's second step for a keeper that was killed before it could. */
export function finishSurveyScript({ path }: Job, survey: Survey): string {
  return `{
${keptSurveyLines(survey)}
enter() { cd / && export PATH=${[...path.map(shellPath), '"$PATH"'].join(":")}; }
finish_survey
}
`;
}

export function startScript(
  job: Job,
  place: JobPlace,
  { seconds, isDialogue, survey }: { seconds: number; isDialogue: boolean; survey?: Survey },
): string {
  return `{
${compactScript(diagnoseScript + superviseScript + keeperScript)}
${keptSurveyLines(survey)}
hail_expiry=${shellQuote(IS_EXPIRED + compactScript(expiryScript))}
${Object.entries(DIALOGUE_SIGNS).map(([name, sign]) => `hail_${name}_sign=${shellQuote(sign)}`).join(" ")}
hail_seconds=${seconds} hail_grace=${GRACE_SECONDS} hail_blocks=${OUTPUT_BLOCKS}
${jobLines(job, tagOf(place), isDialogue, 'umask "$hail_umask" && PATH=$hail_path')}
start_job
}
`;
}

export function discardScript(mark: string, names: readonly string[]): string {
  return opening(mark, `${shellCommand(["discard", ...names])}\nexit`);
}
