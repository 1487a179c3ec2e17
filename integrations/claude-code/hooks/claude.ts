// The part of Claude Code's interface for mods that hail uses, as of 2.1.358.

export interface Block {
  readonly type: string;
  readonly text?: string;
  readonly id?: string;
  readonly name?: string;
  readonly input?: unknown;
  readonly tool_use_id?: string;
  readonly content?: string | readonly Block[];
  readonly is_error?: boolean;
}

export interface Row {
  readonly door: string;
  readonly agentId?: string;
  readonly origin: { readonly kind: string; readonly name?: string; readonly tool?: string };
  readonly message: { readonly name?: string; readonly content: readonly Block[] };
}

/** Whether the person wrote it, in the terminal or in one of Claude Code's own apps. */
export function isFromPerson({ kind }: Row["origin"]): boolean {
  return kind === "composer" || kind === "bridge";
}

export interface TurnEnd {
  readonly agentId?: string;
  readonly answer: string;
  readonly reason: "answer" | "aborted" | "refusal" | "error";
}

export interface PermissionRequest {
  readonly tool_name: string;
  readonly tool_input: unknown;
  /** Set for a subagent's. */
  readonly agent_id?: string;
}

export interface Elicitation {
  readonly message: string;
  readonly requested_schema?: object;
}

export interface Submission {
  readonly text: string;
  readonly asUser?: true;
  readonly wait?: boolean;
}

export interface Engine {
  readonly plugin: { readonly root: string };
  readonly env: { get(name: string): Promise<string | undefined> };
  readonly fs: { read(path: string): Promise<string>; exists(path: string): Promise<boolean> };
  readonly clock: { sleep(ms: number): Promise<void> };
  readonly ui: { status(text: string | undefined): void; log(text: string): void };
  readonly session: { id(): Promise<string> };
  readonly prompt: { submit(prompt: Submission): Promise<{ drop?: string }> };
  readonly turn: { abort(turn: { turnId: string }): Promise<void> };
  readonly tool: { call(call: { tool: "TaskStop"; task_id: string }): Promise<unknown> };
  readonly http: {
    fetch(
      url: string,
      init: { method: string; body: string; socketPath: string; timeoutMs: number },
    ): Promise<{ ok: boolean; text: string }>;
  };
  readonly process: {
    run(argv: readonly string[], init: { timeoutMs: number }): Promise<{ stdout: string; stderr: string }>;
    hookEnv(): Promise<Record<string, string>>;
    open(child: { argv: readonly string[]; env?: Record<string, string> }): Promise<{ token: unknown }>;
    send(input: { token: unknown; text: string }): Promise<void>;
    end(child: { token: unknown }): Promise<void>;
    read(child: { token: unknown }): Promise<{ stream?: string; text?: string; exit?: unknown }>;
    signal(child: { token: unknown; signal: "SIGTERM" }): Promise<void>;
  };
}

/** Claude Code reads off a mod's source what it calls, so `$` stays in its hook, and other files get these. */
export interface Calls {
  readonly root: string;
  readonly readFile: Engine["fs"]["read"];
  readonly exists: Engine["fs"]["exists"];
  readonly sleep: Engine["clock"]["sleep"];
  readonly showStatus: Engine["ui"]["status"];
  readonly fetch: Engine["http"]["fetch"];
  readonly submit: Engine["prompt"]["submit"];
  readonly abort: Engine["turn"]["abort"];
  readonly callTool: Engine["tool"]["call"];
  readonly process: Engine["process"];
}

interface Events {
  "session.start": { cwd: string; isInteractive: boolean };
  "session.end": { reason: string };
  "session.state": { status: "idle" | "busy" | "waiting"; waitingFor?: string };
  "session.stop": object;
  "session.append": Row;
  "classic.SessionStart": { session_id: string };
  "classic.Elicitation": Elicitation;
  "classic.PermissionRequest": PermissionRequest;
  "prompt.submit": { text: string; origin: Row["origin"] };
  "prompt.edit": object;
  "command.run": { command: string; args: string; origin: Row["origin"] };
  "turn.start": { text: string; turnId: string; agentId?: string };
  "turn.complete": TurnEnd;
  "tool.check": { tool: string; input: unknown; tool_use_id?: string };
  "tool.run": { tool_use_id: string };
}

export interface HookResult {
  readonly decision?: unknown;
  readonly text?: string;
  readonly isTextDisplayOnly?: true;
  readonly result?: { readonly backgroundTaskId?: string; readonly backgroundedByTurnAbort?: boolean };
}

type Hook<Input> = (
  $: Engine,
  e: Input,
  next: ((e: Input) => Promise<HookResult>) & { readonly signal: AbortSignal },
) => HookResult | Promise<HookResult>;

type Step = { readonly agentId?: string };
type Chunks = AsyncIterable<{ readonly kind: string; readonly text?: string }>;

export interface On {
  <Name extends keyof Events>(name: Name, hook: Hook<Events[Name]>): void;
  <Name extends keyof Events>(name: Name, filter: object, hook: Hook<Events[Name]>): void;
  (name: "turn.step", hook: ($: Engine, e: Step, next: (e: Step) => Chunks) => Chunks): void;
}
