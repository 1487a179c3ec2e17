import type { HashedAttachment } from "../../base/attachment.ts";
import { counted } from "../../base/text/amounts.ts";
import { countBytes, excerpt } from "../../base/text/characters.ts";
import { visibleQuotation, visibleText } from "../../base/text/quoting.ts";
import { sha256 } from "../../base/text/sha256.ts";
import { typedDuration } from "../../base/text/times.ts";
import { PERSON } from "../../config/names.ts";
import { risksIn } from "../../decisions/approvals/risks.ts";
import { commandShown, type Plan } from "../plan.ts";
import type { ContextFile, Inputs } from "../request.ts";

/** All that the person is shown of a request, but for its message and the text of its context. */
export interface Preview {
  readonly title: string;
  readonly facts: readonly string[];
  /** The notes and history that go into its prompt. */
  readonly background: string;
}

function permissionsOf({ agent, settings: { allowances = [] } }: Plan): string {
  if (agent.target.fixed) return agent.target.fixed.permissions;
  if (allowances.includes("full")) return "FULL: it may write anywhere and run any command, without asking";
  return [
    "it may write in its folder, and do all that its own settings allow",
    allowances.includes("ask") && "it asks you for more",
    allowances.includes("yolo") && agent.preset.permissions.yolo.length > 0 &&
    "YOLO: its own prompts are skipped",
  ].filter(Boolean).join("; ");
}

function describeContext({ name, text }: ContextFile): string {
  return `${name} (${counted(countBytes(text), "byte")}, SHA-256 ${sha256(text)})`;
}

function describeAttachment({ name, mediaType, bytes, sha256 }: HashedAttachment): string {
  return `${name} (${mediaType}, ${counted(bytes, "byte")}, SHA-256 ${sha256})`;
}

export function previewOf(plan: Plan): Preview {
  const { agent, origin: { sender, isVerified, thread }, settings, request } = plan;
  const { mission } = settings;
  const asker = sender === PERSON
    ? "a command run as you"
    : `${sender}${isVerified ? "" : " (not verified)"}`;
  const facts = [
    ["Asked by", asker],
    ["Agent", `${agent.name} on ${agent.host ?? Deno.hostname()}`],
    ["Folder", settings.cwd ?? agent.cwd],
    ["Worktree", settings.worktree && "a copy of that folder, whose changes wait for hail apply"],
    ["Permissions", permissionsOf(plan)],
    ["Command", commandShown(plan)],
    ["Then runs, as its check", settings.check],
    ["Profile", settings.profile],
    ["Mission", mission && `${mission.objective} (${mission.id}, version ${mission.version})`],
    ["Time limit", typedDuration(settings.timeoutSeconds)],
    ["Thread", thread],
    ["Words that suggest", risksIn(`${request.message}\n${settings.check ?? ""}`).join(", ")],
    ...(request.context ?? []).map((file) => ["Context", describeContext(file)]),
    ...plan.fresh.attachments.map((file) => ["Attached", describeAttachment(file)]),
    ["Reply", request.schema && "JSON that fits the schema, which is shown with the context"],
  ];
  return {
    title: `Let ${agent.name} execute this?`,
    facts: facts.flatMap(([name, value]) =>
      value ? `${name}: ${visibleText(value).replaceAll("\n", "\\n")}` : []
    ),
    background: [...plan.assignment?.missionLines ?? [], plan.fresh.history.text].join("\n").trim(),
  };
}

interface Shown {
  readonly preview: Preview;
  readonly request: Inputs & { readonly message: string };
}

/** A longer history would push the request out of sight, and so stands with the context. */
const SHORT_HISTORY_UNITS = 6000;

function historyText({ background }: Preview): string {
  return background && `From the thread:\n${visibleQuotation(background)}`;
}

function factsAndHistory({ preview }: Shown): string[] {
  const { facts, background } = preview;
  const earlier = background.length <= SHORT_HISTORY_UNITS
    ? historyText(preview)
    : `From the thread: ${counted(countBytes(background), "byte")}, shown with the context.`;
  return [facts.join("\n"), earlier].filter(Boolean);
}

/** The request without the text of its context. */
export function summaryOf(shown: Shown): string {
  return [...factsAndHistory(shown), `Request:\n${visibleQuotation(shown.request.message)}`].join("\n\n");
}

/** A message within these fits a form together with the facts. */
const SHORT_MESSAGE = { lines: 4, characters: 300 };
const OPENING_CHARACTERS = 70;

/** The same for a form, which may show only its first lines, and not say so. A long message must not hide the facts. */
export function formSummaryOf(shown: Shown, approval: string): string {
  const { message } = shown.request;
  const lines = message.trim().split("\n").length;
  if (lines <= SHORT_MESSAGE.lines && message.length <= SHORT_MESSAGE.characters) {
    return [visibleQuotation(message), ...factsAndHistory(shown)].join("\n\n");
  }
  const opening = visibleQuotation(excerpt(message, OPENING_CHARACTERS));
  const size = `${counted(lines, "line")}, ${counted(countBytes(message), "byte")}`;
  return `${opening}\nRead it all (${size}): hail approvals ${approval}\n\n${summaryOf(shown)}`;
}

/** The request without its context, and without the thread's history, which can hold earlier context. */
export function summaryWithoutFiles(shown: Shown): string {
  return summaryOf({ ...shown, preview: { ...shown.preview, background: "" } });
}

export function contextTexts({ preview, request: { context = [], schema } }: Shown): string[] {
  return [
    ...preview.background.length > SHORT_HISTORY_UNITS ? [historyText(preview)] : [],
    ...context.map(({ name, text }) =>
      `Context ${visibleText(JSON.stringify(name))}:\n${visibleQuotation(text)}`
    ),
    ...schema ? [`Schema:\n${visibleQuotation(JSON.stringify(schema, null, 2))}`] : [],
  ];
}

export function wholeText(shown: Shown): string {
  return [summaryOf(shown), ...contextTexts(shown)].join("\n\n");
}
