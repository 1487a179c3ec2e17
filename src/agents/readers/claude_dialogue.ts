import { isObject, type JsonObject, stringAt, valueAt } from "../../base/text/json.ts";
import type { JobInput } from "../../runner/job.ts";
import { DENIAL } from "../permissions.ts";
import { ClaudeEvents } from "./claude.ts";
import { toolLabel } from "./event_format.ts";
import type { Dialogue, Turn } from "./reader.ts";

/** Claude Code with `--input-format stream-json --permission-prompt-tool stdio`, whose prompts go to the person. */
export class ClaudeDialogue extends ClaudeEvents implements Dialogue {
  /** Withdraws the question for each request that is still open, by its id. */
  readonly #open = new Map<unknown, AbortController>();
  #line?: JobInput;

  constructor(readonly turn: Turn) {
    super(turn.resumed?.spent ?? {});
  }

  begin(line: JobInput): void {
    this.#line = line;
    this.#send({ type: "user", message: { role: "user", content: this.turn.prompt } });
  }

  cancel(): Promise<void> {
    this.#line = undefined;
    for (const question of this.#open.values()) question.abort();
    return Promise.resolve();
  }

  override opens(event: JsonObject, isFirst: boolean): boolean {
    return event.type === "control_request" || super.opens(event, isFirst);
  }

  override take(event: JsonObject): void {
    if (event.type === "control_request") this.#takeRequest(event.request_id, event.request);
    if (event.type === "control_cancel_request") this.#open.get(event.request_id)?.abort();
    super.take(event);
    this.#endInputIfDone();
  }

  #takeRequest(id: unknown, request: unknown): void {
    if (!this.#line || this.#open.has(id)) return;
    const tool = stringAt(request, "tool_name");
    const input = valueAt(request, "input");
    if (valueAt(request, "subtype") === "can_use_tool" && tool && isObject(input)) {
      this.notePermissionRequest(tool, input);
      void this.#askPerson(id, tool, input);
    } else this.#respond(id, { subtype: "error", error: "hail does not support this request." });
  }

  async #askPerson(id: unknown, tool: string, input: JsonObject): Promise<void> {
    const question = new AbortController();
    this.#open.set(id, question);
    const prompt = { tool: toolLabel(tool), details: JSON.stringify(input, null, 2) };
    const isAllowed = await this.turn.permissions?.ask?.(prompt, question.signal);
    this.#open.delete(id);
    if (!question.signal.aborted) {
      if (!isAllowed) this.noteDenied(tool);
      // The request's suggestions are not sent back, since they would save a rule.
      const response = isAllowed
        ? { behavior: "allow", updatedInput: input }
        : { behavior: "deny", message: DENIAL };
      this.#respond(id, { subtype: "success", response });
    }
    this.#endInputIfDone();
  }

  /** Claude Code waits for another message until its input ends. A background task may still need an answer. */
  #endInputIfDone(): void {
    if (!this.isOver || this.#open.size > 0) return;
    this.#line?.end();
    this.#line = undefined;
  }

  #respond(id: unknown, response: JsonObject): void {
    this.#send({ type: "control_response", response: { request_id: id, ...response } });
  }

  #send(message: JsonObject): void {
    this.#line?.send(JSON.stringify(message));
  }
}
