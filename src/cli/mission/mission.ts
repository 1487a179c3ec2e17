import { defineCommand, JSON_FLAG } from "../command.ts";

const statusCommand = defineCommand({
  synopsis: "status",
  brief: "Show the objective, criteria, leases and drift",
  access: "read",
  needs: "files",
  flags: { json: JSON_FLAG },
  async run(cli, flags) {
    const { describeStatus } = await import("../../missions/status_lines.ts");
    const { data, lines } = describeStatus(await cli.services());
    cli.terminal.show(flags.json, data, lines.join("\n"));
  },
});

export const missionCommand = defineCommand({
  ...statusCommand,
  synopsis: "mission <command>",
  brief: "Open, follow and close a mission. Calls join it with --mission",
  verbs: {
    open: async () => (await import("./contract.ts")).openCommand,
    status: () => statusCommand,
    close: async () => (await import("./contract.ts")).closeCommand,
    release: async () => (await import("./contract.ts")).releaseCommand,
    log: async () => (await import("./contract.ts")).logCommand,
    verify: async () => (await import("./contract.ts")).verifyCommand,
    park: async () => (await import("./planner.ts")).parkCommand,
    inbox: async () => (await import("./planner.ts")).inboxCommand,
    next: async () => (await import("./planner.ts")).nextCommand,
    checkpoint: async () => (await import("./planner.ts")).checkpointCommand,
    recover: async () => (await import("./planner.ts")).recoverCommand,
    stop: async () => (await import("./planner.ts")).stopCommand,
    practice: async () => (await import("./planner.ts")).practiceCommand,
  },
});
