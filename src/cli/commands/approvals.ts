import { excerpt } from "../../base/text/characters.ts";
import { maskSecrets } from "../../base/text/mask_secrets.ts";
import { localTime } from "../../base/text/times.ts";
import { readPrepared } from "../../calls/approval/prepare.ts";
import { submit } from "../../calls/submit.ts";
import { agentSign, checkIsPerson } from "../../core/origin.ts";
import { lookAtApproval, openApprovals, rejectApproval, whyEnded } from "../../store/approvals.ts";
import { completeId } from "../../store/ids.ts";
import { openQuestions, type Question } from "../../store/questions.ts";
import { approvalJson, textForTerminal, waysToAsk } from "../approving.ts";
import { CONFIG_FLAG, defineCommand, flag, JSON_FLAG, oneWord, optionalWord } from "../command.ts";
import { askAndShow } from "./ask.ts";
import { sendAndShow } from "./send.ts";

const APPROVAL = oneWord("approval", "An id from hail approvals");

export const approvalsCommand = defineCommand({
  synopsis: "approvals [approval]",
  brief: "List the requests that wait for you, or show all of one",
  access: "read",
  needs: "files",
  flags: { json: JSON_FLAG },
  words: optionalWord("approval", "The one to show"),
  run({ terminal, environment, journal: open }, { json }, given?: string) {
    const journal = open();
    if (given !== undefined) {
      const id = completeId(journal, "approval", given);
      checkIsPerson(environment.variables, "read a whole request");
      const prepared = readPrepared(journal, id);
      const text = textForTerminal(prepared);
      return terminal.show(json, { ...approvalJson(prepared.approval), text }, text);
    }
    const approvals = openApprovals(journal);
    const isPrompt = ({ kind, request }: Question): boolean => kind !== "approval" && !!request.approveVia;
    const hasPrompt = openQuestions(journal).some(isPrompt);
    if (hasPrompt) terminal.remark("a permission prompt waits. See: hail human pending");
    if (approvals.length === 0 && !json) return terminal.remark("no request waits for approval.");
    const startOf = (id: string): string => {
      try {
        const start = readPrepared(journal, id).request.message.slice(0, 2000);
        return excerpt(agentSign(environment.variables) ? maskSecrets(start) : start, 80);
      } catch {
        return "(it has just ended, or its file was changed)";
      }
    };
    for (const approval of approvals) {
      const { id, state: status, sender, expires, subject: { agent } } = approval;
      const message = startOf(id);
      const line = `${id}  ${status}  until ${localTime(expires)}  ${sender} → ${agent}: ${message}`;
      terminal.show(json, { ...approvalJson(approval), message }, line);
    }
  },
});

export const approveCommand = defineCommand({
  synopsis: "approve <approval>",
  brief: "Read a request, confirm it, and run it",
  access: "all",
  needs: "daemon",
  flags: {
    background: flag.switch("Run it as a task, and print its id"),
    config: CONFIG_FLAG,
    json: JSON_FLAG,
  },
  words: APPROVAL,
  async run(cli, { json = false, background = false }, given) {
    checkIsPerson(cli.environment.variables, "approve a request");
    const journal = cli.journal();
    const id = completeId(journal, "approval", given);
    const [prepared, services] = [readPrepared(journal, id), await cli.services()];
    const show = background || prepared.request.ref !== undefined ? sendAndShow : askAndShow;
    const { runIfApproved } = await import("../../calls/approval/await_approval.ts");
    const code = await cli.interruptible(async (signal) => {
      const run = (): Promise<number> =>
        submit(prepared.request, services, (routes) => show(cli, routes, json, signal));
      return await runIfApproved(prepared, services, await waysToAsk(cli, prepared, signal), run);
    });
    if (code !== undefined) return code;
    const approval = lookAtApproval(journal, id);
    const next = `See: hail thread ${approval.subject.thread}`;
    const text = `${id} is approved, and the caller that was waiting runs it. ${next}`;
    cli.terminal.show(json, approvalJson(approval), text);
  },
});

export const rejectCommand = defineCommand({
  synopsis: "reject <approval>",
  brief: "End a request without running it",
  access: "work",
  needs: "files",
  flags: { json: JSON_FLAG },
  words: APPROVAL,
  async run(cli, { json }, given) {
    const id = completeId(cli.journal(), "approval", given);
    await cli.checkMayEnd(lookAtApproval(cli.journal(), id).sender, `approval ${id}`);
    const approval = rejectApproval(cli.journal(), id, { name: cli.caller, via: "cli" });
    if (approval.state === "used") throw whyEnded(approval);
    cli.terminal.show(json, approvalJson(approval), `${id} is ${approval.state}. Nothing ran.`);
  },
});
