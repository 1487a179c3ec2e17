import assert from "node:assert/strict";
import { startSession } from "../../support/live_session.ts";
import { gate, Machine } from "../../support/machine.ts";
import { makeGitProject } from "../../support/mission_project.ts";
import { needs } from "../../support/programs.ts";
import { openScreen, openTerminal } from "../../support/screen.ts";
import { startSshd } from "../../support/sshd.ts";
import { PROC } from "../../support/system.ts";
import { send } from "../../support/tasks.ts";
import { signal, until, untilGone } from "../../support/waiting.ts";

/** A program with conversations, whose interface says what it is given and ends with the code that is typed. */
const BOT = `if [ "$1" != chat ]; then
  echo "$*" >>"$HOME/runs"; cat >/dev/null; [ ! -e "$HOME/slow" ] || ${gate()}; echo done; exit
fi
trap 'echo "size $(stty size)"' WINCH
trap 'echo terminated; exit 9' TERM
echo $$ >"$HOME/bot.pid"; printf '%s\\n' "[$*] in $PWD \${HAIL_SELF-as the person}"
while :; do ! read -r code || exit "$code"; [ -t 0 ] || exit; done`;
const PRESET = `args = [["--model", "{model}"]]
[session]
start = ["new", "{session_id}"]
resume = ["resume", "{session_id}"]
open = ["chat", "{session_id}", ["--model", "{model}"]]`;
const FOLDER = `it's a "folder" $HOME \\n!é`;

function withBot(machine: Machine, host: Machine, agents: object) {
  // bash would not run the traps while it reads.
  host.write("tools/bot", `#!/bin/dash\n${BOT}\n`, 0o755);
  host.write(`${FOLDER}/file`, "");
  machine.write(".config/hail/presets/bot.toml", PRESET);
  machine.configure({ agents });
}

async function opened(machine: Machine, host: Machine, ...args: string[]) {
  const screen = await openTerminal(machine, [
    "sh",
    "-c",
    'echo $$ >open.pid; exec "$@"',
    "sh",
    machine.program,
    "open",
    ...args,
  ]);
  const text = await screen.shows(/as the person/);
  const pids = { hail: await machine.pid("open"), bot: await host.pid("bot") };
  return { ...screen, ...pids, firstText: text };
}

async function refused(machine: Machine, code: number, reason: RegExp, ...args: string[]) {
  const screen = await openScreen(machine, ["open", ...args]);
  const text = await screen.shows(/exit=\d+/);
  assert.match(text, reason);
  assert.match(text, new RegExp(`exit=${code}\\b`));
}

for (const where of ["here", "over SSH"]) {
  Deno.test(
    `hail open gives the terminal to the agent, and holds follow-ups off, ${where}`,
    needs("tmux", "sshd"),
    async () => {
      await using machine = new Machine();
      const host = where === "here" ? machine : (await startSshd(machine)).far;
      withBot(machine, host, { bot: { preset: "bot", ...host !== machine && { host: "box" } } });
      const { id: task, thread } = await send(machine, "bot", "--cwd", host.path(FOLDER), "-m", "large", "x");
      await machine.ok(["wait", task]);
      const id = host.lines("runs")[0].split(" ").at(-1);

      const screen = await opened(machine, host, task);
      assert.ok(
        screen.firstText.includes(`[chat ${id} --model large] in ${host.path(FOLDER)} as`),
        screen.firstText,
      );
      await screen.tmux("resize-window", "-x", "90", "-y", "30");
      await screen.shows(/size 30 90/);
      for (const command of ["ask", "send"]) {
        await machine.fails(
          75,
          [command, "bot", "--thread", thread, "y"],
          /open in a terminal.*close that and ask again/,
        );
      }
      await refused(machine, 75, /open in another terminal/, thread);
      await screen.press("3", "Enter");
      await screen.shows(/exit=3/);
      assert.deepEqual([...Deno.readDirSync(machine.path(".hail/open"))], []);

      const byHand = await openTerminal(host, ["bot", "chat", id!]);
      await byHand.shows(/as the person/);
      await machine.fails(75, ["bot", "--thread", thread, "y"], /open in a terminal/);
      await refused(machine, 75, /open in another terminal/, thread);
      await byHand.press("0", "Enter");
      await byHand.shows(/exit=0/);

      for (const name of ["SIGTERM", "SIGKILL"] as const) {
        const { hail, bot, shows } = await opened(machine, host, thread);
        signal(hail, name);
        await untilGone(hail, bot);
        if (host === machine && name === "SIGTERM") await shows(/terminated\s+exit=9/);
      }
      await machine.ok(["bot", "--thread", thread, "y"]);
      assert.deepEqual(host.lines("runs"), [`--model large new ${id}`, `--model large resume ${id}`]);

      Deno.removeSync(host.path(FOLDER), { recursive: true });
      await refused(machine, 6, /the folder .* is gone/, thread);
    },
  );
}

Deno.test("hail open says why it cannot open a conversation, and what to do", needs("tmux"), async () => {
  await using machine = new Machine();
  const plain = { command: machine.script("plain", "cat >/dev/null; echo done") };
  withBot(machine, machine, { bot: { preset: "bot" }, plain });
  const [{ thread }] = await machine.json(["bot", "x"]);
  await machine.fails(2, ["open", thread], /needs a terminal/);
  await machine.fails(7, ["open", thread], /only the person/, { env: { CLAUDECODE: "1" } });
  await machine.ok(["plain", "--thread", thread, "x"]);
  await refused(machine, 2, /several agents took part.*bot, plain.*--agent bot/, thread);
  await refused(machine, 2, /plain keeps no conversation/, thread, "--agent", "plain");

  machine.write("slow", "");
  const { id } = await send(machine, "bot", "--thread", thread, "y");
  await until("the call runs", () => machine.lines("runs").length === 2);
  await refused(
    machine,
    75,
    new RegExp(`hail steer ${id} .*hail wait ${id}.*hail cancel ${id}`),
    thread,
    "--agent",
    "bot",
  );
  machine.write("go", "");
  await machine.ok(["wait", id]);

  const session = await startSession(machine);
  const asker = machine.start(["live:shop/fix", "--thread", "shared", "x"]);
  await session.takePrompt();
  await refused(machine, 2, /is a live session.*hail attach/, "shared");
  asker.kill();

  machine.configure({ agents: { bot: { preset: "bot", host: "box", forced_command: true } } });
  await refused(machine, 2, /behind a pinned key/, id);
});

Deno.test(
  "hail open stays in the thread's worktree, and what is done there waits to be applied",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    await makeGitProject(machine);
    withBot(machine, machine, { bot: { preset: "bot", cwd: "~/project/src" } });
    await machine.ok(["bot", "--worktree", "--thread=t1", "x"]);
    const screen = await opened(machine, machine, "t1");
    const folder = Deno.readLinkSync(`${PROC}/${screen.bot}/cwd`);
    assert.match(folder, /\/worktrees\/bot-\w+\/src$/);
    machine.write(`${folder}/by-hand`, "x\n");
    await machine.fails(75, ["discard", "t1"], /open in a terminal/);
    await screen.press("0", "Enter");
    await untilGone(screen.hail);
    assert.equal((await machine.json(["diff"]))[0].changes.files[0].path, "src/by-hand");
  },
);
