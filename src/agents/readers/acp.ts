import * as acp from "@agentclientprotocol/sdk";
import { settlesWithin } from "../../base/async.ts";
import { messageOf } from "../../base/errors.ts";
import { isObject, type JsonObject, listAt, stringAt, valueAt } from "../../base/text/json.ts";
import { growth, listedCost, sumOfKnown, type Usage } from "../../base/usage.ts";
import type { JobInput } from "../../runner/job.ts";
import { VERSION } from "../../runner/self.ts";
import { changedPaths, isAllowed, titleOf } from "./acp_permission.ts";
import { EventFormat } from "./event_format.ts";
import { toolDeniedByOpenCode } from "./opencode.ts";
import { CUT_OFF, type Dialogue, failedReading, OUT_OF_TURNS, type Reading, type Turn } from "./reader.ts";

const { agent: AGENT, client: CLIENT } = acp.methods;
const AUTH_REQUIRED = -32000;
const CANCEL_LIMIT_MS = 1500;
const MAX_OPEN_TOOL_CALLS = 32;
const CHANGING_KINDS: readonly unknown[] = ["edit", "delete", "move"];

/** Gemini CLI reports a change of its mode as if the model had said it. */
const MODE_NOTICE = /^\[MODE_UPDATE\] \w+$/;

const EARLY_STOPS = new Map<unknown, Omit<Reading, "text">>([
  ["max_tokens", CUT_OFF],
  ["max_turn_requests", OUT_OF_TURNS],
  ["refusal", { failure: "error", remark: "refused the request" }],
  ["cancelled", { failure: "error", remark: "was cancelled" }],
]);

function readError(error: unknown, answer: string): Reading {
  const { code, data } = error instanceof acp.RequestError ? error : { code: undefined, data: undefined };
  const details = stringAt(data, "details") ?? stringAt(data, "message");
  const reason = messageOf(error) + (details ? `: ${details}` : "");
  return failedReading(answer, reason, code === AUTH_REQUIRED ? 401 : code);
}

/** Agents differ in whether cached and thought tokens are part of the other two counts. Their total tells. */
function tokensOf(usage: unknown): Usage {
  const sum = (...keys: string[]): number | undefined =>
    sumOfKnown(...keys.map((key) => valueAt(usage, key)));
  const areApart = (sum("totalTokens") ?? 0) > (sum("inputTokens", "outputTokens") ?? 0);
  return {
    inputTokens: areApart ? sum("inputTokens", "cachedReadTokens", "cachedWriteTokens") : sum("inputTokens"),
    outputTokens: areApart ? sum("outputTokens", "thoughtTokens") : sum("outputTokens"),
  };
}

/**
 * One prompt to an Agent Client Protocol agent. The SDK makes the requests and answers the agent's. Updates are
 * read here, as they arrive, so that none can be overtaken by the response that follows it.
 */
