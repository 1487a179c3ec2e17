import { fakeClaude } from "./fake_claude.ts";
import type { Machine } from "./machine.ts";

export const CLAUDE = { preset: "claude" };
export const KEEPER = 'cat >"$HOME/prompt"; echo Seen';

/** Where and how a call would run. */
export async function settingsOf(machine: Machine, args: string[], options = {}) {
  const [{ mode, cwd, timeout, command, needs_approval }] = await machine.json(
    [...args, "--dry-run"],
    options,
  );
  const after = (flag: string) => command.includes(flag) ? command[command.indexOf(flag) + 1] : undefined;
  return {
    mode,
    cwd,
    timeout,
    model: after("--model"),
    permissions: after("--permission-mode"),
    needs_approval,
  };
}

export function twoAgents(machine: Machine, tables = {}) {
  machine.agents({ a: [fakeClaude(), CLAUDE], b: [fakeClaude(), CLAUDE], plain: KEEPER }, tables);
  machine.write("shop/.git/HEAD", "");
  machine.write("shop/src/file", "");
  return { cwd: machine.path("shop") };
}
