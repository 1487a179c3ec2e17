import { type Catalog, defineCommand, JSON_FLAG, oneWord, switchFlag } from "./command.ts";
import type { NoFlags } from "./flags.ts";

export const PERSON_COMMANDS: Catalog = {
  telegram: defineCommand<NoFlags, [string]>({
    synopsis: "telegram <test|watch>",
    access: "all",
    docs: { brief: "Test the Telegram mirror, or take commands from it" },
    parameters: { positional: oneWord("verb", "test or watch") },
    load: () => import("../commands/telegram.ts"),
  }),

  daemon: defineCommand<{ json?: boolean; systemd?: boolean; launchd?: boolean }, [string]>({
    synopsis: "daemon <start|status|restart|stop|run|unit>",
    // Each verb is checked by itself.
    access: "none",
    docs: { brief: "Start, stop or look at the process that holds the messengers" },
    parameters: {
      flags: {
        json: JSON_FLAG,
        systemd: switchFlag("With unit: for systemd"),
        launchd: switchFlag("With unit: for launchd"),
      },
      positional: oneWord(
        "verb",
        "start, status, restart, stop, run (in the foreground) or unit (print a service file)",
      ),
    },
    load: () => import("../commands/daemon.ts"),
  }),
};
