import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import manifest from "../../../deno.json" with { type: "json" };
import { skippingClock } from "../../support/clock.ts";
import { installLivePi, openLivePi, startLivePi } from "../../support/live_pi.ts";
import { gate, Machine, ROOT } from "../../support/machine.ts";
import type { ModelRequest, Script, Step } from "../../support/model_server.ts";
import { locate, needs } from "../../support/programs.ts";
import { listenAsDaemon } from "../../support/session_socket.ts";
import { until } from "../../support/waiting.ts";

const PI = needs("pi", "tmux");

const lastLine = ({ userText }: ModelRequest) => userText.trim().split("\n").at(-1)!;

/** Runs what follows "run ", never answers "hang", and echoes any other prompt unless `steps` has it. */
function obliging(steps: Record<string, () => Step | Promise<Step>> = {}): Script {
  const ran = new Set<string>();
  return (request) => {
    const line = lastLine(request);
    if (line in steps) return steps[line]();
    if (line === "hang") return { hang: true };
    if (!line.startsWith("run ") || ran.has(line)) return { text: `Echo: ${line}` };
    ran.add(line);
    return { tool: "bash", input: { command: line.slice(4) } };
  };
}

const prompt = (text: string, requestId = text) => ({ prompt: { text, requestId, from: "phone-1" } });

/** The role and words of each finished message. */
function said(
  frames: { event?: { type: string; message: { role: string; content: { text?: string }[] } } }[],
) {
  return frames.flatMap(({ event }) =>
    event?.type === "message_end"
      ? `${event.message.role}: ${event.message.content.map(({ text }) => text ?? "").join("")}`
      : []
  );
}

async function sharedPi(machine: Machine, ...given: [Script, Parameters<typeof startLivePi>[2]?]) {
  const daemon = await listenAsDaemon(machine);
  const pi = await startLivePi(machine, ...given);
  const peer = (await daemon.registered()).accept();
  await pi.shows(/hail: shared/);
  return { daemon, pi, peer };
}

