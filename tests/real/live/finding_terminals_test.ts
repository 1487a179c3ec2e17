import assert from "node:assert/strict";
import { findTerminals } from "../../../src/live/drivers/codex/terminals.ts";
import { SYSTEM_CLOCK } from "../../../src/runner/system_clock.ts";
import { freePort } from "../../support/free_port.ts";
import { Machine } from "../../support/machine.ts";
import { locate, needs } from "../../support/programs.ts";

Deno.test(
  "a Codex terminal is found by its open files, whatever its folders' names",
  needs("tmux", "node"),
  async () => {
    await using machine = new Machine("Zoë's home");
    const [port, socket, dir] = [freePort(), `${machine.root}/tmux`, machine.path("café 日本")];
    const lock = machine.write(".codex/thread-writer-locks/1.lock", "");
    Deno.mkdirSync(dir);
    Deno.symlinkSync(locate("node")!, machine.path("tools/codex"));
    const program = machine.write(
      "../program.js",
      `process.title = "codex"; const fs = require("fs"); fs.openSync(${JSON.stringify(lock)});
require("net").createServer().listen(${port}, "127.0.0.1", () => fs.writeFileSync("../codex.pid", process.pid + "\\n"));`,
    );
    const tmux = (...args: string[]) => machine.spawn("tmux", ["-S", socket, ...args], { cwd: dir }).done;
    await tmux("new-session", "-d", "-s", "work", "codex", program);
    const pid = await machine.pid("codex");

    const find = (CODEX_HOME: string) =>
      findTerminals({ variables: { ...machine.env, CODEX_HOME }, cwd: machine.home, clock: SYSTEM_CLOCK });
    const [found] = await find(machine.path(".codex"));
    assert.deepEqual(
      { ...found, words: [] },
      { pid, ports: [port], isOffDaemon: true, dir, tmuxSession: "work", words: [] },
    );
    assert.deepEqual(await find(machine.path("tools")), []);
  },
);
