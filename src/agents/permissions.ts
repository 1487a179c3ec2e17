/** What the model is told of a no. */
export const DENIAL = "The user did not allow this. Do not try to reach the same result in another way.";

/** What the model is told where its question got no answer. */
export const NO_ANSWER = "The user did not answer. Do not take that for a yes. Stop, and say what you need.";

export interface PermissionPrompt {
  /** As `toolLabel` gives it, and the same as in the denial that a no leads to. */
  readonly tool: string;
  /** All that the tool was given, as text for the person. */
  readonly details: string;
  /** All that `details` says, field by field, where that is not JSON itself. */
  readonly fields?: Readonly<Record<string, unknown>>;
  /** Present where the model can be told why the person says no. It is called before that no is given. */
  readonly passOnReason?: (reason: string) => void;
}

/** A question of the agent's own, or a plan that it wants approved. */
export interface AgentQuestion {
  readonly title: string;
  /** Markdown, such as the plan. */
  readonly body?: string;
  readonly options: readonly { readonly label: string; readonly description?: string }[];
  readonly allowsSeveral?: boolean;
}

/** Neither function throws. Each gives undefined where the person did not answer, and aborting withdraws it. */
export interface Permissions {
  readonly edits: boolean;
  readonly ask?: (prompt: PermissionPrompt, signal: AbortSignal) => Promise<boolean | undefined>;
  /** Gives the label that the person chose, several with commas between them, or the words that they typed. */
  readonly askQuestion?: (question: AgentQuestion, signal: AbortSignal) => Promise<string | undefined>;
}

/** The prompts and questions of one run that wait for the person. */
export class OpenPrompts {
  /** The given permissions, with functions that are watched. */
  readonly permissions?: Permissions;
  /** The tools to which the person said no. */
  readonly declined = new Set<string>();
  /** The tools whose prompt got no answer. */
  readonly unanswered = new Set<string>();
  readonly #answers = new Set<Promise<unknown>>();
  readonly #closed = new AbortController();

  constructor(given: Permissions | undefined) {
    const { ask, askQuestion } = given ?? {};
    const askAndNote: Permissions["ask"] = ask && (async (prompt, signal) => {
      const isAllowed = await ask(prompt, signal);
      if (isAllowed === false) this.declined.add(prompt.tool);
      if (isAllowed === undefined) this.unanswered.add(prompt.tool);
      return isAllowed;
    });
    this.permissions = given && {
      ...given,
      ask: askAndNote && this.#watched(askAndNote),
      askQuestion: askQuestion && this.#watched(askQuestion),
    };
  }

  get isWaiting(): boolean {
    return this.#answers.size > 0;
  }

  #watched<Subject, Reply>(ask: (subject: Subject, signal: AbortSignal) => Promise<Reply>): typeof ask {
    return (subject, signal) => {
      const answer = ask(subject, AbortSignal.any([signal, this.#closed.signal]));
      this.#answers.add(answer);
      // Once the run is over, a withdrawal must not reach its dialogue, which would take it for a denial.
      return answer.finally(() => this.#answers.delete(answer))
        .then((reply) => this.#closed.signal.aborted ? new Promise<never>(() => {}) : reply);
    };
  }

  /** Resolves once no question is left for the person to answer in vain. */
  async withdraw(): Promise<void> {
    if (!this.permissions?.ask) return;
    this.#closed.abort();
    await Promise.allSettled(this.#answers);
  }
}
