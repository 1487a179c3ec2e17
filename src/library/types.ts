// The library's public types. They are kept apart from hail's inner ones, which are free to change.

/** What every function takes. */
export interface CommonOptions {
  /** Aborting ends the agent, or withdraws the question. The promise then rejects as `interrupted`. */
  readonly signal?: AbortSignal;
  /** Variables on top of this process's, for hail and its agents: `HAIL_CONFIG` and `HAIL_HOME`, for example. */
  readonly env?: Readonly<Record<string, string>>;
  /** Hears of what did not stop the work. The library prints nothing. */
  readonly onWarning?: (message: string) => void;
}

/** What every call to an agent takes. */
export interface CallOptions extends CommonOptions {
  /** A thread to continue, or the name for a new one. */
  readonly thread?: string;
  /** Paths of text files, images and PDFs to send along. */
  readonly context?: readonly string[];
  /** A JSON Schema. The reply is then bare JSON that fits it, or else is not `ok`. */
  readonly schema?: object;
  /** Seconds after which the agent is ended. */
  readonly timeoutSeconds?: number;
}

/** What a call to one agent takes. */
export interface AgentOptions extends CallOptions {
  /** The first three are read-only. `execute` waits for the person to approve it. The default is the CLI's. */
  readonly mode?: "advice" | "plan" | "draft" | "action" | "execute";
  /** The folder to run the agent in, on its own machine. */
  readonly cwd?: string;
  /** A profile from the agents file. */
  readonly profile?: string;
  /** Runs it in a git worktree of its own, whose work waits for `hail apply`. */
  readonly worktree?: boolean;
  /** The model that the agent is to use. */
  readonly model?: string;
  /** What it may do when it acts, in place of the agent's own `permissions`. */
  readonly permissions?: "inherit" | "edit" | "ask" | "full";
  /** A line of sh to run in the agent's folder once it has answered. If it fails, the outcome is `check_failed`. */
  readonly check?: string;
}

/** The options of {@link ask}. */
export interface AskOptions extends AgentOptions {
  /** Hears the agent's text piece by piece, as it arrives. */
  readonly onText?: (text: string) => void;
}

/** The options of {@link send}. */
export interface SendOptions extends AgentOptions {
  /** Makes a retry safe: the same request with the same ref gives the task that it already started. */
  readonly ref?: string;
  /** The ids of tasks that must succeed first. Their results are given as context. */
  readonly after?: readonly string[];
  /** The earliest start: a time of day such as `03:00`, a date and time, or a delay such as `90m`. */
  readonly at?: string;
}

/** The options of {@link council}. */
export interface CouncilOptions extends CallOptions {
  /** The default is `advice`. */
  readonly mode?: "advice" | "plan" | "draft" | "action";
  /** An agent to sum up the answers. */
  readonly synth?: string;
}

/** The options of {@link askPerson}. */
export interface QuestionOptions extends CommonOptions {
  /** All that the person needs to decide, in Markdown. */
  readonly message?: string;
  /** Buttons, each `Label` or `id=Label`. */
  readonly choices?: readonly string[];
  /** `false` allows only a choice, and no typed answer. */
  readonly free?: boolean;
  /** How long to wait. 0 waits for ever. The default is the agents file's. */
  readonly timeoutSeconds?: number;
  /** The thread that the question belongs to. */
  readonly thread?: string;
  /** The asker's name, as the person sees it. */
  readonly agent?: string;
}

/** How a call ended. Only `answered` means that the work is done, and its reply whole. */
export type OutcomeOfCall =
  | "answered"
  | "blocked"
  | "cut"
  | "out_of_turns"
  | "check_failed"
  | "failed"
  | "limited"
  | "timed_out"
  | "cancelled"
  | "interrupted";

/** One file that changed while a call ran. */
export interface FileChange {
  /** From the top of the git project. That of a folder, whose files are not listed, ends in a slash. */
  readonly path: string;
  /** What became of it. */
  readonly change: "added" | "modified" | "deleted" | "renamed";
  /** The earlier path of a renamed file. */
  readonly from?: string;
  /** Lines added. Absent for a file that is binary or was not read. */
  readonly added?: number;
  /** Lines removed, likewise. */
  readonly removed?: number;
  /** Present for a binary file. */
  readonly binary?: true;
  /** Present where this has changed, or a new file is executable. */
  readonly executable?: boolean;
  /** Present where the change is only in a commit, on a branch that is no longer checked out. */
  readonly other_branch?: true;
}

