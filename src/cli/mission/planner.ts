// The commands of the working day, which need no mission.

import { HailError } from "../../base/errors.ts";
import { isInside } from "../../base/platform.ts";
import { counted } from "../../base/text/amounts.ts";
import { excerpt } from "../../base/text/characters.ts";
import { indented } from "../../base/text/quoting.ts";
import { zonedTime } from "../../base/text/times.ts";
import { NEXT_STEP } from "../../missions/artifacts.ts";
import { rootHere } from "../../missions/contracts/projects.ts";
import { acceptNextStep, getNextStep, getProposal, proposeNextStep } from "../../missions/next_step.ts";
import { parkNote } from "../../missions/planner/capture.ts";
import { makeCheckpoint, recover } from "../../missions/planner/checkpoints.ts";
import { stopDay } from "../../missions/planner/day_stop.ts";
import { readInbox } from "../../missions/planner/inbox.ts";
import { describeSkill, logSkill, rankSkills, type Skill } from "../../missions/planner/skill_log.ts";
import { when } from "../../missions/status_lines.ts";
import { activeMission, unverifiedAgreement } from "../../store/missions/contracts.ts";
import type { JsonFlags, ListingFlags } from "../catalog/flags.ts";
import { messageFrom } from "../message_input.ts";
import type { Session } from "../session.ts";
import { type GateFlags, withConsent } from "./consent.ts";
import { show, tidyJournal } from "./output.ts";

export type ProjectFlags = JsonFlags & { readonly project?: string };
export type NextFlags = ProjectFlags & GateFlags & { readonly accept?: boolean };
export type PracticeFlags = JsonFlags & { readonly level?: number };
export interface StopFlags extends JsonFlags {
  readonly day?: string;
  readonly closed?: boolean;
  readonly clearer?: string;
  readonly agency?: string;
  readonly practice?: string[];
}

function projectOf({ journal, environment }: Session, { project }: ProjectFlags): string {
  if (project !== undefined) return project;
  const mission = activeMission(journal());
  const agreement = mission && unverifiedAgreement(journal(), mission);
  const root = agreement && rootHere(journal(), agreement, environment);
  return root && isInside(root, environment.cwd) ? root : environment.cwd;
}

export async function park(
  session: Session,
  flags: JsonFlags & { tag?: string[] },
  ...words: string[]
): Promise<void> {
  if (words.length === 0) {
    throw new HailError("usage", 'give the thought, as in: hail mission park "Try a cache"');
  }
  const parked = parkNote(session.journal(), {
    text: await messageFrom(words, session.terminal),
    tags: flags.tag,
  });
  show(session, flags, parked, "Parked. See: hail mission inbox");
}

export function inbox(session: Session, flags: ListingFlags): void {
  const { items, total } = readInbox(session.journal(), { limit: flags.limit, max_chars: Infinity });
  for (const item of items) {
    const tags = item.tags?.length ? ` [${excerpt(item.tags.join(", "), 200)}]` : "";
    show(
      session,
      flags,
      item,
      `${when(item.at)}  ${item.kind.replace("_", " ")}${tags}: ${indented(item.text)}`,
    );
  }
  if (flags.json) return;
  if (total === 0) session.terminal.remark('the inbox is empty. Add to it with: hail mission park "…"');
  else if (total > items.length) session.terminal.remark(`${total - items.length} more with: -n ${total}`);
}

function showNextStep(session: Session, flags: JsonFlags, project: string): void {
  const step = getNextStep(project, session.environment);
  const proposal = getProposal(project, session.environment);
  const text = [
    step.content?.trimEnd() ?? 'There is no next step. Propose one with: hail mission next "…"',
    proposal && `Proposed, and yours to accept with --accept:\n  ${indented(proposal.trimEnd())}`,
  ];
  show(session, flags, { ...step, proposal: proposal ?? null }, text.filter(Boolean).join("\n\n"));
}

