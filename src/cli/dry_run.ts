import { policyRefusal } from "../calls/guards.ts";
import type { AskRequest } from "../calls/request.ts";
import { planAsk } from "../calls/routes.ts";
import type { Services } from "../calls/services.ts";
import { countBytes, countCharacters } from "../text/characters.ts";
import { shellCommand } from "../text/shell_quote.ts";
import { jsonLine } from "./json_line.ts";
import type { Terminal } from "./terminal.ts";

/** Prints what a call would run. Throws the refusal that the policy would give it. */
export async function showDryRun(
  request: AskRequest,
  services: Services,
  terminal: Terminal,
  asJson = false,
): Promise<void> {
  const [{ agent, origin, mode, fresh, followUp }] = await planAsk(request, services);
  const { prompt, job, resumed } = followUp ?? fresh;
  const refusal = policyRefusal(services.config.policy, origin, agent);
  if (refusal) throw refusal;
  const facts = {
    agent: agent.name,
    host: agent.host,
    mode,
    thread: origin.thread,
    hop: origin.hop,
    command: agent.forcedCommand ? undefined : job.argv,
    script: agent.forcedCommand ? undefined : job.script,
    sandbox: job.sandbox && true,
    session: resumed?.id,
    cwd: job.cwd,
    timeout: job.timeoutSeconds,
    message_via: job.input === "" ? "argument" : "stdin",
    characters: countCharacters(prompt),
    bytes: countBytes(prompt),
  };
  if (asJson) return terminal.print(jsonLine({ ...facts, dry_run: true, prompt }));

  const command = facts.command?.map((word) => word.replace(prompt, "PROMPT"));
  terminal.print([
    `agent:   ${agent.name} on ${
      agent.host ?? "this machine"
    }, in ${mode} mode, for up to ${facts.timeout} s`,
    `command: ${command ? shellCommand(command) : "whatever the server has pinned to the key"}`,
    ...(facts.script ? [`first:   ${facts.script.trim().replaceAll("\n", "\n         ")}`] : []),
    ...(job.sandbox
      ? [`sandbox: bubblewrap, which lets it write ${job.sandbox.writable.join(", ") || "nothing"}`]
      : []),
    ...(job.cwd ? [`folder:  ${job.cwd}`] : []),
    `prompt:  ${facts.characters} characters (${facts.bytes} bytes), ${
      job.input === "" ? "as PROMPT" : "on stdin"
    }`,
    "",
    prompt,
  ].join("\n"));
}
