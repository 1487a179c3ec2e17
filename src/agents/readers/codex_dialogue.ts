import { settlesWithin } from "../../base/async.ts";
import { messageOf } from "../../base/errors.ts";
import { type JsonObject, listAt, stringAt, valueAt } from "../../base/text/json.ts";
import { maskedExcerpt } from "../../base/text/mask_secrets.ts";
import type { JobInput } from "../../runner/job.ts";
import { CodexNotifications } from "./codex_notifications.ts";
import { answerOther, approvalOf } from "./codex_requests.ts";
import { CodexError, CodexRpc } from "./codex_rpc.ts";
import { isBlind, recordShowsOmittedImage, SAVE_AGAIN, showsOmittedImage } from "./codex_images.ts";
import { strictSchema } from "./codex_schema.ts";
import { openThread, recordShowsSandbox } from "./codex_thread.ts";
import { toolLabel } from "./event_format.ts";
import type { Dialogue, Turn } from "./reader.ts";

const CANCEL_LIMIT_MS = 1500;
const STEER_LIMIT_MS = 5000;
/** How long Codex gets to start a turn of its own, for a goal or a queued message. */
const NEXT_TURN_MS = 5000;

/** Codex does not wake its model when background work ends, and only the model can tell a build from a server. */
const REMINDER =
  "[hail] Your caller gets your answer only once your background work has ended, and nothing " +
  "outlives this call. Wait for what the task needs, and say briefly how it ended. Stop what never ends by itself, " +
  "such as a server, by writing Ctrl-C (\\u0003) to its session. Still running: ";

const LOST = /no rollout found|thread not found|invalid (?:session|thread) id|is archived/;
const TOO_OLD = /unknown variant|unknown field|method not found/i;

function textInput(text: string): JsonObject {
  return { type: "text", text };
}