Deno.test("a session streams trimmed and throttled events, and sends again what was missed", PI, async () => {
  await using machine = new Machine();
  async function* slowly() {
    for (let i = 0; i < 100; i++) yield await delay(8, `w${i} `);
  }
  machine.write("AGENTS.md", "Only the system prompt says xyzzy.");
  const script = obliging({ count: () => ({ text: slowly() }) });
  const { pi, peer } = await sharedPi(machine, script);
  const { identity, project, work, dir, piVersion, extensionVersion, tmuxSession, share, busy } = peer.args;
  assert.deepEqual(
    [identity, project, work, dir, extensionVersion, tmuxSession, share, busy],
    ["proj", "shop", "cart", machine.home, manifest.version, "shop/cart", undefined, undefined],
  );
  assert.match(piVersion, /^\d+\.\d+/);

  const began = performance.now();
  await pi.enter("count");
  const counting = await peer.upTo("lock", "released");
  const updates = counting.filter(({ event }) => event?.type === "message_update")
    .map(({ event }) => event.message.content[0]?.text ?? "");
  assert.ok(
    updates.length >= 2 && updates.length <= (performance.now() - began) / 250 + 2,
    `${updates.length}`,
  );
  assert.ok(updates.every((text, i) => text.startsWith(updates[i - 1] ?? "")));
  assert.deepEqual(said(counting), ["user: count", `assistant: ${updates.at(-1)}`]);

  await pi.enter("run seq -f %030g 1500");
  const running = await peer.upTo("lock", "released");
  assert.deepEqual(running.filter(({ event }) => !event), [
    { turn: "start" },
    { lock: "held" },
    { turn: "end", failed: false },
    { lock: "released" },
  ]);
  assert.match(said(running)[2], /^toolResult: 0+1\n[^]*characters left out[^]*1500\n$/);
  assert.ok(running.every((frame) => JSON.stringify(frame).length < 20_000));

  const live = peer.frames.filter(({ cursor }) => cursor);
  peer.send({ resend: { since: 0, claim: "a" } });
  assert.deepEqual(await peer.upTo("resend"), [
    ...live.map((frame) => ({ ...frame, replay: true, claim: "a" })),
    { resend: "done", claim: "a" },
  ]);
  peer.send({ resend: { since: live[0].cursor, limit: 1, claim: "b" } });
  assert.deepEqual((await peer.upTo("resend")).map(({ event, cursor }) => [event?.skipped, cursor]), [
    [live.length - 2, live.at(-2).cursor],
    [undefined, live.at(-1).cursor],
    [undefined, undefined],
  ]);
  peer.socket.write("not json\nnull\n");
  peer.send({ prompt: 7 }, { answer: {} }, { resend: { since: 0 } });
  assert.deepEqual((await peer.upTo("resend")).flatMap(Object.keys), ["diag", "resend"]);
  assert.doesNotMatch(JSON.stringify(peer.frames), /xyzzy/);

  const phones = [{ name: "Pad", state: "connected" }, { name: "Pix\x1b[2J", state: "driving" }];
  peer.send({ presence: { phones } });
  await pi.shows(/hail: shared · Pix\\u001b\[2J is driving/);
  await pi.enter("/quit");
  assert.deepEqual(await peer.next("exit"), { code: 0 });
  await pi.shows(/exit=0/);
});

Deno.test("the terminal and the phone take turns, and nothing typed is lost", PI, async () => {
  await using machine = new Machine();
  const release = Promise.withResolvers<Step>();
  machine.write(".pi/agent/prompts/greet.md", "Hello from a template");
  const { daemon, pi, peer } = await sharedPi(machine, obliging({ "/wait": () => release.promise }));

  await pi.enter("hang");
  await until("the model is asked", () => pi.model.requests.length === 1);
  peer.send(prompt("too soon"));
  assert.deepEqual(await peer.next("refused"), { requestId: "too soon", reason: "turn_running" });
  peer.send({ ctl: "stop" });
  assert.equal((await peer.upTo("turn", "end")).at(-2).event.message.stopReason, "aborted");

  peer.send(prompt("/wait"), prompt("/wait"), prompt("at once"));
  assert.equal((await peer.next("refused")).requestId, "at once");
  for (const line of ["one", "/greet", "three"]) {
    await pi.enter(line);
    // Within one burst of keys, pi itself hands on a line that starts with a slash last.
    await pi.shows(new RegExp(`held until[^]*${line}[^]*Working`));
  }
  await pi.shows(/held until the phone's turn ends\s+one\s+\/greet\s+three/);
  release.resolve({ text: "Waited." });
  for (let turns = 0; turns < 4; turns++) await peer.upTo("turn", "end");
  assert.deepEqual(pi.model.requests.map(lastLine), [
    "hang",
    "/wait",
    "one",
    "Hello from a template",
    "three",
  ]);
  assert.doesNotMatch(await pi.shows(/Echo: three/), /held until/);

  // A stop that comes before pi has begun the run.
  peer.send(prompt("hang", "early"), { ctl: "stop" });
  await peer.upTo("turn", "end");

  peer.send(prompt("hang", "late"));
  await peer.upTo("turn", "start");
  await pi.enter("for the old session");
  await pi.shows(/held until/);
  await pi.enter("/new");
  const fresh = (await daemon.registered()).accept();
  assert.notEqual(fresh.args.sessionId, peer.args.sessionId);
  await pi.shows(/─\s+for the old session\s+─/);
  fresh.send(prompt("/wait"), prompt("last"));
  assert.deepEqual(said(await fresh.upTo("turn", "end")), ["user: last", "assistant: Echo: last"]);
  assert.ok(!peer.frames.some(({ exit }) => exit));
});

Deno.test(
  "a session outside project/work says nothing until /hail connect, which is remembered",
  PI,
  async () => {
    await using machine = new Machine();
    const daemon = await listenAsDaemon(machine, `${machine.env.TMPDIR}/hail/daemon.sock`);
    const pi = await startLivePi(machine, obliging(), { name: "scratch" });
    const peer = (await daemon.registered()).accept("disconnected");
    assert.deepEqual([peer.args.identity, peer.args.project], ["fallback", "home"]);
    await pi.shows(/hail: disconnected · \/hail connect/);
    await pi.enter("private");
    await peer.upTo("turn", "end");
    peer.send(prompt("let me in"), { resend: { since: 0, claim: "a" } });
    assert.equal((await peer.next("refused")).error, "the session is not shared");
    await peer.upTo("resend");

    await pi.enter("/hail connect");
    assert.equal(await peer.next("connection"), "connect");
    await pi.tmux("set-option", "@hail_session", "chosen");
    await pi.enter("/reload");
    const reloaded = (await daemon.registered()).accept();
    const { share, identity, sessionId, piSessionId } = reloaded.args;
    assert.deepEqual([share, identity, sessionId, piSessionId], [
      true,
      "hail",
      "chosen",
      peer.args.sessionId,
    ]);
    await pi.shows(/Reloaded[^]*hail: shared/);

    // The daemon does not even agree.
    await pi.enter("/hail disconnect");
    await reloaded.upTo("connection", "disconnect");
    reloaded.send({ connection: "connected" });
    await pi.enter("private again");
    await reloaded.upTo("turn", "end");
    assert.ok(![...peer.frames, ...reloaded.frames].some(({ event }) => event));

    reloaded.send({ superseded: true });
    await until("the extension hangs up", () => reloaded.isClosed);
    await pi.enter("/hail connect");
    await pi.shows(/another pi has taken this session over/);

    await pi.enter("/reload");
    const refused = await daemon.registered();
    refused.send({ ok: false, error: "version_mismatch: daemon 9.0.0 requires extension >= 9.0.0" });
    await pi.shows(/Warning: hail: the daemon refused this session \(version_mismatch/);
    await pi.enter("still here");
    await pi.shows(/Echo: still here/);
    assert.deepEqual([daemon.peers.length, refused.frames.length, refused.isClosed], [3, 1, true]);
  },
);

Deno.test("pi is silent with no daemon of its own, and the gate still asks", PI, async () => {
  await using machine = new Machine();
  const stranger = await listenAsDaemon(machine, `${machine.env.TMPDIR}/hail/daemon.sock`);
  Deno.chmodSync(`${machine.env.TMPDIR}/hail`, 0o755);
  machine.write(".hail/daemon.lock", machine.path("gone.sock"));
  const pi = await startLivePi(machine, obliging(), { ask: ["bash"] });
  await pi.enter("run touch one");
  await pi.shows(/Allow bash\?\s+touch one/);
  await pi.press("Enter");
  await pi.enter("the rest of a just line");
  await until(
    "it asks again",
    async () => /Type yes or no/.test(await pi.text()) && !/just line/.test(await pi.text()),
  );
  assert.ok(!machine.has("one"));
  await pi.enter("yes");
  assert.doesNotMatch(await pi.shows(/Echo: run touch one[^]*the rest of a just line/), /hail:/);
  assert.ok(machine.has("one"));
  await pi.press("C-u");

  machine.write(".pi/agent/hail.json", '{"ask": "write"}');
  await pi.enter("run touch two");
  await pi.shows(/every tool asks until[^]*Allow bash\?/);
  await pi.press("Escape");
  await pi.shows(/did not allow this bash call[^]*Echo: run touch two/);
  assert.ok(!machine.has("two"));
  assert.equal(stranger.peers.length, 0);

  const daemon = await listenAsDaemon(machine);
  await pi.enter("/hail status");
  await daemon.registered();
  // It has had no reply.
  await pi.enter("hello");
  await pi.shows(/Echo: hello/);

  const printed = await machine.spawn("pi", ["-p"], { stdin: "headless" }).done;
  assert.deepEqual([printed.stdout, printed.stderr], ["Echo: headless\n", ""]);
  assert.deepEqual(daemon.peers.map(({ frames }) => frames.length), [1]);
});

Deno.test(
  "a daemon that stops reading is dropped, and a long catch-up waits for its reader",
  PI,
  async () => {
    await using machine = new Machine();
    // Hidden from the screen, where pi would take long to draw them.
    const flood = machine.write(
      "flood.ts",
      `export default (pi) => {
      pi.registerMessageRenderer("flood", () => ({ render: () => [], invalidate() {} }));
      pi.on("context", ({ messages }) => ({ messages: messages.filter(({ role }) => role !== "custom") }));
      pi.on("before_agent_start", ({ prompt }) => {
        for (let i = 0; prompt === "flood" && i < 12; i++) {
          pi.sendMessage({ customType: "flood", content: "x".repeat(600000), display: true });
        }
      });
    };`,
    );
    await installLivePi(machine, obliging());
    const settings = JSON.parse(machine.read(".pi/agent/settings.json"));
    machine.write(".pi/agent/settings.json", JSON.stringify({ ...settings, compaction: { enabled: false } }));
    const daemon = await listenAsDaemon(machine);
    const pi = await openLivePi(machine, { args: ["-e", flood] });
    const stalled = (await daemon.registered()).accept();
    await pi.shows(/hail: shared/);
    stalled.socket.pause();
    await pi.enter("flood");
    await pi.shows(/Echo: flood/);

    const peer = (await daemon.registered()).accept();
    peer.send({ resend: { since: 0, claim: "a" } }, prompt("next"));
    const replayed = await peer.upTo("resend");
    assert.equal(said(replayed).filter((line) => line.length > 600_000).length, 12);
    assert.ok(!replayed.some(({ accepted }) => accepted));
    await peer.upTo("accepted");
  },
);

Deno.test(
  "the gate's one dialog closes when the phone answers first, or the run is stopped",
  PI,
  async () => {
    await using machine = new Machine();
    machine.write(".pi/hail.json", '{"ask": []}');
    const { daemon, pi, peer: first } = await sharedPi(machine, obliging(), { ask: ["bash"], args: ["-a"] });
    first.send(prompt("run touch one # \x1b[0m"));
    const ask = await first.next("ask");
    assert.deepEqual([ask.title, ask.message, ask.toolName], [
      "Allow bash?",
      "touch one # \\u001b[0m",
      "bash",
    ]);
    await pi.shows(/Allow bash\?/);

    first.socket.destroy();
    const peer = (await daemon.registered()).accept();
    assert.equal(peer.args.busy, true);
    assert.deepEqual(await peer.upTo("ask"), [{ turn: "start" }, { lock: "held" }, { waiting: true }, {
      ask,
    }]);
    const answer = (requestId: string, value: string) => ({ answer: { requestId, value } });
    peer.send(answer("other", "deny"), answer(ask.requestId, "maybe"), answer(ask.requestId, "allow"));
    assert.deepEqual(await peer.next("askDone"), {
      requestId: ask.requestId,
      outcome: "allowed",
      by: "phone",
    });
    await peer.upTo("turn", "end");
    assert.doesNotMatch(await pi.shows(/Echo: run touch one/), /Allow bash/);

    const ways = {
      two: (id: string) => peer.send(answer(id, "deny"), answer(id, "allow")),
      three: () => pi.shows(/Allow bash\?\s+touch three/).then(() => pi.enter("no")),
      four: () => peer.send({ ctl: "stop" }),
    };
    for (const [file, refuse] of Object.entries(ways)) {
      peer.send(prompt(`run touch ${file}`));
      const { requestId } = await peer.next("ask");
      await refuse(requestId);
      assert.deepEqual(await peer.next("askDone"), {
        requestId,
        outcome: "denied",
        by: file === "two" ? "phone" : "mac",
      });
      await peer.upTo("turn", "end");
    }
    assert.deepEqual(["one", ...Object.keys(ways)].filter((file) => machine.has(file)), ["one"]);
  },
);

Deno.test("the permission fork's own prompt is mirrored, and answered through its seam", PI, async () => {
  await using machine = new Machine();
  const args = ["-e", `${ROOT}/tests/fixtures/permission_fork.ts`];
  const { pi, peer } = await sharedPi(machine, obliging(), { args });
  peer.send(prompt("run touch one"));
  const { requestId, ...ask } = await peer.next("ask");
  assert.deepEqual(ask, {
    title: "Allow bash?",
    message: "Run touch one?",
    surface: "bash",
    value: "touch one",
  });
  peer.send({ answer: { requestId, value: "allow" } });
  assert.doesNotMatch(
    await pi.shows(/Is "pi-hail" in promptAnswerers[^]*The fork asks/),
    /Allow bash|approvals need/,
  );
  machine.write("answerer-pi-hail", "");
  peer.send({ answer: { requestId, value: "allow" } });
  assert.deepEqual(await peer.next("askDone"), { requestId, outcome: "allowed", by: "phone" });
  await peer.upTo("turn", "end");

  peer.send(prompt("run touch two"));
  await pi.shows(/The fork asks\s+Run touch two/);
  await pi.press("Escape");
  const { outcome, by } = await peer.next("askDone");
  await peer.upTo("turn", "end");
  assert.deepEqual([outcome, by, machine.has("one"), machine.has("two")], ["denied", "mac", true, false]);
  assert.equal(peer.frames.filter(({ askDone }) => askDone).length, 2);
});

Deno.test(
  "the stock permission system gets one warning, and keeps its rules and its dialog",
  needs("pi", "tmux", "pi_permissions"),
  async () => {
    await using machine = new Machine();
    const rules = JSON.stringify({ permission: { "*": "ask" } });
    const path = machine.write(".pi/agent/extensions/pi-permission-system/config.json", rules);
    const args = ["-e", Deno.realPathSync(locate("pi_permissions")!)];
    const { daemon, pi, peer: first } = await sharedPi(machine, obliging(), { args });
    await pi.shows(/phone approvals need/);
    first.socket.destroy();
    const peer = (await daemon.registered()).accept();
    peer.send(prompt("run touch one"));
    await pi.shows(/Permission Required/i);
    await until("it says that it waits", () => peer.frames.some(({ waiting }) => waiting));
    assert.equal((await pi.tmux("capture-pane", "-p", "-S", "-")).match(/phone approvals need/g)?.length, 1);
    await pi.press("Escape");
    assert.ok(!(await peer.upTo("turn", "end")).some(({ ask }) => ask));
    assert.equal(machine.read(path), rules);
    assert.ok(!machine.has("one"));
  },
);

Deno.test("a steer or a queued prompt runs once, or else is reported", PI, async () => {
  await using machine = new Machine();
  const { pi, peer } = await sharedPi(machine, obliging());
  const during = (ifBusy: string, text: string) => ({ prompt: { ...prompt(text).prompt, ifBusy } });
  const marks = (frames) =>
    frames.filter(({ event }) => event?.type === "message_end" && event.message.role === "user")
      .map(({ request, joinsTurn }) => [request, joinsTurn]);

  // The steer comes before pi has begun the run.
  peer.send(prompt("first"), during("queue", "third"), during("steer", "second"), during("steer", "second"));
  const turns = [...await peer.upTo("turn", "end"), ...await peer.upTo("turn", "end")];
  assert.deepEqual(marks(turns).map(([request]) => request), ["first", "second", "third"]);
  peer.send({ resend: { since: 0, claim: "a" } });
  assert.deepEqual(marks(await peer.upTo("resend")), marks(turns));

  await pi.enter(`run ${gate()}`);
  await until(
    "the command runs",
    () => peer.frames.some(({ event }) => event?.type === "tool_execution_start"),
  );
  await pi.enter("typed in mid-turn");
  await pi.shows(/Steering: typed in mid-turn/);
  machine.write("go", "");
  assert.deepEqual(marks(await peer.upTo("turn", "end")), [[undefined, undefined], [undefined, true]]);

  for (
    const [way, stop] of Object.entries({
      Escape: () => pi.press("Escape"),
      stop: () => peer.send({ ctl: "stop" }),
    })
  ) {
    const asked = pi.model.requests.length;
    peer.send(prompt("hang", way));
    await until("the model is asked", () => pi.model.requests.length > asked);
    peer.send(during("steer", `steer before ${way}`), during("queue", `queue before ${way}`));
    await pi.press("-l", "+draft");
    await pi.shows(new RegExp(`Steering: steer before ${way}[^]*queue before ${way}[^]*\\+draft`));
    await stop();
    const refused = (await peer.upTo("turn", "end")).flatMap(({ refused }) => refused?.requestId ?? []);
    assert.deepEqual(refused, [`steer before ${way}`, `queue before ${way}`]);
    await until("only the draft is left", async () => !(await pi.text()).includes(`before ${way}`));
    await pi.shows(/^\+draft/m);
    await pi.press("C-u");
  }
  assert.ok(!pi.model.requests.some(({ userText }) => userText.includes(" before ")));
});

Deno.test("/hail connect starts a daemon, and a prompt to a pi with no key is reported", PI, async () => {
  await using machine = new Machine();
  machine.fake("echo unused");
  await installLivePi(machine, obliging());
  const pi = await openLivePi(machine, { name: "scratch" });
  await pi.enter("/name Fix the cart");
  await pi.enter("/hail connect");
  await pi.shows(/hail: shared/);
  const session = async () => (await machine.json(["sessions"]))[0];
  await until("it has its title", async () => (await session()).title === "Fix the cart");
  const { name } = await session();

  const started = await openLivePi(machine, { name: "shop/hails", env: { HAIL_THREAD: "t1" } });
  await started.enter("/hail connect");
  await started.shows(/works for a call of hail's/);
  assert.equal((await machine.json(["sessions", "--all"])).length, 1);
  await started.kill();

  // The person's last choice counts, wherever it was made.
  await pi.enter("/hail disconnect");
  await until("it is private", async () => !(await session()).shared);
  await machine.ok(["sessions", "share", name]);
  await machine.ok(["daemon", "restart"]);
  await until("it is back", async () => (await session())?.state === "idle");
  assert.equal(await machine.ok([`live:${name}`, "hello"]), "Echo: hello");
  await pi.kill();

  machine.write(".pi/agent/models.json", "{}");
  const keyless = await openLivePi(machine, { ready: /No models available/ });
  await keyless.shows(/hail: shared/);
  const attached = machine.start(["attach", "shop/cart"]);
  await machine.fails(6, ["steer", "live:shop/cart", "Do not lose this"], /no model with a key/);
  await until(
    "the transcript has it",
    () => /no model with a key[^]*Do not lose this/.test(attached.soFar.stdout),
  );
});

Deno.test("a phone prompt that pi never starts gives the terminal back, with what was held", PI, async () => {
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  const swallower = machine.write(
    "swallower.ts",
    `export default (pi) => pi.on("input", ({ text }) => text === "lost" ? { action: "handled" } : undefined);`,
  );
  const { pi, peer } = await sharedPi(machine, obliging(), { args: ["-e", swallower] });
  peer.send(prompt("lost"));
  await peer.upTo("accepted");
  await pi.enter("mine");
  const refused = peer.next("refused");
  await Promise.race([refused, pi.shows(/held until/).catch(() => {})]);
  clock.advance(5);
  // An idle pi sleeps until its timer, unless a key wakes it.
  await pi.press("End");
  assert.match((await refused).error, /did not start/);
  await pi.shows(/─\s+mine\s+─|Echo: mine/);
  await pi.press("Enter");
  await pi.shows(/Echo: mine/);
});