/** What changed in a git project while a call ran, or why hail could not tell. */
export type ChangesOfCall = ComparedFiles & {
  /** Present where work waits in a worktree. `id` is what `hail diff`, `apply` and `discard` take. */
  readonly worktree?: { readonly id: string; readonly branch: string; readonly host?: string };
};

/** The files of `ChangesOfCall`. */
export type ComparedFiles =
  | {
    readonly checked: true;
    /** The top of the project, on the agent's machine. */
    readonly root: string;
    /** How many files changed. */
    readonly count: number;
    /** Lines added in all of them. */
    readonly added: number;
    /** Lines removed from all of them. */
    readonly removed: number;
    /** The first 500. */
    readonly files: readonly FileChange[];
    /** The first of the folders that were not compared. */
    readonly skipped?: readonly string[];
  }
  | { readonly checked: false; readonly reason: string };

/** How the command of `check` ended. Secrets in its texts are masked. */
export interface CheckOfCall {
  /** The command. */
  readonly command: string;
  /** `true` only where it exited 0. */
  readonly passed: boolean;
  /** Absent where it timed out, or could not be run to its end. */
  readonly exit_code?: number;
  /** Present where it outlasted `timeoutSeconds`. */
  readonly timed_out?: true;
  /** How long it took. */
  readonly seconds: number;
  /** The end of its stdout and stderr. */
  readonly output: string;
}

/** What one agent said. It is untrusted text. */
export interface Opinion {
  /** The agent's name. */
  readonly agent: string;
  /** Its reply, or in a council the reason why there is none. */
  readonly reply: string;
  /** With a `schema`, the parsed reply, if it is `ok`. */
  readonly value?: unknown;
  /** `false` where the reply is an error, or is not whole. */
  readonly ok: boolean;
  /** How the call ended. */
  readonly outcome: OutcomeOfCall;
  /** Why a reply that the agent did give is not ok. */
  readonly problem?: string;
  /** Present after a call that may write in a git project. */
  readonly changes?: ChangesOfCall;
}

/** The result of {@link ask}. */
export interface Reply extends Opinion {
  /** Pass it as `thread` to go on with the conversation. */
  readonly thread: string;
  /** In US dollars, where the agent reports it. */
  readonly cost?: number;
  /** Present where a check ran. */
  readonly check?: CheckOfCall;
}

/** The result of {@link council}. */
export interface CouncilResult {
  /** The thread that holds every member's exchange. */
  readonly thread: string;
  /** In the order that the members were named. */
  readonly answers: readonly Opinion[];
  /** Present with `synth`, if any member answered. */
  readonly synthesis?: Opinion;
}

/** The result of {@link send}. */
export interface SentTask {
  /** For {@link wait}, or for `hail wait`. */
  readonly id: string;
  /** The thread of the call. */
  readonly thread: string;
  /** `true` where `ref` named a task that was already there. */
  readonly reused: boolean;
}

/** The result of {@link wait}. */
export interface EndedTask {
  /** How it ended. */
  readonly status: "completed" | "failed" | "cancelled";
  /** The same, more exactly. */
  readonly outcome: OutcomeOfCall;
  /** The agent's reply, or as much as there is of it. */
  readonly reply: string;
  /** Present after a call that may write in a git project. */
  readonly changes?: ChangesOfCall;
  /** Present where a check ran. */
  readonly check?: CheckOfCall;
  /** The parsed reply of a completed task that had a `schema`. */
  readonly value?: unknown;
  /** Why it did not complete. */
  readonly error?: string;
}

/** The result of {@link askPerson}. */
export interface PersonAnswer {
  /** What they typed, or the label that they chose. */
  readonly text: string;
  /** The id of their choice. A typed answer has none. */
  readonly choice?: string;
}
