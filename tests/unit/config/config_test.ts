import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { InProcessMachine } from "../../support/in_process.ts";

const PLAIN = '[agents.fake]\npreset = "command"\ncommand = "cat"\nskills = ["Café"]\n';
const LISTED = {
  name: "fake",
  preset: "command",
  description: "A command that reads the message on stdin",
  skills: ["café"],
  cost: "medium",
  advice_enforced: false,
  advice: "instruction",
  forced_command: false,
};

Deno.test("a config gives the same agents however it was saved or spelt, before and after an edit", async () => {
  const utf16 = Buffer.from(`\ufeff${PLAIN.replaceAll("\n", "\r\n")}`, "utf16le");
  const spellings = [
    PLAIN,
    PLAIN.trimEnd(),
    PLAIN.replaceAll("\n", "\r"),
    `\ufeff${PLAIN.replaceAll("\n", "\r\n")}`,
    utf16,
    Buffer.from(utf16).swap16(),
    `agents = { fake = { command = 'cat', skills = ["Caf\\u00e9"] } } # inline\n`,
    `agents.fake.command = """cat"""\nagents.'fake'.skills = [\n  "Café", # note\n]\n`,
    `[agents]\nfake = { command = "cat", skills = ["Café"], timeout = 1_000 }\n`,
    `\t[ agents . "fake" ]\n\t"command"="cat"\n\tskills=['Café']\n\tmax_chars=0x1000\n`,
  ];
  for (const spelling of spellings) {
    await using machine = new InProcessMachine();
    const original = Buffer.from(Deno.readFileSync(machine.write(machine.configPath, spelling)));
    assert.deepEqual(await machine.json(["list"]), [LISTED]);
    await machine.ok(["add", "second", "--preset", "claude"]);
    assert.deepEqual((await machine.json(["list"])).map(({ name }) => name), ["fake", "second"]);
    assert.deepEqual([...Deno.readFileSync(machine.configPath).subarray(0, 4)], [...original.subarray(0, 4)]);
    await machine.ok(["remove", "second"]);
    assert.deepEqual(await machine.json(["list"]), [LISTED]);
    await machine.ok(["remove", "fake"]);
    assert.deepEqual(await machine.json(["list"]), []);
  }
});

Deno.test("a config error gives the file, line, key and fix, and no agent runs", async () => {
  await using machine = new InProcessMachine();
  const cases: [string, RegExp][] = [
    ['timeout = "soon"', /:5: agents.a.timeout is "soon". It must be a length of time, such as 90/],
    ['max_chars = "60"', /:5: agents.a.max_chars is "60". It must be a whole number above 0, without quotes/],
    ['extra_args = ["-x"]', /:5: agents.a.extra_args cannot be added to a command of your own/],
    ["max_chars = true", /:5: agents.a.max_chars is true/],
    ['cost = "free"', /:5: agents.a.cost is "free". It must be one of "low", "medium", "high"/],
    ['host = "-oProxyCommand=x"', /:5: agents.a.host .* SSH alias/],
    ['path = "~/bin"', /:5: agents.a.path .* such as \["~\/.local\/bin"\]/],
    ["forced_command = true", /:5: agents.a.forced_command needs a host/],
    ["footer = '('", /:5: agents.a.footer is not a valid regular expression/],
    ["footer = 'x*'", /:5: agents.a.footer matches an empty line/],
    ['advice_toolsets = "web,terminal"', /:5: agents.a.advice_toolsets .* read-only toolsets/],
    ['advice_command = "touch ran"', /:5: agents.a.advice_command is the same as command/],
    ['parser = "json:"', /:5: agents.a.parser/],
    ['[agents.b]\npreset = "claud"', /:6: agents.b.preset is "claud".* Did you mean "claude"/],
    ['[agents.b]\npreset = "openclaw"\nadvice_agent_id = "main"', /:7: .* the same as agent_id/],
    ["[agents.b]", /:5: agents.b.command is missing/],
    ["[agents.Big]", /:5: agents.Big is not a valid agent name/],
    ["[agents.user]", /:5: agents.user is a name that hail keeps/],
    ["[agents.log]", /:5: agents.log is a name that hail keeps/],
    ["[[agents.b]]", /:5: agents.b is .* It must be a table/],
    ["[policy]\nmax_hop = 1", /:6: policy.max_hop is not a known setting. Did you mean "max_hops"/],
    ['[policy]\ntalk = { a = "b" }', /:6: policy.talk.a is "b". It must be a list/],
    ["host = my-vps", /:5: invalid TOML at host: .* key = "text"/],
    ["```", /:5: .* Markdown fence/],
    ["host = “vps”", /:5: .* curly quotes/],
    ['command = "again"', /:5: invalid TOML at command: .* Remove or rename/],
  ];
  for (const [lines, reason] of cases) {
    machine.configure(`# My agents\n\n[agents.a]\ncommand = "touch ran"\n${lines}\n`);
    assert.ok((await machine.fails(3, ["a", "x"], reason)).startsWith(`hail: ${machine.configPath}:`));
  }
  assert.ok(!machine.has("ran"));
  assert.match(await machine.ok(["help"]), /hail demo/);
});

Deno.test("a config that cannot be read is an error, never the defaults", async () => {
  await using machine = new InProcessMachine();
  machine.script("claude", "echo ran");
  machine.write(machine.configPath, Buffer.from("#\n# caf\xe9\n", "latin1"));
  await machine.fails(3, ["claude", "x"], /:2: this is not UTF-8.* Save the file as UTF-8/);
  machine.configure("#".repeat(1_100_000));
  await machine.fails(3, ["claude", "x"], /larger than 1 MiB/);
  Deno.removeSync(machine.configPath);
  Deno.symlinkSync("gone.toml", machine.configPath);
  await machine.fails(3, ["claude", "x"], /cannot read/);
});

Deno.test("a misspelt key or table gets a warning with the likely name", async () => {
  await using machine = new InProcessMachine();
  machine.configure(
    'max_hops = 1\n[agents.a]\ncommand = "echo OK"\nmax_call_per_day = 5\n[polcy]\n[telegram]\nchatid = 1\n',
  );
  const { code, stdout, stderr } = await machine.hail(["a", "x"]);
  assert.deepEqual([code, stdout], [0, "OK\n"]);
  assert.match(
    stderr,
    /warning: .*agents.toml:1: max_hops has no effect here. Put max_hops under \[policy\]/,
  );
  assert.match(stderr, /:4: agents.a.max_call_per_day .* Did you mean "max_calls_per_day"/);
  assert.match(stderr, /:5: polcy .* Did you mean "policy"/);
  assert.match(stderr, /:7: telegram.chatid .* Did you mean "chat_id"/);
});
