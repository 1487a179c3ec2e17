import { clip, countCharacters, excerpt } from "../../base/text/characters.ts";
import type { JsonObject } from "../../base/text/json.ts";
import type { Environment } from "../../config/environment.ts";
import type { Journal } from "../../store/journal.ts";
import { masked } from "../../store/messages.ts";
import { activeMission } from "../../store/missions/contracts.ts";
import { recordEvent } from "../../store/missions/events.ts";
import { plannerTime, stamp } from "../../store/missions/hai_format.ts";
import { addRecord, findRecord, newestRecord, recordAddress } from "../../store/missions/planner.ts";
import { type ArtifactFolder, artifactFolder, NEXT_STEP, PROPOSAL, readArtifact } from "../artifacts.ts";
import { invalidArgs } from "../refusal.ts";
import { type Lanes, readLanes } from "./lanes.ts";

const COPIED = [NEXT_STEP, PROPOSAL, "BRIEFING.md", "PROJECT_STATE.md"];
export const MAX_CONTEXT_CHARACTERS = 8000;
const MAX_COPY_SHOWN = 4000;

/** An imported one may lack any part. */
type Checkpoint = {
  meta: JsonObject & Partial<Lanes & { note: string; project_path: string }>;
  snapshot_active: JsonObject;
  resume_context?: JsonObject;
  /** The one that was active at the time. */
  mission?: { mission_id: string; contract_version: number };
};

type Copy = { content: string; truncated?: boolean };

type ResumePacket = {
  resume_context: JsonObject | null;
  mission: Required<Checkpoint>["mission"] | null;
  artifacts: Record<string, Required<Copy>>;
};

type Recovered = Pick<Checkpoint, "meta"> & { checkpoint_id: string; resume_packet: ResumePacket };
type Recovery = JsonObject & ({ mode: "no_checkpoint" } | { mode: "from_checkpoint" } & Recovered);

function maskedContext(context: JsonObject): JsonObject {
  const json = JSON.stringify(context);
  const size = countCharacters(json);
  if (size <= MAX_CONTEXT_CHARACTERS) {
    return JSON.parse(json, (_, value) => typeof value === "string" ? masked(value) : value);
  }
  throw invalidArgs(
    `resume_context has ${size} characters, and the most is ${MAX_CONTEXT_CHARACTERS}. Put the rest in BRIEFING.md.`,
  );
}

function copiesOf(folder: ArtifactFolder): Map<string, Copy> {
  const copies = new Map<string, Copy>();
  for (const name of COPIED) {
    const artifact = readArtifact(folder, name);
    if (artifact) copies.set(name, { content: masked(artifact.text), truncated: !artifact.isWhole });
  }
  return copies;
}

/** A later checkpoint of the same second gets `-2`, `-3` and so on. */
function freeId(journal: Journal, seconds: number): string {
  let id = stamp(seconds);
  for (let n = 2; findRecord(journal, "checkpoint", id); n++) id = `${stamp(seconds)}-${n}`;
  return id;
}

/** Records the lanes, and with a project the four artifacts that say where its work stands. */
export function makeCheckpoint(
  journal: Journal,
  request: { note?: string; project_path?: string; resume_context?: JsonObject },
  environment: Environment,
): { checkpoint_id: string; path: string; meta: JsonObject } {
  const note = masked(request.note ?? "");
  const resume_context = request.resume_context && maskedContext(request.resume_context);
  const folder = request.project_path ? artifactFolder(request.project_path, environment) : undefined;
  const copies = folder ? copiesOf(folder) : [];
  return journal.transaction(() => {
    const [seconds, lanes, active] = [journal.clock.now(), readLanes(journal), activeMission(journal)];
    const checkpoint_id = freeId(journal, seconds);
    const artifacts: Record<string, string> = {};
    for (const [name, copy] of copies) {
      addRecord(journal, "copy", `${checkpoint_id}/${name}`, copy);
      artifacts[name] = recordAddress(journal, "copy", `${checkpoint_id}/${name}`);
    }
    const project = folder && { project_path: folder.project, artifacts };
    const meta = { ...lanes, at: plannerTime(seconds), note, ...project };
    const mission = active && { mission_id: active.mission_id, contract_version: active.current_version };
    const checkpoint: Checkpoint = {
      meta,
      snapshot_active: { version: 1, ...lanes },
      resume_context,
      mission,
    };
    addRecord(journal, "checkpoint", checkpoint_id, checkpoint, seconds);
    recordEvent(journal, "checkpoint_made", { checkpoint_id });
    return { checkpoint_id, path: recordAddress(journal, "checkpoint", checkpoint_id), meta };
  });
}

function resumePacket(journal: Journal, id: string, { resume_context, mission }: Checkpoint): ResumePacket {
  const artifacts: ResumePacket["artifacts"] = {};
  for (const name of COPIED) {
    const copy = findRecord<Copy>(journal, "copy", `${id}/${name}`);
    if (!copy) continue;
    const content = clip(copy.content, MAX_COPY_SHOWN);
    artifacts[name] = { content, truncated: content !== copy.content || copy.truncated === true };
  }
  return { resume_context: resume_context ?? null, mission: mission ?? null, artifacts };
}

/** What a checkpoint recorded, by default the newest. Restores nothing. */
export function recover(journal: Journal, checkpointId?: string): Recovery {
  const checkpoint_id = checkpointId || newestRecord(journal, "checkpoint")?.id;
  if (checkpoint_id === undefined) {
    const next_action =
      "There is no checkpoint. Look at the status, choose one focus, and read its next step.";
    return { mode: "no_checkpoint", next_action, ...readLanes(journal) };
  }
  const checkpoint = findRecord<Checkpoint>(journal, "checkpoint", checkpoint_id);
  if (!checkpoint) {
    throw invalidArgs(
      `there is no checkpoint "${excerpt(checkpoint_id, 60)}". Leave the id out for the newest.`,
    );
  }
  return {
    mode: "from_checkpoint",
    next_action:
      "Set the focus as it was, read the project's NEXT_STEP.md, and do that alone. If in doubt, ask the owner.",
    checkpoint_id,
    path: recordAddress(journal, "checkpoint", checkpoint_id),
    meta: checkpoint.meta,
    snapshot_active: checkpoint.snapshot_active,
    resume_packet: resumePacket(journal, checkpoint_id, checkpoint),
  };
}
