// What the parser, help and completion know of a command. `command.ts` adds the work.

import type { Access } from "../config/policy.ts";

export interface Flag<Value = unknown> {
  readonly brief: string;
  /** What its value is called. A switch has none. */
  readonly value?: string;
  /** The letter of its short spelling. */
  readonly short?: string;
  readonly isRequired?: boolean;
  readonly isHidden?: boolean;
  /** Gets one text for each time that the flag was given, and throws for a text that will not do. */
  readonly read: (texts: readonly string[]) => Value;
}

/** The key `dryRun` is the flag `--dry-run`. */
export type Flags = Readonly<Record<string, Flag>>;

export interface Words {
  /** Help lists the names that have a brief. */
  readonly names: readonly { readonly name: string; readonly brief?: string }[];
  readonly least: number;
  readonly most: number;
}

/**
 * What a command keeps of hail's permissions, by its rarest path. Each includes those before it: `programs` starts or
 * signals a process, and `call` keeps the network until it knows that the call has no use for the daemon.
 */
export type Needs = "files" | "programs" | "call" | "daemon" | "network";

/** Imports a command, so that a run of hail loads only the one that it is for. */
export type Loader<Command> = () => Command | Promise<Command>;

export interface CommandSpec {
  /** The command's name and what follows it. Completion fills in its `<placeholders>` and `[optional]` ones. */
  readonly synopsis: string;
  readonly brief: string;
  /** What its own page of help says in place of the brief. */
  readonly description?: string;
  /** What follows the command's name, where the synopsis does not say enough. */
  readonly usage?: readonly string[];
  readonly footnote?: string;
  /** Keeps a verb out of help and completion. */
  readonly isHidden?: boolean;
  /** What `cli_access` must allow for an agent to run it. */
  readonly access: Access;
  /** After a change, run: deno task docs */
  readonly needs: Needs;
  /** Whether it may change the agents file, which then goes into the audit. */
  readonly editsConfig?: boolean;
  readonly flags?: Flags;
  readonly words?: Words;
  /** Whether its words are a message, which starts after the `<placeholders>` of the synopsis. */
  readonly takesMessage?: boolean;
  /** Whether its first word is an agent, whose preset's `[habits]` then apply to the arguments. */
  readonly takesHabits?: boolean;
  /** Says where a word too many belongs. */
  readonly extraWordHint?: string;
  /** Whether every argument reaches it as a word, with no flags read and no verb chosen. */
  readonly readsOwnArguments?: boolean;
  /** Whether `run` gets --on, in place of the whole command line going to that host. */
  readonly readsOtherHosts?: boolean;
  /** Its subcommands. With none named, the command itself runs. */
  readonly verbs?: Readonly<Record<string, Loader<CommandSpec>>>;
}

/** The commands by name, in the order of help. One with no `group` is hail's own, and help leaves it out. */
export type CommandIndex<Command = CommandSpec> = ReadonlyMap<
  string,
  { readonly group?: string; readonly load: Loader<Command> }
>;
