import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { openWire, said, startSession } from "../../tests/support/live_session.ts";
import { HAIL, Machine } from "../../tests/support/machine.ts";
import { pageClient, pairClient } from "../../tests/support/pairing.ts";
import { GROUP, OWNER, startTelegram } from "../../tests/support/telegram/fake.ts";
import { until } from "../../tests/support/waiting.ts";
import { INSTANT_AGENT } from "./asking.ts";
import { measureFlatness } from "./flatness.ts";
import { type Result, ROOMY_POLICY } from "./measure.ts";

const LIVE_SESSIONS = ["soak/s0", "soak/s1", "soak/s2", "soak/s3"];

/** Agents of every temper, a Telegram that never throttles, and `hail mcp` with the official client. */
async function startWorld(machine: Machine, mirror: boolean) {
  const { telegram, table } = await startTelegram(machine, 1e6);
  machine.agents({
    quick: INSTANT_AGENT,
    wordy: "cat >/dev/null; yes 'Many more words.' | head -c 30000",
    failing: "echo 'It broke.' >&2; exit 1",
    slow: `sleep 1.1; ${INSTANT_AGENT}`,
    stuck: 'sleep 600 & : >"$HOME/started-$HAIL_THREAD"; wait',
  }, {
    policy: { ...ROOMY_POLICY.policy, act: { bench: LIVE_SESSIONS.map((name) => `live:${name}`) } },
    mcp: { wait_seconds: 1 },
    human: { channel: "messenger" },
    telegram: { ...table, ...(mirror && { mirror, chat_id: GROUP, question_chat_id: OWNER }) },
  });
  const client = new Client({ name: "bench", version: "1" });
  const { env, home: cwd } = machine;
  const args = ["mcp", "--as", "bench"];
  const transport = new StdioClientTransport({ command: HAIL, args, env, cwd, stderr: "ignore" });
  await client.connect(transport);
  machine.defer(() => client.close());

  /** Follows a call to its last page. It must be an error just if `isError`. */
  async function call(name: string, input: object, isError = false, signal?: AbortSignal): Promise<void> {
    const result = await client.callTool({ name, arguments: { ...input } }, { signal });
    const { task, status, next_offset: offset } = result.structuredContent as Record<string, unknown>;
    if (offset || status === "working" || status === "submitted") {
      return await call("hail_wait", { task, offset }, isError, signal);
    }
    assert.equal(result.isError, isError, JSON.stringify(result.content).slice(0, 500));
  }

  /** Cancels the request once its work has begun, unless it has already come back as a task. */
  async function cancel(name: string, input: object, hasBegun: () => Promise<unknown>): Promise<void> {
    const ending = new AbortController();
    const called = client.callTool({ name, arguments: { ...input } }, { signal: ending.signal });
    const early = called.then(
      ({ structuredContent }) => structuredContent as { task: string },
      () => undefined,
    );
    await hasBegun();
    ending.abort();
    const task = (await early)?.task;
    if (task) await client.callTool({ name: "hail_cancel", arguments: { task } });
  }

  const posted = (serial: number) => telegram.post(new RegExp(`Question ${serial}\\.`));
  const question = (serial: number): object => ({ title: `Question ${serial}.`, choices: ["Yes", "No"] });
  return {
    pid: transport.pid!,
    call,
    cancel,
    answered: (serial: number) =>
      Promise.all([
        call("hail_ask_human", question(serial)),
        posted(serial).then((message) => telegram.tap(message, "Yes")),
      ]),
    withdrawn: (serial: number) => cancel("hail_ask_human", question(serial), () => posted(serial)),
  };
}

async function soakMcp(): Promise<Result[]> {
  await using machine = new Machine();
  const { pid, call, cancel, answered, withdrawn } = await startWorld(machine, false);
  const message = "Why does this test fail? ".repeat(20);
  const context_files = [machine.write("notes.md", "A line of context.\n".repeat(1000))];
  await call("hail_ask", { agent: "quick", message, thread: "first" });
  return await measureFlatness("hail mcp", pid, [
    [45, (serial) => call("hail_ask", { agent: "quick", message, thread: `t${serial >> 3}` })],
    [5, () => call("hail_ask", { agent: "quick", message, context_files })],
    [3, () => call("hail_ask", { agent: "wordy", message })],
    [1, () => call("hail_ask", { agent: "slow", message })],
    [4, () => call("hail_council", { agents: ["quick", "failing"], question: message })],
    [1, () => call("hail_send", { agent: "quick", message })],
    [8, () => call("hail_list", {})],
    [8, () => call("hail_thread", { thread: "first" })],
    [3, answered],
    [1, withdrawn],
    [6, () => call("hail_ask", { agent: "failing", message }, true)],
    [4, () => call("hail_ask", { agent: "nobody", message }, true)],
    [3, () => call("hail_ask", { agent: "quick", message, hop: 9, thread: "deep" }, true)],
    [4, () => assert.rejects(call("hail_ask", { agent: 5 }), /Invalid arguments/)],
    [4, (serial) =>
      cancel(
        "hail_ask",
        { agent: "stuck", message, thread: `c${serial}` },
        () => until("the agent has started", () => machine.has(`started-c${serial}`)),
      )],
  ]);
}

