import { createHash, timingSafeEqual } from "node:crypto";
import { type ListenAddress, sourceRefusal } from "../../http/address.ts";

export const MCP_PATH = "/mcp";

const METHODS = ["GET", "POST", "DELETE"];

/** Digests are compared, so that the time taken tells nothing of the token's length either. */
function carriesToken(authorization: string, token: string): boolean {
  const digest = (text: string): Uint8Array => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(/^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? ""), digest(token));
}

/** The answer to a request that is not allowed, decided before its body is read. */
export function rejectionOf(
  request: Request,
  peer: string,
  address: ListenAddress,
  token: string,
): Response | undefined {
  const { headers, method, url } = request;
  const refusal = sourceRefusal(request, peer, address, {
    host: "This Host is not served. Use the address that hail serve printed, or a ts.net name.",
    origin: "A page from another Origin may not call this server.",
  });
  if (refusal) return rejection(...refusal);
  if (URL.parse(url)?.pathname !== MCP_PATH) return rejection(404, `MCP is served at ${MCP_PATH}.`);
  if (!carriesToken(headers.get("authorization") ?? "", token)) {
    return rejection(401, "The token is missing or wrong. Send the header Authorization: Bearer TOKEN.", {
      headers: { "WWW-Authenticate": 'Bearer realm="hail"' },
    });
  }
  if (!METHODS.includes(method)) {
    return rejection(405, `Use one of ${METHODS.join(", ")}.`, { headers: { Allow: METHODS.join(", ") } });
  }
}

const SERVER_ERROR = -32000;

/** An HTTP error whose body an MCP client can show. */
export function rejection(
  status: number,
  message: string,
  { code = SERVER_ERROR, headers }: { readonly code?: number; readonly headers?: HeadersInit } = {},
): Response {
  return Response.json({ jsonrpc: "2.0", id: null, error: { code, message } }, { status, headers });
}
