import type { Event } from "./event.ts";
import { stepLine } from "./step_line.ts";

const MOST_RUNNING = 256;

/** A tool call, as every face shows it. */
export interface ToolStep {
  readonly line: string;
  readonly state: "running" | "done" | "failed" | "denied";
}

/** The step's line, with a word on how it went if it went badly. */
export function stepWords({ line, state }: ToolStep): string {
  return state === "failed" || state === "denied" ? `${line} (${state})` : line;
}

/** The same behind a sign, for a person. */
export function signedStep(step: ToolStep): string {
  return `${step.state === "failed" || step.state === "denied" ? "✗" : "▸"} ${stepWords(step)}`;
}

/** What paths are shown from. A function is asked at each step, since a worktree is made after its call has begun. */
export type StepsFolder = string | (() => string | undefined);

interface TrackedStep {
  readonly tool: string;
  readonly line: string;
  state: ToolStep["state"];
}

/** Pairs the masked events of one call into steps. One tool call is one object, whose state moves on. */
export class Steps {
  readonly #open = new Map<string, TrackedStep>();
  /** The step that the last event has ended. Some programs tell of a denial only after that. */
  #justEnded?: TrackedStep;
  /** The step that was started last. */
  latest?: ToolStep;

  constructor(private readonly folder?: StepsFolder) {}

  #line(tool: string, input = "{}"): string {
    return stepLine(tool, input, typeof this.folder === "function" ? this.folder() : this.folder);
  }

  /** The latest of the steps that have not ended. */
  get running(): ToolStep | undefined {
    return [...this.#open.values()].findLast(({ state }) => state === "running");
  }

  /** The step that `event` tells of, if it tells of one. */
  take(event: Event): ToolStep | undefined {
    if (event.kind === "tool_start") return this.#start(event);
    if (event.kind === "tool_end") return this.#end(event);
    if (event.kind === "denial") return this.#deny(event);
    if (event.kind === "permission") return { line: this.#line(event.tool, event.text), state: "running" };
    // A denial that comes after the agent has spoken again may be of any earlier step.
    if (event.kind === "text") this.#justEnded = undefined;
  }

  #start({ id, tool, text }: Event & { kind: "tool_start" }): ToolStep {
    const step: TrackedStep = { tool, line: this.#line(tool, text), state: "running" };
    this.#open.set(id, step);
    if (this.#open.size > MOST_RUNNING) this.#open.delete(this.#open.keys().next().value!);
    this.#justEnded = undefined;
    return this.latest = step;
  }

  #end({ id, tool, isOk }: Event & { kind: "tool_end" }): ToolStep {
    const step = this.#open.get(id) ?? { tool, line: this.#line(tool), state: "running" };
    this.#open.delete(id);
    if (isOk || step.state !== "denied") step.state = isOk ? "done" : "failed";
    return this.#justEnded = step;
  }

  /** `label` is the tool's name, or the start of its title. Where the program says which step it was, `id` is. */
  #deny({ text: label, id }: Event & { kind: "denial" }): ToolStep {
    const isNamed = ({ tool }: TrackedStep): boolean => tool.startsWith(label.replace(/…$/, ""));
    const ended = this.#justEnded && this.#justEnded.state !== "done" ? [this.#justEnded] : [];
    const named = [...ended, ...this.#open.values()].filter(isNamed);
    const exact = id === undefined ? undefined : this.#open.get(id);
    const step = exact ?? named.find(({ state }) => state === "running") ?? named[0];
    if (!step) return { line: this.#line(label), state: "denied" };
    step.state = "denied";
    return step;
  }
}

/** The steps of one call for a face that only ever adds lines: each as it starts, and again if it goes badly. */
export class StepNews {
  readonly steps: Steps;
  readonly #told = new WeakMap<ToolStep, ToolStep["state"]>();

  constructor(folder?: StepsFolder) {
    this.steps = new Steps(folder);
  }

  take(event: Event): ToolStep | undefined {
    const step = event.kind === "permission" ? undefined : this.steps.take(event);
    if (!step || step.state === "done" || this.#told.get(step) === step.state) return undefined;
    this.#told.set(step, step.state);
    return step;
  }
}