export async function next(session: Session, flags: NextFlags, ...words: string[]): Promise<void> {
  const { environment, terminal } = session;
  const projectPath = projectOf(session, flags);
  if (words.length === 0 && !flags.accept) return showNextStep(session, flags, projectPath);
  await session.checkAccess("work", "mission next");
  const content = words.length > 0 ? await messageFrom(words, terminal) : "";
  if (!flags.accept) {
    const path = proposeNextStep(projectPath, content, environment);
    return show(
      session,
      flags,
      { path, canonical: false },
      "Proposed. Accept it with: hail mission next --accept",
    );
  }
  const services = await session.services();
  const accepted = await withConsent(
    session,
    flags,
    (consent, signal) => acceptNextStep({ projectPath, content }, consent, services, signal),
  );
  show(session, flags, accepted, `Accepted: ${accepted.path}`);
}

export function checkpoint(session: Session, flags: ProjectFlags, ...words: string[]): void {
  const request = { note: words.join(" "), project_path: projectOf(session, flags) };
  const made = makeCheckpoint(session.journal(), request, session.environment);
  show(session, flags, made, made.checkpoint_id);
}

export function showRecovery(session: Session, flags: JsonFlags, id?: string): void {
  const found = recover(session.journal(), id);
  if (found.mode === "no_checkpoint") {
    return show(session, flags, found, "There is no checkpoint. Make one with: hail mission checkpoint");
  }
  const { checkpoint_id, meta, resume_packet: { mission, resume_context, artifacts } } = found;
  const facts = {
    Checkpoint: checkpoint_id,
    Note: meta.note,
    Project: meta.project_path,
    Focus: meta.focus_id,
    Mission: mission?.mission_id,
    Context: resume_context && JSON.stringify(resume_context),
    "Next step": artifacts[NEXT_STEP]?.content.trimEnd(),
  };
  const lines = Object.entries(facts).flatMap(([name, fact]) => fact ? `${name}: ${indented(fact)}` : []);
  show(session, flags, found, lines.join("\n"));
}

export function stop(session: Session, flags: StopFlags): void {
  const stopped = stopDay(tidyJournal(session), {
    day: flags.day ?? zonedTime(session.environment.clock.now()).slice(0, 10),
    loop_closed: flags.closed ?? false,
    clearer: flags.clearer ?? "",
    agency_gained: flags.agency ?? "",
    manual_practice: flags.practice,
  });
  const { paused_mission: mission, revoked_sessions: { length } } = stopped;
  show(
    session,
    flags,
    stopped,
    `The day is over.${mission ? ` ${mission} stays active, with ${counted(length, "lease")} revoked.` : ""}`,
  );
}

function skillLine({ skill_id, level, status, days_since }: Skill): string {
  return `${status.padEnd(5)}  level ${level}  ${skill_id}, ${
    days_since === 0 ? "today" : `${counted(days_since, "day")} ago`
  }`;
}

export async function practice(session: Session, flags: PracticeFlags, ...words: string[]): Promise<void> {
  const [skill_id, ...evidence] = words;
  const [{ level }, { variables }, journal] = [flags, session.environment, session.journal()];
  const howToLog = 'hail mission practice git.rebase --level 3 "what you did"';
  if (level !== undefined || evidence.length > 0) {
    if (skill_id === undefined || level === undefined || evidence.length === 0) {
      throw new HailError("usage", `give a skill, a level and evidence, as in: ${howToLog}`);
    }
    await session.checkAccess("work", "mission practice --level");
    const { skill } = logSkill(journal, { skill_id, level, evidence: evidence.join(" ") }, variables);
    return show(session, flags, skill, skillLine(skill));
  }
  if (skill_id !== undefined) {
    const { skill, history } = describeSkill(journal, skill_id, variables);
    const entries = history.map((entry) =>
      `${when(entry.practiced_at)}  level ${entry.level}  ${indented(entry.evidence)}`
    );
    return show(session, flags, { ...skill, history }, [skillLine(skill), ...entries].join("\n"));
  }
  const { skills } = rankSkills(journal, variables);
  for (const skill of skills) show(session, flags, skill, skillLine(skill));
  if (skills.length === 0 && !flags.json) session.terminal.remark(`no skills yet. Log one with: ${howToLog}`);
}
