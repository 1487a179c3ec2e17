// The commands of the working day, which need no mission.

import { usageError } from "../../base/errors.ts";
import { isInside } from "../../base/platform.ts";
import { counted } from "../../base/text/amounts.ts";
import { excerpt } from "../../base/text/characters.ts";
import { indented } from "../../base/text/quoting.ts";
import { zonedTime } from "../../base/text/times.ts";
import { NEXT_STEP } from "../../missions/artifacts.ts";
import { rootHere } from "../../missions/contracts/agreement.ts";
import { acceptNextStep, getNextStep, getProposal, proposeNextStep } from "../../missions/next_step.ts";
import { makeCheckpoint, recover } from "../../missions/planner/checkpoints.ts";
import { stopDay } from "../../missions/planner/day_stop.ts";
import { parkNote, readInbox } from "../../missions/planner/inbox.ts";
import { describeSkill, logSkill, rankSkills, type Skill } from "../../missions/planner/skill_log.ts";
import { when } from "../../missions/status_lines.ts";
import { activeMission, unverifiedAgreement } from "../../store/missions/contracts.ts";
import { defineCommand, flag, JSON_FLAG, manyWords, optionalWord } from "../command.ts";
import type { CliContext } from "../context.ts";
import { messageFrom } from "../message_input.ts";
import { GATE_FLAGS, LISTING_FLAGS, PROJECT_FLAG, withConsent } from "./flags.ts";

function projectOf({ journal, environment }: CliContext, { project }: { project?: string }): string {
  if (project !== undefined) return project;
  const mission = activeMission(journal());
  const agreement = mission && unverifiedAgreement(journal(), mission);
  const root = agreement && rootHere(journal(), agreement, environment);
  return root && isInside(root, environment.cwd) ? root : environment.cwd;
}

export const parkCommand = defineCommand({
  synopsis: 'park "thought"',
  brief: "Put a thought aside for later",
  access: "work",
  needs: "files",
  takesMessage: true,
  flags: { tag: flag.list("word", "A label for it"), json: JSON_FLAG },
  words: manyWords("thought", "The text, or - for stdin"),
  async run(cli, flags, ...words) {
    if (words.length === 0) throw usageError('give the thought, as in: hail mission park "Try a cache"');
    const parked = parkNote(cli.journal(), { text: await messageFrom(words, cli.terminal), tags: flags.tag });
    cli.terminal.show(flags.json, parked, "Parked. See: hail mission inbox");
  },
});

export const inboxCommand = defineCommand({
  synopsis: "inbox",
  brief: "List what was put aside, newest first",
  access: "read",
  needs: "files",
  flags: LISTING_FLAGS,
  run(cli, flags) {
    const { items, total } = readInbox(cli.journal(), { limit: flags.limit, max_chars: Infinity });
    for (const item of items) {
      const tags = item.tags?.length ? ` [${excerpt(item.tags.join(", "), 200)}]` : "";
      const line = `${when(item.at)}  ${item.kind.replace("_", " ")}${tags}: ${indented(item.text)}`;
      cli.terminal.show(flags.json, item, line);
    }
    if (flags.json) return;
    if (total === 0) cli.terminal.remark('the inbox is empty. Add to it with: hail mission park "…"');
    else if (total > items.length) cli.terminal.remark(`${total - items.length} more with: -n ${total}`);
  },
});

function showNextStep(cli: CliContext, flags: { json?: boolean }, project: string): void {
  const step = getNextStep(project, cli.environment);
  const proposal = getProposal(project, cli.environment);
  const text = [
    step.content?.trimEnd() ?? 'There is no next step. Propose one with: hail mission next "…"',
    proposal && `Proposed, and yours to accept with --accept:\n  ${indented(proposal.trimEnd())}`,
  ];
  cli.terminal.show(flags.json, { ...step, proposal: proposal ?? null }, text.filter(Boolean).join("\n\n"));
}

export const nextCommand = defineCommand({
  synopsis: 'next ["step"] [--accept]',
  brief: "Show the project's next step, propose one, or accept one",
  access: "read",
  needs: "network",
  takesMessage: true,
  flags: {
    accept: flag.switch("Make the given text, or else the proposal, the next step"),
    project: PROJECT_FLAG,
    ...GATE_FLAGS,
  },
  words: manyWords("step", "The text, or - for stdin"),
  async run(cli, flags, ...words) {
    const { environment, terminal } = cli;
    const projectPath = projectOf(cli, flags);
    if (words.length === 0 && !flags.accept) return showNextStep(cli, flags, projectPath);
    await cli.checkAccess("work", "mission next");
    const content = words.length > 0 ? await messageFrom(words, terminal) : "";
    if (!flags.accept) {
      const path = proposeNextStep(projectPath, content, environment);
      const text = "Proposed. Accept it with: hail mission next --accept";
      return terminal.show(flags.json, { path, canonical: false }, text);
    }
    const request = { projectPath, content };
    const accepted = await withConsent(cli, flags, (...given) => acceptNextStep(request, ...given));
    cli.terminal.show(flags.json, accepted, `Accepted: ${accepted.path}`);
  },
});

