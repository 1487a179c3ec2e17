import { compactScript, shellCommand, shellPath, shellQuote } from "../../base/text/shell_quote.ts";
import diagnoseScript from "../diagnose.sh" with { type: "text" };
import { type Job, type Survey, SURVEY_STEP_SECONDS } from "../job.ts";
import { launcherOf } from "../launch.ts";
import { limitTagLine } from "../limit_tag.ts";
import { withFamilyScript } from "../local_shell.ts";
import { reportFunction } from "../reports.ts";
import { RUN_TAGS } from "../spawn_context.ts";
import { WAIT_MARKS_FOLDER } from "../wait_marks.ts";
import superviseScript from "./supervise.sh" with { type: "text" };
import surveyScript from "./survey.sh" with { type: "text" };

/** The whole ssh command. Every login shell reads it alike, and all that varies travels on stdin. */
export const REMOTE_SHELL = "exec /bin/sh";
export const HEARTBEAT_MS = 2000;
/** In a dialogue, the line that closes the agent's stdin. The end of the real one is the order to stop. */
export const END_OF_INPUT = ".";

/** A line of a dialogue as it is sent. Each piece counts as a heartbeat, so an image on a slow link is not taken for silence. */
export function inPieces(line: string): string {
  const pieces = line.match(/[^]{1,16384}/gu) ?? [];
  if (pieces.length < 2) return `${line}\n`;
  return pieces.map((piece, i) => `${i < pieces.length - 1 ? "+" : "="}${piece}\n`).join("");
}

/** How long the far side lets the agent run on without a heartbeat. Its shell counts in whole numbers. */
function silenceSeconds({ timeoutSeconds }: Job): number {
  return Math.min(Math.ceil(timeoutSeconds) + 5, 90);
}

export function surveyLines(survey: Survey | undefined, folder: string): string {
  if (!survey) return "wants_survey() { false; }";
  return `${compactScript(surveyScript)}wants_survey() { ${survey.condition}; }
hail_survey_folder=${folder} hail_survey_seconds=${SURVEY_STEP_SECONDS}`;
}

/**
 * A survey's script as one line for `printf %b`. It is sent only when the far side asks, because with it a call's first
 * message would outgrow TCP's first window, and so cost every call a round trip.
 */
export function surveyScriptLine({ script }: Survey): string {
  return `${script.replaceAll("\\", "\\\\").replaceAll("\n", "\\n")}\n`;
}

/** The functions and variables through which a script knows its job. `prelude` runs each time that it enters the job's folder. */
export function jobLines(job: Job, tag: string, isDialogue: boolean, prelude?: string): string {
  const [program, ...args] = job.argv;
  const variables = Object.entries({ ...job.variables, [RUN_TAGS]: tag });
  const { HAIL_SELF = "", HAIL_THREAD = "" } = job.variables;
  const enter = [
    ...prelude ? [prelude] : [],
    job.cwd === undefined ? "{ cd || :; }" : `{ cd || :; } && CDPATH= cd -- ${shellPath(job.cwd)}`,
    `export PATH=${[...job.path.map(shellPath), '"$PATH"'].join(":")}`,
  ];
  return `hail_marks=$HOME/${WAIT_MARKS_FOLDER}
hail_agent=${shellQuote(HAIL_SELF)} hail_thread=${shellQuote(HAIL_THREAD)}
enter() { ${enter.join(" && ")}; }
check_program() { diagnose ${job.programWord}; }
run_agent() {
  ${limitTagLine(tag)}
  export ${shellCommand(variables.map(([name, value]) => `${name}=${value}`))}
  exec ${shellCommand(launcherOf(job))} ${shellPath(program)} ${shellCommand(args)}
}
hail_is_dialogue=${isDialogue} hail_input=${shellQuote(isDialogue ? "" : job.input)}`;
}

/**
 * The script that runs `job` on the far side. All but its first report is one compound command, which a
 * shell reads to the end before it runs any of it: a connection that breaks midway starts nothing.
 */
export function remoteScript(
  job: Job,
  { mark, tag, isDialogue, survey }: { mark: string; tag: string; isDialogue: boolean; survey?: Survey },
): string {
  return `
${reportFunction(mark)}
report ready
{
${compactScript(withFamilyScript(diagnoseScript) + superviseScript)}
${surveyLines(survey, `$HOME/.local/state/hail/surveys/${tag}`)}
hail_tag=${tag} hail_spare=${shellQuote(job.spare ?? "")} hail_silence=${silenceSeconds(job)}
${jobLines(job, tag, isDialogue)}
supervise
exit
}
`;
}
