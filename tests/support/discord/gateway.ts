import type { Json } from "./rules.ts";

export const INTENTS = {
  serverMessages: 512,
  serverReactions: 1024,
  directMessages: 4096,
  directReactions: 8192,
  messageContent: 32768,
};
const CODES_THAT_END_A_SESSION = [1000, 1001, 4003, 4004, 4007, 4009];

interface Session {
  readonly intents: number;
  readonly events: Json[];
  socket?: WebSocket;
}

/** Discord's gateway. A session collects its events while it is disconnected, and replays them on a resume. */
export class FakeGateway {
  /** When each socket was opened, each identify came, and each resume succeeded. */
  readonly connections: number[] = [];
  readonly identifies: number[] = [];
  readonly resumes: number[] = [];
  readonly sockets = new Set<WebSocket>();
  heartbeats = 0;
  intents = 0;

  nowMs = () => Date.now();
  identifiesLeft = 1000;
  heartbeatMs = 41_250;
  acknowledgesHeartbeats = true;
  grantsContentIntent = false;
  /** `down` refuses the upgrade, `stalled` never responds to it, and `silent` never says Hello. */
  state: "up" | "down" | "stalled" | "silent" = "up";
  /** In place of READY: a close code, or op 9. */
  failsIdentifyWith?: number | "invalid session";

  readonly #sessions = new Map<string, Session>();

  constructor(readonly token: string, readonly bot: Json, readonly complain: (misuse: string) => void) {}

  get isHeard() {
    return [...this.#sessions.values()].some(({ socket }) => socket);
  }

  /** `eventFor` gives what a session with those intents may see, if anything. */
  dispatch(name: string, eventFor: (intents: number) => Json) {
    for (const session of this.#sessions.values()) {
      const data = eventFor(session.intents);
      if (data) this.#emit(session, name, data);
    }
  }

  sendToAll(op: number, d: Json = null) {
    for (const socket of this.sockets) send(socket, { op, d });
  }

  closeAll(code: number) {
    for (const socket of this.sockets) this.#close(socket, code);
  }

  expireSessions() {
    this.#sessions.clear();
  }

  accept(request: Request): Response | undefined {
    const url = new URL(request.url);
    this.connections.push(this.nowMs());
    if (this.state === "stalled") return undefined;
    if (this.state === "down") return new Response(null, { status: 502 });
    const { socket, response } = Deno.upgradeWebSocket(request);
    const sentAt: number[] = [];
    socket.onopen = () => {
      this.sockets.add(socket);
      if (url.search !== "?v=10&encoding=json") {
        return this.#reject(socket, 4012, `the query is ${url.search}`);
      }
      if (this.state === "up") send(socket, { op: 10, d: { heartbeat_interval: this.heartbeatMs } });
    };
    socket.onclose = ({ code }) => {
      this.sockets.delete(socket);
      this.#detach(socket, code);
    };
    socket.onmessage = ({ data }) => {
      sentAt.push(this.nowMs());
      if (new Blob([data]).size > 4096) return this.#reject(socket, 4002, "a payload is over 4096 bytes");
      if (this.nowMs() - sentAt.at(-121)! < 60_000) {
        return this.#reject(socket, 4008, "over 120 sends in a minute");
      }
      const { op, d } = JSON.parse(data);
      if (op === 1) this.#heartbeat(socket, d);
      else if (op !== 2 && op !== 6) this.#reject(socket, 4001, `op ${op} is not expected`);
      else if (this.#sessionOn(socket)) this.#reject(socket, 4005, "a second login on one connection");
      else if (d.token !== this.token) this.#close(socket, 4004);
      else if (op === 2) this.#identify(socket, d, `ws://${url.host}/resume`);
      else if (url.pathname !== "/resume") this.#reject(socket, 4000, "a resume at the wrong address");
      else this.#resume(socket, d);
    };
    return response;
  }

  #heartbeat(socket: WebSocket, sequence: number | null) {
    this.heartbeats++;
    if (sequence! > this.#sessionOn(socket)?.events.length!) {
      this.complain("a heartbeat is ahead of the session");
    }
    if (this.acknowledgesHeartbeats) send(socket, { op: 11 });
  }

  #identify(socket: WebSocket, { intents, properties }: Json, resumeUrl: string) {
    if (this.nowMs() - this.identifies.at(-1)! < 5000) this.complain("two identifies within 5 s");
    this.identifies.push(this.nowMs());
    this.intents = intents;
    if (--this.identifiesLeft < 0) {
      return this.#reject(socket, 4004, "too many identifies: the token is reset");
    }
    if (!Number.isInteger(intents) || !properties?.os) {
      return this.#reject(socket, 4013, "a malformed identify");
    }
    if (intents & INTENTS.messageContent && !this.grantsContentIntent) return this.#close(socket, 4014);
    if (this.failsIdentifyWith === "invalid session") return send(socket, { op: 9, d: false });
    if (this.failsIdentifyWith) return this.#close(socket, this.failsIdentifyWith);

    const id = crypto.randomUUID();
    const session = { intents, events: [], socket };
    this.#sessions.set(id, session);
    this.#emit(session, "READY", {
      v: 10,
      user: this.bot,
      session_id: id,
      resume_gateway_url: resumeUrl,
      guilds: [],
    });
  }

  #resume(socket: WebSocket, { session_id, seq }: Json) {
    const session = this.#sessions.get(session_id);
    if (!session) return send(socket, { op: 9, d: false });
    if (!(seq <= session.events.length)) return this.#reject(socket, 4007, `a resume from sequence ${seq}`);
    this.resumes.push(this.nowMs());
    session.socket = socket;
    for (const event of session.events.slice(seq)) if (event.t !== "RESUMED") send(socket, event);
    this.#emit(session, "RESUMED", {});
  }

  #emit(session: Session, t: string, d: Json) {
    session.events.push({ op: 0, s: session.events.length + 1, t, d: structuredClone(d) });
    if (session.socket) send(session.socket, session.events.at(-1));
  }

  #sessionOn(socket: WebSocket) {
    return [...this.#sessions.values()].find((session) => session.socket === socket);
  }

  #detach(socket: WebSocket, code: number) {
    for (const [id, session] of this.#sessions) {
      if (session.socket !== socket) continue;
      session.socket = undefined;
      if (CODES_THAT_END_A_SESSION.includes(code)) this.#sessions.delete(id);
    }
  }

  #close(socket: WebSocket, code: number) {
    this.#detach(socket, code);
    socket.close(code);
  }

  #reject(socket: WebSocket, code: number, misuse: string) {
    this.complain(misuse);
    this.#close(socket, code);
  }
}

function send(socket: WebSocket, payload: Json) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(payload));
}
