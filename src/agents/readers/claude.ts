import { isObject, type JsonObject, listAt, stringAt, valueAt } from "../../base/text/json.ts";
import type { Usage } from "../../base/usage.ts";
import { ClaudeAnswers } from "./claude_answers.ts";
import { StructuredOutput } from "./claude_inputs.ts";
import { failureOfTurn, isForOtherSession, type TurnFailure } from "./claude_result.ts";
import { ClaudeUsage } from "./claude_usage.ts";
import { EventFormat, textOfContent, toolLabel } from "./event_format.ts";
import type { Reading } from "./reader.ts";

const EVENT_TYPES: readonly unknown[] = ["system", "stream_event", "assistant", "result", "rate_limit_event"];
const EDITING_TOOLS: readonly unknown[] = ["Edit", "MultiEdit", "NotebookEdit", "Write"];
const MAX_TASKS = 100;

/** The file that a call of the tool changes, if it is one that edits. */
export function editedPath(tool: string | undefined, input: unknown): string | undefined {
  if (!EDITING_TOOLS.includes(tool)) return undefined;
  return stringAt(input, "file_path") ?? stringAt(input, "notebook_path");
}

export interface BackgroundTask {
  readonly id: string;
  readonly label: string;
  /** A shell command or a monitor. Unlike a subagent, it need never end. */
  readonly isCommand: boolean;
}

/** Claude Code's `--output-format stream-json`. One call can have many turns, each with a `result`. */
export class ClaudeEvents extends EventFormat {
  /** False from a turn's result until the next turn begins. */
  protected isInTurn = true;
  /** Whether it has a turn or a subagent to run, by its own word. Older releases do not say. */
  protected isBusy = false;
  /** Each gives the model another turn when it ends. */
  protected tasks: readonly BackgroundTask[] = [];
  /** Whether hail checks the reply against a schema itself. */
  protected hasSchema = false;
  readonly #answers = new ClaudeAnswers();
  readonly #structured = new StructuredOutput();
  readonly #spent: ClaudeUsage;
  #hasResult = false;
  #isLastTry = false;
  #failure?: TurnFailure;
  #resetsAt?: number;
  #structuredOutput?: string;
  /** The text of the model's last message that had any. */
  #lastText = "";
  /** The text that has streamed, until its whole message confirms it, and where it began. */
  #streamed?: { text: string; readonly pieces: string[]; readonly at: number };
  /** Set where the model's next text takes up a message that was cut off. */
  #isContinuing = false;

  /** `earlier` is what the resumed conversation had spent before this call. */
  constructor(earlier: Usage) {
    super();
    this.#spent = new ClaudeUsage(earlier);
  }

  opens(event: JsonObject, isFirst: boolean): boolean {
    return isFirst ? EVENT_TYPES.includes(event.type) : event.type === "system" && event.subtype === "init";
  }

  take(event: JsonObject): void {
    // A subagent's events carry the id of the tool call that started it. Of those, only its tools count.
    if (!event.parent_tool_use_id) this.#takeOwnEvent(event);
    for (const block of listAt(event, "message", "content")) this.#takeToolBlock(block);
    this.#spent.take(event);
    this.usage = this.#spent.total;
    this.settle();
  }

  /** Whether hail has put something to Claude Code, or it to the person, that is still open. */
  protected isAwaited(): boolean {
    return false;
  }

  /** Whether the tool call with this id was turned down by an answer, which is no denial. */
  protected wasAnswered(_toolUseId: unknown): boolean {
    return false;
  }

  /** Works out whether the call is over. */
  protected settle(): void {
    if (this.isHopeless) return;
    this.isOver = !this.isInTurn && this.tasks.length === 0 && !this.isAwaited();
    this.isWaitingForOwnWork = !this.isInTurn && !this.isOver;
    this.result = this.isInTurn ? undefined : this.#reading();
  }

  #reading(): Reading {
    const text = this.#structuredOutput ?? this.#answers.text;
    if (this.#failure) {
      const { text: words, failure } = this.#failure;
      const soFar = text || (failure === "error" && !words ? this.#lastText || "(no answer yet)" : "");
      const reset = failure === "usage_limit" && this.#resetsAt !== undefined && { resetsAt: this.#resetsAt };
      return { ...this.#failure, ...reset, text: soFar && words ? `${soFar}\n\n${words}` : soFar || words };
    }
    // Claude Code exits 1 where it has given up on a schema.
    if (this.tasks.length === 0) return { text, ...this.#isLastTry && { excusesExitCode: 1 } };
    return { text, failure: "cut", remark: `did not finish its background work: ${this.taskLabels}` };
  }

  protected get taskLabels(): string {
    return this.tasks.slice(0, 5).map(({ label }) => label).join("; ");
  }

  #takeOwnEvent(event: JsonObject): void {
    this.conversationId = stringAt(event, "session_id") ?? this.conversationId;
    if (event.type === "system") this.#takeSystemEvent(event);
    if (event.type === "stream_event") this.#takeStreamEvent(event.event);
    if (event.type === "rate_limit_event") this.#takeLimit(event.rate_limit_info);
    if (event.type === "result") this.#takeResult(event);
    // A message with `error` is Claude Code's own note of a failure, which the result repeats.
    if (event.type === "assistant" && !event.error) this.#takeMessage(event);
    if (event.type === "user" && event.isSynthetic === true) this.#takeOwnPrompt(event);
  }

  /** The event also tells of a limit that is only near. */
  #takeLimit(limit: unknown): void {
    const time = valueAt(limit, "resetsAt");
    this.#resetsAt = valueAt(limit, "status") === "rejected" && typeof time === "number" ? time : undefined;
  }

