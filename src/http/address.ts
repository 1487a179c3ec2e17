// Where hail's HTTP servers may listen, and whose requests they take.

import { HailError, messageOf } from "../base/errors.ts";

/** Where a server of hail's listens. */
export interface ListenAddress {
  readonly hostname: string;
  readonly port: number;
}

const DEFAULT_PORT = 8765;
const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];

/** Only the plain dotted form: systems disagree on what `0177.1` means. */
function ipv4Octets(text: string): number[] {
  if (!/^(?:(?:0|[1-9]\d{0,2})\.){3}(?:0|[1-9]\d{0,2})$/.test(text)) return [];
  const octets = text.split(".").map(Number);
  return octets.every((octet) => octet <= 255) ? octets : [];
}

/** Whether `ip` is in 100.64.0.0/10, where Tailscale puts its machines. */
export function isTailnet(ip: string): boolean {
  const [first, second = 0] = ipv4Octets(ip);
  return first === 100 && second >= 64 && second < 128;
}

/** The address as a URL spells it. */
export function urlHostname({ hostname }: ListenAddress): string {
  return hostname.includes(":") ? `[${hostname}]` : hostname;
}

/** Any port will do, since a tunnel changes it. Tailscale Serve passes on the machine's `ts.net` name. */
export function isOwnHost(host: string, address: ListenAddress): boolean {
  const name = host.replace(/:\d+$/, "");
  return [...LOOPBACK_NAMES, urlHostname(address)].includes(name) || /^(?:[a-z0-9-]+\.)+ts\.net$/.test(name);
}

/**
 * The status and reason with which every server of hail's refuses a request from the wrong machine, name or site.
 * `reasons` has the server's own words for the last two.
 */
export function sourceRefusal(
  { headers }: Request,
  peer: string,
  address: ListenAddress,
  reasons: { readonly host: string; readonly origin: string },
): [status: number, reason: string] | undefined {
  if (isTailnet(address.hostname) && !isTailnet(peer)) {
    return [403, "Only machines on the tailnet may connect."];
  }
  const host = headers.get("host")?.toLowerCase() ?? "";
  if (!isOwnHost(host, address)) return [421, reasons.host];
  // A request without an `Origin` does not come from another site's script.
  const origin = headers.get("origin")?.toLowerCase();
  if (origin !== undefined && ![`http://${host}`, `https://${host}`].includes(origin)) {
    return [403, reasons.origin];
  }
}

/** The error for an address that could not be bound. */
export function cannotListen(address: ListenAddress, cause: unknown): HailError {
  const flag = cause instanceof Deno.errors.AddrNotAvailable ? "address with --listen" : "--port";
  return new HailError(
    "could_not_run",
    `cannot listen on ${urlHostname(address)}:${address.port}: ${messageOf(cause)}. Choose another ${flag}.`,
    { cause },
  );
}

/** Throws a `usage` error for an address that is neither loopback nor an allowed one on the tailnet. */
export function chooseAddress(
  { listen = "127.0.0.1", port = DEFAULT_PORT, allowTailnet = false }: {
    readonly listen?: string;
    readonly port?: number;
    readonly allowTailnet?: boolean;
  },
): ListenAddress {
  if (port > 65535) throw new HailError("usage", `there is no port ${port}. Give one from 0 to 65535.`);
  // The name is never looked up, since a hosts file could point it anywhere.
  if (listen === "localhost") return { hostname: "127.0.0.1", port };
  if (listen === "::1" || listen === "[::1]") return { hostname: "::1", port };
  if (ipv4Octets(listen)[0] === 127 || (allowTailnet && isTailnet(listen))) return { hostname: listen, port };
  throw new HailError(
    "usage",
    isTailnet(listen)
      ? `${listen} is a Tailscale address, which other machines can reach. To listen there, add --allow-tailnet.`
      : `hail will not listen on "${listen}". Give a loopback address, or with --allow-tailnet this machine's ` +
        "Tailscale address (in 100.64.0.0/10).",
  );
}
