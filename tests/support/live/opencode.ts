import type { Machine } from "../machine.ts";
import { REAL_AGENTS, setUpRealAgent } from "../real_agents.ts";
import { openTerminal } from "../screen.ts";
import type { LiveProgram, ProgramTerminal } from "./program.ts";

const CONFIG = ".config/opencode/opencode.json";

/** Starts an installed OpenCode in tmux, and waits until it takes input. */
export async function openOpenCode(
  machine: Machine,
  name: string,
  args: string[] = [],
): Promise<ProgramTerminal> {
  const pidFile = `opencode-${crypto.randomUUID()}`;
  const argv = ["sh", "-c", `echo $$ >"$0.pid"; exec opencode "$@"`, pidFile, ...args];
  const screen = await openTerminal(machine, argv, name);
  const pid = await machine.pid(pidFile);
  await screen.shows(/(scripted|other)-model/);
  return {
    ...screen,
    pid,
    async enter(line) {
      await screen.press("-l", line);
      // An Enter that comes with the text would find the list of commands not yet filtered.
      await screen.shows(new RegExp(`┃ +${RegExp.escape(line)} *\\n`));
      await screen.press("Enter");
    },
  };
}

/** Gives an installed OpenCode hail's tools. */
export function addHailTools(machine: Machine) {
  const mcp = { hail: { type: "local", command: [machine.program, "mcp"] } };
  machine.write(CONFIG, JSON.stringify({ ...JSON.parse(machine.read(CONFIG)), mcp }));
}

export const opencode: LiveProgram = {
  name: "opencode",
  async install(machine, script) {
    setUpRealAgent("opencode", machine, script);
    const config = { ...JSON.parse(machine.read(CONFIG)), permission: { bash: "ask", edit: "ask" } };
    // With a comment in the file, hail need not start OpenCode to add its server.
    machine.write(CONFIG, `// Replaced below.\n${JSON.stringify(config)}\n`);
    await machine.ok(["install", "opencode"]);
    // Few tests call hail's tools, and each OpenCode would start a server for them.
    machine.write(CONFIG, JSON.stringify(config));
  },
  open: openOpenCode,
  installed: { as: "opencode", paths: [".config/opencode/hail", ".config/opencode/tui.jsonc"] },
  hasHailCommand: true,
  newConversation: "/new",
  async resumePrevious(terminal) {
    await terminal.enter("/sessions");
    await terminal.shows(/Sessions[^]*A title/);
    await terminal.press("Down", "Enter");
  },
  shell: REAL_AGENTS.opencode.shell,
  edit: (filePath, oldString, newString) => [{ tool: "edit", input: { filePath, oldString, newString } }],
  dialog: /Permission required/,
  allow: (terminal) => terminal.press("Enter"),
  question: {
    ask: (question, labels) => ({
      tool: "question",
      input: {
        questions: [{
          question,
          header: "Choice",
          options: labels.map((label) => ({ label, description: "" })),
        }],
      },
    }),
    dialog: /Type your own answer/,
  },
};
