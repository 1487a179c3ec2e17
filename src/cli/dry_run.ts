import { dryRun } from "../calls/dry_run.ts";
import { commandShown } from "../calls/plan.ts";
import type { AskRequest } from "../calls/request.ts";
import type { CliContext } from "./context.ts";

const DELIVERIES = {
  argument: "as PROMPT",
  stdin: "on stdin",
  file: "in a temporary file on the agent's machine",
};

/** Prints what a call would run. Throws the refusal that the policy would give it. */
export async function showDryRun(cli: CliContext, request: AskRequest, asJson: boolean): Promise<void> {
  const { terminal } = cli;
  const [facts, plan] = await dryRun(request, await cli.services());
  if (asJson) return terminal.printJson(facts);

  const { agent, host = "this machine", mode, timeout, script, cwd, profile, risks } = facts;
  const { sandbox } = plan.fresh.job;
  const writable = sandbox?.writable.join(", ");
  terminal.print([
    `agent:   ${agent} on ${host}, in ${mode} mode, for up to ${timeout} s`,
    ...(facts.needs_approval ? ["waits:   for the person's approval"] : []),
    ...(profile ? [`profile: ${profile}`] : []),
    `command: ${commandShown(plan)}`,
    ...(script ? [`first:   ${script.trim().replaceAll("\n", "\n         ")}`] : []),
    ...(sandbox ? [`sandbox: bubblewrap, which lets it write ${writable || "nothing"}`] : []),
    ...(cwd ? [`folder:  ${cwd}`] : []),
    ...(facts.check ? [`check:   ${facts.check}`] : []),
    ...(risks ? [`risks:   ${risks.join(", ")} (for information only)`] : []),
    ...(facts.attachments ?? []).map((file) =>
      `with:    ${file.name} (${file.media_type}, ${file.bytes} bytes)`
    ),
    ...(facts.schema ? ["reply:   JSON that fits the schema, with one correction at most"] : []),
    `prompt:  ${facts.characters} characters (${facts.bytes} bytes), ${DELIVERIES[facts.message_via]}`,
    "",
    facts.prompt,
  ].join("\n"));
}
