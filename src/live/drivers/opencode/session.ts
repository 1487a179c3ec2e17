import { HailError } from "../../../base/errors.ts";
import { excerpt } from "../../../base/text/characters.ts";
import { countAt, type JsonObject, listAt, stringAt, valueAt } from "../../../base/text/json.ts";
import type { Connection } from "../../../ipc/connection.ts";
import type {
  DriverContext,
  FoundSession,
  PromptRefusal,
  SessionDriver,
  SessionPrompt,
  SessionReports,
  SessionStatus,
  ToolCaller,
} from "../../driver.ts";
import { OpenDialogs } from "../open_dialogs.ts";
import { PendingVerdicts } from "../verdicts.ts";
import { answerDialog } from "./dialogs.ts";
import { eventsOfEntry } from "./entries.ts";
import { runsBehind, type ToolRun, toolRunOf } from "./tool_runs.ts";

const STATUSES: readonly SessionStatus[] = ["idle", "busy", "waiting", "failed"];
const ID = /^[\w-]{1,100}$/;

const statusIn = (frame: unknown): SessionStatus | undefined =>
  STATUSES.find((status) => status === valueAt(frame, "status"));

function foundSession(registration: unknown): FoundSession {
  const [id = "", instance = "", dir = ""] = ["id", "instance", "dir"].map((key) =>
    stringAt(registration, key)
  );
  if (!ID.test(id) || !ID.test(instance)) throw new HailError("refused", "its plugin gave no proper id");
  const [session, window] = ["session", "window"].map((key) => stringAt(registration, "tmux", key));
  const share = valueAt(registration, "share");
  return {
    id,
    instance,
    isNew: valueAt(registration, "isNew") === true,
    followsUnshare: valueAt(registration, "followsUnshare") === true,
    follows: stringAt(registration, "follows"),
    isShown: valueAt(registration, "isShown") === true,
    beside: listAt(registration, "beside").filter((other) => typeof other === "string"),
    program: "opencode",
    dir,
    pid: countAt(registration, "pid") || undefined,
    tmux: session === undefined ? undefined : { session, window },
    status: statusIn(registration) ?? "idle",
    share: typeof share === "boolean" ? share : undefined,
    since: 0,
  };
}

/** One connection of the plugin, which is one conversation. */
export class OpenCodeSession implements SessionDriver {
  readonly #id: string;
  readonly #reports: SessionReports;
  readonly #verdicts: PendingVerdicts;

  readonly #dialogs = new OpenDialogs();
  /** Counts the calls of `share`. What the plugin sent before it heard of the last may lie beyond a gap. */
  #round = 0;
  #heardRound = 0;
  #toolRuns: readonly ToolRun[] = [];

  constructor(readonly connection: Connection, registration: unknown, readonly context: DriverContext) {
    const found = foundSession(registration);
    this.#id = found.id;
    this.#reports = context.host.join(found, this);
    this.#verdicts = new PendingVerdicts(this.#reports);
    connection.send({ ok: true });
    connection.closed.then(() => {
      this.#verdicts.abandon();
      this.#reports.leave("offline");
    });
  }

  share(isShared: boolean, cursor: number): void {
    // The plugin sends them again.
    this.#dialogs.closeAll();
    this.connection.send({ share: isShared, cursor, round: ++this.#round, name: this.#reports.name });
  }

  /** OpenCode has no role for a third party. Another agent's text comes under hail's header, which says whose it is. */
  prompt({ id, text, ifBusy }: SessionPrompt): Promise<PromptRefusal | undefined> {
    const verdict = this.#verdicts.expect(id);
    this.connection.send({ prompt: { id, ifBusy, text } });
    return verdict;
  }

  stop(): void {
    this.connection.send({ stop: true });
  }

  close(): void {
    this.connection.close();
  }

  hasCaller(caller: ToolCaller): boolean {
    return runsBehind(caller, this.#toolRuns).some(({ isOwn }) => isOwn);
  }

  /** Unknown frames are passed over, since they may be a newer plugin's. */
  take(frame: JsonObject): void {
    const { choice, verdict, exit } = frame;
    const [status, where] = [statusIn(frame), stringAt(frame, "diag", "where")];
    this.#heardRound = countAt(frame, "round") ?? this.#heardRound;
    if (this.#reports.isShared && this.#heardRound === this.#round) this.#takeSaid(frame);
    if (frame.toolRuns) this.#toolRuns = listAt(frame, "toolRuns").map(toolRunOf);
    if (frame.isShown === true) this.context.host.show(this.#id);
    if (status) this.#reports.status(status);
    if (typeof verdict === "string") this.#takeVerdict(stringAt(frame, "request") ?? "", verdict);
    if (typeof choice === "boolean") {
      this.#reports.choose(choice);
      this.connection.send({ chosen: choice });
    }
    if (where) this.context.warn(`${this.#reports.name} reports a fault in ${excerpt(where, 80)}`);
    if (exit) {
      this.#reports.leave("ended");
      this.close();
    }
  }

  #takeSaid(frame: JsonObject): void {
    const { entry, draft, title, dialogs, caughtUp } = frame;
    if (valueAt(entry, "type") === "dropped") {
      this.#reports.promptFailed(stringAt(entry, "request") ?? "", stringAt(entry, "reason") ?? "");
    }
    if (valueAt(entry, "type") === "resumed") this.#reports.resumed();
    if (entry) this.#reports.message(eventsOfEntry(entry), countAt(frame, "cursor"));
    if (typeof draft === "string") this.#reports.draft(draft);
    if (typeof title === "string") this.#reports.title(title);
    if (dialogs) this.#mirror(listAt(frame, "dialogs"));
    if (caughtUp) this.#reports.caughtUp();
  }

  #takeVerdict(id: string, verdict: string): void {
    const refusal = { isBusy: verdict === "busy", reason: `it is ${verdict}` };
    this.#verdicts.settle(id, verdict === "taken" ? undefined : refusal);
  }

  /** Makes the person's decisions match all the dialogs that are open. */
  #mirror(dialogs: readonly unknown[]): void {
    const open = new Map(dialogs.map((dialog) => [stringAt(dialog, "id") ?? "", dialog]));
    this.#dialogs.closeAll([...open.keys()]);
    for (const [id, dialog] of open) {
      const closed = this.#dialogs.add(id);
      if (!closed) continue;
      answerDialog(dialog, this.#reports, closed)
        .then((reply) => reply && this.connection.send({ answer: { ...reply, id } }));
    }
  }
}
