import type { Machine } from "../machine.ts";
import { MODEL_KEY, type Script } from "../model_server.ts";
import { REAL_AGENTS, setUpRealAgent } from "../real_agents.ts";
import { openTerminal } from "../screen.ts";
import { until } from "../waiting.ts";
import type { LiveProgram, ProgramTerminal } from "./program.ts";

export const MOD = ".claude/skills/hail-mod";

function editState(machine: Machine, changes: object) {
  machine.write(".claude.json", JSON.stringify({ ...JSON.parse(machine.read(".claude.json")), ...changes }));
}

/** Answers the dialogs of a first start in `folder`. */
export function skipFirstStart(machine: Machine, folder = machine.home) {
  editState(machine, {
    hasCompletedOnboarding: true,
    projects: { [folder]: { hasTrustDialogAccepted: true } },
    customApiKeyResponses: { approved: [MODEL_KEY.slice(-20)] },
  });
}

/** Sets up the suite's Claude Code for a scripted model, past the dialogs of a first start. */
export function setUpInteractiveClaude(machine: Machine, script: Script) {
  const model = setUpRealAgent("claude", machine, script);
  skipFirstStart(machine);
  return model;
}

/** Also runs `hail install claude-code`, and takes out the MCP server, which each start would run. */
export async function installLiveClaude(machine: Machine, script: Script, ...flags: string[]) {
  const model = setUpInteractiveClaude(machine, script);
  await machine.ok(["install", "claude-code", ...flags]);
  editState(machine, { mcpServers: {} });
  return model;
}

/** Starts Claude Code in tmux, in the mode that asks for permissions, and waits until it takes input. */
export async function openLiveClaude(
  machine: Machine,
  name: string,
  ...args: string[]
): Promise<ProgramTerminal> {
  const pidFile = `claude-${crypto.randomUUID()}`;
  const start = `echo $$ >"$0.pid"; exec claude --permission-mode default "$@"`;
  const screen = await openTerminal(machine, ["sh", "-c", start, pidFile, ...args], name);
  const pid = await machine.pid(pidFile);
  await screen.shows(/❯/);
  return {
    ...screen,
    pid,
    async enter(line) {
      await screen.press("-l", line);
      // An Enter that comes in one read with the text is taken for part of a paste.
      await screen.shows(new RegExp(`─\\n❯\\s${RegExp.escape(line.slice(0, 80))}`));
      await screen.press("Enter");
    },
  };
}

const DIALOG = /Do you want to proceed/;

export const claude: LiveProgram = {
  name: "claude",
  install: installLiveClaude,
  open: openLiveClaude,
  installed: { as: "claude-code", paths: [MOD, ".claude/skills/hail"] },
  hasHailCommand: true,
  newConversation: "/clear",
  async resumePrevious(terminal) {
    await terminal.enter("/resume");
    await terminal.shows(/Resume [^]* ago/);
    await terminal.press("Enter");
  },
  shell: REAL_AGENTS.claude.shell,
  edit: (file_path, old_string, new_string) => [
    { tool: "Read", input: { file_path } },
    { tool: "Edit", input: { file_path, old_string, new_string } },
  ],
  dialog: DIALOG,
  // A dialog passes over the keys of its first moments.
  allow: (terminal) =>
    until("the dialog takes the key", async () => {
      await terminal.press("Enter");
      return !DIALOG.test(await terminal.text());
    }),
  question: {
    ask: (question, labels) => ({
      tool: "AskUserQuestion",
      input: { questions: [claudeQuestion(question, labels)] },
    }),
    dialog: /enter to select/,
  },
};

export function claudeQuestion(question: string, labels: string[], multiSelect = false) {
  const options = labels.map((label) => ({ label, description: "One way" }));
  return { question, header: "Choice", multiSelect, options };
}
