import assert from "node:assert/strict";
import { parse } from "smol-toml";
import { TOKEN as DISCORD_TOKEN } from "../../support/discord/world.ts";
import { Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { endsWith, filesHolding, startAsking } from "../../support/questions.ts";
import { openScreen } from "../../support/screen.ts";
import { BOT_TOKEN, GROUP, OWNER, startTelegram, STRANGER } from "../../support/telegram/fake.ts";
import { until } from "../../support/waiting.ts";

const HERDR = ".config/herdr-hitl";
const settingsOf = (machine: Machine) => structuredClone(parse(machine.read(machine.configPath)));

/** Runs setup with the token on stdin, and sends its code from `chat`. */
async function setUp(machine: Machine, telegram, chat: number, ...flags: string[]) {
  const setup = machine.start(["human", "setup", "--api-base", telegram.url, ...flags], {
    stdin: `${BOT_TOKEN}\r\n`,
  });
  const [command] = await until(
    "the code is shown",
    () => /\/start@hail_test_bot \w+/.exec(setup.soFar.stdout),
  );
  telegram.type("/start", { from: STRANGER });
  telegram.type(command, { chat });
  telegram.tap(
    await until("the test question comes", () => telegram.posts.find(({ reply_markup }) => reply_markup)),
    "Yes",
  );
  const { code, stdout, stderr } = await setup.done;
  assert.equal(code, 0, stderr);
  assert.doesNotMatch(stdout + stderr, /made-up-token/);
}

Deno.test(
  "on a terminal, setup leads from a token to an answered question, and turns on nothing else",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    const { telegram } = await startTelegram(machine);
    Deno.removeSync(machine.configPath);
    const screen = await openScreen(machine, ["human", "setup", "--api-base", telegram.url]);
    await screen.shows(/Where should questions reach you/);
    await screen.press("Enter");
    await screen.shows(/Paste the bot's token/);
    await screen.press(BOT_TOKEN, "Enter");
    const [, code] = /\?start=(\w+)/.exec(await screen.shows(/\?start=\w+ /))!;
    telegram.type(`/start ${code}`);
    telegram.tap(await telegram.post(/Can you read this/), "Yes");
    assert.doesNotMatch(await screen.shows(/It works[^]*exit=0/), /made-up-token/);

    const token_file = machine.path(".config/hail/telegram.token");
    assert.deepEqual(settingsOf(machine), {
      telegram: {
        chat_id: OWNER,
        mirror: false,
        answerers: [OWNER],
        approvers: [OWNER],
        token_file,
        api_base: telegram.url,
      },
    });
    assert.equal(Deno.statSync(token_file).mode! & 0o777, 0o600);
  },
);

Deno.test("setup leaves a mirror as it is, and turns one on only when asked", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  machine.configure(
    `[telegram]\r\nchat_id = ${GROUP} # the group\r\nallowed_users = [7]\r\n\r\n# Mine\r\n[agents.a]\r\ncommand = "x"\r\n`,
  );
  await setUp(machine, telegram, OWNER);
  const { chat_id, question_chat_id, mirror, allowed_users, answerers } = settingsOf(machine).telegram;
  assert.deepEqual([chat_id, question_chat_id, mirror, allowed_users, answerers], [GROUP, OWNER, undefined, [
    7,
  ], [OWNER]]);
  assert.match(machine.read(machine.configPath), /# the group\r\n[^]*# Mine\r\n/);

  await using fresh = new Machine();
  const other = await startTelegram(fresh);
  fresh.configure({});
  await setUp(fresh, other.telegram, GROUP, "--mirror");
  const table = settingsOf(fresh).telegram;
  assert.deepEqual([table.chat_id, table.mirror, table.topics, table.allowed_users], [GROUP, true, true, [
    OWNER,
  ]]);
});

Deno.test("setup goes to the server that the file or a variable names, before there is a chat", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  const setup = (env = {}) =>
    machine.hail(["human", "setup"], { stdin: "12345:not-the-token", env }).then(({ stderr }) => stderr);
  machine.configure({ telegram: { api_base: telegram.url } });
  assert.match(await setup(), /401.*token is wrong/);
  Deno.removeSync(machine.configPath);
  assert.match(await setup({ HITL_TELEGRAM_API_BASE: telegram.url }), /401.*token is wrong/);
});

