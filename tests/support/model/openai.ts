/** What OpenAI's two APIs share: how the key is sent and how an error reads. */

const ERROR_TYPES: Record<number, string> = { 401: "authentication_error", 429: "rate_limit_error" };

export function keyOf(headers: Headers): string | undefined {
  return headers.get("authorization")?.match(/^Bearer (.+)$/)?.[1];
}

export function errorBody(status: number, message: string): object {
  const type = ERROR_TYPES[status] ?? (status >= 500 ? "server_error" : "invalid_request_error");
  return { error: { message, type, param: null, code: null } };
}
