import assert from "node:assert/strict";
import { readQuestion } from "../../../src/store/questions.ts";
import { askedParts } from "../../../src/web/card_parts.ts";
import { HubMachine } from "../../support/live/scripted_hub.ts";
import { said, startSession } from "../../support/live_session.ts";
import { Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { needs } from "../../support/programs.ts";
import { endsWith, idOf } from "../../support/questions.ts";
import { openScreen } from "../../support/screen.ts";
import { signal, until } from "../../support/waiting.ts";

const isIn = (machine: Machine, state: string, name = "shop/fix") =>
  until(
    `${name} is ${state}`,
    async () => (await machine.json(["sessions", "--all"])).find((at) => at.name === name).state === state,
  );

function runCommand(session, command: string, isError = false) {
  const call = { type: "toolCall", id: command, name: "bash", arguments: { command } };
  session.add({ role: "assistant", stopReason: "toolUse", content: [call] });
  session.add(said("toolResult", "the output", { toolName: "bash", toolCallId: command, isError }));
}

Deno.test("only the person shares a session, by its name, a part of it or its folder", async () => {
  await using machine = new Machine();
  const dir = machine.path("app");
  Deno.mkdirSync(dir);
  const session = await startSession(machine, "app/zsh", { identity: "fallback", dir });
  await startSession(machine, "shop/zsh", { identity: "fallback" });
  session.begin("Mend the cart");
  const shared = async () => (await machine.json(["sessions"])).map(({ shared }) => shared);

  for (const env of [{ CLAUDECODE: "1" }, { HAIL_SELF: "codex" }]) {
    await machine.fails(7, ["sessions", "share", "app/zsh"], /only the person/, { env });
  }
  await machine.fails(2, ["sessions", "share", "zsh"], /more than one live session: app\/zsh, shop\/zsh/);
  await machine.fails(5, ["sessions", "share", "app/z"], /no live session "app\/z"/);
  await machine.fails(5, ["steer", "live:app/zsh", "x"], /hail sessions share app\/zsh/);
  assert.deepEqual(await shared(), [false, false]);

  assert.equal(await machine.ok(["sessions", "share", "."], { cwd: dir }), "app/zsh is shared.");
  const row = /^app\/zsh +Mend the cart +busy +shared +pi +[\d.]+s +~\/app\nshop\/zsh +idle +not shared +pi /;
  await until("it is listed with its title", async () => row.test(await machine.ok(["sessions"])));
  assert.match(await machine.ok(["_complete", "sessions", "unshare", "a"]), /^app\/zsh\tbusy Mend the cart$/);
  assert.match(await machine.ok(["_complete", "steer", "live:a"]), /^live:app\/zsh\t/);
  assert.match(await machine.ok(["_complete", "stop", "live", ":", "a"]), /^app\/zsh\t/);
  await machine.ok(["sessions", "unshare", "app"]);
  assert.doesNotMatch(await machine.ok(["sessions"]), /Mend/);
  assert.deepEqual(await shared(), [false, false]);
});

Deno.test("steer is the person's own prompt, and stop returns once the turn is over", async () => {
  await using machine = new Machine();
  const session = await startSession(machine);
  assert.equal(await machine.ok(["stop", "live:shop/fix"]), "shop/fix is not working on anything.");
  await session.next("ctl");
  await machine.fails(3, ["steer", "live:fix", "x"], /Run: hail init/, { env: { CLAUDECODE: "1" } });
  await machine.fails(7, ["stop", "live:fix"], /not its own/, {
    env: { HAIL_SELF: "a", HAIL_MODE: "action" },
  });
  await machine.fails(2, ["steer", "k-1234", "x", "--queue"], /--queue is for a live session/);

  const first = machine.start(["steer", "live:shop/fix", "Fix it"]);
  assert.equal(await session.takePrompt(), "Fix it");
  await endsWith(first, 0, "shop/fix has taken the prompt.\n");
  await isIn(machine, "busy");
  for (const [flags, status] of [[[], "delivered"], [["--queue"], "queued"]] as const) {
    const sent = machine.json(["steer", "shop/fix", "And this", ...flags]);
    session.send({ accepted: await session.next("prompt") });
    assert.equal((await sent)[0].status, status);
  }
  const refused = machine.start(["steer", "live:fix", "More"]);
  session.send({ refused: { ...await session.next("prompt"), error: "No API key" } });
  await endsWith(refused, 6, "", /did not take the prompt: No API key/);

  const stopper = machine.start(["stop", "live:fix"]);
  assert.equal(await session.next("ctl"), "stop");
  assert.equal(stopper.soFar.stdout, "");
  session.finish("", { stopReason: "aborted" });
  await endsWith(stopper, 0, "Stopped the turn of shop/fix.\n");
});

Deno.test("attach shows steps, moves on to a new conversation, and reads the old one by its id", async () => {
  await using machine = new Machine();
  const old = await startSession(machine, "shop/fix", { sessionId: "019a0000-aaaa-old" });
  old.begin("Test it");
  runCommand(old, "make test", true);
  old.finish("It fails.");
  const past = "user: Test it\n▸ Bash make test\n✗ Bash make test (failed)\nassistant: It fails.\n";
  const follower = machine.start(["attach", "fix"]);
  await until("attach prints the reply", () => follower.soFar.stdout.includes("It fails."));
  old.wire.socket.destroy();
  await isIn(machine, "offline");
  const fresh = await startSession(machine, "shop/fix", { sessionId: "019a0000-aaaa-new" });
  fresh.begin("Afresh");
  await until("attach moves on", () => follower.soFar.stdout.includes("Afresh"));
  await machine.ok(["sessions", "unshare", "fix"]);
  await endsWith(follower, 0, `${past}user: Afresh\n`, /new conversation[^]*no longer shared/);

  const [, id] = /Test it .* (\S+)$/.exec(await machine.ok(["sessions", "--all"]))!;
  assert.equal(id, "019a0000-aaaa-o");
  assert.equal(await machine.ok(["attach", id]), past.trimEnd());
  const [entry] = await machine.json(["attach", id]);
  assert.deepEqual(Object.keys(entry), ["seq", "date", "role", "text"]);
});

Deno.test(
  "a session that needs the person comes first, and another terminal answers it",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    await startSession(machine, "app/idle");
    const session = await startSession(machine);
    const screen = await openScreen(machine, ["attach", "shop/fix"]);
    session.begin("Clean up");
    runCommand(session, "ls");
    session.stream("It is **big**.\n\nSo");
    await screen.shows(/» Clean up\n▸ Bash ls\n\nIt is big\./);
    session.send({ ask: { requestId: "a", toolName: "bash", message: "rm -r build" } });
    const id = await idOf(machine);
    await screen.shows(new RegExp(`needs you: shop/fix: Allow [^]*> rm -r build[^]*hail human answer ${id}`));
    const { stdout, stderr } = await machine.hail(["sessions"]);
    assert.match(stdout, /^shop\/fix +Clean up +needs you .*\napp\/idle/);
    assert.match(stderr, new RegExp(`shop/fix needs you: hail human answer ${id}`));

    const other = await openScreen(machine, ["human", "answer", id, "-c", "approve"]);
    await other.shows(/rm -r build[^]*Type yes or no/);
    await other.press("yes", "Enter");
    assert.deepEqual(await session.next("answer"), { requestId: "a", value: "allow" });
    session.finish("It is **big**.\n\nSo it is gone.");
    assert.equal((await screen.shows(/it is gone/)).match(/It is big/g)!.length, 1);

    session.begin("And the cache");
    session.send({ ask: { requestId: "b", toolName: "bash", message: "rm -r cache" } });
    const late = await idOf(machine);
    await machine.fails(2, ["human", "answer", late, "-c", "deny"], /To refuse, use --decline/);
    const waiting = await Promise.all([[], ["-c", "allow"]].map(async (flags) => {
      const screen = await openScreen(machine, ["human", "answer", late, ...flags]);
      await screen.shows(/Your answer\?|Type yes or no/);
      return screen;
    }));
    session.send({ askDone: { requestId: "b" } });
    for (const screen of waiting) await screen.shows(/was withdrawn[^]*exit=1/);
  },
);

