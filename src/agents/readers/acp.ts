import * as acp from "@agentclientprotocol/sdk";
import { messageOf } from "../../errors.ts";
import type { Line } from "../../runner/job.ts";
import { VERSION } from "../../runner/self.ts";
import { settlesWithin } from "../../runner/waiting.ts";
import { excerpt } from "../../text/characters.ts";
import { type JsonObject, stringAt, valueAt } from "../../text/json.ts";
import type { NativeSession } from "../native_session.ts";
import { growth, sumOfKnown } from "../usage.ts";
import { EventFormat } from "./event_format.ts";
import { type Dialogue, failureKind, type Reading } from "./reader.ts";

const { agent: AGENT, client: CLIENT } = acp.methods;
const AUTH_REQUIRED = -32000;
const CANCEL_LIMIT_MS = 1500;

const EARLY_STOPS: Record<string, string> = {
  max_tokens: "reached its limit on output, so the answer is cut off",
  max_turn_requests: "reached its limit on model requests",
  refusal: "refused the request",
  cancelled: "was cancelled",
};

function readError(error: unknown, answer: string): Reading {
  const { code, data } = error instanceof acp.RequestError ? error : { code: undefined, data: undefined };
  const details = stringAt(data, "details") ?? stringAt(data, "message");
  const reason = messageOf(error) + (details ? `: ${details}` : "");
  return {
    text: [answer, reason].filter(Boolean).join("\n\n"),
    failure: failureKind(reason, code === AUTH_REQUIRED ? 401 : code),
  };
}

/**
 * One prompt to an Agent Client Protocol agent. The SDK makes the requests and answers the agent's. Updates are
 * read here, as they arrive, so that none can be overtaken by the response that follows it.
 */
export class AcpDialogue extends EventFormat implements Dialogue {
  override readonly marker = '"jsonrpc"';
  override readonly acceptsPlainText = false;
  notice?: string;
  isSessionLost = false;
  readonly #prompt: string;
  readonly #resumed?: NativeSession;
  readonly #awaitedIds = new Set<unknown>();
  #incoming?: ReadableStreamDefaultController<acp.AnyMessage>;
  #turn?: { readonly cancel: () => Promise<void>; readonly done: Promise<unknown> };
  #isCancelled = false;
  #answer = "";

  constructor(prompt: string, resumed: NativeSession | undefined) {
    super();
    this.#prompt = prompt;
    this.#resumed = resumed;
  }

  opens(event: JsonObject): boolean {
    return event.jsonrpc === "2.0";
  }

  take(event: JsonObject): string {
    // Until the prompt is sent, updates replay the session's past.
    if (event.method === CLIENT.session.update) {
      return this.#turn && !this.isOver ? this.#takeUpdate(valueAt(event, "params", "update")) : "";
    }
    // The SDK would print a complaint about anything else.
    const isForSdk = typeof event.method === "string" ? "id" in event : this.#awaitedIds.delete(event.id);
    if (isForSdk) this.#incoming?.enqueue(event as acp.AnyMessage);
    return "";
  }

  #takeUpdate(update: unknown): string {
    const kind = valueAt(update, "sessionUpdate");
    if (kind === "usage_update" && valueAt(update, "cost", "currency") === "USD") {
      const total = sumOfKnown(valueAt(update, "cost", "amount")) || undefined;
      this.usage = { ...this.usage, cost: growth(total, this.#resumed?.spent.cost) };
    }
    if (kind === "tool_call") {
      this.#answer = "";
      this.startParagraph();
    }
    const text = kind === "agent_message_chunk" ? stringAt(update, "content", "text") ?? "" : "";
    this.#answer += text;
    return this.live(text);
  }

  begin(line: Line): void {
    const stream: acp.Stream = {
      readable: new ReadableStream({
        start: (controller) => void (this.#incoming = controller),
        cancel: () => void (this.#incoming = undefined),
      }),
      writable: new WritableStream({
        write: (message) => {
          if ("method" in message && "id" in message) this.#awaitedIds.add(message.id);
          line.send(JSON.stringify(message));
        },
      }),
    };
    acp.client({ name: "hail" })
      .onRequest(CLIENT.session.requestPermission, ({ params }) => this.#refuse(params))
      .connectWith(stream, (agent) => this.#converse(agent, line.cwd))
      .catch((error: unknown) => this.end(readError(error, this.#answer)))
      .finally(line.end);
  }

  /** Nobody is there to say yes. */
  #refuse({ options, toolCall }: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
    this.notice = `asked for permission, which hail refused: ${
      excerpt(toolCall.title ?? "a tool call", 200)
    }`;
    const optionId = options.find(({ kind }) => kind === "reject_once")?.optionId;
    const isCancelled = optionId === undefined || this.#isCancelled;
    return { outcome: isCancelled ? { outcome: "cancelled" } : { outcome: "selected", optionId } };
  }

  async #openSession(agent: acp.ClientContext, cwd: string): Promise<string> {
    const { protocolVersion, agentCapabilities } = await agent.request(AGENT.initialize, {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientInfo: { name: "hail", version: VERSION },
      clientCapabilities: {},
    });
    if (protocolVersion !== acp.PROTOCOL_VERSION) {
      throw new Error(
        `It speaks version ${protocolVersion} of the protocol, and hail ${acp.PROTOCOL_VERSION}.`,
      );
    }
    const place: acp.NewSessionRequest = { cwd, mcpServers: [] };
    if (this.#resumed) {
      this.isSessionLost = true;
      await agent.request(AGENT.session.load, { ...place, sessionId: this.#resumed.id });
      this.isSessionLost = false;
    }
    const sessionId = this.#resumed?.id ?? (await agent.request(AGENT.session.new, place)).sessionId;
    if (agentCapabilities?.loadSession) this.sessionId = sessionId;
    return sessionId;
  }

  async #converse(agent: acp.ClientContext, cwd: string): Promise<void> {
    const sessionId = await this.#openSession(agent, cwd);
    if (this.#isCancelled) return;
    this.hasWorked = true;
    const done = agent.request(AGENT.session.prompt, {
      sessionId,
      prompt: [{ type: "text", text: this.#prompt }],
    });
    this.#turn = { done, cancel: () => agent.notify(AGENT.session.cancel, { sessionId }) };
    const response = await done;
    this.usage = {
      ...this.usage,
      inputTokens: sumOfKnown(valueAt(response, "usage", "inputTokens")),
      outputTokens: sumOfKnown(valueAt(response, "usage", "outputTokens")),
    };
    const remark = response.stopReason === "end_turn"
      ? undefined
      : EARLY_STOPS[response.stopReason] ?? "stopped early";
    this.end({ text: this.#answer, ...(remark && { failure: "error", remark }) });
  }

  async cancel(): Promise<void> {
    this.#isCancelled = true;
    if (!this.#turn || this.isOver) return;
    await settlesWithin(Promise.all([this.#turn.cancel(), this.#turn.done]), CANCEL_LIMIT_MS);
  }
}
