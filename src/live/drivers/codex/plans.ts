// A plan is no request of the daemon's. The terminal offers it by itself once the turn has ended, and so does hail.

import { type JsonObject, valueAt } from "../../../base/text/json.ts";
import { randomHex } from "../../../base/text/short_ids.ts";
import type { SessionReports } from "../../driver.ts";
import type { CodexPrompts } from "./prompts.ts";

const [IMPLEMENT, STAY] = ["Yes, implement it", "No, stay in Plan mode"];

/** What plans need of their thread. */
export interface PlanningThread {
  readonly reports: Pick<SessionReports, "askQuestion" | "promptFailed">;
  readonly prompts: CodexPrompts;
  /** The settings of config.toml that hold in the thread's folder. */
  readConfig(): Promise<unknown>;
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
    if (answer === undefined || answer === STAY) return;
    const [text, settings] = answer === IMPLEMENT
      ? ["Implement the plan.", await this.#leavingPlanMode()]
      : [answer, {}];
    if (signal.aborted) return;
    const id = randomHex(16);
    const refusal = await prompts.send({ id, text, ifBusy: "refuse", isPersons: true }, settings);
    if (refusal) reports.promptFailed(id, refusal.reason);
  }
}
