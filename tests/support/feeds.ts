import type { Machine } from "./machine.ts";

export const OUTPUT = ".hermes/cron/output";
export const HERMES = { preset: "hermes", mailbox: "~/mail box" };

/** A run's file, as Hermes 0.19 writes it. */
export function hermesReport(answer: string, prompt = "Check the backups", name = "Backups") {
  return `# Cron Job: ${name}

**Job ID:** abc123
**Run Time:** 2026-11-02 03:00:00
**Schedule:** 0 3 * * *

## Prompt

${prompt}

## Response

${answer}
`;
}

export function writeHermesJobs(machine: Machine, jobs: unknown[]) {
  machine.write(".hermes/cron/jobs.json", JSON.stringify({ jobs }));
}

/** An agent whose `feed_command` prints these answers. A later call replaces them. */
export function feedAgent(
  machine: Machine,
  name: string,
  answers: { jobs?: unknown; inbox?: unknown; read?: unknown },
) {
  for (const [request, answer] of Object.entries({ jobs: [], inbox: [], ...answers })) {
    machine.write(`${name}.${request}`, JSON.stringify(answer));
  }
  machine.script(
    `${name}-feed`,
    `printf '%s\\n' "$HAIL_FEED_ARGS" >>"$HOME/${name}.requests"
request=\${HAIL_FEED_ARGS#??}
cat "$HOME/${name}.\${request%%\\"*}"`,
  );
  return { command: 'touch "$HOME/woken"', feed_command: `${name}-feed` };
}

/** Each listed report's preview, by its id. */
export async function previews(machine: Machine, ...args: string[]) {
  return Object.fromEntries((await machine.json(["inbox", ...args])).map(({ id, preview }) => [id, preview]));
}

export function addHermes(machine: Machine) {
  machine.configure({ agents: { hermes: HERMES } });
}

/** Gives the machine one agent, `bot`, whose feed lists these reports. */
export function addBot(machine: Machine, inbox: object[], tables = {}) {
  const bot = feedAgent(machine, "bot", { inbox, read: { text: "All fine" } });
  machine.configure({ agents: { bot }, ...tables });
}

export const unread = async (machine: Machine) => Object.keys(await previews(machine));

export const BACKUPS = {
  id: "abc123",
  name: "Backups",
  state: "scheduled",
  enabled: true,
  schedule: { kind: "cron", expr: "0 3 * * *", display: "daily at 3" },
  next_run_at: "2099-10-27T13:00:00+01:00",
  last_run_at: "2026-10-26T23:30:00.123456",
  last_status: "ok",
};