Deno.test("attach shows a reply as one entry, though the daemon was away in the middle of it", async () => {
  await using machine = new Machine();
  const session = await startSession(machine);
  const { soFar } = machine.start(["attach", "shop/fix"]);
  session.begin("Explain");
  session.stream("It begins");
  await until("attach prints the start", () => soFar.stdout.includes("It begins"));
  await machine.ok(["daemon", "stop"]);
  await until("attach says so", () => soFar.stderr.includes("is offline"));
  await session.connect();
  session.finish("It begins, and\nends.");
  await until("attach prints the rest", () => soFar.stdout.endsWith("ends.\n"));
  assert.equal(soFar.stdout, "user: Explain\nassistant: It begins, and\n    ends.\n");
});

Deno.test("sessions waits for a program that is on its way back to a new daemon", async () => {
  await using machine = new Machine();
  const session = await startSession(machine, "shop/fix", { pid: Deno.pid });
  await machine.ok(["daemon", "restart"]);
  const listing = machine.start(["sessions"]);
  await session.connect();
  assert.match((await listing.done).stdout, /^shop\/fix +idle/);
});

Deno.test("an extension's looks for a daemon do not grow rarer while there is none", async () => {
  await using machine = new Machine();
  const script = machine.write(
    "looks.js",
    `import { Link } from "${import.meta.resolve("../../../integrations/common/link.ts")}";
    const [link, pauses] = [new Link({}), []];
    globalThis.setTimeout = (wake, ms) => (pauses.push(ms) === 20 && link.close(), wake(), { unref() {} });
    await link.run();
    console.log(String(Math.max(...pauses)));`,
  );
  const { stdout, stderr } = await machine.spawn(Deno.execPath(), ["run", "-A", script]).done;
  assert.equal(stdout, "250\n", stderr);
});

