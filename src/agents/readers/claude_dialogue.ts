import { settlesWithin } from "../../base/async.ts";
import { isObject, type JsonObject, listAt, stringAt, valueAt } from "../../base/text/json.ts";
import type { JobInput } from "../../runner/job.ts";
import { ClaudeEvents } from "./claude.ts";
import { contentOf, droppedAttachment, toolSchema } from "./claude_inputs.ts";
import { decideRequest } from "./claude_requests.ts";
import type { Dialogue, Turn } from "./reader.ts";

const WAITS = {
  /** For the first event. A wrapper script may read its stdin to the end before it starts Claude Code. */
  firstEventMs: 10_000,
  /** For the result of an interrupted turn, which alone tells its cost. */
  interruptMs: 1000,
  /** For a background command to end, before the model is asked whether it ever will. */
  commandMs: 30_000,
  /** For a hook in the background. This is a hook's own default limit. */
  hookMs: 600_000,
};

/** A slow line carries so much of the first message in a millisecond, during which no event can come. */
const UNITS_PER_MS = 100;
/** A hook for one of these may run in the background, and then wake the model by exit code 2. */
const WAKING_HOOKS: readonly unknown[] = ["Stop", "PostToolUse", "PostToolUseFailure"];
const MAX_HOOKS = 256;

const REMINDER = "[hail] Your caller gets your answer only once your background commands have ended. " +
  "If one never ends by itself, such as a server or a watcher, and you no longer need it, stop it now. " +
  "If you are waiting for one, leave it running. Reply in one line. Still running: ";

/** Claude Code with `--input-format stream-json`. It waits for another message until its input ends. */
export class ClaudeDialogue extends ClaudeEvents implements Dialogue {
  /** Withdraws the question for each request that is still open, by its id. */
  readonly #open = new Map<unknown, AbortController>();
  /** The uuids of hail's messages that no turn has taken yet. */
  readonly #unread = new Set<unknown>();
  readonly #answeredTools = new Set<unknown>();
  /** The ids of the background commands that the model has been asked about. */
  readonly #reminded = new Set<string>();
  /** The ids of the running hooks that may wake the model. It is not woken once its input has ended. */
  readonly #hooks = new Set<unknown>();
  readonly #firstEvent = Promise.withResolvers<void>();
  /** Resolves when a turn next begins or ends. */
  #turnChange = Promise.withResolvers<void>();
  #hasEvents = false;
  #line?: JobInput;

  constructor(readonly turn: Turn, readonly waits = WAITS) {
    super(turn.resumed?.spent ?? {});
    this.hasSchema = turn.schema !== undefined;
  }

  begin(line: JobInput): void {
    this.#line = line;
    const jsonSchema = this.turn.schema && toolSchema(this.turn.schema);
    const request = { subtype: "initialize", jsonSchema };
    if (jsonSchema) this.#send({ type: "control_request", request_id: this.#newId(), request });
    this.#sendMessage(contentOf(this.turn));
    const size = this.turn.attachments.reduce(
      (sum, { base64 }) => sum + base64.length,
      this.turn.prompt.length,
    );
    const waitMs = this.waits.firstEventMs + size / UNITS_PER_MS;
    settlesWithin(this.#firstEvent.promise, waitMs).then(async (came) => {
      if (!came) await line.untilCurrent?.();
      if (!this.#hasEvents) this.#endInput();
    });
  }

