import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { parse } from "smol-toml";
import { HERMES, hermesReport, OUTPUT, previews } from "../../support/feeds.ts";
import { InProcessMachine } from "../../support/in_process.ts";
import type { Machine } from "../../support/machine.ts";

const TOKEN = `123456789:${"Ab".repeat(18)}`;
const ENV =
  `# Zoë's\nHITL_TELEGRAM_BOT_TOKEN=${TOKEN}\nHITL_TELEGRAM_CHAT_ID=-5\nHITL_TELEGRAM_ALLOWED_USER_IDS=7,8\n`;
const FEED = { agents: { bot: { command: "true", feed_command: 'cat "$HOME/feed"' } } };

const FORMS = {
  "Notepad": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  "PowerShell": (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"),
  "CR, and a last LF": (text) => `${text.trimEnd().replaceAll("\n", "\r")}\n`,
  "CRLF written in text mode": (text) => text.replaceAll("\n", "\r\r\n"),
};

async function imported(machine: Machine, ...args: string[]) {
  await machine.ok(["import", ...args]);
  return JSON.parse(JSON.stringify(parse(machine.read(machine.configPath))));
}

/** Each is a path, a text, what hail makes of it, and the right value. */
const SETTINGS = [
  [
    ".config/hail/agents.toml",
    '# Mine\n[agents.a]\ncommand = """\nword=café\necho "[$word]"\n"""\n',
    (machine) => machine.ok(["a", "hi"]),
    "[café]",
  ],
  [
    ".config/hail/presets/mine.toml",
    '# Mine\nargs = ["café", "{message}"]\n[defaults]\nbin = "first"\n',
    (machine) => {
      machine.script("first", 'echo "$1"');
      machine.configure({ agents: { a: { preset: "mine" } } });
      return machine.ok(["a", "hi"]);
    },
    "café",
  ],
  [
    ".hail.toml",
    '# Zoë\'s\ndefault_mode = "plan"\ntimeout = 45\n',
    async (machine) => {
      machine.configure({ agents: { a: { preset: "claude" } } });
      return /in .*/.exec(await machine.ok(["a", "hi", "--dry-run"]))?.[0].split("machine, ").at(-1);
    },
    "in plan mode, for up to 45 s",
  ],
  [
    "old/.env",
    ENV,
    async (machine) => {
      const { chat_id, answerers, token_file } =
        (await imported(machine, "herdr-hitl", "--from=old")).telegram;
      return [chat_id, answerers, machine.read(token_file)];
    },
    ["-5", ["7", "8"], `${TOKEN}\n`],
  ],
  [
    "old/config.toml",
    '# Mine\n[[workspace]]\nlabels = ["café"]\nchannel = "terminal"\n',
    async (machine) => (await imported(machine, "herdr-hitl", "--from=old")).human.workspace,
    [{ labels: ["café"], channel: "terminal" }],
  ],
  [
    "bridge.yaml",
    "presets:\n  mine:\n    description: Café\n      crème\n",
    async (machine) => (await imported(machine, "hermes-action", "--from=bridge.yaml")).profiles.mine,
    { description: "Café crème" },
  ],
  [
    "contract.json",
    '{\n"objective": "Mend the café",\n"artifact": "a.md",\n"done_criteria": [{"description": "It opens"}]\n}\n',
    async (machine) => {
      Deno.mkdirSync(machine.path("shop"));
      await machine.ok(["mission", "open", "--file=../contract.json"], { cwd: machine.path("shop") });
      return /Mend.*/.exec(await machine.ok(["mission", "status"]))?.[0];
    },
    "Mend the café",
  ],
];

const HERMES_FILES = [
  [
    ".hermes/cron/jobs.json",
    '{"jobs": [\n{"name": "Café"}\n]}\n',
    async (machine) => (await machine.json(["jobs"]))[0].name,
    "Café",
  ],
  [`${OUTPUT}/abc123/a.md`, hermesReport("Très\nbien"), previews, { "abc123/a.md": "Très bien" }],
];

for (const entry of [...SETTINGS, ...HERMES_FILES]) {
  const [path, text, read, expected] = entry;
  Deno.test(`${path} gives the same values however it was saved`, async () => {
    for (const [form, save] of Object.entries(FORMS)) {
      await using machine = new InProcessMachine();
      if (HERMES_FILES.includes(entry)) machine.configure({ agents: { hermes: HERMES } });
      machine.write(path, save(text));
      assert.deepEqual(await read(machine), expected, form);
    }
  });
}

Deno.test("the encoding of settings is never guessed, and the error gives the line", async () => {
  for (const [path, text, read] of SETTINGS) {
    await using machine = new InProcessMachine();
    machine.write(path, Buffer.from(text, "latin1"));
    const line = text.split("\n").findIndex((line) => /[éë]/.test(line)) + 1;
    await assert.rejects(read(machine), new RegExp(`exited 3: .*${path}:${line}: this is not UTF-8`));
  }
});

Deno.test("a setting in .env is imported, or named with the reason", async () => {
  const args = ["import", "herdr-hitl", "--from=old"];
  for (const ids of ["\u00a0=\u00a07, 8", "=7,\t8", "='7;8' # us"]) {
    await using machine = new InProcessMachine();
    machine.write("old/.env", ENV.replace("=7,8", ids));
    assert.deepEqual((await imported(machine, ...args.slice(1))).telegram.answerers, ["7", "8"], ids);
  }
  await using machine = new InProcessMachine();
  for (const line of ["HITL_TIMEOUT: 5m", "set HITL_TIMEOUT=5m", "$env:HITL_TIMEOUT = '5m'"]) {
    machine.write("old/.env", `${ENV}${line}\n`);
    await machine.fails(3, args, /\.env:5: cannot read HITL_TIMEOUT\. Write the line as HITL_TIMEOUT=value/);
  }
  machine.write("old/.env", `HITL_TELEGRAM_BOT_TOKEN=${TOKEN}\n# HITL_TELEGRAM_CHAT_ID=5\n`);
  assert.match((await machine.hail(args)).stderr, /telegram has a token but no chat/);
});

Deno.test("JSON that cannot be read is refused with the reason", async () => {
  await using machine = new InProcessMachine();
  machine.configure({ agents: { ...FEED.agents, hermes: HERMES } });
  const faults = [
    ['{\n"a": 1,\n}', "is not valid JSON at line 3"],
    ['[{"a": NaN}]', "is not valid JSON at an unexpected 'N'"],
    ["[".repeat(201) + "]".repeat(201), "is nested over 200 levels deep"],
  ];
  for (const [text, reason] of faults) {
    for (const path of ["feed", ".hermes/cron/jobs.json"]) machine.write(path, text);
    await machine.fails(2, ["mission", "open", "--file=feed"], new RegExp(`feed ${reason}`));
    await machine.fails(1, ["jobs"], new RegExp(`(?=[^]*jobs.json ${reason})[^]*its output ${reason}`));
  }
});

Deno.test("a feed's values may be quoted, and one that cannot be read is named", async () => {
  await using machine = new InProcessMachine();
  machine.configure(FEED);
  machine.write("feed", '[{"id": 7, "created": "1793588400", "size": "12", "failed": "True"}]');
  const [{ id, created, size, failed }] = await machine.json(["inbox"]);
  assert.deepEqual([id, created, size, failed], ["7", "2026-11-02T03:00:00Z", 12, true]);
  const faults = [
    ['[{"id": "a", "created": "02/11/2026"}]', /gave the time "02\/11\/2026"\. Give ISO 8601/],
    ['["a"]', /entries that are not objects/],
    [Buffer.from('[{"id": "café"}]', "latin1"), /Have it print UTF-8/],
    [FORMS.PowerShell("[]"), /as UTF-16 has, and must print UTF-8/],
  ];
  for (const [output, reason] of faults) {
    machine.write("feed", output);
    assert.match((await machine.hail(["inbox"])).stderr, reason);
  }
});

Deno.test("spaces at the ends of a report's lines do not hide its answer", async () => {
  await using machine = new InProcessMachine();
  machine.configure({ agents: { hermes: HERMES } });
  machine.write(`${OUTPUT}/abc123/a.md`, hermesReport("All well").replaceAll("\n", " \n"));
  assert.deepEqual(await previews(machine), { "abc123/a.md": "All well" });
});
