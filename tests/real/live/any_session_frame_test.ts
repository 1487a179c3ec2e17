import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { deepened, exchange, framesLike, unshrunk } from "../../support/any_frames.ts";
import { assertNoFault, chunkings, damaged, reshapedJson } from "../../support/fuzzing.ts";
import { openWire, said, startSession } from "../../support/live_session.ts";
import { Machine } from "../../support/machine.ts";

const PI_REGISTER = {
  cmd: "session.register",
  args: {
    ...{ sessionId: "odd", piSessionId: "p", project: "odd", work: "one", dir: "dir", identity: "proj" },
    ...{
      extensionVersion: "0.8.0",
      cursor: 0,
      since: 0,
      busy: true,
      share: true,
      pid: 2 ** 30,
      process: "a",
    },
  },
};
const ended = (message: object, more = {}) => ({ event: { type: "message_end", message }, ...more });
const PI_FRAMES = [
  ...["start", "end"].map((turn) => ({ turn })),
  ...["connect", "disconnect"].map((connection) => ({ connection })),
  { turn: "end", failed: true, waiting: true, title: "Hi" },
  ended(said("user", "Hi"), { cursor: 1, request: "r", joinsTurn: true }),
  ended(said("assistant", "Hi", { stopReason: "error", errorMessage: "No" })),
  ended({ role: "assistant", content: [{ type: "toolCall", name: "bash", arguments: { command: "ls" } }] }),
  ended(said("toolResult", "Hi", { toolName: "bash", isError: true }), { replay: true, claim: "c" }),
  { event: { type: "message_update", message: said("assistant", "H") } },
  { event: { type: "hail_history_trimmed", skipped: 3 } },
  { ask: { requestId: "r", title: "Run?", message: "ls", toolName: "bash", value: "ls" } },
  { askDone: { requestId: "r" }, accepted: { requestId: "r" }, refused: { requestId: "r", error: "No" } },
  { resend: "done", claim: "c", diag: { where: "resend" } },
  { exit: { code: 0 } },
];

const OPENCODE_REGISTER = {
  cmd: "session.register",
  args: {
    program: "opencode",
    id: "ses_odd",
    instance: "i",
    dir: "dir",
    pid: 2 ** 30,
    tmux: { session: "odd/two", window: "w" },
    status: "busy",
    share: true,
    since: 0,
  },
};
const OPTIONS = [{ label: "Red", description: "Warm" }, { label: "Blue" }];
const OPENCODE_FRAMES = [
  { toolRuns: [{ isOwn: true, began: 1000, ended: 2000, calls: ["0a1b2c3d"] }] },
  ...[
    { type: "prompt", text: "Hi", request: "r", joinsTurn: true },
    { type: "text", text: "Hi" },
    {
      type: "tool",
      id: "t",
      tool: "edit",
      status: "completed",
      input: '{"filePath":"a"}',
      output: "",
      files: ["a"],
    },
    { type: "end", text: "Hi", finish: "length", error: { name: "APIError", data: { message: "No" } } },
    { type: "gap", count: 3 },
    { type: "dropped", request: "r", reason: "No" },
  ].map((entry, cursor) => ({ entry, cursor })),
  { draft: "H", title: "Hi", caughtUp: true, status: "waiting" },
  {
    dialogs: [{ id: "d", permission: "edit", tool: "edit", metadata: { diff: "@@ -1 +1 @@", files: [{}] } }],
  },
  { dialogs: [{ id: "q", questions: [{ question: "Which?", multiple: true, options: OPTIONS }] }] },
  { verdict: "busy", request: "r", choice: true, diag: { where: "frame" } },
  { exit: true },
  // The daemon's first word on sharing, which begins round 1, comes before or after it has read a frame.
].flatMap((frame) => [0, 1].map((round) => ({ ...frame, round })));

const CLAUDE_JOIN = {
  conversation: "c",
  pid: 2 ** 30,
  started: "1",
  dir: "dir",
  tmux: { session: "odd/three", window: "w" },
  status: "busy",
};
const CLAUDE_ENTRIES = [
  { type: "prompt", text: "Hi", request: "r", joinsTurn: false },
  { type: "text", text: "Hi" },
  { type: "tool_use", id: "t", tool: "Edit", input: '{"file_path":"a"}' },
  { type: "tool_result", id: "t", tool: "Edit", text: "", isOk: true },
  { type: "compacted" },
  { type: "end", reason: "answer", text: "Hi" },
].map((entry, i) => ({ ...entry, cursor: i + 1 }));
const CLAUDE_DIALOGS = [
  { tool: "Edit", input: { file_path: "a", old_string: "a", new_string: "b" } },
  {
    tool: "AskUserQuestion",
    input: { questions: [{ question: "Which?", header: "H", multiSelect: true, options: OPTIONS }] },
  },
  { tool: "ExitPlanMode", input: { plan: "# Plan" } },
];
/** A tool's input is JSON within the JSON, so it is changed on its own. */
const claudeReports = fc.constantFrom(...CLAUDE_DIALOGS).chain(({ tool, input }) =>
  reshapedJson(input).chain((input) =>
    framesLike({
      link: "LINK",
      round: 1,
      status: "waiting",
      verdicts: [{ id: "r", refusal: { isBusy: false, reason: "No" } }],
      said: {
        entries: CLAUDE_ENTRIES,
        isAll: true,
        droppedUpTo: 0,
        draft: "H",
        dialog: { id: "d", tool, input },
        open: ["d"],
      },
      hasExited: false,
    })
  )
);

