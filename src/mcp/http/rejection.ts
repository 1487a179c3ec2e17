const SERVER_ERROR = -32000;

/** An HTTP error whose body an MCP client can show. */
export function rejection(
  status: number,
  message: string,
  { code = SERVER_ERROR, headers }: { readonly code?: number; readonly headers?: HeadersInit } = {},
): Response {
  return Response.json({ jsonrpc: "2.0", id: null, error: { code, message } }, { status, headers });
}
