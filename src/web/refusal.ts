import { asHailError, type ErrorKind } from "../base/errors.ts";
import { plainText } from "../base/text/plain_text.ts";
import { masked } from "../store/messages.ts";

/** A request that HTTP has a status for. */
export class Refusal extends Error {
  constructor(readonly status: number, message: string) {
    super(message);
  }
}

const STATUSES: Partial<Record<ErrorKind, number>> = { usage: 400, not_found: 404, other: 500 };

/** The page shows `error` to the person. */
export function errorResponse(error: unknown): Response {
  const { kind, message } = asHailError(error);
  const status = error instanceof Refusal ? error.status : STATUSES[kind] ?? 409;
  return Response.json({ error: masked(plainText(message)) }, { status });
}
