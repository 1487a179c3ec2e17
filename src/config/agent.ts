import type { Pattern } from "../base/text/python_pattern.ts";
import type { RequestMode } from "./modes.ts";
import type { MessageRoute, ParserName, Preset } from "./preset.ts";
import type { Target } from "./target.ts";

export const COSTS = ["low", "medium", "high"] as const;

export const PERMISSION_LEVELS = ["inherit", "edit", "ask", "full"] as const;
export type PermissionLevel = (typeof PERMISSION_LEVELS)[number];

type Paths = readonly string[];

/** What a program gets under bubblewrap, beside its working folder and its own files. */
export interface Sandbox {
  readonly readable: Paths;
  readonly writable: Paths;
}

export function sandboxFor(preset: Preset, readable: Paths = [], writable: Paths = []): Sandbox {
  return { readable: [...preset.reads, ...readable], writable: [...preset.state, ...writable] };
}

export interface Agent {
  readonly name: string;
  readonly preset: Preset;
  readonly target: Target;
  /** The SSH destination of an `ssh` or `pinned` target. */
  readonly host?: string;
  /** The live session of a `live` target, and the thread that is named after it. */
  readonly live?: {
    readonly id: string;
    readonly program: string;
    readonly thread: string;
    readonly pid?: number;
    /** Why it is likely to refuse any prompt for now. */
    readonly hold?: string;
  };
  /** Of a `pinned` target: the agent that `hail pin` tied the key to, which hail serves on the far side. */
  readonly pinnedTo?: string;
  readonly sshReuse: boolean;
  readonly command?: string;
  readonly adviceCommand?: string;
  /** Values for the preset's placeholders, its defaults included. */
  readonly settings: ReadonlyMap<string, string>;
  readonly messageVia: MessageRoute;
  readonly path: readonly string[];
  readonly cwd?: string;
  readonly timeoutSeconds?: number;
  readonly defaultMode?: RequestMode;
  readonly defaultProfile?: string;
  /** What it may do in the modes that are not read-only. */
  readonly permissions: PermissionLevel;
  /** The user's own arguments for its program. */
  readonly extraArguments?: readonly string[];
  /** The user's limit on a message with its header and history. */
  readonly maxChars?: number;
  readonly maxCallsPerDay?: number;
  /** US dollars. */
  readonly maxCostPerDay?: number;
  /** Present where advice calls run under bubblewrap. */
  readonly sandbox?: Sandbox;
  readonly parser: ParserName;
  readonly footer?: Pattern;
  readonly description: string;
  readonly skills: readonly string[];
  readonly cost: (typeof COSTS)[number];
  /** Where its jobs and reports are read from, if not where its preset keeps them. */
  readonly feed?: { readonly command?: string; readonly hermesHome?: string; readonly mailbox?: string };
}

/** Whether the program's command line is its preset's, and neither the user's own nor a target's fixed one. */
export function usesPresetCommand({ command, target }: Agent): boolean {
  return command === undefined && !target.fixed;
}

/** Whether hail can take the program's permission prompts to the person. */
export function passesOnPrompts(agent: Agent): boolean {
  const { parser, preset, target } = agent;
  if (parser === "codex") return canBeSteered(agent);
  return !target.fixed && (parser === "acp" || (parser === "claude" && preset.permissions.ask.length > 0));
}

/** Whether the program takes a message while it works. */
export function canBeSteered(agent: Agent): boolean {
  return agent.preset.isDialogue && usesPresetCommand(agent) && ["claude", "codex"].includes(agent.parser);
}

/** Why the agent cannot be given these permissions, if it cannot. Continues a sentence that starts with the setting. */
export function permissionsProblem(agent: Agent, level: PermissionLevel): string | undefined {
  if (level === "inherit") return undefined;
  if (agent.target.fixed) return agent.target.fixed.ownPermissions;
  if (level === "ask" && !passesOnPrompts(agent)) {
    return 'can be "ask" only with the claude, codex and acp presets. Use "edit", or remove it.';
  }
}

/** Whether advice mode really keeps the agent from changing things. With a pinned key, the server decides. */
export function adviceEnforcement(agent: Agent): "enforced" | "instruction" | "unknown" {
  if (agent.target.kind === "pinned") return agent.pinnedTo ? "enforced" : "unknown";
  const { advice } = agent.preset;
  const isEnforced = agent.adviceCommand !== undefined || agent.sandbox !== undefined ||
    (advice.isEnforced && [...advice.replace.values()].every((standIn) => agent.settings.has(standIn)));
  return isEnforced ? "enforced" : "instruction";
}

/** Whether the agent can reach hail while it is giving advice. */
export function consultsInAdvice({ sandbox, preset, target, pinnedTo }: Agent): boolean {
  return target.kind === "pinned" ? !pinnedTo : !sandbox && preset.advice.consults;
}

/** What `list` and `doctor` say. */
export const ADVICE_REMARKS = {
  enforced: "advice: enforced",
  instruction: "advice: only an instruction",
  unknown: "advice: unknown (pinned key)",
} as const;
