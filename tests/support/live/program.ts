import type { Machine } from "../machine.ts";
import type { ModelRequest, Script, Step } from "../model_server.ts";
import type { openTerminal } from "../screen.ts";

/** A program that runs in tmux. */
export type ProgramTerminal = Awaited<ReturnType<typeof openTerminal>> & {
  /** Of the process that draws the screen. */
  readonly pid: number;
  /** Types a line and sends it. */
  enter(line: string): Promise<void>;
};

/** A program's row in the table of tests/real/live/programs_test.ts. */
export interface LiveProgram {
  /** Of its preset, and of the suite's copy in `PROGRAMS`. */
  readonly name: "claude" | "codex" | "opencode" | "pi";
  /** Points the program at the scripted model and runs `hail install`. hail's config is written, and no daemon runs. */
  install(machine: Machine, script: Script): Promise<unknown>;
  /** Starts it in the home folder, in a tmux session of that name. Resolves once it takes input. */
  open(machine: Machine, tmuxSession: string): Promise<ProgramTerminal>;
  /** The word after `hail uninstall`, and the paths in the home folder that then go. Absent if nothing is installed. */
  readonly installed?: { readonly as: string; readonly paths: readonly string[] };
  /** Whether it has `/hail connect` and `/hail disconnect`. */
  readonly hasHailCommand: boolean;
  /** The line that begins a new conversation. */
  readonly newConversation: string;
  /** Goes back to the conversation before this one, through the program's list. */
  resumePrevious(terminal: ProgramTerminal): Promise<unknown>;
  /** Whether the program makes this request for itself, as for a title. One that offers no tools always counts. */
  isSideRequest?(request: ModelRequest): boolean;

  /** A call that runs a shell command, and for which the program asks permission, each time. */
  shell(command: string): Step;
  /** The calls that replace a line of a file. The last of them asks permission, and no other does. */
  edit(path: string, before: string, after: string): Step[];
  /** Matches the screen while a shell command's dialog is open, and only then. */
  readonly dialog: RegExp;
  /** Says yes, once, in that dialog. */
  allow(terminal: ProgramTerminal): Promise<unknown>;
  /** Absent if the program has no questions with options. */
  readonly question?: {
    ask(question: string, labels: string[]): Step;
    /** Matches the screen while the question is open, and only then. */
    readonly dialog: RegExp;
    /** Enters and leaves the mode in which the model may ask, where there is one. */
    before?(terminal: ProgramTerminal): Promise<unknown>;
    after?(terminal: ProgramTerminal): Promise<unknown>;
  };
}
