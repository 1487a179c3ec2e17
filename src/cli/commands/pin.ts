import { stringify } from "smol-toml";
import { usageError } from "../../base/errors.ts";
import { checkIsPerson } from "../../core/origin.ts";
import type { Pin } from "../../setup/pin/pin.ts";
import { defineCommand, flag, oneWord } from "../command.ts";

function holdersSettings({ names, key, block, entry, agent }: Pin): string {
  const whose = agent.host ? "this machine" : "the machine that will ask";
  return [
    `\n# The key is ${key.path}${agent.host ? "" : `. Copy it to ~/.ssh/ on ${whose}`}`,
    `\n# At the top of ~/.ssh/config on ${whose}:\n${block.join("\n")}`,
    `\n# In the agents file on ${whose}:\n${stringify({ agents: { [names.entry]: entry } }).trim()}\n\n`,
  ].join("\n");
}

export const pinCommand = defineCommand({
  synopsis: "pin <agent>",
  brief: "Make an SSH key that can only ask one agent for advice",
  description: "Make an SSH key that can only ask one agent for advice, and print its settings.\n" +
    "For an agent on this machine, the key is for another machine to ask it with.",
  access: "all",
  needs: "programs",
  editsConfig: true,
  flags: {
    apply: flag.switch("Install the settings and try the key. Run it again when the agent has changed"),
    undo: flag.switch("Revoke the key, and remove what --apply installed"),
    from: flag.text("addresses", "Accept the key only from these, with commas, as in 100.64.0.0/10"),
    ed25519: flag.switch("Make an Ed25519 key, for a server that refuses ECDSA"),
    unsandboxed: flag.switch(
      "Add no sandbox, and accept that the key's holder can read the account's files and keys",
    ),
  },
  words: oneWord("agent", "An agent whose advice is enforced"),
  async run(cli, flags, name) {
    const { environment, terminal } = cli;
    checkIsPerson(environment.variables, "pin a key or revoke one");
    if (flags.undo && (flags.apply || flags.ed25519 || flags.unsandboxed || flags.from !== undefined)) {
      throw usageError("--undo cannot go with other flags. Leave them out.");
    }
    const services = await cli.services();
    const { applyPin, planPin, undoPin } = await import("../../setup/pin/pin.ts");
    await cli.interruptible(async (signal) => {
      const work = { services, signal, report: (line: string) => terminal.print(line) };
      if (flags.undo) return await undoPin(name, work);
      const pin = await planPin(name, flags, work);
      const { host } = pin.agent;
      if (flags.apply) {
        await applyPin(pin, work);
        if (!host) terminal.print(holdersSettings(pin));
        terminal.print(`${host ? "Next" : "Then try it from there"}: hail ${pin.names.entry} "Say hello"`);
      } else {
        terminal.print(`# In ~/.ssh/authorized_keys on ${host ?? "this machine"}:\n${pin.line}`);
        terminal.print(holdersSettings(pin));
        terminal.print(`# Only the key was made. To install ${host ? "the rest" : "its line"}, add --apply.`);
      }
    });
  },
});
