// The lines that `tail --json` and `thread --steps --json` give for events. docs/watching.md promises their shape.

import { Steps } from "../../base/steps.ts";
import { parseJson } from "../../base/text/json.ts";
import { utcTime } from "../../base/text/times.ts";
import type { TimedEvent } from "../../calls/watching/follow_calls.ts";
import type { WatchedCall } from "../../store/watched_calls.ts";

/** A tool's input is JSON, unless it was too large to be kept as that. */
function inputOf(text: string): unknown {
  return parseJson(text).value ?? text;
}

export function callFields({ ask: call, agent }: WatchedCall, ts: number): object {
  return { call, agent, date: utcTime(ts) };
}

/** Takes the events of one call in their order. */
export class EventJson {
  readonly #steps: Steps;

  /** `showsUsage` is for the person alone. */
  constructor(readonly call: WatchedCall, readonly showsUsage: boolean) {
    this.#steps = new Steps(call.workingFolder);
  }

  /** Undefined for an event that has no line. */
  of(event: TimedEvent): object | undefined {
    const fields = this.#fieldsOf(event);
    return fields && { type: event.kind, ...callFields(this.call, event.ts), ...fields };
  }

  #fieldsOf(event: TimedEvent): object | undefined {
    const [step, { text }] = [this.#steps.take(event), event];
    switch (event.kind) {
      case "text":
        return { text, at: event.at };
      case "tool_start":
        return { id: event.id, tool: event.tool, step: step?.line, input: inputOf(text) };
      case "tool_end":
        return { id: event.id, tool: event.tool, step: step?.line, ok: event.isOk, output: text };
      case "permission":
        return { tool: event.tool, step: step?.line, input: inputOf(text) };
      case "denial":
        return { tool: text, step: step?.line };
      case "file":
        return { path: text };
      case "usage": {
        const { inputTokens: input_tokens, outputTokens: output_tokens, cost: cost_usd } = event.usage;
        return this.showsUsage ? { input_tokens, output_tokens, cost_usd } : undefined;
      }
      case "cut":
        return { what: text };
      case "prompt":
      case "notice":
        return { text };
      case "ending":
        return undefined;
    }
  }
}
