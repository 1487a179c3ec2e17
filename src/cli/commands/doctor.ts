import { EXIT_CODES, usageError } from "../../base/errors.ts";
import { dailyCapRefusal } from "../../calls/daily_caps.ts";
import { findAgent } from "../../calls/find_agent.ts";
import { ADVICE_REMARKS, type Agent } from "../../config/agent.ts";
import { loadConfig } from "../../config/config.ts";
import { checkAgent, type Checkup, probe } from "../../setup/doctor.ts";
import { defineCommand, flag, JSON_FLAG, manyWords } from "../command.ts";
import type { CliContext } from "../context.ts";
import { permissionsJson, permissionsTable } from "../permissions_table.ts";
import { jsonLine } from "../terminal.ts";
import { listedAgents } from "./agents.ts";

/** An agent's program and its interpreter may each need a fix, and so may those of its command for advice. */
const MOST_FIXES = 4;
/** Lines are printed as their checks end, so the column is as wide as the longest of hail's own names. */
const NAME_COLUMN = "permission:claude-code".length;

function findingLine({ name, ok, note, detail, advice, fix }: Checkup): string {
  const remark = ok && advice ? ` [${ADVICE_REMARKS[advice]}]` : "";
  const offer = fix ? `\n     To have hail write that line: hail doctor --fix ${name}` : "";
  const verdict = !ok ? "FAIL" : note ? "note" : "ok  ";
  return `${verdict} ${name.padEnd(NAME_COLUMN)} ${detail.replaceAll("\n", "\n     ")}${remark}${offer}`;
}

/** Checks the agent, and writes each fix that the check finds. `listed` are all the agents that can be asked. */
async function fixAndCheck(
  cli: CliContext,
  agent: Agent,
  listed: readonly Agent[],
  signal: AbortSignal,
): Promise<Checkup> {
  const { changeAgent } = await import("../../setup/edit_config.ts");
  const { name } = agent;
  let config = await cli.config();
  const onPath = config.agents.size === 0 ? listed.map(({ name }) => name) : [];
  for (let fixes = 0;; fixes++) {
    const checkup = await checkAgent(config.agents.get(name) ?? agent, config, cli.runner, signal);
    if (!checkup.fix || fixes === MOST_FIXES || signal.aborted) return checkup;
    const { agents } = await changeAgent(config.path, name, checkup.fix, onPath);
    config = { ...config, agents };
    cli.terminal.remark(`set path = ${jsonLine(checkup.fix.path)} for ${name} in ${config.path}.`);
  }
}

export const doctorCommand = defineCommand({
  synopsis: "doctor [agent...]",
  brief: "Check the agents and what is installed in them, at no cost",
  access: "read",
  needs: "daemon",
  editsConfig: true,
  flags: {
    json: JSON_FLAG,
    fix: flag.switch("Put the lines that it suggests into the agents file"),
    probe: flag.switch("Also send each agent one real message, which costs a call"),
    permissions: flag.switch("Only show which permissions each command keeps"),
  },
  words: manyWords("agent", "Check only these"),
  async run(cli, flags, ...names) {
    if (flags.permissions) {
      if (flags.probe || flags.fix || names.length > 0) {
        throw usageError("--permissions checks no agent. Give it alone, or with --json.");
      }
      return cli.terminal.print(await (flags.json ? permissionsJson : permissionsTable)(cli.commands));
    }
    if (flags.fix) await cli.checkAccess("all", "doctor --fix");
    const services = await cli.services();
    const { config } = services;
    if (flags.probe) await cli.checkAccess("work", "doctor --probe");
    const named = await Promise.all([...new Set(names)].map((name) => findAgent(name, cli.caller, services)));
    const listed = await listedAgents(cli, flags.json || names.length > 0);
    const agents = names.length > 0 ? named : listed;
    for (const name of config.agents.keys()) cli.warnIfHidesCommand(name);
    // No ask can run without the journal, so a fault there is the first thing to report.
    cli.journal().checkPages();

    const { installCheckups } = await import("../../setup/install/checkups.ts");
    return await cli.interruptible(async (signal) => {
      let code = 0;
      function report(finding: Checkup): void {
        if (signal.aborted) return;
        cli.terminal.show(flags.json, finding, findingLine(finding));
        if (!finding.ok) code = EXIT_CODES.other;
      }

      const checks = agents.map((agent) =>
        flags.fix ? fixAndCheck(cli, agent, listed, signal) : checkAgent(agent, config, cli.runner, signal)
      );
      // A file that cannot be written must not leave the other checks running.
      if (flags.fix) await Promise.allSettled(checks);
      for (const [i, check] of checks.entries()) {
        const checkup = await check;
        const refusal = checkup.ok ? dailyCapRefusal(cli.journal(), agents[i]!) : undefined;
        report(refusal?.kind === "config" ? { ...checkup, ok: false, detail: refusal.message } : checkup);
      }
      if (names.length === 0) {
        const gaps = (await import("../../setup/route_gaps.ts")).routeGaps({ ...services, signal });
        for await (const finding of installCheckups({ ...services, signal })) report(finding);
        for (const { program, reason } of await gaps) {
          report({ name: `live:${program}`, ok: true, note: true, detail: `no live sessions: ${reason}` });
        }
        const { humanCheckups } = await import("../../setup/human/doctor.ts");
        (await humanCheckups(services, signal)).forEach(report);
      }
      if (flags.probe) {
        // No agent may ask itself.
        const reachable = (await Promise.all(checks)).filter(({ name, ok }) => ok && name !== cli.caller);
        const current = flags.fix ? { ...services, config: await loadConfig(cli.environment) } : services;
        const probes = reachable
          .map(async ({ name }) => ({ name: `probe:${name}`, ...await probe(name, current, signal) }));
        for (const finding of probes) report(await finding);
      }
      signal.throwIfAborted();
      return code;
    });
  },
});
