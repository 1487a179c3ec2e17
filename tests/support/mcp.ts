import { jsonLines, type Machine } from "./machine.ts";
import { until } from "./waiting.ts";

/** `hail mcp`, spoken to line by line, for what a client library would hide or refuse to do. */
export function startMcp(machine: Machine, env: Record<string, string> = {}, args: string[] = []) {
  return speakMcp(machine.start(["mcp", ...args], { stdin: null, env }));
}

/** The same for any server that was started with its stdin open. */
export function speakMcp(server: ReturnType<Machine["spawn"]>) {
  let lastId = 0;
  const received = () => jsonLines(server.soFar.stdout.slice(0, server.soFar.stdout.lastIndexOf("\n") + 1));
  const post = (message: object) => server.send(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const answerTo = (id: number) =>
    until(`request ${id} is answered`, () => received().find((message) => message.id === id));

  /** Sends a request, and returns its id. */
  function request(method: string, params?: object) {
    post({ id: ++lastId, method, params });
    return lastId;
  }
  const startCall = (name: string, input: object = {}, more = {}) =>
    request("tools/call", { name, arguments: input, ...more });

  async function call(name: string, input?: object) {
    const { result, error } = await answerTo(startCall(name, input));
    if (error) throw new Error(error.message);
    return {
      text: result.content[0].text as string,
      data: result.structuredContent,
      isError: result.isError,
    };
  }

  request("initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "test", version: "1" },
  });
  post({ method: "notifications/initialized" });
  return { ...server, received, post, request, startCall, answerTo, call };
}
