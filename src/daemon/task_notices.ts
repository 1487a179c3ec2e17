// A notice of ended tasks is a decision that no process holds, like an owner gate's question. So a daemon that follows
// a killed one sends the same notice on, under the id by which Discord and a relay's other side know a repeat.

import { messageOf } from "../base/errors.ts";
import {
  type DueNotice,
  ENDED_TASKS_THREAD,
  endNotice,
  noticeTransports,
  openNotice,
  recordNotice,
  takeDueNotice,
  TRYING_SECONDS,
} from "../calls/tasks/end_notice.ts";
import type { HumanSettings } from "../config/human.ts";
import type { Services } from "../core/services.ts";
import { ChannelClosed } from "../decisions/channel.ts";
import { NOTICE_DELIVERY_SECONDS } from "../decisions/wait_for_answer.ts";
import { forgetAsker, type Question } from "../store/questions.ts";
import { closeQuestion } from "../store/settle.ts";
import { clearNotice, endsToTell, isNoticeOwed } from "../store/task_notices.ts";
import type { Relays } from "./relays.ts";

export class TaskNotices {
  #making?: Promise<void>;
  /** The notice that is on its way, and the uptime at which this daemon took it up. */
  #followed?: { readonly id: string; readonly since: number };

  constructor(readonly services: Omit<Services, "config">, readonly relays: Relays) {}

  get isBusy(): boolean {
    return this.#making !== undefined || isNoticeOwed(this.services.journal());
  }

  /** To be called before the messengers' tick, so that they do not begin to send a notice that is outdated. */
  tick(settings: HumanSettings | undefined): void {
    const journal = this.services.journal();
    const open = openNotice(journal);
    if (open) return this.#follow(open.question, open.isOutdated);
    if (this.#followed) forgetAsker(journal, this.#followed.id);
    this.#followed = undefined;
    if (this.#making || !settings || !isNoticeOwed(journal, true)) return;
    const due = takeDueNotice(journal);
    if (!due) return;
    this.#making = this.#make(due, settings)
      .catch((error) => this.services.warn(`a notice of ended tasks: ${messageOf(error)}`))
      .finally(() => this.#making = undefined);
  }

  async finished(): Promise<void> {
    await this.#making;
  }

  #takeUp(id: string): number {
    if (this.#followed?.id !== id) this.#followed = { id, since: this.services.journal().clock.uptime() };
    return this.#followed.since;
  }

  #follow(question: Question, isOutdated: boolean): void {
    const journal = this.services.journal();
    const { id, request } = question;
    const since = this.#takeUp(id);
    if (isOutdated) closeQuestion(journal, id, { status: "canceled", reason: "the person has seen it." });
    else if (request.relayHost) {
      this.relays.passOn(
        question,
        () => this.#drop(endsToTell(journal).filter(({ notice }) => notice === id)),
      );
    } else if (journal.clock.uptime() - since > NOTICE_DELIVERY_SECONDS) {
      closeQuestion(journal, id, { status: "failed", reason: "the messenger did not take it in time." });
    }
  }

  /** For tasks of which the person wants no notice now. */
  #drop(tasks: readonly { readonly id: string }[]): void {
    const journal = this.services.journal();
    journal.transaction(() => tasks.forEach(({ id }) => clearNotice(journal, id)));
  }

  async #make(due: DueNotice, settings: HumanSettings): Promise<void> {
    const journal = this.services.journal();
    const { tasks, isRepeat } = due;
    const transports = noticeTransports(settings, journal);
    if (!transports) return this.#drop(tasks);
    const content = { ...endNotice(tasks), choices: [], uploads: [], allowsText: false };
    const draft = { ...content, isRepeat, label: "hail", thread: ENDED_TASKS_THREAD, transports };
    const { composeQuestion, createQuestion } = await import("../decisions/open_question.ts");
    try {
      const question = await composeQuestion({ ...draft, kind: "notice" }, { ...this.services, settings });
      const request = { ...question.request, relayOpening: question.opening };
      journal.transaction(() => {
        createQuestion(journal, { ...question, request, seconds: TRYING_SECONDS });
        recordNotice(journal, question.id, due);
      });
      this.#takeUp(question.id);
    } catch (error) {
      if (!(error instanceof ChannelClosed)) throw error;
      this.#drop(tasks);
    }
  }
}
