import { type Catalog, countFlag, defineCommand, JSON_FLAG, switchFlag, textFlag, word } from "./command.ts";
import type { JsonFlags, PairFlags } from "./flags.ts";

export const PHONE_COMMANDS: Catalog = {
  pair: defineCommand<PairFlags, []>({
    synopsis: "pair",
    access: "all",
    editsConfig: true,
    docs: { brief: "Turn the phone page on, and show a QR code that pairs a phone" },
    parameters: {
      flags: {
        listen: textFlag("address", "A loopback or Tailscale address. The default is 127.0.0.1"),
        port: countFlag("number", "The default is 8766, and 0 picks a free one", 0),
        allowTailnet: switchFlag("Allow a Tailscale address, and there only peers on the tailnet"),
        url: textFlag("url", "What the phone opens, where Tailscale Serve or a tunnel is in front"),
      },
    },
    load: () => import("../commands/pair.ts"),
  }),

  devices: defineCommand<JsonFlags, [string?, string?]>({
    synopsis: "devices [revoke <id>]",
    access: "read",
    docs: { brief: "List the paired phones, or revoke one" },
    parameters: {
      flags: { json: JSON_FLAG },
      positional: {
        kind: "tuple",
        parameters: [
          { ...word("verb", "revoke"), optional: true },
          { ...word("id", "An id from hail devices"), optional: true },
        ],
      },
    },
    load: () => import("../commands/devices.ts"),
  }),
};
