import type { Event } from "../../base/event.ts";
import { type JsonObject, listAt, objectsIn, stringAt, valueAt } from "../../base/text/json.ts";
import { addUsage } from "../../base/usage.ts";
import { textOfContent } from "./event_format.ts";
import { findText, type Found, JsonDocumentReader } from "./json_document.ts";
import { NO_SUMMARY, OpenClawMessages } from "./openclaw_messages.ts";
import { piUsage } from "./pi.ts";
import { CUT_OFF, failedReading, FILTERED, LEFT_WORK, type Reading, type RecordReader } from "./reader.ts";

const EMPTY_ANSWER = "Agent couldn't generate a response.";
/** A subagent's report starts its run a moment after the subagent has ended, so one quiet look proves nothing. */
const QUIET_LOOKS = 3;

/** The visible text is filled in on failures too, so the status is looked at first. */
function interpret(object: JsonObject): Required<Found> | undefined {
  const result = valueAt(object, "result") ?? object;
  const [payloads, meta] = [listAt(result, "payloads"), valueAt(result, "meta")];
  const payloadText = payloads.map((payload) => stringAt(payload, "text")).filter(Boolean).join("\n\n");
  const visible = findText(object, "finalAssistantVisibleText") ?? stringAt(object, "final");
  if (visible === undefined && valueAt(result, "payloads") === undefined && object.ok !== false) {
    return undefined;
  }

  const trace = {
    conversationId: stringAt(meta, "agentMeta", "sessionId"),
    usage: piUsage(valueAt(meta, "agentMeta", "usage")),
  };
  const hasFailed = object.ok === false || (object.status ?? "ok") !== "ok" ||
    valueAt(meta, "error") !== undefined || valueAt(meta, "aborted") === true ||
    payloads.some((payload) => valueAt(payload, "isError") === true);
  if (!hasFailed) {
    const text = visible || payloadText;
    const isCut = valueAt(meta, "stopReason") === "length";
    return { reading: { text: text.startsWith(NO_SUMMARY) ? "" : text, ...(isCut && CUT_OFF) }, trace };
  }
  const reason = stringAt(object, "error", "message") ?? stringAt(meta, "error", "message") ?? payloadText;
  if (reason.endsWith(EMPTY_ANSWER)) return { reading: { text: "" }, trace };
  if (reason.endsWith("content_filter")) return { reading: { text: visible ?? "", ...FILTERED }, trace };
  const partial = object.status === "timeout" ? visible : undefined;
  return { reading: failedReading(partial, reason), trace };
}

/** `openclaw agent --json`. It returns at the end of one run, which may have left the work to subagents. */
export class OpenClawReader extends JsonDocumentReader implements RecordReader {
  readonly record: RecordReader = this;
  readonly #steps: OpenClawMessages;
  #quietLooks = 0;
  isWaitingForOwnWork = false;

  constructor() {
    const steps = new OpenClawMessages();
    super("OpenClaw result", (object) => {
      const found = interpret(object);
      const { denied, warning, usage } = steps;
      return found &&
        { ...found, trace: { ...found.trace, denied, warning, usage: addUsage(found.trace.usage, usage) } };
    });
    this.#steps = steps;
  }

  /** The run in the gateway, and the runs of the subagents that will report to it. */
  #run(): { id?: string; meta: unknown; subagents: string[] } {
    const object = objectsIn(this.output.text).find((object) => interpret(object));
    const subagents = listAt(object, "result", "acceptedSessionSpawns")
      .filter((spawn) => valueAt(spawn, "expectsCompletionMessage") !== false)
      .map((spawn) => stringAt(spawn, "runId") ?? "");
    return { id: stringAt(object, "runId"), meta: valueAt(object, "result", "meta"), subagents };
  }

  /** The record costs another start of the program, and adds nothing to a run without tools. */
  wantedRecord(): string | undefined {
    const { id, meta } = this.#run();
    if (!id || !valueAt(meta, "toolSummary", "calls")) return undefined;
    return stringAt(meta, "systemPromptReport", "sessionKey") ?? stringAt(meta, "agentMeta", "sessionFile");
  }

  takeRecord(record: string): "again" | void {
    const { id = "", subagents } = this.#run();
    const history = objectsIn(record).find((object) => "messages" in object);
    this.#steps.takeHistory(listAt(history, "messages"), id);
    const [session, { laterRuns }] = [history?.sessionInfo, this.#steps];
    // The history leaves out a run whose answer is NO_REPLY.
    const lastRun = stringAt(session, "lastRunId");
    if (lastRun?.startsWith("announce:")) laterRuns.add(lastRun);
    const isBusy = ["hasActiveRun", "hasActiveSubagentRun"].some((key) => valueAt(session, key) === true);
    this.#quietLooks = isBusy ? 0 : this.#quietLooks + 1;
    const haveReported = subagents.every((run) => [...laterRuns].some((later) => later.includes(run)));
    this.isWaitingForOwnWork = subagents.length > 0 &&
      this.#quietLooks < (history && haveReported ? 1 : QUIET_LOOKS);
    if (this.isWaitingForOwnWork) return "again";
  }

  override takeEvents(): Event[] {
    return this.#steps.events.splice(0);
  }

  override get isPlainText(): boolean {
    return !super.isComplete();
  }

  override isComplete(): boolean {
    return !this.isWaitingForOwnWork && super.isComplete();
  }

  override partial(): string {
    return this.#steps.said || super.partial();
  }

  override finish(): Reading {
    const first = super.finish();
    const { laterAnswers, laterRuns } = this.#steps;
    if (first.failure || first.remark) return first;
    const text = [first.text, ...laterAnswers.map(textOfContent)].filter(Boolean).join("\n\n");
    const last = laterAnswers.at(-1);
    if (last?.stopReason === "length") return { text, ...CUT_OFF };
    if (last && last.stopReason !== "stop") return failedReading(text, stringAt(last, "errorMessage") ?? "");
    const hasLeftWork = this.isWaitingForOwnWork || this.#steps.hasLeftWork ||
      (this.#run().subagents.length > 0 && laterRuns.size === 0);
    return { text, ...(hasLeftWork && LEFT_WORK) };
  }
}
