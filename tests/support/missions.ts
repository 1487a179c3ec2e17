import assert from "node:assert/strict";
import type { Machine } from "./machine.ts";
import { startMcp } from "./mcp.ts";

/** A mission server. `hai("status")` calls `hai_status`, and resolves to the parsed result. */
export function startMissions(machine: Machine, env: Record<string, string> = {}) {
  const server = startMcp(machine, env, ["--tools", "missions"]);
  async function hai(name: string, input: object = {}) {
    const { text, isError } = await server.call(`hai_${name}`, input);
    assert.ok(!isError, text);
    return JSON.parse(text);
  }
  return Object.assign(hai, { server });
}
