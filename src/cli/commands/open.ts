import { usageError } from "../../base/errors.ts";
import { checkIsPerson } from "../../core/origin.ts";
import { defineCommand, flag, oneWord } from "../command.ts";

export const openCommand = defineCommand({
  synopsis: "open <thread>",
  brief: "Continue a thread in the agent's own interface",
  description: "Continue the conversation of a thread or a task in the agent's own terminal interface,\n" +
    "in its folder and on its machine. Follow-ups are refused until you leave it.",
  usage: ["<thread or task> [flags]"],
  access: "all",
  needs: "programs",
  flags: { agent: flag.text("agent", "Whose conversation, where several agents took part") },
  words: oneWord("thread", "The id of a thread or a task"),
  async run(cli, { agent }, target) {
    checkIsPerson(cli.environment.variables, "open a conversation on a terminal");
    if (!cli.terminal.isInteractive) {
      throw usageError(
        "hail open needs a terminal. From a script, follow up with: hail AGENT --thread THREAD",
      );
    }
    const { openConversation } = await import("../../calls/open_conversation.ts");
    return await openConversation({ target, agent }, await cli.services());
  },
});
