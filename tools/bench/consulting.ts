import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { HAIL, Machine } from "../../tests/support/machine.ts";
import { INSTANT_AGENT } from "./asking.ts";
import { fillJournal } from "./journals.ts";
import { compare, type Result, ROOMY_POLICY, running } from "./measure.ts";

export async function mcp(): Promise<Result[]> {
  await using machine = new Machine();
  machine.fake(INSTANT_AGENT, {}, ROOMY_POLICY);
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(new StdioClientTransport({ command: HAIL, args: ["mcp"], env: machine.env }));
  const ask = async (): Promise<void> => {
    const { isError, content } = await client.callTool({
      name: "hail_ask",
      arguments: { agent: "fake", message: "hi" },
    });
    if (isError) throw new Error(JSON.stringify(content));
  };
  const direct = running(machine, machine.path("tools/fake-agent"));
  return [
    await compare("MCP ask / spawning the agent directly", 4, 301, [ask, direct]).finally(() =>
      client.close()
    ),
  ];
}

export async function council(): Promise<Result[]> {
  await using machine = new Machine();
  const names = [..."abcdef"];
  machine.agents(Object.fromEntries(names.map((name) => [name, `sleep 1; ${INSTANT_AGENT}`])), ROOMY_POLICY);
  const six = running(machine, HAIL, "council", "--agents", names.join(), "hi");
  return [
    await compare("Council of six / one such agent, run directly", 1.25, 7, [
      six,
      running(machine, machine.path("tools/a-agent")),
    ]),
  ];
}

export async function reading(): Promise<Result[]> {
  await using large = new Machine();
  await using small = new Machine();
  await fillJournal(large, 1_000_000);
  await fillJournal(small, 100);
  const results: Result[] = [];
  for (const command of ["log", "threads"]) {
    results.push(
      await compare(`${command} on 1,000,000 messages / on 100`, 1.5, 41, [
        running(large, HAIL, command),
        running(small, HAIL, command),
      ]),
    );
  }
  return results;
}
