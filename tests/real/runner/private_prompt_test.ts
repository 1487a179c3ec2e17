// A program that takes its prompt as an argument must not show it in the process list.

import assert from "node:assert/strict";
import { dirname } from "node:path";
import { Machine, messageIn } from "../../support/machine.ts";
import { locate, needs } from "../../support/programs.ts";
import { setUpRealAgent } from "../../support/real_agents.ts";
import { startSshd } from "../../support/sshd.ts";

/** Made up, and new each time, since other tests' processes are in the same list. */
const newSecret = () => `sk-proj-${crypto.randomUUID().replaceAll("-", "")}Zq7`;

async function commandLinesWith(text: string) {
  const { stdout } = await new Deno.Command("ps", { args: ["-A", "-ww", "-o", "args="] }).output();
  return new TextDecoder().decode(stdout).split("\n").filter((line) => line.includes(text));
}

for (const [where, mode] of [["locally", "action"], ["over SSH", "advice"]]) {
  Deno.test(
    `real Hermes gets its whole prompt ${where}, and no command line does`,
    needs("hermes", "sshd"),
    async () => {
      await using machine = new Machine();
      const host = where === "locally" ? machine : (await startSshd(machine)).far;
      const secret = newSecret();
      let listing: Promise<string[]> | undefined;
      const { requests } = setUpRealAgent("hermes", host, async () => {
        await (listing ??= commandLinesWith(secret));
        return { text: "Got it." };
      });
      // As Hermes' own installer writes it.
      const wrapper = `#!/usr/bin/env bash\nunset PYTHONPATH\nunset PYTHONHOME\nexec "${
        locate("hermes")
      }" "$@"\n`;
      host.write("tools/hermes", wrapper, 0o755);
      machine.configure({ agents: { h: { preset: "hermes", ...(host !== machine && { host: "box" }) } } });
      const context = `KEY=${secret}\n${"é 'a' \"b\" $(c) \\n\n".repeat(3000)}`;
      const flags = [`--mode=${mode}`, "--context", machine.write(".env", context)];
      assert.equal(await machine.ok(["h", "Is this right?", ...flags]), "Got it.");
      assert.ok(requests[0].userText.includes(context));
      assert.deepEqual(await listing, []);
    },
  );
}

Deno.test(
  "the prompt stays off the command line however a Python program is started",
  needs("hermes"),
  async () => {
    await using machine = new Machine();
    const python = `${dirname(Deno.realPathSync(locate("hermes")!))}/python`;
    const code = `import os, subprocess, sys
assert sys.stdin.read() == "" and not [name for name in os.environ if name.startswith("HAIL_PROMPT")]
open("got", "w", newline="").write(sys.argv[-1])
print(subprocess.getoutput(f"ps -ww -o args= -p {os.getpid()}").count("Mind this"), os.environ.get("SET", ""))`;
    const script = machine.write("lib/bot.py", `#!${python} -E\n${code}`, 0o755);
    // The working folder must not get a say in what is imported.
    machine.write("runpy.py", "raise SystemExit(9)");
    const programs = [
      [script, "0"],
      [machine.write("tools/long", `#!/bin/sh\n'''exec' '${python}' "$0" "$@"\n' '''\n${code}`, 0o755), "0"],
      [machine.script("inner", `# Passes "$@" on.\ncat >/dev/null\nSET=1 exec ${script} "$@"`), "0 1"],
      [machine.script("outer", 'exec 9>lock\nexec env A=b inner "$@"'), "0 1"],
    ];
    machine.write(".config/hail/presets/own.toml", 'args = ["{message}"]');
    const message = `Mind this: ${newSecret()} $& é\r\n--last`;
    for (const [bin, reply] of programs) {
      machine.configure({ agents: { own: { preset: "own", bin } } });
      assert.equal((await machine.ok(["own"], { stdin: message })).trim(), reply, bin);
      assert.equal(messageIn(machine.read("got")), message);
    }

    // As Hermes does where it runs in a container.
    const bin = machine.write(
      "tools/relay",
      `#!${python}\nimport os, sys\nos.execvp("echo", sys.argv)`,
      0o755,
    );
    machine.configure({ agents: { own: { preset: "own", bin } } });
    await machine.fails(6, ["own"], /seems to hold a secret/, { stdin: message });
  },
);

for (const isRemote of [false, true]) {
  Deno.test(
    `a program that only a command line reaches gets no secret (${isRemote ? "over SSH" : "local"})`,
    needs("sshd"),
    async () => {
      await using machine = new Machine();
      const host = isRemote ? (await startSshd(machine)).far : machine;
      const bin = host.script("opaque", 'printf %s "$*" >>"$HOME/got"; echo OK');
      machine.configure({ agents: { h: { preset: "hermes", bin, ...(isRemote && { host: "box" }) } } });
      const secret = newSecret();
      const refusal = /seems to hold a secret.*Nothing was sent.*message_via = "stdin"/;
      await machine.fails(6, ["h", "--mode=advice"], refusal, { stdin: `Use ${secret}` });
      await machine.fails(6, ["h", "x", "--context", machine.write(".env", `KEY=${secret}`)], refusal);
      assert.ok(!host.has("got"));
      assert.equal(await machine.ok(["h", "Nothing to hide"]), "OK");
      assert.match(host.read("got"), /--query=[^]*Nothing to hide/);
    },
  );
}
