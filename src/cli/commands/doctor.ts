import { findAgent, missingConfig } from "../../calls/find_agent.ts";
import { EXIT_CODES } from "../../errors.ts";
import { checkAgent, type Checkup } from "../../setup/doctor.ts";
import type { JsonFlags } from "../catalog/flags.ts";
import { jsonLine } from "../json_line.ts";
import type { Session } from "../session.ts";

function checkupLine({ name, ok, detail }: Checkup): string {
  return `${ok ? "ok  " : "FAIL"} ${name.padEnd(16)} ${detail.replaceAll("\n", "\n     ")}`;
}

export async function run(session: Session, { json }: JsonFlags, ...names: string[]): Promise<number> {
  const services = await session.services();
  const { config } = services;
  if (!config.exists) throw missingConfig(config);
  if (config.agents.size === 0 && !json) session.terminal.remark("no agents yet. Add one with: hail add");
  const agents = await Promise.all(names.map((name) => findAgent(name, session.caller, services)));
  for (const name of config.agents.keys()) session.warnIfHidesCommand(name);
  // No ask can run without the journal, so a fault there is the first thing to report.
  session.journal();

  return await session.interruptible(async (signal) => {
    const checks = (agents.length > 0 ? agents : [...config.agents.values()]).map((agent) =>
      checkAgent(agent, config, session.runner, signal)
    );
    let code = 0;
    for (const check of checks) {
      const checkup = await check;
      if (signal.aborted) continue;
      session.terminal.print(json ? jsonLine(checkup) : checkupLine(checkup));
      if (!checkup.ok) code = EXIT_CODES.other;
    }
    signal.throwIfAborted();
    return code;
  });
}
