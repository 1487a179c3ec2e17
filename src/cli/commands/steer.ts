import { usageError } from "../../base/errors.ts";
import { defineCommand, flag, JSON_FLAG, manyWords } from "../command.ts";
import { messageFrom } from "../message_input.ts";

export const steerCommand = defineCommand({
  synopsis: 'steer <task> "text"',
  brief: "Tell a working agent something, at its next step",
  description: "Tell the agent that works on a task, or in a thread, something at its next step.\n" +
    "If it cannot be steered, the text is queued as its next turn.\n" +
    "A live session gets it as if you had typed it there, and begins a turn if it is idle.",
  usage: ["<task or thread> [flags] [text...]", "live:<session> [flags] [text...]"],
  access: "work",
  needs: "daemon",
  takesMessage: true,
  flags: { queue: flag.switch("For a live session: wait for the end of its turn"), json: JSON_FLAG },
  words: { ...manyWords("task"), least: 1 },
  async run(cli, { queue, json }, target, ...words) {
    const { meansSession, pickSession } = await import("../../live/pick_session.ts");
    if (meansSession(cli.journal(), target)) {
      const { steerSession } = await import("../../live/controls.ts");
      const session = pickSession(cli.journal(), target, cli.environment.cwd);
      const prompt = {
        message: await messageFrom(words, cli.terminal),
        ifBusy: queue ? "queue" : "steer",
      } as const;
      const services = await cli.services();
      const { text, ...steered } = await cli.interruptible((signal) =>
        steerSession(session, prompt, services, signal)
      );
      return cli.terminal.show(json, steered, text);
    }
    if (queue) {
      throw usageError('--queue is for a live session. For a task: hail send AGENT --after TASK "text"');
    }
    const { steer } = await import("../../calls/steering/steer.ts");
    const request = { target, message: await messageFrom(words, cli.terminal) };
    const services = await cli.services();
    for (
      const { text, ...steered } of await cli.interruptible((signal) => steer(request, services, signal))
    ) {
      cli.terminal.show(json, steered, text);
    }
  },
});
