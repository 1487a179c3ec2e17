import { defineCommand, JSON_FLAG, manyWords } from "../command.ts";
import { messageFrom } from "../message_input.ts";

export const steerCommand = defineCommand({
  synopsis: 'steer <task> "text"',
  brief: "Tell a working agent something, at its next step",
  description: "Tell the agent that works on a task, or in a thread, something at its next step.\n" +
    "If it cannot be steered, the text is queued as its next turn.",
  usage: ["<task or thread> [flags] [text...]"],
  access: "work",
  needs: "daemon",
  takesMessage: true,
  flags: { json: JSON_FLAG },
  words: { ...manyWords("task"), least: 1 },
  async run(cli, { json }, target, ...words) {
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
