// A plan is no request of the daemon's. The terminal offers it by itself once the turn has ended, and so does hail.

import { type JsonObject, listAt, valueAt } from "../../../base/text/json.ts";
import { randomHex } from "../../../base/text/short_ids.ts";
import type { SessionReports } from "../../driver.ts";
import { promptOfItem } from "./prompt_items.ts";
import type { CodexPrompts } from "./prompts.ts";

const [IMPLEMENT, STAY] = ["Yes, implement it", "No, stay in Plan mode"];
/** What the terminal sends for a yes, and so hail too. */
const YES_PROMPT = "Implement the plan.";
const TURNS_LOOKED_AT = 50;

/** What plans need of their thread. */
export interface PlanningThread {
  readonly reports: Pick<SessionReports, "askQuestion" | "promptFailed" | "message">;
  readonly prompts: CodexPrompts;
  request(method: string, params?: JsonObject): Promise<unknown>;
  /** The settings of config.toml that hold in the thread's folder. */
  readConfig(): Promise<unknown>;
}

/** Whether a yes from outside has been carried out, with no plan or prompt of the terminal's since. `turns` are newest first. */
function isImplementedFromOutside(turns: readonly unknown[]): boolean {
  for (const turn of turns) {
    for (const item of listAt(turn, "items").toReversed()) {
      const prompt = promptOfItem(item);
      if (valueAt(item, "type") === "plan" || (prompt && prompt.request === undefined)) return false;
      if (prompt?.text === YES_PROMPT) return valueAt(turn, "status") === "completed";
    }
  }
  return false;
}

export class CodexPlans {
  /** The thread's `CollaborationMode`, and the last one that was not Plan mode. */
  #mode?: unknown;
  #workingMode?: unknown;
  #offer = new AbortController();

  constructor(readonly thread: PlanningThread) {}

  noteMode(mode: unknown): void {
    this.#mode = mode;
    if (valueAt(mode, "mode") === "plan") return;
    this.#workingMode = mode;
    this.withdraw();
  }

  withdraw(): void {
    this.#offer.abort();
  }

  /** Plan mode has a reasoning effort of its own, which must not stay. */
  async #leavingPlanMode(): Promise<JsonObject> {
    const reasoning_effort = this.#workingMode
      ? valueAt(this.#workingMode, "settings", "reasoning_effort")
      : valueAt(await this.thread.readConfig(), "model_reasoning_effort");
    const model = valueAt(this.#mode, "settings", "model");
    return { collaborationMode: { mode: "default", settings: { model, reasoning_effort } } };
  }

  /** Words that the person types go to the model, which stays in Plan mode. */
  async offer(plan: string): Promise<void> {
    if (valueAt(this.#mode, "mode") !== "plan") return;
    const [{ reports, prompts }, { signal }] = [this.thread, this.#offer = new AbortController()];
    const options = [{ label: IMPLEMENT }, { label: STAY }];
    const answer = await reports.askQuestion({ title: "Implement this plan?", body: plan, options }, signal);
    if (!answer || answer === STAY) return;
    const [text, settings] = answer === IMPLEMENT
      ? [YES_PROMPT, await this.#leavingPlanMode()]
      : [answer, {}];
    if (signal.aborted) return;
    const id = randomHex(16);
    const refusal = await prompts.send({ id, text, ifBusy: "refuse", isPersons: true }, settings);
    if (refusal) reports.promptFailed(id, refusal.reason);
  }

  /**
   * Codex has no request that closes the terminal's offer. After a yes from outside, Enter there would implement the plan
   * again, so that turn is stopped. Codex's history tells, since hail's daemon may have restarted between the two.
   */
  async stopSecondYes(turnId: string, item: unknown): Promise<void> {
    const prompt = promptOfItem(item);
    if (prompt?.text !== YES_PROMPT || prompt.request !== undefined) return;
    const page = await this.thread.request("thread/turns/list", {
      limit: TURNS_LOOKED_AT,
      itemsView: "full",
    });
    const earlier = listAt(page, "data").filter((turn) => valueAt(turn, "id") !== turnId);
    if (!isImplementedFromOutside(earlier)) return;
    await this.thread.request("turn/interrupt", { turnId });
    const text = "The plan had been implemented already, so hail stopped this turn. To repeat it, ask again.";
    this.thread.reports.message([{ kind: "notice", text }]);
  }
}
