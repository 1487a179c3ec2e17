// What a running call's agent is doing, from its latest events.

import { StepNews, stepWords, type ToolStep } from "../../base/steps.ts";
import { duration } from "../../base/text/times.ts";
import { LIVE_PREFIX } from "../../config/names.ts";
import { lastEventOf, latestStepEvents } from "../../store/events.ts";
import type { Journal } from "../../store/journal.ts";
import { awayReason } from "../../store/kept_calls.ts";
import { isSessionWaiting } from "../../store/live_sessions.ts";
import { type CallScope, type WatchedCall, watchedCalls } from "../../store/watched_calls.ts";

/** A step that began before so many later events is no longer known to be running. */
const MOST_EVENTS = 200;
/** Text that has paused for longer is no longer being written. */
const WRITING_SECONDS = 5;

export interface AgentActivity {
  /** The step that is running, "writing", "out of reach" with the reason, or else "working" with the last step. */
  readonly doing: string;
  /** Since the agent last said or did something that hail can see. */
  readonly silentSeconds: number;
}

/** Follows the steps of one call. Each look reads only what is new. */
class CallActivity {
  readonly #news: StepNews;
  #cursor = 0;

  constructor(readonly journal: Journal, readonly call: WatchedCall) {
    this.#news = new StepNews(call.workingFolder);
  }

  /** The steps that have started or gone badly since the last look, each as it was then. */
  readNews(): ToolStep[] {
    const events = latestStepEvents(this.journal, this.call.ask, this.#cursor, MOST_EVENTS);
    this.#cursor = events.at(-1)?.seq ?? this.#cursor;
    return events.flatMap((event) => {
      const step = this.#news.take(event);
      return step ? [{ ...step }] : [];
    });
  }

  #sessionNeedsPerson(): boolean {
    const { agent } = this.call;
    return agent.startsWith(LIVE_PREFIX) && isSessionWaiting(this.journal, agent.slice(LIVE_PREFIX.length));
  }

  now(): AgentActivity {
    this.readNews();
    const last = lastEventOf(this.journal, this.call.ask);
    const silentSeconds = Math.max(0, this.journal.clock.now() - (last?.ts ?? this.call.started));
    const away = awayReason(this.journal, this.call.ask);
    if (away !== undefined) return { doing: `out of reach: ${away.replace(/\.$/, "")}`, silentSeconds };
    const { running, latest } = this.#news.steps;
    const isWriting = last?.kind === "text" && silentSeconds < WRITING_SECONDS;
    const otherwise = isWriting ? "writing" : latest ? `working, after ${stepWords(latest)}` : "working";
    const doing = running?.line ?? otherwise;
    return { doing: this.#sessionNeedsPerson() ? `waiting for the person: ${doing}` : doing, silentSeconds };
  }
}

/** The same for a face that looks at several calls, again and again. */
export class Activities {
  readonly #followed = new Map<number, CallActivity>();

  constructor(readonly journal: Journal) {}

  running(scope: CallScope): CallActivity[] {
    return watchedCalls(this.journal, scope).filter(({ state }) => state === "running").map((call) => {
      if (!this.#followed.has(call.ask)) this.#followed.set(call.ask, new CallActivity(this.journal, call));
      return this.#followed.get(call.ask)!;
    });
  }

  /** Undefined unless a call in `scope` is running. Where several are, each is named. */
  of(scope: CallScope): AgentActivity | undefined {
    const running = this.running(scope);
    const all = running.map((activity) => activity.now());
    if (all.length <= 1) return all[0];
    return {
      doing: all.map(({ doing }, i) => `${running[i]!.call.agent}: ${doing}`).join("; "),
      silentSeconds: Math.min(...all.map(({ silentSeconds }) => silentSeconds)),
    };
  }
}

export function activityOf(journal: Journal, scope: CallScope): AgentActivity | undefined {
  return new Activities(journal).of(scope);
}

export function activityLine({ doing, silentSeconds }: AgentActivity): string {
  return `now: ${doing} · silent for ${duration(silentSeconds)}`;
}

export function activityJson(
  activity: AgentActivity | undefined,
): { doing?: string; silent_seconds?: number } {
  return activity ? { doing: activity.doing, silent_seconds: Math.floor(activity.silentSeconds) } : {};
}
