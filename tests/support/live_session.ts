import { connect } from "node:net";
import { createInterface } from "node:readline";
import type { Machine } from "./machine.ts";
import { until } from "./waiting.ts";

export const said = (role: string, text: string, more = {}) => ({
  role,
  content: [{ type: "text", text }],
  ...more,
});

/** A raw connection to the socket for sessions. The daemon must be running. */
export function openWire(machine: Machine, path = `${machine.env.TMPDIR}/hail/daemon.sock`) {
  const socket = connect(path).on("error", () => {});
  machine.defer(() => void socket.destroy());
  const frames = [];
  const wire = {
    socket,
    frames,
    onFrame: (_frame) => {},
    send: (frame: object) => void socket.write(`${JSON.stringify(frame)}\n`),
    /** Waits for a frame with this key, takes it out of `frames`, and returns its value. */
    async next(key: string) {
      const frame = await until(`the daemon sends ${key}`, () => frames.find((frame) => key in frame));
      frames.splice(frames.indexOf(frame), 1);
      return frame[key];
    },
    closed: () => until("the daemon closes the connection", () => socket.destroyed),
  };
  createInterface({ input: socket }).on("error", () => {}).on("line", (line) => {
    frames.push(JSON.parse(line));
    wire.onFrame(frames.at(-1));
  });
  return wire;
}

/** A session that speaks the wire protocol as its test tells it to, and sends again what the daemon has missed. */
export async function startSession(machine: Machine, name = "shop/fix", registration = {}) {
  const [project, work] = name.split("/");
  const history: object[] = [];
  let isBusy = false;
  const session = {
    wire: undefined,
    /** Starts the daemon if need be, and registers. Resolves to "connected" or "disconnected". */
    async connect() {
      await machine.ok(["daemon", "start"]);
      const wire = session.wire = openWire(machine);
      wire.onFrame = ({ resend }) => {
        if (!resend) return;
        const { since, claim } = resend;
        history.slice(since).forEach((message, i) =>
          wire.send({ event: { type: "message_end", message }, replay: true, cursor: since + i + 1, claim })
        );
        wire.send({ resend: "done", claim });
      };
      const identity = {
        sessionId: name,
        project,
        work,
        dir: machine.home,
        identity: "proj",
        extensionVersion: "0.8.0",
      };
      wire.send({
        cmd: "session.register",
        args: { ...identity, cursor: history.length, busy: isBusy, ...registration },
      });
      return await wire.next("connection");
    },
    send: (frame: object) => session.wire.send(frame),
    next: (key: string) => session.wire.next(key),
    /** Adds a finished message. */
    add: (message: object) =>
      session.send({ event: { type: "message_end", message }, cursor: history.push(message) }),
    /** Sends the reply so far. */
    stream: (text: string) =>
      session.send({ event: { type: "message_update", message: said("assistant", text) } }),
    begin(prompt: string) {
      isBusy = true;
      session.send({ turn: "start" });
      session.add(said("user", prompt));
    },
    finish(reply: string, more = {}) {
      isBusy = false;
      session.add(said("assistant", reply, { stopReason: "stop", ...more }));
      session.send({ turn: "end" });
    },
    /** Waits for a prompt, accepts it, begins its turn, and returns its text. */
    async takePrompt() {
      const { text, requestId } = await session.next("prompt");
      session.send({ accepted: { requestId } });
      session.begin(text);
      return text;
    },
  };
  await session.connect();
  return session;
}
