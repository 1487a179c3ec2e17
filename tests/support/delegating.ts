import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { HAIL, type Machine } from "./machine.ts";
import { OWNER, startTelegram } from "./telegram/fake.ts";
import { until } from "./waiting.ts";

/** An agent that counts its runs, and keeps its last prompt and folder. */
export const RECORDER = 'cat >"$HOME/prompt"; pwd >>"$HOME/runs"; echo done';

/** Stands in for Hermes, and keeps its arguments. */
export const FAKE_HERMES: [string, Record<string, unknown>] = [
  `printf '%s\\0' "$@" >"$HOME/arguments"; pwd >>"$HOME/runs"; echo done`,
  { preset: "hermes" },
];

export function argumentsGiven(machine: Machine) {
  return machine.read("arguments").split("\0").slice(0, -1);
}

/** A fake Telegram whose owner may approve, and the tables that say so. */
export async function startPhone(machine: Machine) {
  const { telegram, table } = await startTelegram(machine);
  return { telegram, tables: { telegram: { ...table, approvers: [OWNER] } } };
}

export function awaitedApproval(machine: Machine) {
  return until("an approval is awaited", async () => (await machine.json(["approvals"]))[0]?.id);
}

export async function auditTrail(machine: Machine) {
  return (await machine.json(["audit"])).map(({ event, by, via }) =>
    [event, by, via].filter(Boolean).join(" ")
  );
}

export const YES = { action: "accept", content: { confirm: true } };

/** The official client on `hail mcp`. With `person`, it shows forms, and `person` answers them. */
export async function connectClient(
  machine: Machine,
  person?: (message: string) => object | Promise<object>,
  env = {},
  cwd = machine.home,
) {
  const client = new Client({ name: "test", version: "1" }, {
    capabilities: person ? { elicitation: { form: {} } } : {},
  });
  const forms: string[] = [];
  if (person) {
    client.setRequestHandler("elicitation/create", ({ params: { message } }) => {
      forms.push(message);
      return person(message);
    });
  }
  const args = ["mcp", "--tools", "all"];
  const transport = new StdioClientTransport({
    command: HAIL,
    args,
    cwd,
    env: { ...machine.env, ...env },
    stderr: "ignore",
  });
  await client.connect(transport);
  machine.defer(() => client.close());
  const call = async (name: string, input = {}) =>
    (await client.callTool({ name, arguments: input })).structuredContent;
  return { call, forms, client, pid: transport.pid };
}
