import { buildCommand, type Command, type CommandBuilderArguments, type CommandContext } from "@stricli/core";
import { HailError } from "../../base/errors.ts";
import { DURATION_EXAMPLES, parseDuration } from "../../base/text/times.ts";
import type { Access } from "../../config/policy.ts";
import type { Session } from "../session.ts";

/** A command with its arguments read, ready to run. */
export type Work = (session: Session) => Promise<number | void>;

export interface Context extends CommandContext {
  /** Takes the parsed command, to be run once the parser has returned. */
  readonly accept: (work: Work) => void;
}

/** A command's work. It returns the exit code, or nothing for 0. */
export type Handler<Flags, Args extends readonly unknown[] = []> = (
  session: Session,
  flags: Flags,
  ...args: Args
) => number | void | Promise<number | void>;

export interface CommandSpec {
  /** The command's name and what follows it. Completion fills in its `<placeholders>` and `[optional]` ones. */
  readonly synopsis: string;
  /** What `cli_access` must allow for an agent to run it. */
  readonly access: Access;
  /** Whether it may change the agents file, which then goes into the audit. */
  readonly editsConfig?: boolean;
  /** Whether its words are a message, which starts after the `<placeholders>` of the synopsis. */
  readonly takesMessage?: boolean;
  /** Its subcommands. With none named, the command itself runs. */
  readonly verbs?: () => Promise<Catalog>;
  readonly docs: {
    readonly brief: string;
    readonly fullDescription?: string;
    /** What follows the command's name, where the synopsis does not say enough. */
    readonly customUsage?: readonly string[];
  };
  readonly buildParser: () => Command<Context>;
}

export type Catalog = Readonly<Record<string, CommandSpec>>;

export function defineCommand<
  Flags extends Readonly<Partial<Record<keyof Flags, unknown>>>,
  Args extends readonly unknown[],
>(
  spec:
    & Omit<CommandSpec, "buildParser">
    & Pick<CommandBuilderArguments<Flags, Args, Context>, "parameters">
    & { readonly load: () => Promise<{ readonly run: Handler<Flags, Args> }> },
): CommandSpec {
  const { docs, parameters, load } = spec;
  const buildParser = (): Command<Context> =>
    buildCommand<Flags, Args, Context>({
      docs,
      parameters,
      func(flags, ...args) {
        const work: Work = async (session) => await (await load()).run(session, flags, ...args);
        const file = "config" in flags ? flags.config : undefined;
        this.accept(typeof file === "string" ? (session) => session.withConfig(file, work) : work);
      },
    });
  return { ...spec, buildParser };
}

interface ValueFlag<T> {
  readonly kind: "parsed";
  readonly parse: (text: string) => T;
  readonly optional: true;
  readonly placeholder: string;
  readonly brief: string;
}

export function switchFlag(
  brief: string,
): { kind: "boolean"; optional: true; withNegated: false; brief: string } {
  return { kind: "boolean", optional: true, withNegated: false, brief };
}

export function textFlag(placeholder: string, brief: string): ValueFlag<string> {
  return { kind: "parsed", parse: String, optional: true, placeholder, brief };
}

export function countFlag(placeholder: string, brief: string, lowest = 1): ValueFlag<number> {
  const parse = (text: string): number => {
    if (/^\d{1,15}$/.test(text) && Number(text) >= lowest) return Number(text);
    throw new HailError("usage", `give a whole number from ${lowest} up`);
  };
  return { kind: "parsed", parse, optional: true, placeholder, brief };
}

export function secondsFlag(brief: string): ValueFlag<number> {
  const parse = (text: string): number => {
    const seconds = parseDuration(text);
    if (seconds) return seconds;
    throw new HailError("usage", `give ${DURATION_EXAMPLES}, and not 0`);
  };
  return { kind: "parsed", parse, optional: true, placeholder: "time", brief };
}

export function word(
  placeholder: string,
  brief: string,
): { parse: (text: string) => string; placeholder: string; brief: string } {
  return { parse: String, placeholder, brief };
}

export function oneWord(
  placeholder: string,
  brief: string,
): { kind: "tuple"; parameters: [ReturnType<typeof word>] } {
  return { kind: "tuple", parameters: [word(placeholder, brief)] };
}

export const CONFIG_FLAG = textFlag("file", "Read this agents file in place of the usual one");
export const JSON_FLAG = switchFlag("Print JSON, one object a line");
