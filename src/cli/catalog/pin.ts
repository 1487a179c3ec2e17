import { type Catalog, defineCommand, oneWord, switchFlag, textFlag } from "./command.ts";
import type { PinFlags } from "./flags.ts";

export const PIN_COMMAND: Catalog = {
  pin: defineCommand<PinFlags, [string]>({
    synopsis: "pin <agent>",
    access: "all",
    editsConfig: true,
    docs: {
      brief: "Make an SSH key that can only ask one agent for advice",
      fullDescription: "Make an SSH key that can only ask one agent for advice, and print its settings.\n" +
        "For an agent on this machine, the key is for another machine to ask it with.",
    },
    parameters: {
      flags: {
        apply: switchFlag("Install the settings and try the key. Run it again when the agent has changed"),
        undo: switchFlag("Revoke the key, and remove what --apply installed"),
        from: textFlag("addresses", "Accept the key only from these, with commas, as in 100.64.0.0/10"),
        ed25519: switchFlag("Make an Ed25519 key, for a server that refuses ECDSA"),
        unsandboxed: switchFlag(
          "Add no sandbox, and accept that the key's holder can read the account's files and keys",
        ),
      },
      positional: oneWord("agent", "An agent whose advice is enforced"),
    },
    load: () => import("../commands/pin.ts"),
  }),
};
