// The flags that each command takes, as its handler sees them.

import type { PermissionLevel } from "../../config/agent.ts";

export interface JsonFlags {
  readonly json?: boolean;
}

export interface ListingFlags extends JsonFlags {
  readonly limit?: number;
}

export interface FeedFlags extends JsonFlags {
  readonly all?: boolean;
  readonly tz?: string;
}

export interface ConfigFlags {
  readonly config?: string;
}

/** What every command that calls an agent takes. */
export interface CallFlags extends JsonFlags, ConfigFlags {
  readonly context?: string[];
  readonly thread?: string;
  readonly mode?: string;
  readonly timeout?: number;
  readonly from?: string;
  readonly hop?: number;
}

export interface AskFlags extends CallFlags {
  readonly continue?: boolean;
  readonly skill?: string;
  readonly cwd?: string;
  readonly profile?: string;
  readonly preset?: string;
  readonly model?: string;
  readonly provider?: string;
  readonly maxTurns?: number;
  readonly source?: string;
  readonly permissions?: PermissionLevel;
  readonly extraArgs?: string[];
  readonly yolo?: boolean;
  readonly mission?: boolean;
  readonly criterion?: string[];
  readonly dryRun?: boolean;
}

export interface SendFlags extends AskFlags {
  readonly ref?: string;
}

export interface CouncilFlags extends CallFlags {
  readonly agents?: string;
  readonly synth?: string;
}

export interface WaitFlags extends JsonFlags {
  readonly timeout?: number;
}

export interface LogFlags extends ListingFlags {
  readonly grep?: string;
  readonly follow?: boolean;
}

export interface ThreadFlags extends JsonFlags {
  readonly tree?: boolean;
  readonly markdown?: boolean;
}

export interface AddFlags {
  readonly preset?: string;
  readonly host?: string;
  readonly command?: string;
  readonly set?: string[];
}

export interface InstallFlags {
  readonly project?: boolean;
  readonly projectHint?: boolean;
  readonly approvals?: boolean;
  readonly write?: boolean;
  readonly dir?: string;
  readonly print?: boolean;
  readonly dryRun?: boolean;
  readonly force?: boolean;
}

export interface DoctorFlags extends JsonFlags {
  readonly probe?: boolean;
  readonly permissions?: boolean;
}

export interface McpFlags extends ConfigFlags {
  readonly tools?: string;
  readonly as?: string;
}

export type NoFlags = Record<never, never>;

export interface ImportFlags {
  readonly from?: string;
  readonly mirror?: boolean;
  readonly dryRun?: boolean;
}

export type PairFlags = { listen?: string; port?: number; allowTailnet?: boolean; url?: string };

export interface PinFlags {
  readonly apply?: boolean;
  readonly undo?: boolean;
  readonly from?: string;
  readonly ed25519?: boolean;
  readonly unsandboxed?: boolean;
}
