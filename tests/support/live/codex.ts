import { existsSync, realpathSync, rmSync } from "node:fs";
import type { Machine } from "../machine.ts";
import type { Script, Step } from "../model_server.ts";
import { setUpRealAgent } from "../real_agents.ts";
import { openTerminal } from "../screen.ts";
import { signal, until, untilGone } from "../waiting.ts";
import type { LiveProgram, ProgramTerminal } from "./program.ts";

/** The daemon that a plain `codex` starts outlives it, and its updater outlives even `daemon stop`. */
async function endCodexDaemon(machine: Machine, home: string) {
  const pids = ["daemon-updater", "daemon"].map((name) => `${home}/app-server-daemon/${name}.pid`)
    .filter((path) => machine.has(path)).map((path) => JSON.parse(machine.read(path)).pid);
  // Their sockets are outside the home folder.
  const sockets = ["app-server-control/app-server-control.sock", "app-server-daemon/daemon-updater.sock"]
    .map((link) => machine.path(`${home}/${link}`)).filter(existsSync).map((link) => realpathSync(link));
  for (const pid of pids) for (const target of [-pid, pid]) signal(target, "SIGKILL");
  await untilGone(...pids);
  for (const socket of sockets) for (const path of [socket, `${socket}.lock`]) rmSync(path, { force: true });
}

/** Sets up the suite's Codex for a scripted model, in `home`. It trusts the home folder, and asks before any write. */
export function installLiveCodex(machine: Machine, script: Script, home = ".codex", tables = "") {
  const model = setUpRealAgent("codex", machine, script);
  const config = machine.read(".codex/config.toml");
  Deno.removeSync(machine.path(".codex"), { recursive: true });
  const trust = `[projects.${JSON.stringify(machine.home)}]\ntrust_level = "trusted"`;
  const quiet = "[tui]\nanimations = false\nshow_tooltips = false";
  machine.write(
    `${home}/config.toml`,
    `sandbox_mode = "read-only"\n${config}\n${trust}\n${quiet}\n${tables}`,
  );
  if (home !== ".codex") machine.env.CODEX_HOME = machine.path(home);
  machine.defer(() => endCodexDaemon(machine, home));
  return model;
}

export async function openLiveCodex(
  machine: Machine,
  name: string,
  ...args: string[]
): Promise<ProgramTerminal> {
  const pidFile = `codex-${crypto.randomUUID()}`;
  const screen = await openTerminal(machine, [
    "sh",
    "-c",
    `echo $$ >"$0.pid"; exec codex "$@"`,
    pidFile,
    ...args,
  ], name);
  const pid = await machine.pid(pidFile);
  await screen.shows(/scripted-model \w+ · /);
  return {
    ...screen,
    pid,
    /** Codex takes an Enter that follows quick typing for part of a paste. A real paste has an end. */
    async enter(line: string) {
      await screen.tmux("set-buffer", line);
      await screen.tmux("paste-buffer", "-p");
      const composer = new RegExp(`─\\s*\\n› ${RegExp.escape(line.slice(0, 60))}`);
      await screen.shows(composer);
      // While a conversation opens, the composer takes text and passes over an Enter.
      await until("the line is sent", async () => {
        await screen.press("Enter");
        return await until("it has gone", async () => !composer.test(await screen.text()), 2000).catch(() =>
          false
        );
      });
    },
  };
}

export const askInCodex = (question: string, labels: string[]): Step => ({
  tool: "message_user__request_user_input",
  input: {
    questions: [{
      id: "choice",
      header: "Choice",
      question,
      options: labels.map((label) => ({ label, description: "An option" })),
    }],
  },
});

export const codex: LiveProgram = {
  name: "codex",
  install: (machine, script) => Promise.resolve(installLiveCodex(machine, script)),
  open: (machine, name) => openLiveCodex(machine, name),
  hasHailCommand: false,
  newConversation: "/new",
  async resumePrevious(terminal) {
    await terminal.enter("/resume");
    await terminal.shows(/Resume [^]*(ago|now)[^]*(ago|now)/);
    await terminal.press("Down", "Enter");
  },
  isSideRequest: ({ userText }) => userText.includes("Generate a concise, single-line task title"),
  shell: (cmd) => ({
    tool: "exec_command",
    input: {
      cmd,
      sandbox_permissions: "require_escalated",
      justification: "It writes.",
      yield_time_ms: 30_000,
    },
  }),
  edit: (path, before, after) => [{
    tool: "exec_command",
    input: {
      cmd:
        `apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: ${path}\n@@\n-${before}\n+${after}\n*** End Patch\nEOF`,
    },
  }],
  dialog: /Would you like to run the following command\?/,
  allow: (terminal) => terminal.press("y"),
  question: {
    ask: askInCodex,
    dialog: /enter to submit|enter submit/i,
    before: async (terminal) => (await terminal.press("BTab"), terminal.shows(/for Plan mode/)),
    after: async (terminal) => (await terminal.press("BTab"), terminal.shows(/for Default mode/)),
  },
};
