import type { Attachment } from "../base/attachment.ts";
import type { PermissionLevel } from "../config/agent.ts";
import type { Options } from "../config/profiles.ts";

/** How one call runs its agent. */
export interface Setup {
  readonly timeoutSeconds: number;
  readonly cwd?: string;
  readonly options?: Options;
  /** Which of the preset's `[permissions]` lists apply. */
  readonly allowances?: readonly ("edit" | "ask" | "full" | "yolo")[];
  /** The call's own level, in place of the agent's. */
  readonly permissions?: PermissionLevel;
  readonly extraArguments?: readonly string[];
}

export interface Invocation extends Setup {
  readonly prompt: string;
  readonly attachments?: readonly Attachment[];
  readonly isAdvice: boolean;
  /** Whether the prompt holds context or history, which may be left for the agent to read from a file. */
  readonly hasContext?: boolean;
  /** The name of the person's slash command, if the prompt starts with one. */
  readonly slashCommand?: string;
  /** The program's conversation to resume, or the name for a new one where hail chooses it. */
  readonly conversation?: { readonly id: string; readonly isNew: boolean };
  readonly variables: Readonly<Record<string, string>>;
  readonly secretVariables: readonly string[];
}