Deno.test("setup with a wrong token, or by an agent, writes nothing", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  Deno.removeSync(machine.configPath);
  const setup = (stdin: string, env = {}) =>
    machine.hail(["human", "setup", "--api-base", telegram.url], { stdin, env });
  assert.match((await setup("12345:not-the-token")).stderr, /401.*token is wrong/);
  assert.match((await setup("Use this token: 1:x")).stderr, /not a bot's token/);
  assert.match((await setup(BOT_TOKEN, { CLAUDECODE: "1" })).stderr, /only the person/);
  assert.deepEqual([...Deno.readDirSync(machine.path(".config/hail"))], []);
});

Deno.test("import converts herdr-hitl's settings, makes its people answerers only, and is safe to repeat", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  machine.configure('# Mine\n[agents.a]\ncommand = "echo OK"\n');
  const config = `\ufeffchannel = "auto"\r\ntransports = ["telegram"]\r\ntimeout = "30m"\r
[[workspace]]\r\nlabels = ["project-a"]\r\nchannel = "terminal"\r
[telegram]\r\nenabled = true\r\nbot_token = ""\r\nchat_id = "1"\r\nallowed_user_ids = ["9"]\r\napi_base = "${telegram.url}"\r
[discord]\r\nenabled = false\r\nchannel_id = ""\r\nuser_id = ""\r\nallowed_user_ids = []\r
[daemon]\r\nidle_shutdown = "0s"\r\n[herdr]\r\npane_tokens = false\r\n`;
  machine.write(`${HERDR}/config.toml`, config);
  machine.write(
    `${HERDR}/.env`,
    `\ufeff# Secrets\r\nexport TELEGRAM_BOT_TOKEN="${BOT_TOKEN}"\r\nHITL_TELEGRAM_CHAT_ID=${GROUP} # team\r\nHITL_TELEGRAM_ALLOWED_USER_IDS=42; @handle\r\nHITL_TIMEOUT=1h\r\n`,
  );
  assert.match(
    (await machine.hail(["human", "doctor"])).stdout,
    /WARN stranded config .*hail import herdr-hitl/,
  );
  assert.match(await machine.ok(["import", "herdr-hitl", "--dry-run"]), /would add to \[telegram\]/);
  assert.deepEqual(Object.keys(settingsOf(machine)), ["agents"]);

  const { stdout, stderr } = await machine.hail(["import", "herdr-hitl"]);
  assert.match(stderr, /@handle may not answer/);
  const imported = machine.read(machine.configPath);
  assert.doesNotMatch(stdout + stderr + imported, /made-up-token/);
  const { agents: _, ...tables } = settingsOf(machine);
  assert.deepEqual(tables, {
    human: {
      channel: "auto",
      transports: ["telegram"],
      timeout: "1h",
      idle_shutdown: "0s",
      herdr_pane_tokens: false,
      workspace: [{ labels: ["project-a"], channel: "terminal" }],
    },
    telegram: {
      chat_id: String(GROUP),
      mirror: false,
      api_base: telegram.url,
      answerers: ["42"],
      token_file: machine.path(".config/hail/telegram.token"),
    },
  });
  await machine.ok(["import", "herdr-hitl"]);
  assert.deepEqual([machine.read(machine.configPath), machine.read(`${HERDR}/config.toml`)], [
    imported,
    config,
  ]);

  await machine.ok(["a", "Not mirrored"]);
  const asker = startAsking(machine, "Imported", [], {
    env: { HITL_CHANNEL: "messenger", HITL_CONFIG_DIR: machine.path(HERDR) },
  });
  const message = await telegram.post(/Imported/);
  telegram.type("/ask a run this", { chat: GROUP });
  telegram.tap(message, "Yes");
  await endsWith(asker, 0, "Yes\n");
  await telegram.post(/Nothing was done/);
  assert.deepEqual([machine.kinds(), telegram.posts.length], [["ask", "reply", "question", "answer"], 2]);
});

