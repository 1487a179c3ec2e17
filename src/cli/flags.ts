// The flags that each command takes, as its handler sees them.

export interface JsonFlags {
  readonly json?: boolean;
}

export interface AskFlags {
  readonly thread?: string;
  readonly mode?: string;
  readonly timeout?: number;
  readonly cwd?: string;
  readonly model?: string;
  readonly from?: string;
  readonly hop?: number;
  readonly dryRun?: boolean;
  readonly json?: boolean;
}

export interface LogFlags {
  readonly limit?: number;
  readonly grep?: string;
  readonly json?: boolean;
}

export interface AddFlags {
  readonly preset?: string;
  readonly host?: string;
  readonly command?: string;
  readonly set?: string[];
}
