import assert from "node:assert/strict";
import { createServer, type Socket } from "node:net";
import { dirname } from "node:path";
import { z } from "zod";
import type { Machine } from "./machine.ts";
import { until } from "./waiting.ts";

const { strictObject: exactly, string, literal } = z;
const cursor = z.int().nonnegative();
const requestId = string().min(1);

const REGISTER = exactly({
  cmd: literal("session.register"),
  args: exactly({
    ...Object.fromEntries(
      ["sessionId", "piSessionId", "instanceId", "project", "work", "dir", "piVersion", "extensionVersion"]
        .map((name) => [name, string().min(1)]),
    ),
    process: string().min(1),
    pid: z.int().positive(),
    identity: z.enum(["hail", "proj", "fallback"]),
    cursor,
    since: cursor,
    busy: literal(true).optional(),
    isNew: literal(true).optional(),
    followsUnshare: literal(true).optional(),
    share: z.boolean().optional(),
    tmux: literal(true).optional(),
    tmuxSocket: string().optional(),
    tmuxSession: string().optional(),
    tmuxPane: string().optional(),
  }),
});

const FRAME = z.union([
  exactly({
    event: z.looseObject({
      type: string().regex(/^((message|tool_execution)_(start|update|end)|hail_history_trimmed)$/),
      message: z.looseObject({ role: z.enum(["user", "assistant", "toolResult", "custom"]) }).optional(),
    }),
    cursor: cursor.optional(),
    request: requestId.optional(),
    joinsTurn: literal(true).optional(),
    replay: literal(true).optional(),
    claim: string().optional(),
  }),
  exactly({ turn: literal("start") }),
  exactly({ turn: literal("end"), failed: z.boolean().optional() }),
  exactly({ waiting: z.boolean() }),
  exactly({ title: string() }),
  exactly({ lock: z.enum(["held", "released"]) }),
  exactly({ connection: z.enum(["connect", "disconnect"]) }),
  exactly({ exit: exactly({ code: literal(0) }) }),
  exactly({ accepted: exactly({ requestId }) }),
  exactly({ refused: exactly({ requestId, reason: literal("turn_running") }) }),
  exactly({ refused: exactly({ requestId, reason: literal("error"), error: string() }) }),
  exactly({
    ask: exactly({
      requestId,
      title: string(),
      message: string(),
      toolName: string().optional(),
      surface: string().optional(),
      value: string().optional(),
    }),
  }),
  exactly({
    askDone: exactly({ requestId, outcome: z.enum(["allowed", "denied"]), by: z.enum(["mac", "phone"]) }),
  }),
  exactly({ resend: literal("done"), claim: string().optional(), error: string().optional() }),
  exactly({ diag: exactly({ where: literal("resend"), message: string() }) }),
]);

type Frame = ReturnType<typeof JSON.parse>;

/** One connection of the extension, from the daemon's side. */
class Peer {
  readonly frames: Frame[] = [];
  isClosed = false;
  #read = 0;

  constructor(readonly socket: Socket) {
    let rest = "";
    socket.setEncoding("utf8").on("error", () => {}).on("close", () => this.isClosed = true);
    socket.on("data", (text) => {
      const lines = (rest + text).split("\n");
      rest = lines.pop()!;
      this.frames.push(...lines.map((line) => JSON.parse(line)));
    });
  }

  get args() {
    return this.frames[0].args;
  }

  send(...frames: object[]) {
    this.socket.write(frames.map((frame) => `${JSON.stringify(frame)}\n`).join(""));
  }

  accept(connection = "connected") {
    this.send({ ok: true, data: { hostId: "host", daemonVersion: "0.8.0", accepted: true, have: 0 } }, {
      connection,
    });
    return this;
  }

  /** The frames since the last call, up to the first that has `key`, with `value` if one is given. */
  async upTo(key: string, value?: unknown) {
    const matches = (frame: Frame, i: number) =>
      i >= this.#read && key in frame && (value === undefined || frame[key] === value);
    const end = await until(`a frame has ${key} ${value ?? ""}`, () => this.frames.findIndex(matches) + 1);
    return this.frames.slice(this.#read, this.#read = end);
  }

  async next(key: string) {
    return (await this.upTo(key)).at(-1)[key];
  }
}

/** Stands where the daemon would. When the machine ends, it throws if any frame broke the protocol. */
export async function listenAsDaemon(machine: Machine, path = machine.path(".hail/test.sock")) {
  const peers: Peer[] = [];
  const server = createServer((socket) => peers.push(new Peer(socket)));
  Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  await new Promise<void>((resolve) => server.listen(path, resolve));
  if (path.endsWith("test.sock")) machine.write(".hail/daemon.lock", path);
  machine.defer(async () => {
    for (const { socket } of peers) socket.destroy();
    await new Promise((resolve) => server.close(resolve));
    for (const { frames } of peers) {
      frames.forEach((frame, i) =>
        assert.ok((i === 0 ? REGISTER : FRAME).safeParse(frame).success, JSON.stringify(frame).slice(0, 500))
      );
    }
  });
  let taken = 0;
  return {
    peers,
    /** Waits for the next connection to register. */
    async registered() {
      const peer = await until("the extension connects", () => peers[taken]);
      taken++;
      await peer.upTo("cmd");
      return peer;
    },
  };
}
