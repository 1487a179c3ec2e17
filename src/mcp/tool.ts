import * as z from "zod";
import { excerpt } from "../base/text/characters.ts";
import { isObject, type JsonObject } from "../base/text/json.ts";
import { likelyName } from "../base/text/likely_name.ts";
import type { Services } from "../core/services.ts";
import type { Progress } from "./progress.ts";

/** The same result for two kinds of client: some show the model only the text, and some only the data. */
export interface ToolResult {
  readonly text: string;
  readonly data: JsonObject;
  readonly isError?: boolean;
}

/** A confirmation to put to the person at the client, in place of a result. */
export interface Form {
  readonly approval: string;
  readonly message: string;
}

export interface Client {
  readonly showsForms: boolean;
  /** Present where a form can be shown during the call. Resolves to undefined if nobody there decides. */
  readonly showForm?: (form: Form, signal: AbortSignal) => Promise<boolean | undefined>;
  /** Present where the call is made again after a form. Without `isApproved`, nobody there would decide. */
  readonly answer?: { readonly approval: string; readonly isApproved?: boolean };
}

type Outcome = ToolResult | Form | Promise<ToolResult | Form>;

export interface ToolContext {
  readonly client: Client;
  readonly services: Services;
  /** Aborts when the client cancels this request or goes away. */
  readonly signal: AbortSignal;
  /** Aborts when the server itself must end, and with it the work that has a task id. */
  readonly shutdown: AbortSignal;
  /** Aborts when the client has gone. */
  readonly disconnected: AbortSignal;
  /** Has the steps of some calls reported to a client that asked for progress. */
  readonly watch: Progress["watch"];
  readonly describeWait: Progress["describeWait"];
  /** Keeps the server from exiting until `work` has settled. */
  readonly stayFor: (work: Promise<unknown>) => void;
}

export type ToolSet = "ask" | "tasks" | "council" | "threads" | "feeds" | "human" | "actions" | "missions";

export interface Tool {
  readonly name: string;
  readonly description: string;
  readonly sets: readonly ToolSet[];
  /** `read` tools change nothing, and are all that `cli_access = "read"` allows. */
  readonly effect: "read" | "asks" | "tells" | "ends" | "records" | "changes";
  readonly inputSchema: JsonObject;
  /** Returns the work to do, or what is wrong with the arguments. */
  readonly prepare: (input: unknown) => string | ((context: ToolContext) => Outcome);
}

/** Tools by name, in the order in which clients see them. */
export type ToolTable = Readonly<Record<string, Omit<Tool, "name">>>;

export function listOf(table: ToolTable): Tool[] {
  return Object.entries(table).map(([name, tool]) => ({ name, ...tool }));
}

/** hermes-action-bridge's spellings of arguments. */
const SPELLINGS: ReadonlyMap<string, string> = new Map(Object.entries({
  dryRun: "dry_run",
  contextFiles: "context_files",
  preset: "profile",
  maxTurns: "max_turns",
  timeoutSeconds: "timeout",
  approvalId: "approval",
}));

export function defineTool<Shape extends z.ZodRawShape>(
  spec: Pick<Tool, "description" | "sets" | "effect"> & {
    readonly input: Shape;
    readonly run: (input: z.infer<z.ZodObject<Shape>>, context: ToolContext) => Outcome;
  },
): ToolTable[string] {
  const schema = z.object(spec.input);
  const { $schema: _, ...inputSchema } = z.toJSONSchema(schema);
  const names = Object.keys(spec.input);
  const spelled = (key: string): string => names.find((name) => name === SPELLINGS.get(key)) ?? key;
  const isGiven = ([key, value]: [string, unknown]): boolean =>
    (value !== "" && value !== null) || inputSchema.required?.includes(key) === true;
  return {
    ...spec,
    inputSchema,
    prepare(input) {
      // Models often fill an optional argument with "" or null to mean that it is absent.
      const given = Object.fromEntries(
        Object.entries(isObject(input) ? input : {}).filter(isGiven)
          .map(([key, value]) => [spelled(key), value]),
      );
      const { data, unknown, invalid } = readArguments(schema, given);
      return data ? (context) => spec.run(data, context) : unknown ?? invalid!;
    },
  };
}

/** The arguments as `schema` reads them, or else a complaint about the unknown ones or about the invalid ones. */
export function readArguments<Schema extends z.ZodObject>(
  schema: Schema,
  given: JsonObject,
): { data?: z.infer<Schema>; unknown?: string; invalid?: string } {
  const unknown = unknownArguments(Object.keys(given), Object.keys(schema.shape));
  if (unknown) return { unknown };
  const { data, error } = schema.safeParse(given);
  const problems = error?.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
  return { data, invalid: problems?.join("; ") };
}

/** What other servers call an argument, and its names here. */
const SYNONYMS: ReadonlyMap<string, readonly string[]> = new Map(Object.entries({
  prompt: ["message", "question"],
  message: ["question"],
  question: ["message"],
  jobId: ["task"],
}));

/**
 * Clients add these to a tool's schema themselves, and may send them on: Gemini CLI the first to every tool, and
 * Cursor the second to a tool that takes nothing.
 */
const ADDED_BY_CLIENTS = ["wait_for_previous", "random_string"];

function likelyArgument(name: string, known: readonly string[]): string | undefined {
  const parts = (text: string): string[] => text.split(/_|(?=[A-Z])/).map((part) => part.toLowerCase());
  const holds = (whole: string, part: string): boolean =>
    parts(part).every((at) => parts(whole).includes(at));
  return SYNONYMS.get(name)?.find((other) => known.includes(other)) ?? likelyName(name, known) ??
    known.find((other) => holds(other, name) || holds(name, other));
}

/** What is wrong, if a tool that takes `known` was given others. Dropping one would do what the caller did not ask. */
function unknownArguments(given: readonly string[], known: readonly string[]): string | undefined {
  const unknown = given.filter((name) => !known.includes(name) && !ADDED_BY_CLIENTS.includes(name));
  if (unknown.length === 0) return undefined;
  const complaints = unknown.slice(0, 5).map((name) => {
    const shown = excerpt(name, 40);
    const likely = likelyArgument(shown, known);
    return `"${shown}" is not an argument of this tool.${likely ? ` Did you mean "${likely}"?` : ""}`;
  });
  return `${complaints.join(" ")} It takes ${known.join(", ") || "no arguments"}.`;
}
