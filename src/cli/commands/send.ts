import type { AskRequest } from "../../calls/request.ts";
import { isRace, raceRequests, startRace } from "../../calls/tasks/race.ts";
import { asTask } from "../../calls/tasks/send.ts";
import { defineCommand, flag, manyWords } from "../command.ts";
import type { CliContext } from "../context.ts";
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

async function raceAndShow(cli: CliContext, requests: readonly AskRequest[], asJson = false): Promise<void> {
  const { terminal } = cli;
  const services = await cli.services();
  const { id, sent } = await cli.interruptible(() => startRace(requests, services));
  const tasks = sent.map(({ task: { id, agent, thread, status, ref }, reused }) => ({
    id,
    agent,
    thread,
    status,
    ref,
    reused,
  }));
  terminal.show(
    asJson,
    { id, tasks },
    `${id} (${tasks.map(({ id, agent }) => `${agent} ${id}`).join(", ")})`,
  );
  if (!asJson && terminal.isOutputTerminal) terminal.remark(`see who wins with: hail wait ${id}`);
}

export const sendCommand = defineCommand({
  synopsis: 'send <agent> "message"',
  brief: "Ask in the background, and print a task id",
  description:
    `Ask in the background, and print a task id for hail wait.\nSeveral agents, with commas, race: each gets a worktree of its own.\n${FROM_STDIN}`,
  usage: ["<agent> [flags] [message...]", "<agent>,<agent> [--check command] [flags] [message...]"],
  access: "work",
  needs: "daemon",
  takesMessage: true,
  takesHabits: true,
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
      ...await readAskRequest(cli, flags, words, true),
      ref: flags.ref,
      after: flags.after,
      at: flags.at,
      waitsForLimit: flags.waitForLimit,
    };
    if (!isRace(request)) return await submitAndShow(cli, request, flags, sendAndShow);
    if (!flags.dryRun) return await raceAndShow(cli, raceRequests(request), flags.json);
    for (const racer of raceRequests(request)) await submitAndShow(cli, racer, flags, sendAndShow);
  },
});