  #beginTurn(): void {
    this.isInTurn = true;
    this.carryOn();
  }

  #takeSystemEvent(event: JsonObject): void {
    const { subtype } = event;
    if (subtype === "init") this.#answers.commit();
    if (subtype === "init") this.#beginTurn();
    if (subtype === "session_state_changed") this.#takeState(event.state !== "idle");
    if (subtype === "permission_denied") this.noteDenied(stringAt(event, "tool_name") ?? "");
    if (subtype === "api_retry") this.#dropStreamed();
    if (subtype === "api_retry" && event.error_status === 401) {
      this.noteRefusedSignIn("Failed to authenticate: the API answers 401.");
    }
    if (subtype !== "background_tasks_changed") return;
    this.tasks = listAt(event, "tasks").slice(0, MAX_TASKS).filter(isObject)
      .filter(({ ambient }) => ambient !== true)
      .map((task) => ({
        id: stringAt(task, "task_id") ?? "",
        label: toolLabel(stringAt(task, "description") ?? ""),
        isCommand: task.task_type === "local_bash" || /monitor/.test(stringAt(task, "task_type") ?? ""),
      }));
  }

  /** A turn's hooks run before its `init`, so the state is the first sign of it. */
  #takeState(isBusy: boolean): void {
    if (isBusy && !this.isBusy) this.#beginTurn();
    if (!isBusy && this.#hasResult) this.isInTurn = false;
    this.isBusy = isBusy;
  }

  /** Claude Code itself tells the model to go on: after a hook's objection, a compaction, or a message cut off. */
  #takeOwnPrompt(event: JsonObject): void {
    const words = textOfContent(event.message);
    if (words.startsWith("Output token limit hit")) this.#isContinuing = true;
    if (isObject(event.hook_feedback) || words.startsWith("Stop hook feedback")) this.#answers.commit();
  }

  #takeMessage(event: JsonObject): void {
    const blocks = listAt(event, "message", "content");
    const text = blocks.map((block) => stringAt(block, "text") ?? "").join("");
    this.hasWorked = true;
    // A fallback model answers anew what the first one refused.
    if (listAt(event, "supersedes").length > 0) this.#answers.dropDraft();
    if (text !== "") {
      // After a stream has broken, the message may come whole and without deltas.
      if (this.#streamed?.text.concat(...this.#streamed.pieces) !== text) {
        this.#dropStreamed();
        if (!this.#isContinuing) this.startParagraph();
        this.say(text);
      }
      this.#answers.add(text, this.#isContinuing);
      this.#lastText = text;
      this.#streamed = undefined;
      this.#isContinuing = event.aborted === true;
    }
    if (!blocks.some((block) => valueAt(block, "type") === "tool_use")) return;
    this.#answers.dropDraft();
    this.#streamed = undefined;
    this.#isContinuing = false;
  }

  #dropStreamed(): void {
    if (this.#streamed) this.takeBack(this.#streamed.at);
    this.#streamed = undefined;
  }

  #takeResult(event: JsonObject): void {
    this.isInTurn = this.#isContinuing = this.isHopeless = false;
    this.#hasResult = true;
    this.#streamed = undefined;
    for (const denial of [...listAt(event, "permission_denials"), event.deferred_tool_use]) {
      if (!isObject(denial) || this.wasAnswered(denial.tool_use_id)) continue;
      this.noteDenied(stringAt(denial, "tool_name") ?? stringAt(denial, "name") ?? "");
    }
    if (isForOtherSession(event)) return this.#answers.dropDraft();
    const structured = this.#structured.replyOf(event);
    this.#isLastTry = this.hasSchema && structured !== undefined && event.structured_output === undefined;
    const failure = this.#isLastTry ? undefined : failureOfTurn(event);
    this.#answers.commit(failure ? "" : stringAt(event, "result"));
    this.#structuredOutput = structured ?? this.#structuredOutput;
    // A later turn shows that the model can be reached again, but not that the work of an earlier one got done.
    const hasPassed = this.#failure?.failure === "overloaded" || this.#failure?.failure === "usage_limit";
    if (!this.#failure || hasPassed) this.#failure = failure;
  }

  #takeToolBlock(block: unknown): void {
    const [type, tool, input] = [stringAt(block, "type"), stringAt(block, "name"), valueAt(block, "input")];
    if (type === "tool_use") {
      this.startTool(stringAt(block, "id"), tool, input, editedPath(tool, input));
    }
    if (type === "tool_result") {
      this.endTool(stringAt(block, "tool_use_id"), valueAt(block, "is_error") !== true, textOfContent(block));
    }
  }

  #takeStreamEvent(event: unknown): void {
    const type = valueAt(event, "type");
    this.#structured.takeStreamEvent(event);
    if (type === "message_start") this.#beginTurn();
    if (type === "content_block_start") {
      this.hasWorked = true;
      if (!this.#isContinuing) this.startParagraph();
    }
    const text = stringAt(event, "delta", "text");
    if (!text) return;
    this.#streamed ??= { text: "", pieces: [], at: this.saidLength };
    // A string that is grown by many small pieces takes several times its size.
    const { pieces } = this.#streamed;
    if (pieces.push(text) === 1000) this.#streamed.text += pieces.splice(0).join("");
    this.say(text);
  }
}
