/** Kinds of failure, told apart by what the caller should do next, with the exit code of each. */
export const EXIT_CODES = {
  other: 1,
  usage: 2,
  config: 3,
  agent_error: 4,
  not_found: 5,
  could_not_run: 6,
  refused: 7,
  temporary: 75,
  interrupted: 130,
} as const;

/** What went wrong, as far as it decides the caller's next step. */
export type ErrorKind = keyof typeof EXIT_CODES;

/** A failure that hail expected. Its message names the cause and the next step, and holds no secret. */
export class HailError extends Error {
  /** Decides the exit code. */
  readonly kind: ErrorKind;

  /** Makes an error of the given kind. */
  constructor(kind: ErrorKind, message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = "HailError";
    this.kind = kind;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For a `catch` that takes failure for an answer. A permission that the command has dropped is no answer. */
export function rethrowIfDropped(error: unknown): void {
  if (error instanceof Deno.errors.NotCapable) throw error;
}

export function asHailError(error: unknown): HailError {
  return error instanceof HailError ? error : new HailError("other", messageOf(error), { cause: error });
}
