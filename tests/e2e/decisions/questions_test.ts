import assert from "node:assert/strict";
import { userInfo } from "node:os";
import { skippingClock } from "../../support/clock.ts";
import { expireQuestions, questionTimes } from "../../support/journal_rows.ts";
import { HAIL, Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { endsWith, filesHolding, idOf, startAsking } from "../../support/questions.ts";
import { openScreen } from "../../support/screen.ts";
import { until } from "../../support/waiting.ts";

/** A machine whose questions wait for the terminal. */
function withLocalTransport() {
  const machine = new Machine();
  machine.configure({ human: { transports: ["local"] } });
  return machine;
}

const pending = async (machine: Machine, options?) =>
  JSON.parse(await machine.ok(["human", "pending", "-ojson"], options));

Deno.test("with no transport, ask exits 1 and names both ways on, and local needs no config or daemon", async () => {
  await using machine = new Machine();
  await machine.fails(1, ["human", "ask", "-t", "x"], /hail human setup[^]*--transport local/);
  await machine.fails(1, ["human", "ask", "-t", "x", "--transport=discord"], /discord is not set up/);
  const asker = startAsking(machine, "Local", ["--transport", "local"]);
  const id = await idOf(machine, "Local");
  assert.match(
    await machine.ok(["human", "pending"]),
    new RegExp(`^ID +AGE +ORIGIN +CHOICES +TITLE\n${id} +\\d+s +agent on \\S+ +2 +Local$`),
  );
  assert.deepEqual(await machine.hail(["human", "answer", id, "--choice", "yes"]), {
    code: 0,
    stdout: "",
    stderr: "",
  });
  await endsWith(asker, 0, "Yes\n");
  assert.equal(await machine.ok(["human", "pending"]), "no pending questions");
  await machine.fails(1, ["human", "answer", id, "--choice", "no"], /already has its answer/);
  assert.deepEqual([machine.daemons(), [...Deno.readDirSync(machine.path(".hail/payloads"))]], [[], []]);
});

Deno.test("pending and the answer have herdr-hitl's JSON, and its flags are read as Go reads them", async () => {
  await using machine = withLocalTransport();
  const file = machine.write("shot.PNG", "picture");
  const choices = [
    "-c",
    "Yes, deploy",
    "-c",
    " push = Force-push ,Open a PR!",
    "--choice=배포 승인",
    "-c",
    '"1,5"',
    "-cif a=b",
  ];
  const flags = [
    "-tGo?",
    "-m",
    "--- body",
    ...choices,
    "--danger=push",
    "--primary",
    "open-a-pr",
    "--free=false",
    "-a",
    "shot.PNG",
    "--timeout",
    "1h30m",
  ];
  const asker = machine.start(["human", "-q", "ask", ...flags, "-o=json", "--thread=t1"], {
    env: { HITL_AGENT: "ci", HERDR_PANE_ID: "p1" },
  });
  const id = await idOf(machine, "Go?");
  const [{ created_at, ...question }] = await pending(machine);
  assert.match(created_at, /^\d{4}-\d\d-\d\dT[\d:.]+Z$/);
  assert.deepEqual(question, {
    id,
    title: "Go?",
    body: "--- body",
    choices: [
      { id: "yes-deploy", label: "Yes, deploy" },
      { id: "push", label: "Force-push", style: "danger" },
      { id: "open-a-pr", label: "Open a PR!", style: "primary" },
      { id: "배포-승인", label: "배포 승인" },
      { id: "1-5", label: "1,5" },
      { id: "if-a-b", label: "if a=b" },
    ],
    allow_free_text: false,
    attachments: [{ path: file, filename: "shot.PNG", kind: "image", media_type: "image/png", size: 7 }],
    timeout: 5400e9,
    transports: ["local"],
    origin: { host: Deno.hostname(), cwd: machine.home, agent: "ci", pane_id: "p1" },
    thread: "t1",
  });
  await machine.fails(
    2,
    ["human", "answer", id, "--choice", "typo"],
    /not a choice.*The ids are: yes-deploy, push/,
  );
  await machine.fails(1, ["human", "answer", id, "--text", "push"], /only one of its choices/);
  await machine.fails(2, ["human", "answer", id, "--choice=push", "--text=x"], /one of --choice/);
  await machine.fails(1, ["human", "answer", id.slice(0, 3), "--choice=push"], /has no question/);
  await machine.ok(["human", "answer", id, "--choice", "push"], { env: { USER: "somebody-else" } });
  const { stdout, stderr } = await asker.done;
  assert.match(
    stdout,
    /^\{\n {2}"request_id": "\w{12}",\n {2}"status": "answered",\n {2}"choice_id": "push",\n {2}"choice_label": "Force-push",\n {2}"text": "Force-push",\n/,
  );
  assert.deepEqual([JSON.parse(stdout).responder, stderr], [{
    transport: "cli",
    username: userInfo().username,
  }, ""]);
});

Deno.test("a timeout exits 3 with nothing on stdout, or 0 with the default, and a cancel exits 4 either way", async () => {
  await using machine = withLocalTransport();
  const clock = await skippingClock(machine);
  /** A deadline is rounded up to whole seconds, so even the shortest takes up to two. */
  const expiring = async <T>(asking: Promise<T>) => {
    const count = questionTimes(machine).length;
    await Promise.race([asking, until("it is asked", () => questionTimes(machine)[count]?.deadline)]);
    clock.advance(2);
    return await asking;
  };
  const ask = ["human", "ask", "-t", "x", "--timeout", "50ms"];
  await expiring(machine.fails(3, [...ask, "-o", "json"], /not an approval/));
  await expiring(
    machine.fails(3, ["human", "ask", "-t", "x"], /Expired/, { env: { HITL_TIMEOUT: "0.05s" } }),
  );
  assert.deepEqual((await expiring(machine.hail([...ask, "--default", ""]))).stdout, "\n");
  const { request_id: _, ...answer } = JSON.parse(
    await expiring(machine.ok([...ask, "--default", "No", "-o", "json"])),
  );
  assert.deepEqual(answer, {
    status: "timeout",
    text: "No",
    responder: {},
    answered_at: "0001-01-01T00:00:00Z",
    reason: "no answer within 0.05s; default used",
  });

  for (const end of [["cancel", "--reason", "solved"], ["answer", "--decline"]]) {
    const asker = startAsking(machine, "For ever", ["--timeout=0", "--default=Yes"]);
    await machine.ok(["human", ...end, await idOf(machine, "For ever")]);
    await endsWith(asker, 4, "", /solved|Declined/);
  }
  await machine.fails(1, ["human", "cancel", "0123456789ab"], /no open question/);
});

Deno.test("an answer after the deadline does not count, even if the asker has not noticed the time", async () => {
  await using machine = withLocalTransport();
  const asker = startAsking(machine, "Late");
  const id = await idOf(machine, "Late");
  await until("the asker is waiting", () => asker.soFar.stderr);
  asker.kill("SIGSTOP");
  expireQuestions(machine);
  await machine.fails(1, ["human", "answer", id, "--choice=yes"], /expired/);
  asker.kill("SIGCONT");
  await endsWith(asker, 3);
});

Deno.test("of twenty answers at once, one counts, and it is the one that the asker gets", async () => {
  await using machine = withLocalTransport();
  const asker = startAsking(machine, "Race");
  const id = await idOf(machine, "Race");
  const results = await Promise.all(
    Array.from({ length: 20 }, (_, i) => machine.hail(["human", "answer", id, "--text", `text ${i}`])),
  );
  const winners = results.flatMap(({ code }, i) => code === 0 ? [i] : []);
  assert.equal(winners.length, 1);
  await endsWith(asker, 0, `text ${winners[0]}\n`);
});

Deno.test("an asker's exit withdraws its question, however it ends", async () => {
  await using machine = withLocalTransport();
  for (const [name, code] of [["SIGINT", 4], ["SIGTERM", 4], ["SIGKILL", 137]] as const) {
    const asker = startAsking(machine, name, ["-m", "password=hunter2222"]);
    const id = await idOf(machine, name);
    asker.kill(name);
    await endsWith(asker, code);
    await machine.fails(1, ["human", "answer", id, "--choice=yes"], /withdrawn/);
  }
  assert.deepEqual([await pending(machine), filesHolding(machine, "hunter2222")], [[], []]);
});

Deno.test("an agent cannot answer, and sees open questions only masked", async () => {
  await using machine = withLocalTransport();
  startAsking(machine, "Mine?", ["-m", "password=hunter2222"]);
  const id = await idOf(machine, "Mine?");
  for (
    const env of [{ HAIL_SELF: "a" }, { HAIL_MODE: "advice" }, { CLAUDECODE: "1", HAIL_SELF: "user" }, {
      CODEX_THREAD_ID: "x",
    }, { GEMINI_CLI: "1" }]
  ) {
    await machine.fails(1, ["human", "answer", id, "--choice=yes"], /only the person can answer/, { env });
    assert.equal((await pending(machine, { env }))[0].body, "password=[redacted]");
  }
  assert.equal((await pending(machine))[0].body, "password=hunter2222");
});

Deno.test("a question shows in the thread of the call that asked it, and spends none of its budget", async () => {
  await using machine = new Machine();
  machine.agents({ a: `"${HAIL}" human ask -t Proceed? -c Yes,No </dev/null` }, {
    human: { transports: ["local"] },
    policy: { max_calls_per_thread: 2 },
  });
  const call = machine.start(["a", "Work", "--thread=t1"]);
  await machine.ok(["human", "answer", await idOf(machine, "Proceed?"), "--text", " go ahead "]);
  await endsWith(call, 0, "go ahead\n");
  assert.deepEqual((await machine.ok(["thread", "t1", "--tree"])).split("\n").slice(1), [
    "├─ a → user · question · Proceed? Choices: Yes | No",
    "└─ user → a · answer · go ahead",
  ]);
  await machine.ok(["a", "x", "--thread=t1", "--dry-run"]);
  assert.equal((await machine.json(["usage"]))[0].calls, 1);
});

Deno.test("the body comes from a file however it was saved, from -m, or from a pipe, which need never close", async () => {
  await using machine = withLocalTransport();
  const utf16 = new Uint8Array(Uint16Array.from("\ufeffDéjà\r\nvu\r\n", (c) => c.charCodeAt(0)).buffer);
  const cases = [
    [["--message-file", machine.write("utf16.md", utf16), "-m", "loses"], ""],
    [["--message-file", machine.write("bom.md", "\ufeffDéjà\rvu\r")], ""],
    [["-m", "-"], "Déjà\nvu\n"],
    [[], "Déjà\nvu\n"],
  ] as const;
  for (const [flags, stdin] of cases) {
    await machine.ok(["human", "notify", ...flags], { stdin });
    assert.equal(machine.lastText(), "Déjà\nvu");
  }
  await machine.fails(3, ["human", "ask", "-t", "Title alone", "--timeout=1ms"], /stdin is open but silent/, {
    stdin: null,
  });
});

Deno.test("bad input exits 2 with its cause, and records nothing", async () => {
  await using machine = withLocalTransport();
  const many = (count: number, flag: string, value: (i: number) => string) =>
    Array.from({ length: count }, (_, i) => [flag, value(i)]).flat();
  machine.write("empty", "");
  machine.write("large", new Uint8Array(10 * 2 ** 20 + 1));
  machine.write("small", "x");
  const cases: [string[], RegExp][] = [
    [["-t", " "], /nothing to send/],
    [["-t", "x".repeat(201)], /title has 201 characters/],
    [["-m", "x".repeat(100_001)], /message has 100001 characters/],
    [["-c", "🎉"], /needs an id/],
    [["-c", "a="], /has no label/],
    [["-c", "C++", "-c", "C#"], /two choices have the id "c"/],
    [["-c", "x".repeat(81)], /has 81 characters/],
    [many(26, "-c", String), /26 choices/],
    [["-c", "a", "--primary", "b"], /no choice has the id "b"/],
    [["-c", "a", "--primary", "a", "--danger", "a"], /both primary and danger/],
    [["--free=false"], /nobody could answer/],
    [["--free", "false"], /"false" is one word too many/],
    ...["-1s", "5x", "soon", ""].map((
      time,
    ): [string[], RegExp] => [["--timeout", time], /will not do for --timeout/]),
    [["-a", "missing"], /no such file/],
    [["-a", "empty"], /it is empty/],
    [["-a", "large"], /larger than 10 MiB/],
    [["-a", "tools"], /not a regular file/],
    [many(11, "-a", () => "small"), /11 attachments/],
    [["--transport", "pigeon"], /one of telegram/],
    [["--channel", "phone"], /one of messenger/],
    [["-o", "yaml"], /one of text, json/],
    [["--tilte", "x"], /Did you mean "title"/],
    [["--default"], /needs a value/],
  ];
  for (const [flags, reason] of cases) await machine.fails(2, ["human", "ask", "-t", "x", ...flags], reason);
  await machine.fails(2, ["human", "ask", "-t", "x"], /HITL_TIMEOUT is "soon"/, {
    env: { HITL_TIMEOUT: "soon" },
  });
  await machine.fails(2, ["human", "aks"], /Did you mean "ask"/);
  assert.deepEqual(machine.kinds(), []);
});

Deno.test("a fault in these settings stops questions with its line, and never an ask of an agent", async () => {
  await using machine = new Machine();
  const cases = [
    ['[human]\nchannel = "phone"', /:4: human.channel is "phone"/],
    ['[telegram]\nchat_id = -5\nanswerers = ["@somebody"]', /:5: telegram.answerers .* numeric user ids/],
    ['[telegram]\nchat_id = 5\nbot_token = "1:secret"', /:5: telegram.bot_token is not a known setting/],
    ['[[human.workspace]]\nlabels = ["a", "a"]\nchannel = "auto"', /the label "a" twice/],
  ] as const;
  for (const [table, reason] of cases) {
    machine.configure(`[agents.a]\ncommand = "echo OK"\n${table}\n`);
    assert.doesNotMatch(await machine.fails(2, ["human", "ask", "-t", "x"], reason), /secret/);
    assert.match((await machine.hail(["human", "doctor"])).stdout, /^FAIL config /m);
    assert.equal(await machine.ok(["a", "x"]), "OK");
  }
});

Deno.test("--json, which every other command takes, is the same as -o json", async () => {
  await using machine = withLocalTransport();
  for (const command of ["pending", "channel", "version"]) {
    const [json, format] = [["--json"], ["-o", "json"]].map((flags) =>
      machine.ok(["human", command, ...flags])
    );
    assert.deepEqual(JSON.parse(await json), JSON.parse(await format));
  }
});

Deno.test("version, config and doctor have herdr-hitl's shapes", async () => {
  await using machine = new Machine();
  assert.deepEqual(Object.keys(JSON.parse(await machine.ok(["human", "version", "-o", "json"]))), [
    "version",
    "commit",
    "date",
    "go",
    "os",
    "arch",
  ]);
  assert.equal(await machine.ok(["human", "config", "path"]), machine.configPath);
  const unset = await machine.hail(["human", "doctor", "-o", "json"]);
  const { ok, checks } = JSON.parse(unset.stdout);
  assert.deepEqual([unset.code, ok, checks.filter(({ state }) => state === "fail").map(({ name }) => name)], [
    1,
    false,
    ["transports"],
  ]);

  machine.configure('# Mine\n[agents.a]\ncommand = "x"\n');
  await machine.ok(["human", "config", "init"]);
  await machine.fails(1, ["human", "config", "init"], /--force/);
  await machine.ok(["human", "config", "init", "--force"]);
  assert.equal(
    machine.read(machine.configPath),
    '# Mine\n[agents.a]\ncommand = "x"\n\n[human]\nchannel = "messenger"\ntimeout = "30m"\n',
  );
  const env = { HITL_TRANSPORTS: "local", HITL_TIMEOUT: "90s" };
  assert.match(
    await machine.ok(["human", "config", "show"], { env }),
    /transports = \[ "local" \]\ntimeout = "1m30s"/,
  );
  await machine.ok(["human", "doctor"], { env });
});

Deno.test(
  "on a terminal, answer picks a question and then its answer, and a stray Enter approves nothing",
  needs("tmux"),
  async () => {
    await using machine = withLocalTransport();
    const first = startAsking(machine, "First", ["--free=false"]);
    await idOf(machine, "First");
    const second = startAsking(machine, "Second", ["-m", "The \x1b[31mdetails"]);
    await idOf(machine, "Second");
    const screen = await openScreen(machine, ["human", "answer"]);
    await screen.shows(/First[^]*Second/);
    await screen.press("Down", "Enter");
    await screen.shows(/The details[^]*Your answer/);
    await screen.press("Enter");
    await screen.shows(/Type it/);
    await screen.press("later", "Enter");
    await endsWith(second, 0, "later\n");

    const again = await openScreen(machine, ["human", "answer"]);
    await again.shows(/Which question/);
    await again.press("Enter");
    await again.shows(/Your answer/);
    await again.press("Enter");
    await endsWith(first, 4);
    await machine.fails(2, ["human", "answer"], /On a terminal/);
  },
);

Deno.test("stopping a thread withdraws its question, and refuses new ones until it is resumed", async () => {
  await using machine = new Machine();
  machine.configure({ human: { transports: ["local"] } });
  const asker = startAsking(machine, "Open", ["--thread=t1", "--default=Yes"]);
  await idOf(machine, "Open");
  await machine.ok(["stop", "t1"]);
  await endsWith(asker, 4, "", /its thread was stopped/);
  const ask = ["human", "ask", "-t", "x", "--thread=t1", "--timeout=10ms"];
  await machine.fails(1, ask, /thread t1 was stopped/);
  await machine.ok(["resume", "t1"]);
  await machine.fails(3, ask, /Expired/);
});