Deno.test("an import beside a mirror keeps its chat and bot, and a faulty one changes nothing", async () => {
  await using machine = new Machine();
  const mirror = { chat_id: GROUP, token_file: "~/mine", allowed_users: [7] };
  machine.configure({ telegram: mirror });
  await machine.fails(5, ["import", "herdr-hitl"], /neither config.toml nor .env/);
  machine.write(
    `${HERDR}/config.toml`,
    'timeout = "soon"\n[telegram]\nchat_id = "42"\nbot_token = "1:other"\n[discord]\nuser_id = "80351110224678912"\n',
  );
  await machine.fails(3, ["import", "herdr-hitl"], /nothing was imported.*timeout is "soon"/s);
  assert.deepEqual(settingsOf(machine), { telegram: mirror });

  machine.write(`${HERDR}/config.toml`, machine.read(`${HERDR}/config.toml`).replace("soon", "5m"));
  assert.match(
    (await machine.hail(["import", "herdr-hitl"])).stderr,
    /keeps its own bot[^]*no discord token was found/,
  );
  const { telegram, discord } = settingsOf(machine);
  assert.deepEqual([telegram, discord], [{ ...mirror, question_chat_id: "42", answerers: ["42"] }, {
    user_id: "80351110224678912",
  }]);
});

Deno.test("a token in the wrong place is refused, and is in no output, log or journal", async () => {
  await using machine = new Machine();
  const { table } = await startTelegram(machine);
  await machine.ok(["daemon", "start"]);
  const mistakes = [
    ["telegram", { ...table, token_file: BOT_TOKEN }],
    ["telegram", { ...table, token_env: BOT_TOKEN }],
    ["telegram", { ...table, api_base: `${table.api_base}/bot${BOT_TOKEN}` }],
    ["discord", { user_id: "1", token_file: DISCORD_TOKEN }],
    ["ntfy", { topic: "t", url: table.api_base, token_env: "tk_madeupmadeupmadeupmadeup12345" }],
  ] as const;
  const results = [];
  for (const [name, mistake] of mistakes) {
    machine.fake("echo hi", {}, { [name]: mistake });
    results.push(await machine.fails(2, ["human", "notify", "-t", "x"], /redacted.*It must be/));
    for (const command of ["human doctor", "human config show", "daemon status", "doctor", "fake x"]) {
      results.push(await machine.hail(command.split(" ")));
    }
  }
  for (const token of [BOT_TOKEN, DISCORD_TOKEN]) {
    results.push(await machine.fails(2, ["human", "setup", token], /never an argument/));
  }
  for (const part of ["made-up-token", "Gmade0", "tk_madeup"]) {
    assert.ok(!JSON.stringify(results).includes(part), part);
    assert.deepEqual(filesHolding(machine, part), []);
  }
});

Deno.test("a user of herdr-hitl is led to the import, stays afk, and is told how to add the mirror later", async () => {
  await using machine = new Machine();
  machine.write(`${HERDR}/config.toml`, `[telegram]\nbot_token = "${BOT_TOKEN}"\nchat_id = "${OWNER}"\n`);
  assert.equal(await machine.ok(["human", "--version"]), await machine.ok(["--version"]));
  await machine.fails(1, ["human", "ask", "-t", "x"], /no transport is set up[^]*hail import herdr-hitl/);

  machine.write(".local/state/herdr-hitl/away", "afk 2001-01-01T00:00:00Z\n");
  assert.doesNotMatch(await machine.ok(["import", "herdr-hitl", "--dry-run"]), /afk/);
  machine.write(".local/state/herdr-hitl/away", "afk 2999-01-01T00:00:00Z\n");
  assert.match(await machine.ok(["import", "herdr-hitl", "--dry-run"]), /would mark you as afk/);
  assert.equal(await machine.ok(["human", "channel"]), "messenger");
  assert.match(await machine.ok(["import", "herdr-hitl"]), /marked you as afk/);
  assert.equal(machine.read(".hail/away"), "afk 2999-01-01T00:00:00Z\n");
  assert.match((await machine.hail(["import", "herdr-hitl", "--mirror"])).stderr, /Set mirror = true/);
});
