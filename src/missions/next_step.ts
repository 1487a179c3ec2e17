import { removeIfPresent } from "../base/files.ts";
import { countBytes } from "../base/text/characters.ts";
import type { JsonObject } from "../base/text/json.ts";
import { withUnixLineEnds } from "../base/text/plain_text.ts";
import { sha256 } from "../base/text/sha256.ts";
import type { Environment } from "../config/environment.ts";
import type { Services } from "../core/services.ts";
import { canonicalJson, plannerTime, stamp } from "../store/missions/hai_format.ts";
import {
  artifactFile,
  type ArtifactFolder,
  artifactFolder,
  confined,
  LARGEST_ARTIFACT_BYTES,
  NEXT_STEP,
  onDisk,
  PROPOSAL,
  readArtifact,
  readArtifactBytes,
  writeArtifact,
} from "./artifacts.ts";
import { type Consent, throughGate } from "./gate/gate.ts";
import { invalidArgs, Refusal } from "./refusal.ts";

const MARKER = /^<!-- proposed by (?:hail|hai-mcp)\b.*?-->/;
/** Leaves room for the marker or the footer. */
const LARGEST_STEP_BYTES = LARGEST_ARTIFACT_BYTES / 2;

type NextStep = JsonObject & { readonly content: string | null };
type AcceptedStep = JsonObject & { readonly path: string; readonly owner_gate: JsonObject };

/** The text as it is approved and written. Empty if it is blank. */
function bodyOf(text: string): string {
  if (countBytes(text) > LARGEST_STEP_BYTES) {
    throw invalidArgs("the next step is larger than 512 KiB. Put its details in another file.");
  }
  const body = withUnixLineEnds(text.toWellFormed()).trim();
  return body && `${body}\n`;
}

export function getNextStep(projectPath: string, environment: Environment): NextStep {
  const folder = artifactFolder(projectPath, environment);
  confined(folder.path, NEXT_STEP);
  const path = `${folder.path}/${NEXT_STEP}`;
  const step = readArtifact(folder, NEXT_STEP);
  if (!step) return { path, exists: false, content: null, source: "none" };
  const cut = !step.isWhole && { truncated: true };
  return { path, exists: true, content: step.text, source: "canonical", ...cut };
}

/** Replaces any earlier proposal, and returns its path. */
export function proposeNextStep(projectPath: string, content: string, environment: Environment): string {
  const body = bodyOf(content);
  if (body === "") throw invalidArgs("content is blank. Give the text of the next step.");
  const path = `${artifactFolder(projectPath, environment).path}/${PROPOSAL}`;
  const at = plannerTime(environment.clock.now());
  const marker = `<!-- proposed by hail at ${at}; it counts only once the owner accepts it -->`;
  writeArtifact(path, `${marker}\n\n${body}`);
  return path;
}

/** The proposal without its marker, or undefined if there is none. */
export function getProposal(projectPath: string, environment: Environment): string | undefined {
  const folder = artifactFolder(projectPath, environment);
  confined(folder.path, PROPOSAL);
  const proposal = readArtifact(folder, PROPOSAL);
  return bodyOf(proposal?.text.replace(MARKER, "") ?? "") || undefined;
}

/** A stamp that no entry of the history has yet, even if several steps are accepted in one second. */
function freeStamp(history: string, time: number): string {
  const names = [...Deno.readDirSync(history)].map(({ name }) => name);
  for (let n = 1;; n++) {
    const free = n === 1 ? stamp(time) : `${stamp(time)}-${n}`;
    if (!names.includes(`accept_${free}.json`) && !names.includes(`NEXT_STEP_${free}_prev.md`)) return free;
  }
}

/** The new step is written last, so a failure before it leaves the earlier one in place. */
function promote(
  folder: ArtifactFolder,
  body: string,
  given: string,
  gate: JsonObject,
  time: number,
): AcceptedStep {
  const path = `${folder.path}/${NEXT_STEP}`;
  const history = confined(folder.path, "history");
  const approval = gate.gate === "nonce" ? "owner code accepted" : "approved by the owner";
  const proof = gate.challenge_id ? `${approval} (${gate.challenge_id})` : approval;
  const reason = given || proof;
  const entry = onDisk(`keep the earlier step in ${history}`, () => {
    Deno.mkdirSync(history, { recursive: true });
    const free = freeStamp(history, time);
    const earlier = artifactFile(folder, NEXT_STEP);
    if (earlier) Deno.copyFileSync(earlier, `${history}/NEXT_STEP_${free}_prev.md`);
    return `${history}/accept_${free}.json`;
  });
  const at = plannerTime(time);
  const step = { path, reason, owner_gate: gate };
  const record = { event: "accept_next_step", at, project_path: folder.project, ...step };
  writeArtifact(entry, `${JSON.stringify(JSON.parse(canonicalJson(record)), null, 2)}\n`);
  // Agents obey this file, and the owner who approves is not shown the caller's reason.
  const shownReason = gate.gate === "ack_legacy" ? reason : proof;
  const footer = `---\n_Accepted via hail_\n- at: ${at}\n- reason: ${shownReason}\n- gate: ${gate.gate}\n`;
  try {
    writeArtifact(path, `${body}\n${footer}`);
  } catch (error) {
    removeIfPresent(entry);
    throw error;
  }
  return { path, canonical: true, reason, owner_gate: gate };
}

/** Makes `content`, or else the proposal, the project's next step. Throws a `Refusal` until the owner approves. */
export async function acceptNextStep(
  { projectPath, content = "" }: { readonly projectPath: string; readonly content?: string },
  consent: Consent,
  services: Services,
  signal: AbortSignal,
): Promise<AcceptedStep> {
  const { environment } = services;
  const folder = artifactFolder(projectPath, environment);
  const { project } = folder;
  confined(folder.path, "history");
  const proposalNow = (): string | undefined => readArtifactBytes(folder, PROPOSAL)?.toBase64();
  const proposalThen = proposalNow();
  const body = bodyOf(content) || getProposal(project, environment);
  if (body === undefined) {
    throw new Refusal("no_proposal", "there is no proposal to accept. Propose a next step, or give content.");
  }
  const change = {
    action: "accept_next_step",
    binding: { project_path: project, body_sha256: sha256(body) },
    summary: `Accept the next step for ${project.split("/").at(-1) || project}`,
    text: `Project: ${project}\nNext step:\n${body}`,
  } as const;
  return await throughGate(change, consent, services, signal, (gate) => {
    // The gate may have waited, and meanwhile a link or a newer proposal may have come.
    const current = artifactFolder(project, environment);
    const accepted = promote(current, body, consent.reason?.trim() ?? "", gate, environment.clock.now());
    try {
      if (proposalThen !== undefined && proposalNow() === proposalThen) {
        removeIfPresent(`${folder.path}/${PROPOSAL}`);
      }
    } catch {
      services.warn(`the step is accepted, but ${PROPOSAL} could not be removed. Delete it.`);
    }
    return accepted;
  });
}
