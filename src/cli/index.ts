// Where each command is. Its flags, help, permissions and work are all in that file.

import { RELAYED_COMMANDS } from "../calls/hosts/relayed_commands.ts";
import type { Command } from "./command.ts";
import type { CommandIndex, Loader } from "./command_spec.ts";
import { withOnFlag } from "./relayed.ts";

type Loaders = Readonly<Record<string, Loader<Command>>>;

/** The commands that help shows, grouped by what the person wants to do. */
const GROUPS: Readonly<Record<string, Loaders>> = {
  "Ask": {
    ask: async () => (await import("./commands/ask.ts")).askCommand,
    send: async () => (await import("./commands/send.ts")).sendCommand,
    council: async () => (await import("./commands/council.ts")).councilCommand,
    profiles: async () => (await import("./commands/agents.ts")).profilesCommand,
  },
  "Follow tasks": {
    tasks: async () => (await import("./commands/tasks.ts")).tasksCommand,
    status: async () => (await import("./commands/tasks.ts")).statusCommand,
    wait: async () => (await import("./commands/wait.ts")).waitCommand,
    tail: async () => (await import("./commands/tail.ts")).tailCommand,
    steer: async () => (await import("./commands/steer.ts")).steerCommand,
    retry: async () => (await import("./commands/retry.ts")).retryCommand,
    cancel: async () => (await import("./commands/tasks.ts")).cancelCommand,
  },
  "Take work from a worktree": {
    diff: async () => (await import("./commands/worktrees.ts")).diffCommand,
    apply: async () => (await import("./commands/worktrees.ts")).applyCommand,
    discard: async () => (await import("./commands/worktrees.ts")).discardCommand,
  },
  "Catch up": {
    recap: async () => (await import("./commands/recap.ts")).recapCommand,
    jobs: async () => (await import("./commands/feeds.ts")).jobsCommand,
    inbox: async () => (await import("./commands/feeds.ts")).inboxCommand,
    sessions: async () => (await import("./commands/sessions.ts")).sessionsCommand,
    attach: async () => (await import("./commands/attach.ts")).attachCommand,
  },
  "Read and steer": {
    tui: async () => (await import("./commands/tui.ts")).tuiCommand,
    log: async () => (await import("./commands/threads.ts")).logCommand,
    search: async () => (await import("./commands/search.ts")).searchCommand,
    threads: async () => (await import("./commands/threads.ts")).threadsCommand,
    thread: async () => (await import("./commands/threads.ts")).threadCommand,
    open: async () => (await import("./commands/open.ts")).openCommand,
    usage: async () => (await import("./commands/usage.ts")).usageCommand,
    note: async () => (await import("./commands/threads.ts")).noteCommand,
    stop: async () => (await import("./commands/threads.ts")).stopCommand,
    resume: async () => (await import("./commands/threads.ts")).resumeCommand,
    prune: async () => (await import("./commands/threads.ts")).pruneCommand,
  },
  "Decide": {
    approvals: async () => (await import("./commands/approvals.ts")).approvalsCommand,
    approve: async () => (await import("./commands/approvals.ts")).approveCommand,
    reject: async () => (await import("./commands/approvals.ts")).rejectCommand,
    audit: async () => (await import("./commands/audit.ts")).auditCommand,
    mission: async () => (await import("./mission/mission.ts")).missionCommand,
  },
  "Be reached": {
    human: async () => (await import("./human/human.ts")).humanCommand,
    telegram: async () => (await import("./commands/telegram.ts")).telegramCommand,
    daemon: async () => (await import("./commands/daemon.ts")).daemonCommand,
    pair: async () => (await import("./commands/phone.ts")).pairCommand,
    devices: async () => (await import("./commands/phone.ts")).devicesCommand,
  },
  "Set up": {
    demo: async () => (await import("./commands/demo.ts")).demoCommand,
    init: async () => (await import("./commands/agents.ts")).initCommand,
    add: async () => (await import("./commands/agents.ts")).addCommand,
    remove: async () => (await import("./commands/agents.ts")).removeCommand,
    list: async () => (await import("./commands/agents.ts")).listCommand,
    doctor: async () => (await import("./commands/doctor.ts")).doctorCommand,
    completions: async () => (await import("./completion/scripts.ts")).completionsCommand,
    import: async () => (await import("./commands/import.ts")).importCommand,
  },
  "Connect": {
    install: async () => (await import("./commands/install.ts")).installCommand,
    uninstall: async () => (await import("./commands/install.ts")).uninstallCommand,
    mcp: async () => (await import("./commands/mcp.ts")).mcpCommand,
    serve: async () => (await import("./commands/mcp.ts")).serveCommand,
    deploy: async () => (await import("./commands/deploy.ts")).deployCommand,
    pin: async () => (await import("./commands/pin.ts")).pinCommand,
  },
};

/** Commands with which hail starts itself, or a hook or shell starts it. No agent's name can begin with `_`. */
const INTERNAL: Loaders = {
  "_complete": async () => (await import("./completion/complete.ts")).completeCommand,
  "_daemon": async () => (await import("./commands/daemon.ts")).backgroundDaemonCommand,
  "_permission-hook": async () => (await import("./commands/permission_hook.ts")).permissionHookCommand,
  "_pinned": async () => (await import("./commands/pinned.ts")).pinnedCommand,
  "_queue": async () => (await import("./commands/queue_keeper.ts")).queueKeeperCommand,
  "_task": async () => (await import("./commands/task_worker.ts")).taskWorkerCommand,
};

export const COMMANDS: CommandIndex<Command> = new Map(
  [...Object.entries(GROUPS), [undefined, INTERNAL] as const].flatMap(([group, loaders]) =>
    Object.entries(loaders).map(([name, load]) =>
      [name, {
        group,
        load: RELAYED_COMMANDS.has(name) ? async () => withOnFlag(await load()) : load,
      }] as const
    )
  ),
);
