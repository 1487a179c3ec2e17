import {
  type Catalog,
  countFlag,
  defineCommand,
  JSON_FLAG,
  oneWord,
  secondsFlag,
  switchFlag,
  textFlag,
  word,
} from "../catalog/command.ts";
import type { JsonFlags, ListingFlags } from "../catalog/flags.ts";
import type { CloseFlags, OpenFlags } from "./contract.ts";
import type { NextFlags, PracticeFlags, ProjectFlags, StopFlags } from "./planner.ts";

function listFlag(placeholder: string, brief: string): ReturnType<typeof textFlag> & { variadic: true } {
  return { ...textFlag(placeholder, brief), variadic: true };
}

function words(placeholder: string, brief: string): { kind: "array"; parameter: ReturnType<typeof word> } {
  return { kind: "array", parameter: word(placeholder, brief) };
}

const PROJECT = textFlag("folder", "The project, if not this folder or the mission's around it");
const LISTING = {
  flags: { limit: countFlag("n", "How many to show (20)"), json: JSON_FLAG },
  aliases: { n: "limit" },
} as const;
const GATE_FLAGS = {
  code: textFlag("code", "The owner's code, where there is no terminal to confirm on"),
  ack: textFlag("reason", "Why the owner agrees, where the gate takes their word"),
  json: JSON_FLAG,
};

export const MISSION_COMMANDS: Catalog = {
  open: defineCommand<OpenFlags, string[]>({
    synopsis: 'open "objective" --done "…"',
    access: "work",
    docs: { brief: "Open a mission in this project" },
    parameters: {
      flags: {
        done: listFlag("text", "A criterion, to be proven with a file"),
        check: listFlag("command", "A criterion that holds when this command passes. You must approve it"),
        allow: listFlag("path", "What may change. The default is the whole project"),
        not: listFlag("text", "A non-goal"),
        artifact: textFlag("text", "What will exist at the end"),
        readOnly: switchFlag("Allow no writing, so that calls run in advice mode"),
        parallel: countFlag("n", "How many may hold a lease at once (1)"),
        timeLimit: secondsFlag("Grant no lease after this long: 1h or more"),
        project: PROJECT,
        file: textFlag("file", "Start from this contract, in JSON"),
        ...GATE_FLAGS,
      },
      positional: words("objective", "The one outcome"),
    },
    load: async () => ({ run: (await import("./contract.ts")).open }),
  }),

  status: defineCommand<JsonFlags, []>({
    synopsis: "status",
    access: "read",
    docs: { brief: "Show the objective, criteria, leases and drift" },
    parameters: { flags: { json: JSON_FLAG } },
    load: () => import("./status.ts"),
  }),

  close: defineCommand<CloseFlags, string[]>({
    synopsis: 'close "summary"',
    access: "work",
    docs: { brief: "Run the checks and complete the mission, or abandon it" },
    parameters: {
      flags: {
        evidence: listFlag("id=path", "The file of the project that proves a criterion"),
        abandon: switchFlag("Give the mission up"),
        ...GATE_FLAGS,
      },
      positional: words("summary", "What came of it"),
    },
    load: async () => ({ run: (await import("./contract.ts")).close }),
  }),

  release: defineCommand<JsonFlags, [string]>({
    synopsis: "release <lease>",
    access: "work",
    docs: { brief: "End a lease, and any call that runs under it" },
    parameters: {
      flags: { json: JSON_FLAG },
      positional: oneWord("lease", "An id from hail mission status"),
    },
    load: async () => ({ run: (await import("./contract.ts")).release }),
  }),

  log: defineCommand<ListingFlags, []>({
    synopsis: "log",
    access: "read",
    docs: { brief: "Show the latest events of the audit chain" },
    parameters: LISTING,
    load: async () => ({ run: (await import("./audit.ts")).log }),
  }),

  verify: defineCommand<JsonFlags, []>({
    synopsis: "verify",
    access: "read",
    docs: { brief: "Check the audit chain and the contracts' hashes" },
    parameters: { flags: { json: JSON_FLAG } },
    load: async () => ({ run: (await import("./audit.ts")).verify }),
  }),

  park: defineCommand<JsonFlags & { tag?: string[] }, string[]>({
    synopsis: 'park "thought"',
    access: "work",
    takesMessage: true,
    docs: { brief: "Put a thought aside for later" },
    parameters: {
      flags: { tag: listFlag("word", "A label for it"), json: JSON_FLAG },
      positional: words("thought", "The text, or - for stdin"),
    },
    load: async () => ({ run: (await import("./planner.ts")).park }),
  }),

  inbox: defineCommand<ListingFlags, []>({
    synopsis: "inbox",
    access: "read",
    docs: { brief: "List what was put aside, newest first" },
    parameters: LISTING,
    load: async () => ({ run: (await import("./planner.ts")).inbox }),
  }),

  next: defineCommand<NextFlags, string[]>({
    synopsis: 'next ["step"] [--accept]',
    access: "read",
    takesMessage: true,
    docs: { brief: "Show the project's next step, propose one, or accept one" },
    parameters: {
      flags: {
        accept: switchFlag("Make the given text, or else the proposal, the next step"),
        project: PROJECT,
        ...GATE_FLAGS,
      },
      positional: words("step", "The text, or - for stdin"),
    },
    load: async () => ({ run: (await import("./planner.ts")).next }),
  }),

  checkpoint: defineCommand<ProjectFlags, string[]>({
    synopsis: 'checkpoint ["note"]',
    access: "work",
    docs: { brief: "Record the focus, and where the project stands" },
    parameters: {
      flags: { project: PROJECT, json: JSON_FLAG },
      positional: words("note", "For whoever resumes"),
    },
    load: async () => ({ run: (await import("./planner.ts")).checkpoint }),
  }),

  recover: defineCommand<JsonFlags, [string?]>({
    synopsis: "recover [id]",
    access: "read",
    docs: { brief: "Show what a checkpoint recorded. It restores nothing" },
    parameters: {
      flags: { json: JSON_FLAG },
      positional: {
        kind: "tuple",
        parameters: [{ ...word("id", "The default is the newest"), optional: true }],
      },
    },
    load: async () => ({ run: (await import("./planner.ts")).showRecovery }),
  }),

  stop: defineCommand<StopFlags, []>({
    synopsis: "stop",
    access: "work",
    docs: { brief: "End the day: revoke every lease, and keep the mission" },
    parameters: {
      flags: {
        day: textFlag("label", "The default is today's date"),
        closed: switchFlag("The day's loop is closed"),
        clearer: textFlag("text", "What is clearer now"),
        agency: textFlag("text", "What you can do now that you could not"),
        practice: listFlag("text", "Something that you did by hand"),
        json: JSON_FLAG,
      },
    },
    load: async () => ({ run: (await import("./planner.ts")).stop }),
  }),

  practice: defineCommand<PracticeFlags, string[]>({
    synopsis: "practice [skill]",
    access: "read",
    docs: {
      brief: "List your skills by need of practice, or log one",
      customUsage: ["[skill]", '<skill> --level n "what you did"'],
    },
    parameters: {
      flags: { level: countFlag("n", "From 0 to 5", 0), json: JSON_FLAG },
      positional: words("skill", "An id such as git.commit, then the evidence"),
    },
    load: async () => ({ run: (await import("./planner.ts")).practice }),
  }),
};
