import { installLivePi, openLivePi } from "../live_pi.ts";
import { REAL_AGENTS } from "../real_agents.ts";
import type { LiveProgram } from "./program.ts";

export const pi: LiveProgram = {
  name: "pi",
  install: (machine, script) => installLivePi(machine, script, ["bash", "edit"]),
  open: (machine, name) => openLivePi(machine, { name }),
  installed: { as: "pi", paths: [".pi/agent/extensions/hail"] },
  hasHailCommand: true,
  newConversation: "/new",
  shell: REAL_AGENTS.pi.shell,
  edit: (path, oldText, newText) => [{ tool: "edit", input: { path, edits: [{ oldText, newText }] } }],
  dialog: /Type yes or no/,
  allow: (terminal) => terminal.enter("yes"),
};
