import {
  ArgumentParseError,
  buildApplication,
  run,
  text_en,
  UnexpectedPositionalError,
  UnsatisfiedFlagError,
  UnsatisfiedPositionalError,
} from "@stricli/core";
import { HailError, messageOf } from "../base/errors.ts";
import { sortArguments } from "./arguments.ts";
import type { CommandSpec, Context, Work } from "./catalog/command.ts";

function describe(error: unknown, usage: string): string {
  if (error instanceof UnsatisfiedPositionalError) {
    return `the ${error.placeholder} is missing from: hail ${usage}`;
  }
  if (error instanceof UnsatisfiedFlagError) return `--${error.externalFlagName} is missing`;
  if (error instanceof UnexpectedPositionalError) return `"${error.input}" is one word too many`;
  if (!(error instanceof ArgumentParseError)) return messageOf(error);
  return `"${error.input}" will not do for --${error.externalFlagNameOrPlaceholder}: ${
    messageOf(error.exception)
  }`;
}

/** Returns the work that the arguments ask for, or nothing if they ask for help. Throws a `usage` error. */
export async function parse(
  name: string,
  command: CommandSpec,
  args: string[],
): Promise<Work | undefined> {
  const { flags, words, warnings } = sortArguments(args, command);
  if (flags.includes("--help")) return;
  const usage = command.synopsis.replace(/^\S+/, name);
  const application = buildApplication(command.buildParser(), {
    name: `hail ${name}`,
    scanner: { caseStyle: "allow-kebab-for-camel", allowArgumentEscapeSequence: true },
    documentation: { disableAnsiColor: true },
    localization: { text: { ...text_en, exceptionWhileParsingArguments: (error) => describe(error, usage) } },
  });
  let work: Work | undefined;
  const complaints: string[] = [];
  const context: Context = {
    process: {
      stdout: { write() {} },
      stderr: { write: (text) => void complaints.push(text.trim()) },
    },
    accept(accepted) {
      work = (session) => {
        warnings.forEach(session.warn);
        return accepted(session);
      };
    },
  };
  await run(application, [...flags, "--", ...words], context);
  if (complaints.length > 0) {
    throw new HailError("usage", `${complaints.join(". ").replace(/(?<!\?)$/, ".")} See: hail help ${name}`);
  }
  return work;
}
