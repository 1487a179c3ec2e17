import { shellCommand } from "../../src/base/text/shell_quote.ts";
import type { Machine } from "./machine.ts";
import { locate } from "./programs.ts";
import { until } from "./waiting.ts";

/** Runs hail on a real terminal, in a tmux server of the machine's own. It prints `exit=CODE` when done. `before` is sh. */
export function openScreen(machine: Machine, args: string[], before = "") {
  return openTerminal(machine, [machine.program, ...args], "0", before);
}

/** The same for any program, in a tmux session of the given name. */
export async function openTerminal(
  machine: Machine,
  argv: string[],
  name = "0",
  before = "",
  [columns, rows] = [100, 40],
) {
  const socket = `${machine.root}/tmux-${crypto.randomUUID().slice(0, 8)}`;
  const tmux = async (...words: string[]) => {
    const command = new Deno.Command(locate("tmux")!, {
      args: ["-u", "-f", "/dev/null", "-S", socket, ...words],
      clearEnv: true,
      env: { ...machine.env, SHELL: "/bin/sh" },
      cwd: machine.home,
    });
    return new TextDecoder().decode((await command.output()).stdout);
  };
  const command = `trap : INT; ${before} ${shellCommand(argv)}; echo "exit=$?"; read -r _`;
  await tmux("new-session", "-d", "-s", name, "-x", `${columns}`, "-y", `${rows}`, command);
  const close = () => tmux("kill-server").then(() => {});
  machine.defer(close);

  const text = () => tmux("capture-pane", "-p", "-J");
  return {
    close,
    tmux,
    text,
    press: (...keys: string[]) => tmux("send-keys", ...keys),
    /** Waits until the screen matches, and returns it. */
    shows: (pattern: RegExp) =>
      until(`the screen shows ${pattern}`, async () => {
        const screen = await text();
        return pattern.test(screen) && screen;
      }).catch(async (cause) => Promise.reject(new Error(`The screen shows:\n${await text()}`, { cause }))),
  };
}