/** One call through `codex app-server`: the turn that the prompt starts, and those that it leads to. */
export class CodexDialogue extends CodexNotifications implements Dialogue {
  isConversationLost = false;
  readonly #rpc = new CodexRpc(
    (message) => this.#line?.send(JSON.stringify(message)),
    (method, params, signal) => this.#answerRequest(method, params, signal),
  );
  #line?: JobInput;
  /** What each turn is started with, beside its input. */
  #turnSettings?: JsonObject;
  #changed = Promise.withResolvers<void>();
  readonly #endedTurns = new Set<unknown>();
  /** The messages on their way to Codex, and those that it has accepted but not yet shown to the model. */
  #sending = 0;
  readonly #unread: string[] = [];
  #wasSteered = false;
  #wasAllowed = false;
  #hasQueue = false;
  #isCancelled = false;
  #configProblem?: string;

  constructor(readonly turn: Turn) {
    super();
  }

  begin(line: JobInput): void {
    this.#line = line;
    this.#converse(line.cwd).catch((error) => this.#fail(error)).finally(() => this.#hangUp());
  }

  override take(message: JsonObject): void {
    const { method, params } = message;
    super.take(message);
    this.#rpc.take(message);
    if (this.turn.attachments.length > 0 && !this.hasWorked && showsOmittedImage(message)) {
      this.#refuse(`it cannot read the image. ${SAVE_AGAIN}.`);
    }
    if (method === "turn/completed") this.#endedTurns.add(valueAt(params, "turn", "id"));
    const review = method === "item/autoApprovalReview/completed" && valueAt(params, "review", "status");
    if (review === "approved") this.#noteAllowed();
    if (method === "thread/queue/changed") this.#hasQueue = true;
    if (method === "configWarning" && /^Error parsing rules/.test(stringAt(params, "summary") ?? "")) {
      this.#configProblem = `its rules are not valid: ${stringAt(params, "details")}`;
    }
    if (method === "item/completed" && valueAt(params, "item", "type") === "userMessage") {
      const read = this.#unread.indexOf(stringAt(listAt(params, "item", "content")[0], "text") ?? "");
      if (read >= 0) this.#unread.splice(read, 1);
    }
    this.#noteChange();
  }

  #noteChange(): void {
    this.#changed.resolve();
    this.#changed = Promise.withResolvers();
  }

  async #until(holds: () => boolean): Promise<void> {
    while (!holds()) await this.#changed.promise;
  }

  get #isWorking(): boolean {
    return this.#sending > 0 || this.turns.has(this.thread!.id);
  }

  async #converse(cwd: string): Promise<void> {
    const { prompt, attachments, schema, resumed, permissions } = this.turn;
    // A resumed conversation may take up its goal or its queue at once.
    this.thread = resumed;
    const thread = this.thread = await openThread(this.#rpc, this.turn, cwd);
    // Codex would go on without any of its rules, those that forbid a command included.
    if (this.#configProblem && permissions) throw new Error(this.#configProblem);
    if (attachments.length > 0 && await isBlind(this.#rpc, thread.model)) {
      this.#refuse(
        `its model ${maskedExcerpt(thread.model ?? "", 80)} takes no images. Choose another with --model.`,
      );
    }
    if (this.#isCancelled) return;
    this.conversationId = thread.id;
    this.#turnSettings = {
      threadId: thread.id,
      effort: thread.effort,
      outputSchema: schema && strictSchema(schema),
    };
    const images = attachments.map(({ mediaType, base64 }) => ({
      type: "image",
      url: `data:${mediaType};base64,${base64}`,
    }));
    await this.#startTurn([...images, textInput(prompt)]);
    await this.#followTurns();
    if (this.#isCancelled || this.isHopeless) return;
    const lacksImage = resumed && attachments.length > 0 &&
      await recordShowsOmittedImage(this.#rpc, thread, [...this.#endedTurns]);
    const remark = `could not read the image, and went on without it. ${SAVE_AGAIN}`;
    this.end({ ...lacksImage && { failure: "error", remark }, ...this.reading(schema !== undefined) });
    const needsRecord = resumed && permissions && !this.#wasAllowed && !this.wasStopped;
    if (needsRecord && await recordShowsSandbox(this.#rpc, thread, [...this.#endedTurns])) {
      this.noteDenied("shell");
    }
  }

  /** During a turn, the input joins that turn. */
  async #startTurn(input: JsonObject[]): Promise<void> {
    const started = await this.#rpc.request("turn/start", { ...this.#turnSettings, input });
    const turnId = stringAt(started, "turn", "id") ?? "";
    if (!this.#endedTurns.has(turnId)) this.noteTurn(this.thread!.id, turnId);
  }

  /** Resolves once Codex has nothing more to do. */
  async #followTurns(): Promise<void> {
    const reminded = new Set<string>();
    while (true) {
      await this.#until(() => !this.#isWorking);
      if (this.#isCancelled || valueAt(this.lastTurn, "status") !== "completed") return;
      // A message can be accepted in the very moment in which its turn ends.
      if (this.#unread.length > 0 || (this.#wasSteered && this.owesAnswer)) {
        this.#wasSteered = false;
        await this.#startTurn(this.#unread.splice(0).map(textInput));
        continue;
      }
      const ended = this.#endedTurns.size;
      const hasResumed = (): boolean => this.#isWorking || this.#endedTurns.size > ended;
      if (this.goal === "active" || this.#hasQueue) {
        await settlesWithin(this.#until(hasResumed), NEXT_TURN_MS);
      }
      if (hasResumed()) continue;
      const work = this.backgroundWork();
      if (work.size === 0) return;
      const names = [...work.values()].join("; ");
      if ([...work.keys()].every((id) => reminded.has(id))) await this.#awaitWork(names, hasResumed);
      else await this.#startTurn([textInput(REMINDER + names)]);
      for (const id of work.keys()) reminded.add(id);
    }
  }

  async #awaitWork(names: string, hasResumed: () => boolean): Promise<void> {
    const { text } = this.reading(this.turn.schema !== undefined);
    this.result = { text, failure: "cut", remark: `did not finish its background work: ${names}` };
    this.isWaitingForOwnWork = true;
    this.events.push({ kind: "notice", text: `Waiting for its background work: ${names}` });
    await this.#until(() => hasResumed() || this.backgroundWork().size === 0);
    this.isWaitingForOwnWork = false;
    this.carryOn();
  }

  async steer(text: string): Promise<boolean> {
    if (!this.#line || !this.#turnSettings || this.#isCancelled || this.isOver) return false;
    this.#sending++;
    this.#unread.push(text);
    const sent = this.#deliver([textInput(text)]).then(() => this.#wasSteered = true, () => {
      this.#unread.splice(this.#unread.lastIndexOf(text), 1);
      return false;
    }).finally(() => {
      this.#sending--;
      this.#noteChange();
    });
    return await settlesWithin(sent, STEER_LIMIT_MS) ? await sent : true;
  }

  async #deliver(input: JsonObject[]): Promise<void> {
    const threadId = this.thread!.id;
    const expectedTurnId = this.turns.get(threadId);
    if (expectedTurnId === undefined) return await this.#startTurn(input);
    await this.#rpc.request("turn/steer", { threadId, expectedTurnId, input });
  }

  async cancel(): Promise<void> {
    this.#isCancelled = true;
    this.#rpc.withdrawAll();
    if (this.#line && this.#turnSettings) await settlesWithin(this.#stopWork(), CANCEL_LIMIT_MS);
    this.#hangUp();
  }

  /** An interrupted turn leaves its commands running, and an active goal would go on with the next follow-up. */
  async #stopWork(): Promise<void> {
    const ownId = this.thread!.id;
    const withCommands = new Set([ownId, ...[...this.openItems.values()].map(({ threadId }) => threadId)]);
    await Promise.allSettled([
      this.goal === "active" && this.#rpc.request("thread/goal/set", { threadId: ownId, status: "paused" }),
      ...[...this.turns].map(([threadId, turnId]) =>
        this.#rpc.request("turn/interrupt", { threadId, turnId })
      ),
      ...[...withCommands].map((threadId) =>
        this.#rpc.request("thread/backgroundTerminals/clean", { threadId })
      ),
    ]);
  }

  /** Codex exits at the end of its input, and ends its commands. */
  #hangUp(): void {
    this.#rpc.withdrawAll();
    this.#line?.end();
    this.#line = undefined;
  }

  #refuse(refusal: string): void {
    void this.cancel();
    this.end({ text: "", failure: "error", refusal });
  }

  #fail(error: unknown): void {
    if (this.result?.refusal) return;
    const words = maskedExcerpt(messageOf(error), 500);
    const method = error instanceof CodexError ? error.method : undefined;
    this.isConversationLost = method === "thread/resume" && LOST.test(words);
    const reason = method && TOO_OLD.test(words) ? `its version does not know ${method}. Upgrade it` : words;
    const text = this.lastTurn ? this.reading(false).text : "";
    this.end({ text, failure: "error", remark: `could not ${text ? "go on" : "start"}: ${reason}` });
  }

  #noteAllowed(): void {
    this.#wasAllowed = true;
    this.wasStopped = false;
  }

  async #answerRequest(
    method: string,
    params: unknown,
    signal: AbortSignal,
  ): Promise<JsonObject | undefined> {
    const permissions = this.#isCancelled ? undefined : this.turn.permissions;
    const approval = approvalOf(method, params, this.openItems.get(stringAt(params, "itemId") ?? "")?.item);
    if (!approval) return await answerOther(method, params, permissions, signal);
    const { tool, input, fields, details = JSON.stringify(input, null, 2) } = approval;
    this.notePermissionRequest(tool, input);
    let reason: string | undefined;
    const passOnReason = (given: string): void => void (reason = given);
    const isAllowed = await permissions?.ask?.(
      { tool: toolLabel(tool), details, fields, passOnReason },
      signal,
    );
    // A decision has no room for words. Sent ahead of it, they reach the model together with the refusal.
    if (reason && await this.steer(reason)) this.events.push({ kind: "prompt", text: reason });
    if (isAllowed) this.#noteAllowed();
    else if (!signal.aborted) this.noteDenied(tool);
    return isAllowed ? approval.yes : approval.no;
  }
}
