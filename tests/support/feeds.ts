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