  #newId(): string {
    return this.turn.newId?.() ?? crypto.randomUUID();
  }

  steer(text: string): Promise<boolean> {
    const isListening = this.#line !== undefined && this.#hasEvents && !this.isHopeless;
    if (isListening) this.#sendMessage(text);
    return Promise.resolve(isListening);
  }

  async cancel(): Promise<void> {
    const isWorking = this.#line !== undefined && this.#hasEvents && this.isInTurn;
    const request = { subtype: "interrupt", cancel_queued: true };
    if (isWorking) this.#send({ type: "control_request", request_id: this.#newId(), request });
    // Its input stays open, or it would exit by itself, and so seem to have failed.
    this.#line = undefined;
    for (const question of this.#open.values()) question.abort();
    if (isWorking) await settlesWithin(this.#turnChange.promise, this.waits.interruptMs);
  }

  override opens(event: JsonObject, isFirst: boolean): boolean {
    return event.type === "control_request" || event.type === "command_lifecycle" ||
      super.opens(event, isFirst);
  }

  override take(event: JsonObject): void {
    if (this.result?.refusal) return;
    const refusal = this.turn.attachments.length > 0 && droppedAttachment(event, this.hasWorked);
    if (refusal) return this.#refuse(refusal);
    const wasInTurn = this.isInTurn;
    this.#hasEvents = true;
    this.#firstEvent.resolve();
    if (event.type === "control_request") this.#takeRequest(event.request_id, event.request);
    if (event.type === "control_cancel_request") this.#open.get(event.request_id)?.abort();
    if (
      event.subtype === "hook_started" && WAKING_HOOKS.includes(event.hook_event) &&
      this.#hooks.size < MAX_HOOKS
    ) {
      this.#hooks.add(event.hook_id);
    }
    const endsHook = event.subtype === "hook_response" && this.#hooks.delete(event.hook_id);
    this.#noteRead(event);
    super.take(event);
    if (this.isInTurn !== wasInTurn) this.#takeTurnChange();
    // Not when the last background task ends, since the turn that reports on it may need the person.
    if (event.type === "result" || event.state === "idle" || (endsHook && event.exit_code !== 2)) {
      this.#endInputIfDone();
    }
  }

  protected override isAwaited(): boolean {
    return this.#line !== undefined && this.#unread.size + this.#hooks.size > 0;
  }

  protected override wasAnswered(toolUseId: unknown): boolean {
    return this.#answeredTools.has(toolUseId);
  }

  /** Claude Code is going on without the attachment, so it is stopped at once. */
  #refuse(refusal: string): void {
    void this.cancel();
    this.end({ text: "", failure: "error", refusal });
    this.isHopeless = true;
  }

  #noteRead(event: JsonObject): void {
    if (event.type === "command_lifecycle" && event.state !== "queued" && event.state !== "started") {
      this.#unread.delete(event.command_uuid);
    }
    if (event.type !== "result") return;
    const uuids = listAt(event, "user_message_uuids");
    for (const uuid of uuids) this.#unread.delete(uuid);
    // Older releases name no messages. They too run those that are left, even after their input has ended.
    if (uuids.length === 0 && event.origin === undefined) this.#unread.clear();
  }

  #takeTurnChange(): void {
    this.#turnChange.resolve();
    this.#turnChange = Promise.withResolvers();
    if (this.isInTurn || !this.#line) return;
    if (this.#hooks.size > 0) this.#unlessTurnWithin(this.waits.hookMs, () => this.#giveUpOnHooks());
    if (this.tasks.length === 0) return;
    this.events.push({ kind: "notice", text: `Waiting for its background work: ${this.taskLabels}` });
    this.#unlessTurnWithin(this.waits.commandMs, () => this.#remind());
  }

  #unlessTurnWithin(ms: number, act: () => void): void {
    settlesWithin(this.#turnChange.promise, ms).then((came) => came || act());
  }

  #giveUpOnHooks(): void {
    this.#hooks.clear();
    this.settle();
    this.#endInputIfDone();
  }

  /** Claude Code waits for a forgotten server as it does for a build. Only the model can tell them apart. */
  #remind(): void {
    const isNew = this.tasks.some(({ id }) => !this.#reminded.has(id));
    if (!this.#line || !isNew || !this.tasks.every(({ isCommand }) => isCommand)) return;
    for (const { id } of this.tasks) this.#reminded.add(id);
    const text = REMINDER + this.tasks.map(({ id, label }) => `${label} (task ${id})`).join("; ");
    this.events.push({ kind: "prompt", text });
    this.#sendMessage(text);
  }

  #takeRequest(id: unknown, request: unknown): void {
    if (!this.#line || this.#open.has(id)) return;
    const tool = stringAt(request, "tool_name");
    const input = valueAt(request, "input");
    if (valueAt(request, "subtype") === "can_use_tool" && tool && isObject(input)) {
      this.notePermissionRequest(tool, input);
      void this.#askPerson(id, tool, input, stringAt(request, "tool_use_id"));
    } else this.#respond(id, { subtype: "error", error: "hail does not support this request." });
  }

  async #askPerson(id: unknown, tool: string, input: JsonObject, toolUseId?: string): Promise<void> {
    const question = new AbortController();
    this.#open.set(id, question);
    const { response, isDenial } = await decideRequest(tool, input, this.turn.permissions, question.signal);
    this.#open.delete(id);
    if (!question.signal.aborted) {
      if (isDenial) this.noteDenied(tool);
      else if (toolUseId && response.behavior === "deny") this.#answeredTools.add(toolUseId);
      this.#respond(id, { subtype: "success", response });
    }
    this.#endInputIfDone();
  }

  #endInputIfDone(): void {
    if (this.isOver && !this.isBusy && this.#open.size === 0) this.#endInput();
  }

  #endInput(): void {
    this.#line?.end();
    this.#line = undefined;
  }

  #sendMessage(content: string | JsonObject[]): void {
    const uuid = this.#newId();
    this.#unread.add(uuid);
    this.#send({ type: "user", uuid, message: { role: "user", content } });
    this.settle();
  }

  #respond(id: unknown, response: JsonObject): void {
    this.#send({ type: "control_response", response: { request_id: id, ...response } });
  }

  #send(message: JsonObject): void {
    this.#line?.send(JSON.stringify(message));
  }
}