export class AcpDialogue extends EventFormat implements Dialogue {
  override readonly marker = '"jsonrpc"';
  override readonly acceptsPlainText = false;
  isConversationLost = false;
  readonly #toolCalls = new Map<unknown, JsonObject>();
  /** Aborts when the turn is cancelled or over. */
  readonly #stopped = new AbortController();
  readonly #awaitedIds = new Set<unknown>();
  #incoming?: ReadableStreamDefaultController<acp.AnyMessage>;
  #turn?: {
    readonly sessionId: string;
    readonly cancel: () => Promise<void>;
    readonly done: Promise<unknown>;
  };
  #answer = "";
  #messageId?: string;
  /** The tool calls that hail itself has refused, and noted as denied. */
  readonly #refusedIds = new Set<unknown>();

  constructor(readonly given: Turn) {
    super();
  }

  opens(event: JsonObject): boolean {
    return event.jsonrpc === "2.0";
  }

  take(event: JsonObject): void {
    // Until the prompt is sent, updates replay the conversation's past.
    if (event.method === CLIENT.session.update) {
      const isOfTurn = this.#turn !== undefined &&
        valueAt(event, "params", "sessionId") === this.#turn.sessionId;
      if (isOfTurn && !this.isOver) this.#takeUpdate(valueAt(event, "params", "update"));
      return;
    }
    // The SDK would print a complaint about anything else.
    const isForSdk = typeof event.method === "string"
      ? "id" in event || event.method === acp.methods.protocol.cancelRequest
      : this.#awaitedIds.delete(event.id);
    if (isForSdk) this.#incoming?.enqueue(event as acp.AnyMessage);
  }

  #takeUpdate(update: unknown): void {
    const kind = valueAt(update, "sessionUpdate");
    if (kind === "usage_update" && valueAt(update, "cost", "currency") === "USD") {
      const total = listedCost(valueAt(update, "cost", "amount"));
      this.usage = { ...this.usage, cost: growth(total, this.given.resumed?.spent.cost) };
    }
    if (isObject(update) && (kind === "tool_call" || kind === "tool_call_update")) {
      this.#reportToolCall(this.#updateToolCall(update));
    }
    if (kind === "tool_call") {
      this.#answer = "";
      this.startParagraph();
    }
    if (kind === "agent_message_chunk") this.#takeChunk(update);
  }

  #takeChunk(chunk: unknown): void {
    const [text, id] = [stringAt(chunk, "content", "text"), stringAt(chunk, "messageId") ?? this.#messageId];
    if (!text || MODE_NOTICE.test(text)) return;
    // Gemini CLI marks where it starts afresh after a broken stream.
    const isRetry = valueAt(chunk, "_meta", "reset") === true;
    if (isRetry) this.#answer = "";
    if (isRetry || id !== this.#messageId) {
      this.startParagraph();
      this.#answer &&= `${this.#answer}\n\n`;
    }
    this.#messageId = id;
    this.#answer += text;
    this.say(text);
  }

  #reportToolCall(call: JsonObject): void {
    const id = stringAt(call, "toolCallId");
    // OpenCode announces a call while the model is still writing its input.
    const lacksInput = isObject(call.rawInput) && Object.keys(call.rawInput).every((key) => key === "cwd");
    if (call.status === "pending" && lacksInput) return;
    this.startTool(id, titleOf(call), call.rawInput);
    if (call.status !== "completed" && call.status !== "failed") return;
    const output = listAt(call, "content").flatMap((part) => stringAt(part, "content", "text") ?? []);
    const files = CHANGING_KINDS.includes(call.kind) ? changedPaths(call) : [];
    const [isOk, text] = [call.status === "completed", output.join("\n")];
    this.endTool(id, isOk, text, files);
    const denied = this.#refusedIds.delete(id) ? undefined : toolDeniedByOpenCode(titleOf(call), isOk, text);
    if (denied !== undefined) this.noteDenied(denied);
  }

  begin(line: JobInput): void {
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
      .onRequest(
        CLIENT.session.requestPermission,
        ({ params, signal }) => this.#decide(params, line.cwd, signal),
      )
      .connectWith(stream, (agent) => this.#converse(agent, line.cwd))
      .catch((error: unknown) => this.end(readError(error, this.#answer)))
      .finally(() => {
        this.#stopped.abort();
        line.end();
      });
  }

  /** Never chooses an option that would outlast this one call of the tool. */
  async #decide(
    request: acp.RequestPermissionRequest,
    cwd: string,
    withdrawn: AbortSignal,
  ): Promise<acp.RequestPermissionResponse> {
    const call = this.#updateToolCall(request.toolCall);
    this.notePermissionRequest(titleOf(call), call.rawInput);
    const signal = AbortSignal.any([withdrawn, this.#stopped.signal]);
    const { permissions, isLocal } = this.given;
    const optionOf = (wanted: string): string | undefined =>
      request.options.find(({ kind }) => kind === wanted)?.optionId;
    const allow = optionOf("allow_once");
    const isGranted = allow !== undefined && !signal.aborted &&
      await isAllowed(call, { path: cwd, isLocal }, permissions, signal);
    if (signal.aborted) return { outcome: { outcome: "cancelled" } };
    if (!isGranted) {
      this.noteDenied(titleOf(call));
      this.#refusedIds.add(call.toolCallId);
    }
    const optionId = isGranted ? allow : optionOf("reject_once");
    return { outcome: optionId === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId } };
  }

  /** A request for permission need not repeat what earlier updates said of its tool call. */
  #updateToolCall(update: JsonObject): JsonObject {
    const id = update.toolCallId;
    const given = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    const call = { ...this.#toolCalls.get(id), ...Object.fromEntries(given) };
    this.#toolCalls.delete(id);
    if (call.status !== "completed" && call.status !== "failed") this.#toolCalls.set(id, call);
    if (this.#toolCalls.size > MAX_OPEN_TOOL_CALLS) {
      this.#toolCalls.delete(this.#toolCalls.keys().next().value);
    }
    return call;
  }

  /** Undefined where the agent cannot take the turn, which has then ended. */
  async #openSession(agent: acp.ClientContext, cwd: string): Promise<string | undefined> {
    // The SDK checks the agent's requests, but hands its results over unchecked.
    const greeting: unknown = await agent.request(AGENT.initialize, {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientInfo: { name: "hail", version: VERSION },
      clientCapabilities: {},
    });
    const version = valueAt(greeting, "protocolVersion");
    if (version !== acp.PROTOCOL_VERSION) {
      const theirs = typeof version === "number" ? `version ${version}` : "an unknown version";
      throw new Error(`It speaks ${theirs} of the protocol, and hail ${acp.PROTOCOL_VERSION}.`);
    }
    const takesImages = valueAt(greeting, "agentCapabilities", "promptCapabilities", "image") === true;
    if (this.given.attachments.length > 0 && !takesImages) {
      const refusal = "it does not say that it takes images. Ask another agent.";
      return void this.end({ text: "", failure: "error", refusal });
    }
    const place: acp.NewSessionRequest = { cwd, mcpServers: [] };
    if (this.given.resumed) {
      this.isConversationLost = true;
      await agent.request(AGENT.session.load, { ...place, sessionId: this.given.resumed.id });
      this.isConversationLost = false;
    }
    const sessionId = this.given.resumed?.id ??
      stringAt(await agent.request(AGENT.session.new, place), "sessionId");
    if (sessionId === undefined) {
      throw new Error("It gave its new session no id, which the protocol requires.");
    }
    if (valueAt(greeting, "agentCapabilities", "loadSession")) this.conversationId = sessionId;
    return sessionId;
  }

  async #converse(agent: acp.ClientContext, cwd: string): Promise<void> {
    const sessionId = await this.#openSession(agent, cwd);
    if (sessionId === undefined || this.#stopped.signal.aborted) return;
    this.hasWorked = true;
    const prompt: acp.ContentBlock[] = [
      { type: "text", text: this.given.prompt },
      ...this.given.attachments.map(({ mediaType, base64 }) => ({
        type: "image" as const,
        mimeType: mediaType,
        data: base64,
      })),
    ];
    const done = agent.request(AGENT.session.prompt, { sessionId, prompt });
    this.#turn = { sessionId, done, cancel: () => agent.notify(AGENT.session.cancel, { sessionId }) };
    const response = await done;
    this.usage = { ...this.usage, ...tokensOf(valueAt(response, "usage")) };
    const stop = valueAt(response, "stopReason");
    const early = EARLY_STOPS.get(stop) ?? { failure: "error", remark: "stopped early" };
    this.end({ text: this.#answer, ...(stop !== "end_turn" && early) });
  }

  async cancel(): Promise<void> {
    this.#stopped.abort();
    if (!this.#turn || this.isOver) return;
    await settlesWithin(Promise.all([this.#turn.cancel(), this.#turn.done]), CANCEL_LIMIT_MS);
  }
}