async function soakDaemon(): Promise<Result[]> {
  await using machine = new Machine();
  const { call, cancel, answered, withdrawn } = await startWorld(machine, true);
  const sessions = await Array.fromAsync(LIVE_SESSIONS, (name) => startSession(machine, name));
  const page = await pairClient(machine);
  const succeeds = async (
    response: Promise<{ status: number; text: string }>,
    wanted = 200,
  ): Promise<void> => {
    const { status, text } = await response;
    assert.equal(status, wanted, text);
  };
  const toLive = (lane: number): object => ({
    agent: `live:${LIVE_SESSIONS[lane]}`,
    mode: "action",
    message: "What is left?",
  });

  async function turn(lane: number): Promise<void> {
    const session = sessions[lane]!;
    await session.takePrompt();
    for (let words = 1; words <= 5; words++) session.stream("Some words. ".repeat(10 * words));
    session.finish("Some words. ".repeat(60));
  }
  async function stoppedTurn(_: number, lane: number): Promise<void> {
    const session = sessions[lane]!;
    await cancel("hail_ask", toLive(lane), session.takePrompt);
    await session.next("ctl");
    session.finish("", { stopReason: "aborted" });
  }
  async function passingSession(serial: number): Promise<void> {
    const wire = openWire(machine);
    const args = { sessionId: `p${serial}`, project: "passing", work: `w${serial}`, identity: "proj" };
    wire.send({ cmd: "session.register", args: { ...args, dir: machine.home, extensionVersion: "0.8.0" } });
    await wire.next("connection");
    wire.send({ event: { type: "message_end", message: said("user", "Hello") }, cursor: 1 });
    // Half say goodbye, and half just go.
    if (serial % 200 < 100) wire.send({ exit: { code: 0 } });
    wire.socket.end();
    await wire.closed();
  }
  async function onSocket(line: string, reply?: string): Promise<void> {
    const wire = openWire(machine, machine.path(".hail/daemon.sock"));
    wire.socket.write(`${line}\n`);
    await (reply ? wire.next(reply) : wire.closed());
    wire.socket.destroy();
  }
  async function visit(): Promise<void> {
    const response = await fetch(new URL("/api/stream", page.url), {
      headers: { cookie: page.cookie, "x-hail-page": "1" },
    });
    assert.equal(response.status, 200);
    for await (const _ of response.body!) break;
  }

  const pid = machine.daemons().at(-1)!;
  const results = await measureFlatness("The daemon", pid, [
    [15, answered],
    [4, withdrawn],
    [6, (serial) => call("hail_notify", { title: `Notice ${serial}.` })],
    [
      10,
      (serial) => call("hail_ask", { agent: "quick", message: "Mirror this.", thread: `t${serial >> 5}` }),
    ],
    [15, (_, lane) => Promise.all([call("hail_ask", toLive(lane)), turn(lane)])],
    [3, stoppedTurn],
    [5, passingSession],
    [10, () => onSocket('{"op": "status"}', "status")],
    [5, () => onSocket("not JSON")],
    [10, visit],
    [8, () => succeeds(page.call("/"))],
    [1, (serial) => succeeds(page.post("ask", { agent: "quick", message: "Hello", ref: `r${serial}` }))],
    [4, () => succeeds(page.post("answer", { id: "0".repeat(12), choice: 0 }), 409)],
    [4, () => succeeds(pageClient(page.url).post("seen", {}), 401)],
  ]);
  assert.deepEqual(machine.daemons(), [pid]);
  return results;
}

export async function soak(): Promise<Result[]> {
  return [...await soakMcp(), ...await soakDaemon()];
}