export const checkpointCommand = defineCommand({
  synopsis: 'checkpoint ["note"]',
  brief: "Record the focus, and where the project stands",
  access: "work",
  needs: "files",
  flags: { project: PROJECT_FLAG, json: JSON_FLAG },
  words: manyWords("note", "For whoever resumes"),
  run(cli, flags, ...words) {
    const request = { note: words.join(" "), project_path: projectOf(cli, flags) };
    const made = makeCheckpoint(cli.journal(), request, cli.environment);
    cli.terminal.show(flags.json, made, made.checkpoint_id);
  },
});

export const recoverCommand = defineCommand({
  synopsis: "recover [id]",
  brief: "Show what a checkpoint recorded. It restores nothing",
  access: "read",
  needs: "files",
  flags: { json: JSON_FLAG },
  words: optionalWord("id", "The default is the newest"),
  run(cli, flags, id?: string) {
    const found = recover(cli.journal(), id);
    if (found.mode === "no_checkpoint") {
      return cli.terminal.show(
        flags.json,
        found,
        "There is no checkpoint. Make one with: hail mission checkpoint",
      );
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
    cli.terminal.show(flags.json, found, lines.join("\n"));
  },
});

export const stopCommand = defineCommand({
  synopsis: "stop",
  brief: "End the day: revoke every lease, and keep the mission",
  access: "work",
  needs: "files",
  flags: {
    day: flag.text("label", "The default is today's date"),
    closed: flag.switch("The day's loop is closed"),
    clearer: flag.text("text", "What is clearer now"),
    agency: flag.text("text", "What you can do now that you could not"),
    practice: flag.list("text", "Something that you did by hand"),
    json: JSON_FLAG,
  },
  run(cli, flags) {
    const stopped = stopDay(cli.journal(), {
      day: flags.day ?? zonedTime(cli.environment.clock.now()).slice(0, 10),
      loop_closed: flags.closed ?? false,
      clearer: flags.clearer ?? "",
      agency_gained: flags.agency ?? "",
      manual_practice: flags.practice,
    });
    const { paused_mission: mission, revoked_sessions: { length } } = stopped;
    const kept = mission ? ` ${mission} stays active, with ${counted(length, "lease")} revoked.` : "";
    cli.terminal.show(flags.json, stopped, `The day is over.${kept}`);
  },
});

function skillLine({ skill_id, level, status, days_since }: Skill): string {
  const age = days_since === 0 ? "today" : `${counted(days_since, "day")} ago`;
  return `${status.padEnd(5)}  level ${level}  ${skill_id}, ${age}`;
}

export const practiceCommand = defineCommand({
  synopsis: "practice [skill]",
  brief: "List your skills by need of practice, or log one",
  usage: ["[skill]", '<skill> --level n "what you did"'],
  access: "read",
  needs: "files",
  flags: { level: flag.count("n", "From 0 to 5", 0), json: JSON_FLAG },
  words: manyWords("skill"),
  async run(cli, flags, ...words) {
    const [skill_id, ...evidence] = words;
    const [{ level }, { variables }, journal] = [flags, cli.environment, cli.journal()];
    const howToLog = 'hail mission practice git.rebase --level 3 "what you did"';
    if (level !== undefined || evidence.length > 0) {
      if (skill_id === undefined || level === undefined || evidence.length === 0) {
        throw usageError(`give a skill, a level and evidence, as in: ${howToLog}`);
      }
      await cli.checkAccess("work", "mission practice --level");
      const { skill } = logSkill(journal, { skill_id, level, evidence: evidence.join(" ") }, variables);
      return cli.terminal.show(flags.json, skill, skillLine(skill));
    }
    if (skill_id !== undefined) {
      const { skill, history } = describeSkill(journal, skill_id, variables);
      const entries = history.map((entry) =>
        `${when(entry.practiced_at)}  level ${entry.level}  ${indented(entry.evidence)}`
      );
      return cli.terminal.show(flags.json, { ...skill, history }, [skillLine(skill), ...entries].join("\n"));
    }
    const { skills } = rankSkills(journal, variables);
    for (const skill of skills) cli.terminal.show(flags.json, skill, skillLine(skill));
    if (skills.length === 0 && !flags.json) cli.terminal.remark(`no skills yet. Log one with: ${howToLog}`);
  },
});
