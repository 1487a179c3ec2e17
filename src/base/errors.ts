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

/** An error whose cause can be shown without its next step, as in a list, or while hail goes on trying. */
export class AdvisedError extends HailError {
  constructor(kind: ErrorKind, readonly problem: string, readonly advice: string) {
    super(kind, advice ? `${problem} ${advice}` : problem);
  }
}

/** The cause and the next step. An error that does not tell them apart is all cause. */
export function partsOf(error: unknown): Pick<AdvisedError, "problem" | "advice"> {
  return error instanceof AdvisedError ? error : { problem: messageOf(error), advice: "" };
}

/** A guard's refusal. The journal records its `reason`. */
export class GuardError extends HailError {
  constructor(kind: ErrorKind, readonly reason: string) {
    super(kind, `refused: ${reason}`);
  }
}

/** What ended a call before its agent had answered, where that is not a fault. */
export type Cutoff = "cancelled" | "stopped" | "timed_out" | "limited" | "interrupted";

export class CutoffError extends HailError {
  constructor(readonly cutoff: Cutoff, kind: ErrorKind, message: string) {
    super(kind, message);
  }
}

/** A usage limit, or an overloaded model. `resetsAt` is in Unix seconds, where the program gives it as a number. */
export class LimitError extends CutoffError {
  constructor(message: string, readonly resetsAt?: number) {
    super("limited", "temporary", message);
  }
}

/** The limit behind an error, through any errors that wrap it. */
export function limitOf(error: unknown): LimitError | undefined {
  if (error instanceof LimitError) return error;
  return error instanceof Error ? limitOf(error.cause) : undefined;
}

/** The cutoff behind an error, through any errors that wrap it. */
export function cutoffOf(error: unknown): Cutoff | undefined {
  if (error instanceof CutoffError) return error.cutoff;
  return error instanceof Error ? cutoffOf(error.cause) : undefined;
}

const NO_SPACE =
  /^(?:No space left|Dis[ck] quota exceeded|There is not enough space|(?:database or )?disk is full)/;
const UNWRITABLE = /^Read-only file system|^Permission denied.*?: (?:writefile|mkdir|rename|remove|tmp)/;

const MAKE_WRITABLE = "Make that folder writable";

/** A failure that is put down to a folder's rights. */
export class UnwritableError extends HailError {
  constructor(problem: string, readonly advice: string, options?: ErrorOptions) {
    super("other", `${problem} ${advice}`, options);
  }
}

/** The advice to make a folder writable that an error's message has got, through any errors that wrap it. */
export function writableAdviceOf(error: unknown): string | undefined {
  if (error instanceof UnwritableError) return error.advice;
  if (!(error instanceof Error)) return undefined;
  return UNWRITABLE.test(error.message) ? MAKE_WRITABLE : writableAdviceOf(error.cause);
}

/** Whether a full disk is behind it, in the system's words or in SQLite's. */
export function isOutOfSpace(error: unknown): boolean {
  return error instanceof Error && (NO_SPACE.test(error.message) || isOutOfSpace(error.cause));
}

let errorListener: ((error: unknown) => void) | undefined;

/** Every error that is reported goes through `messageOf` or `asHailError`, and both show it to `listener` first. */
export function setErrorListener(listener: (error: unknown) => void): void {
  errorListener = listener;
}

/** Any write can meet a full or read-only disk, so the next step for those is added here. */
export function messageOf(error: unknown): string {
  errorListener?.(error);
  if (!(error instanceof Error)) return String(error);
  const { message } = error;
  const remedy = NO_SPACE.test(message) ? "Free some disk space" : UNWRITABLE.test(message) && MAKE_WRITABLE;
  // The file itself is often a draft, whose name would only puzzle.
  return remedy ? `${message.replace(/: \w+ '(.*)\/[^/]*'$/, " in $1")}. ${remedy}` : message;
}

/** For a `catch` that takes failure for an answer. A permission that the command has dropped is no answer. */
export function rethrowIfDropped(error: unknown): void {
  if (error instanceof Deno.errors.NotCapable) throw error;
}

export function asHailError(error: unknown): HailError {
  errorListener?.(error);
  return error instanceof HailError ? error : new HailError("other", messageOf(error), { cause: error });
}

/** A command line or an argument that the caller has to correct. */
export function usageError(message: string, options?: ErrorOptions): HailError {
  const error = new HailError("usage", message, options);
  // With HAIL_DEBUG, the trace starts where the fault was found.
  Error.captureStackTrace(error, usageError);
  return error;
}

/** A guard's refusal, which no retry will change. */
export function refusal(reason: string): HailError {
  return new GuardError("refused", `${reason} Do not retry.`);
}

/** A file of the person's that has to be corrected. */
export function configError(message: string, options?: ErrorOptions): HailError {
  return new HailError("config", message, options);
}
