import { z } from "zod";

const Show = z.object({ model: z.string(), name: z.string().optional() });
const Generate = z.object({ model: z.string().min(1), prompt: z.string().min(1) });

const FIGURES = { total_duration: 1e9, prompt_eval_count: 10, eval_count: 5 };

export type OllamaStep = { thinking?: string; pieces: string[]; breaks?: true } | {
  status: number;
  error: string;
};

/** A scripted Ollama server on loopback, which has every model. Disposal throws if a request was malformed. */
export function startOllamaServer(script: () => OllamaStep) {
  const requests: z.infer<typeof Generate>[] = [];
  const faults: unknown[] = [];

  async function handle(request: Request) {
    const route = `${request.method} ${new URL(request.url).pathname}`;
    if (route === "HEAD /") return new Response();
    if (route === "POST /api/show") {
      Show.parse(await request.json());
      return Response.json({
        capabilities: ["completion", "thinking", "vision"],
        details: {},
        model_info: {},
      });
    }
    if (route !== "POST /api/generate") throw new Error(`Unknown route: ${route}`);
    requests.push(Generate.parse(await request.json()));
    const step = script();
    if ("status" in step) return Response.json({ error: step.error }, { status: step.status });
    const events = [
      { thinking: step.thinking },
      ...step.pieces.map((response) => ({ response })),
      ...step.breaks ? [] : [{ done: true, done_reason: "stop", ...FIGURES }],
    ];
    const body = events.map((event) => `${JSON.stringify(event)}\n`).join("");
    return new Response(body, { headers: { "content-type": "application/x-ndjson" } });
  }

  const server = Deno.serve({
    hostname: "127.0.0.1",
    port: 0,
    onListen() {},
    onError: (fault) => (faults.push(fault), new Response("Bad request", { status: 400 })),
  }, handle);
  return {
    requests,
    env: { OLLAMA_HOST: `127.0.0.1:${server.addr.port}` },
    async [Symbol.asyncDispose]() {
      await server.shutdown();
      if (faults.length > 0) throw new AggregateError(faults, `The Ollama server was misused: ${faults}`);
    },
  };
}
