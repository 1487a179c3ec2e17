import assert from "node:assert/strict";
import { speedUpClock } from "../../support/clock.ts";
import { gate, HAIL, Machine, messageIn } from "../../support/machine.ts";
import { locate, needs } from "../../support/programs.ts";
import { openScreen, openTerminal } from "../../support/screen.ts";
import { until } from "../../support/waiting.ts";

const DIFF = Array.from({ length: 8000 }, (_, i) => `+${`row ${i} `.padEnd(60, ".")} é\r\n`).join("");
const TMUX = needs("tmux");

/** Agents that each keep their prompt in a file of their own name. */
function recorders(machine: Machine, ...names: string[]) {
  machine.agents(Object.fromEntries(names.map((name) => [name, `cat >"$HOME/${name}"; echo OK`])));
}

/** The message that an agent got, and then the name and text of each context block. */
function received(machine: Machine, agent: string) {
  const message = messageIn(machine.read(agent));
  const blocks = message.matchAll(
    /^Context (".*") is between the two (context-\w+) lines.*\n\2\n([^]*?)\2$/gm,
  );
  return [
    message.split("\n\nContext ")[0],
    ...[...blocks].map(([, name, , text]) => [JSON.parse(name), text]),
  ];
}

const sh = (machine: Machine, line: string) => machine.spawn("sh", ["-c", line.replace("HAIL", HAIL)]).done;

Deno.test("a pipe or a file beside words is context, for ask, send and council", async () => {
  await using machine = new Machine();
  recorders(machine, "piped", "file", "task", "one", "two", "after", "before");
  machine.write("d.diff", DIFF);
  machine.write("notes", "notes\n");
  const stdin = DIFF;
  await Promise.all([
    machine.ok(["piped", "Review this"], { stdin }),
    sh(machine, "HAIL file Review this <d.diff"),
    machine.json(["send", "task", "Review this"], { stdin }).then(([{ id }]) => machine.ok(["wait", id])),
    machine.ok(["council", "--agents=one,two", "Review this"], { stdin }),
    machine.ok(["after", "x", "--context=notes"], { stdin }),
    machine.ok(["before", "x", "--context=-", "--context=notes"], { stdin }),
  ]);
  for (const agent of ["piped", "file", "task", "one", "two"]) {
    assert.deepEqual(received(machine, agent), ["Review this", ["stdin", DIFF]], agent);
  }
  assert.deepEqual(received(machine, "after"), ["x", ["notes", "notes\n"], ["stdin", DIFF]]);
  assert.deepEqual(received(machine, "before"), ["x", ["stdin", DIFF], ["notes", "notes\n"]]);
});

Deno.test("a stdin that holds nothing adds no context and no remark", async () => {
  await using machine = new Machine();
  const lines = {
    empty: ": | HAIL empty x",
    nothing: "HAIL nothing x </dev/null",
    closed: "HAIL closed x <&-",
    nohup: "HAIL nohup x 0>/dev/null",
  };
  recorders(machine, ...Object.keys(lines));
  await Promise.all(
    Object.entries(lines).map(async ([agent, line]) => {
      assert.match((await sh(machine, line)).stderr, /^hail: thread .*\n$/, agent);
      assert.deepEqual(received(machine, agent), ["x"]);
    }),
  );
});

Deno.test("without a terminal, an idle pipe ends the call after 10 s, unless it has begun or was named", async () => {
  await using machine = new Machine();
  await speedUpClock(machine);
  recorders(machine, "idle", "begun", "named", "dash");
  const open = { stdin: null };
  const waiting = [["begun", "x"], ["named", "x", "--context", "-"], ["dash", "-"]]
    .map((args) => machine.start(args, open));
  await waiting[0].send("first\n");
  await Promise.all([
    machine.fails(2, ["idle", "x"], /sent nothing for 10 s.*--context -.*<\/dev\/null/, open),
    machine.fails(2, ["idle"], /sent nothing for 10 s.*- in its place/, open),
    machine.fails(5, ["idel"], /Did you mean "idle"/, open),
    machine.fails(5, ["council", "--agents=idle,begun", "--synth=idel", "x"], /Did you mean "idle"/, open),
    machine.fails(2, ["idle", "x", "--context=gone"], /no such file/, open),
    ...waiting.map(async ({ soFar, send, endInput, done }) => {
      await until("the wait is shown", () => soFar.stderr.includes("waiting for stdin"));
      await send("last\n").then(endInput);
      assert.equal((await done).code, 0);
    }),
  ]);
  assert.ok(!machine.has("idle"));
  assert.deepEqual(received(machine, "begun"), ["x", ["stdin", "first\nlast\n"]]);
  assert.deepEqual(received(machine, "named"), ["x", ["stdin", "last\n"]]);
  assert.deepEqual(received(machine, "dash"), ["last\n"]);
});

Deno.test(
  "Node's socket is context if it holds data, and no input if it is silent",
  needs("node"),
  async () => {
    await using machine = new Machine();
    const keep = (name: string) => `cat >"$HOME/${name}"; echo OK`;
    machine.agents({ fed: keep("fed"), silent: keep("silent"), late: `${keep("late")}; ${gate()}` });
    machine.write("d.diff", DIFF);
    const fromNode = (agent: string, then: string) =>
      machine.spawn(locate("node")!, [
        "-e",
        `const { stdin } = child_process.spawn(process.argv[1], ["${agent}", "x"], { stdio: ["pipe", 1, 2] }); ${then}`,
        HAIL,
      ], { stdin: null });
    const late = fromNode("late", "process.stdin.pipe(stdin)");
    await fromNode("fed", 'stdin.end(fs.readFileSync("d.diff"))').done;
    assert.deepEqual(received(machine, "fed"), ["x", ["stdin", DIFF]]);
    assert.match((await fromNode("silent", "").done).stderr, /^hail: thread .*\n$/);
    assert.deepEqual(received(machine, "silent"), ["x"]);

    await until("the agent runs", () => machine.has("late"));
    await late.send("diff").then(late.endInput);
    await until("the loss is shown", () => /too late.*--context -/.test(late.soFar.stderr));
    machine.write("go", "");
    assert.equal((await late.done).code, 0);
  },
);

Deno.test("a terminal shows the wait for a slow writer, and Ctrl-C sends nothing", TMUX, async () => {
  await using machine = new Machine();
  recorders(machine, "slow", "paged", "stopped", "typed");
  const writer = `{ ${gate()}; echo diff; } |`;
  const [slow, paged, stopped, typed] = await Promise.all([
    openScreen(machine, ["slow", "x"], writer),
    openTerminal(machine, ["sh", "-c", `${writer} ${HAIL} paged x | cat`]),
    openScreen(machine, ["stopped", "x"], "{ echo half; sleep 300; } |"),
    openScreen(machine, ["typed", "x"]),
  ]);
  await Promise.all([slow, stopped].map(({ shows }) => shows(/waiting for stdin · \d/)));
  await paged.shows(/^hail: waiting for stdin/);
  await stopped.press("C-c");
  await stopped.shows(/exit=130/);
  machine.write("go", "");
  assert.match(await slow.shows(/exit=0/), /^OK/);
  await Promise.all([paged, typed].map(({ shows }) => shows(/exit=0/)));
  for (const agent of ["slow", "paged"]) {
    assert.deepEqual(received(machine, agent), ["x", ["stdin", "diff\n"]]);
  }
  assert.deepEqual([received(machine, "typed"), machine.has("stopped")], [["x"], false]);
});
