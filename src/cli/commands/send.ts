import { asTask } from "../../calls/tasks/send.ts";
import { defineCommand, flag, manyWords } from "../command.ts";
import { ASK_FLAGS, FROM_STDIN, readAskRequest, type Show, submitAndShow } from "./ask.ts";

/** A signal waits for the hand-over, so that a task is never left without its id being printed. */
export const sendAndShow: Show = async (cli, routes, asJson) => {
  const { terminal } = cli;
  const { task: { id, thread, status, ref }, reused } = await asTask(routes, await cli.services());
  const text = `${id} (thread ${thread})${reused ? ` already ${status}` : ""}`;
  terminal.show(asJson, { id, thread, status, ref, reused }, text);
  if (!asJson && terminal.isOutputTerminal) terminal.remark(`get the reply with: hail wait ${id}`);
  return 0;
};

export const WAIT_FOR_LIMIT = flag.switch("At a usage limit, wait for its reset and then carry on");

export const sendCommand = defineCommand({
  synopsis: 'send <agent> "message"',
  brief: "Ask in the background, and print a task id",
  description: `Ask in the background, and print a task id for hail wait.\n${FROM_STDIN}`,
  usage: ["<agent> [flags] [message...]"],
  access: "work",
  needs: "daemon",
  takesMessage: true,
  flags: {
    ref: flag.text("name", "Makes a retry safe: the same ref gives the same task"),
    after: flag.list("task", "Start once that task has succeeded, with its result as context"),
    at: flag.text("time", 'Start no earlier: 03:00, "2027-01-31 03:00", or in 90m'),
    waitForLimit: WAIT_FOR_LIMIT,
    ...ASK_FLAGS,
  },
  words: manyWords("word"),
  async run(cli, flags, ...words) {
    const request = {
      ...await readAskRequest(cli, flags, words),
      ref: flags.ref,
      after: flags.after,
      at: flags.at,
      waitsForLimit: flags.waitForLimit,
    };
    return await submitAndShow(cli, request, flags, sendAndShow);
  },
});