const CLIENT_FRAMES = [
  ...["status", "listen", "live_stop"].map((op) => ({ op })),
  { op: "watch", question: "0123456789ab" },
  { op: "live_follow", session: "odd" },
  { op: "live_ask", session: "odd", text: "Hi", request: "r", isPersons: true, after: 0 },
  { op: "live_ask", session: "odd", text: "Hi", request: "r", isPersons: false },
  { op: "live_prompt", session: "odd", text: "Hi", ifBusy: "steer", isPersons: true, from: "d", ref: "r" },
  { op: "live_stop_turn", session: "odd" },
  { op: "live_share", session: "odd", isShared: true },
];

/** Starts the daemon with one proper session, and returns the check that it still serves that. */
async function startServing(machine: Machine) {
  machine.configure({ human: { transports: ["local"] } });
  const session = await startSession(machine);
  return async () => {
    const asking = machine.ok(["live:shop/fix", "Still there?"]);
    await session.takePrompt();
    session.finish("Yes");
    assert.deepEqual([await asking, machine.daemons().length], ["Yes", 1]);
    assertNoFault(machine.read(".hail/daemon.log"));
  };
}

/** The programs of which something was stored, which shows that the frames got past the first checks. */
const storedPrograms = (machine: Machine) =>
  machine.query("SELECT DISTINCT program FROM live_sessions WHERE cursor > 0 ORDER BY 1").map(({ program }) =>
    program
  );

Deno.test("after any frames of clients, pi or OpenCode, the same daemon still serves a session", async () => {
  await using machine = new Machine();
  const checkServing = await startServing(machine);
  const paths = [machine.path(".hail/daemon.sock"), `${machine.env.TMPDIR}/hail/daemon.sock`];
  const session = (register: object, frames: object[]) =>
    fc.tuple(reshapedJson(register), fc.array(framesLike(...frames))).map((parts) => parts.flat());
  const frames = fc.oneof(
    fc.array(framesLike(...CLIENT_FRAMES), { maxLength: 4 }),
    session(PI_REGISTER, PI_FRAMES),
    session(OPENCODE_REGISTER, OPENCODE_FRAMES),
  );
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(paths[0], ...paths), frames, chunkings, async (path, frames, cut) => {
      assertNoFault(await exchange(path, cut(Buffer.from(`${frames.join("\n")}\n`))));
      assertNoFault(machine.read(".hail/daemon.log"));
    }),
    unshrunk(300),
  );
  assert.deepEqual(storedPrograms(machine), ["opencode", "pi"]);

  const wire = openWire(machine, paths[0]);
  wire.socket.write(`${deepened({ op: "status" }, 200)}\n`);
  assert.deepEqual([(await wire.next("status")).pid], machine.daemons());
  wire.socket.write(`${deepened({ op: "status" }, 201)}\n`);
  await wire.closed();
  await checkServing();
});

Deno.test("after any requests of Claude Code's mod, the same daemon still serves a session", async () => {
  await using machine = new Machine();
  const checkServing = await startServing(machine);
  const { socket: path } = JSON.parse(machine.read(".hail/claude.address"));
  using client = Deno.createHttpClient({ proxy: { transport: "unix", path } });
  async function post(route: string, body: string) {
    const response = await fetch(`http://localhost/1/${route}`, { method: "POST", body, client });
    const text = await response.text();
    assert.ok(response.status < 500, text);
    assertNoFault(text + machine.read(".hail/daemon.log"));
    return JSON.parse(text);
  }
  await fc.assert(
    fc.asyncProperty(
      framesLike(CLAUDE_JOIN),
      fc.array(claudeReports, { maxLength: 4 }),
      async (join, reports) => {
        await post("join", join);
        const { link } = await post("join", JSON.stringify(CLAUDE_JOIN));
        for (const report of reports) await post("report", report.replace("LINK", link));
      },
    ),
    unshrunk(100),
  );
  assert.deepEqual(storedPrograms(machine), ["claude"]);

  const request =
    "POST /1/join HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\nConnection: close\r\n\r\n{}";
  await fc.assert(
    fc.asyncProperty(damaged(request), async (text) => {
      assert.doesNotMatch(await exchange(path, [Buffer.from(text)]), /^HTTP\S+ 500/);
    }),
    unshrunk(50, [[request.slice(0, -1)]]),
  );
  await checkServing();
});
