import { resolveId } from "../../store/ids.ts";
import { CONFIG_FLAG, defineCommand, flag, JSON_FLAG, oneWord } from "../command.ts";
import { CliContext } from "../context.ts";
import { ASK_FLAGS, type Show, submitAndShow } from "./ask.ts";
import { sendAndShow, WAIT_FOR_LIMIT } from "./send.ts";

export const retryCommand = defineCommand({
  synopsis: "retry <task>",
  brief: "Try a task again that did not succeed",
  description: "Try a task again that did not succeed, as a new task in its thread and folder.\n" +
    "Its agent carries on in its conversation if it can, and otherwise gets the exact request anew.",
  access: "work",
  needs: "daemon",
  flags: {
    agent: flag.text("name", "Give the request to this agent instead"),
    permissions: ASK_FLAGS.permissions,
    timeout: ASK_FLAGS.timeout,
    waitForLimit: WAIT_FOR_LIMIT,
    config: CONFIG_FLAG,
    json: JSON_FLAG,
  },
  words: oneWord("task", "The id that hail send printed"),
  async run(cli, { agent, permissions, timeout: timeoutSeconds, waitForLimit: waitsForLimit, json }, given) {
    const { retryFollowers, retryOf } = await import("../../calls/tasks/retry.ts");
    const id = resolveId(cli.journal(), "task", given);
    const changes = { agent, permissions, timeoutSeconds, waitsForLimit };
    const { request, services: { environment } } = await retryOf(id, changes, await cli.services());
    const sender = new CliContext({ ...cli.host, environment }, cli.terminal, cli.commands);
    const show: Show = async (...args) => {
      const code = await sendAndShow(...args);
      for (const follower of await retryFollowers(id, await sender.services())) {
        cli.terminal.remark(`task ${follower.of}, which was to follow, is queued again as ${follower.id}.`);
      }
      return code;
    };
    return await submitAndShow(sender, request, { json }, show).finally(() => sender.close());
  },
});
