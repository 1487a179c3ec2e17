import * as z from "zod";
import { isObject, type JsonObject, parseJson, stringAt } from "../../base/text/json.ts";
import type { Services } from "../../core/services.ts";
import type { Consent } from "../../missions/gate/gate.ts";
import { invalidArgs, Refusal } from "../../missions/refusal.ts";
import { canonicalJson } from "../../store/missions/hai_format.ts";
import { readArguments, type Tool, type ToolResult, type ToolTable } from "../tool.ts";

/** HAI-MCP's form: one JSON text with sorted keys, in which a refusal is an ordinary result. */
function toolResult(result: JsonObject): ToolResult {
  const text = JSON.stringify(JSON.parse(canonicalJson(result)), null, 2);
  return { text, data: { result: text } };
}

/** An argument for which only a literal `true` counts. */
export const flag = z.boolean().catch(false).default(false);

/** Some clients send a list or an object as JSON text, and HAI-MCP accepts that. */
function unpacked(value: unknown, type: string | undefined): unknown {
  if (typeof value !== "string" || (type !== "array" && type !== "object")) return value;
  if (value === "") return null;
  const { value: parsed, problem } = parseJson(value);
  return problem ? value : parsed;
}

/** `run` returns the result's fields, to which `ok: true` is added, or throws a `Refusal`. */
export function defineMissionTool<Shape extends z.ZodRawShape>(
  spec: Pick<Tool, "description" | "effect"> & {
    readonly input: Shape;
    readonly run: (
      input: z.infer<z.ZodObject<Shape>>,
      services: Services,
      signal: AbortSignal,
    ) => JsonObject | Promise<JsonObject>;
  },
): ToolTable[string] {
  const schema = z.object(spec.input);
  const { $schema: _, ...inputSchema } = z.toJSONSchema(schema, { io: "input" });

  function parse(input: unknown): z.infer<typeof schema> {
    const given = Object.fromEntries(
      Object.entries(isObject(input) ? input : {})
        .map(([name, value]) => [name, unpacked(value, stringAt(inputSchema, "properties", name, "type"))])
        .filter(([, value]) => value !== null),
    );
    const { data, unknown, invalid } = readArguments(schema, given);
    if (data) return data;
    throw invalidArgs(unknown ?? `${invalid}. Correct the arguments.`);
  }

  return {
    ...spec,
    sets: ["missions"],
    inputSchema,
    prepare: (input) => async ({ services, signal }) => {
      // Kept inside the JSON, so that the text still parses.
      const warnings: string[] = [];
      const finish = (result: JsonObject): ToolResult =>
        toolResult({ ...result, ...(warnings.length > 0 && { warnings }) });
      try {
        const warn = (message: string): void => void warnings.push(message);
        return finish({ ok: true, ...await spec.run(parse(input), { ...services, warn }, signal) });
      } catch (error) {
        if (error instanceof Refusal) return finish(error.result);
        throw error;
      }
    },
  };
}

// Arguments that several tools share.

export const text = z.string();
export const texts = z.array(text);
export const record = z.record(text, z.unknown());

export const hygieneReport = z.object({ uncommitted_files: texts.nullish(), override_reason: text.nullish() })
  .optional().describe("Your own report from `git status`.");

export const CURRENT_CONTRACT = { mission_id: text, contract_version: z.int() };

export const CONSENT = {
  owner_code: text.optional().describe("Only a code that the owner gave you for this very change."),
  owner_ack: flag,
};

export function consentIn(input: { owner_code?: string; owner_ack: boolean; reason?: string }): Consent {
  const names = { code: "owner_code", ack: "owner_ack", ackWithReason: "owner_ack = true and a reason" };
  return { names, code: input.owner_code, isAcknowledged: input.owner_ack, reason: input.reason };
}
