import { installLivePi, openLivePi } from "../live_pi.ts";
import { REAL_AGENTS } from "../real_agents.ts";
import type { LiveProgram } from "./program.ts";

const EXTENSION = ".pi/agent/extensions/hail";

export const pi: LiveProgram = {
  name: "pi",
  install: (machine, script) => installLivePi(machine, script, ["bash", "edit"]),
  open: (machine, name) =>
    openLivePi(machine, { name, ready: machine.has(EXTENSION) ? undefined : /scripted-model/ }),
  installed: { as: "pi", paths: [EXTENSION] },
  hasHailCommand: true,
  newConversation: "/new",
  async resumePrevious(terminal) {
    await terminal.enter("/resume");
    await terminal.shows(/Resume Session[^]*Task[^]*Task/);
    await terminal.press("Down", "Enter");
  },
  shell: REAL_AGENTS.pi.shell,
  edit: (path, oldText, newText) => [{ tool: "edit", input: { path, edits: [{ oldText, newText }] } }],
  dialog: /Type yes or no/,
  allow: (terminal) => terminal.enter("yes"),
};
