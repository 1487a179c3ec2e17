import { findAgent, missingConfig, NO_AGENTS_YET } from "../../calls/find_agent.ts";
import { dailyCapRefusal } from "../../calls/guards.ts";
import { ADVICE_REMARKS } from "../../config/advice.ts";
import { EXIT_CODES, HailError } from "../../errors.ts";
import { checkAgent, type Checkup } from "../../setup/doctor.ts";
import { installCheckups } from "../../setup/install/checkups.ts";
import { probe } from "../../setup/probe.ts";
import type { DoctorFlags } from "../catalog/flags.ts";
import { jsonLine } from "../json_line.ts";
import { permissionsJson, permissionsTable } from "../permissions_table.ts";
import type { Session } from "../session.ts";

function findingLine({ name, ok, detail, advice }: Checkup): string {
  const remark = ok && advice ? ` [${ADVICE_REMARKS[advice]}]` : "";
  return `${ok ? "ok  " : "FAIL"} ${name.padEnd(16)} ${detail.replaceAll("\n", "\n     ")}${remark}`;
}

export async function run(session: Session, flags: DoctorFlags, ...names: string[]): Promise<number> {
  if (flags.permissions) {
    if (flags.probe || names.length > 0) {
      throw new HailError("usage", "--permissions checks no agent. Give it alone, or with --json.");
    }
    session.terminal.print(flags.json ? permissionsJson() : permissionsTable());
    return 0;
  }
  const services = await session.services();
  const { config } = services;
  if (flags.probe) await session.checkAccess("all", "doctor --probe");
  if (!config.exists) throw missingConfig(config);
  if (config.agents.size === 0 && !flags.json) {
    session.terminal.remark(NO_AGENTS_YET);
  }
  const agents = await Promise.all(names.map((name) => findAgent(name, session.caller, services)));
  for (const name of config.agents.keys()) session.warnIfHidesCommand(name);
  // No ask can run without the journal, so a fault there is the first thing to report.
  session.journal().checkPages();

  return await session.interruptible(async (signal) => {
    let code = 0;
    function report(finding: Checkup): void {
      if (signal.aborted) return;
      session.terminal.print(flags.json ? jsonLine(finding) : findingLine(finding));
      if (!finding.ok) code = EXIT_CODES.other;
    }

    const checks = (agents.length > 0 ? agents : [...config.agents.values()]).map((agent) =>
      checkAgent(agent, config, session.runner, signal)
    );
    for (const check of checks) {
      const checkup = await check;
      const refusal = checkup.ok
        ? dailyCapRefusal(session.journal(), config.agents.get(checkup.name)!)
        : undefined;
      report(refusal?.kind === "config" ? { ...checkup, ok: false, detail: refusal.message } : checkup);
    }
    if (names.length === 0) {
      for await (const finding of installCheckups({ ...services, signal })) report(finding);
      const { daemonCheckup } = await import("../../setup/human/doctor.ts");
      const checkup = await daemonCheckup(session.environment, session.warn);
      if (checkup) report(checkup);
    }
    if (flags.probe) {
      // No agent may ask itself.
      const reachable = (await Promise.all(checks)).filter(({ name, ok }) => ok && name !== session.caller);
      const probes = [...new Set(reachable.map(({ name }) => name))]
        .map(async (name) => ({ name: `probe:${name}`, ...await probe(name, services, signal) }));
      for (const finding of probes) report(await finding);
    }
    signal.throwIfAborted();
    return code;
  });
}