Deno.test("sessions and doctor say which program lacks its route, and doctor still passes", async () => {
  await using machine = new Machine();
  machine.write("bin/pi", "#!/bin/sh\n");
  Deno.chmodSync(machine.path("bin/pi"), 0o755);
  const env = { PATH: `${machine.path("bin")}:${machine.env.PATH}` };
  assert.match((await machine.hail(["sessions"], { env })).stderr, /pi: .*Run: hail install pi/);
  assert.match(await machine.ok(["doctor"], { env }), /^note live:pi .*Run: hail install pi$/m);
});

Deno.test("the recap has each session that waits or has failed once, and MCP says what each is", async () => {
  await using machine = new Machine();
  const [asking, failing] = [await startSession(machine), await startSession(machine, "shop/cart")];
  asking.send({ ask: { requestId: "a", toolName: "bash", message: "ls" } });
  failing.begin("Mend the cart");
  failing.finish("", { stopReason: "error", errorMessage: "overloaded" });
  const id = await idOf(machine);
  await isIn(machine, "failed", "shop/cart");
  const [{ waiting, failed }] = await machine.json(["recap"]);
  assert.deepEqual([...waiting, ...failed].map(({ title, next }) => [title, next]), [
    ["shop/fix: Allow bash?", `hail human answer ${id}`],
    ["shop/cart · Mend the cart", "hail attach shop/cart"],
  ]);
  machine.fake("echo OK");
  const mcp = startMcp(machine);
  assert.match((await mcp.call("hail_list")).text, /^live:shop\/cart: preset=pi state=failed folder="\//m);
});

Deno.test("an ask, a steer and a stop give up on a frozen daemon, and send nothing", async () => {
  await using machine = new Machine();
  await startSession(machine);
  const [pid] = machine.daemons();
  signal(pid, "SIGSTOP");
  await Promise.all(
    [["live:shop/fix", "Ask"], ["steer", "shop/fix", "Steer"], ["stop", "shop/fix"]].map((args) =>
      machine.fails(75, args, /nothing was sent: the daemon is running but does not answer/)
    ),
  ).finally(() => signal(pid, "SIGCONT"));
});

Deno.test("each option is listed once, with or without a description", needs("tmux"), async () => {
  await using machine = await HubMachine.start({ live: { share: true } });
  const { reports, row } = await machine.join({ status: "waiting" });
  for (const [label, description] of [["Postgres", "A server"], ["SQLite", undefined]]) {
    const options = [{ label, description }, { label: "Neither" }];
    const answered = reports.askQuestion({ title: "Which store?", options }, new AbortController().signal);
    const id = await idOf(machine, "shop/claude: Which store?");
    const attached = await openScreen(machine, ["attach", "shop/claude"]);
    const texts = [
      await attached.shows(/hail human answer/),
      await machine.ok(["thread", row().thread]),
      JSON.stringify(askedParts(readQuestion(machine.daemon.hub.journal, id)!.request)),
    ];
    const tui = await openScreen(machine, ["tui"]);
    await tui.shows(/1 waiting/);
    await tui.press("w");
    texts.push(await tui.shows(/From [^]*Neither/));
    for (const text of texts) assert.equal(text.split(label).length - 1, 1, text);
    await machine.ok(["human", "answer", id, "--choice=1"]);
    assert.equal(await answered, label);
  }
});
