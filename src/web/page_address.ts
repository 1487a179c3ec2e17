import { HailError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { cannotListen, chooseAddress, isOwnHost, type ListenAddress, urlHostname } from "../http/address.ts";
import type { PageSettings } from "../store/devices.ts";

const DEFAULT_PORT = 8766;

export interface PageOptions {
  readonly listen?: string;
  readonly port?: number;
  readonly allowTailnet?: boolean;
  readonly url?: string;
}

export function directUrl(address: ListenAddress): string {
  return `http://${urlHostname(address)}:${address.port}/`;
}

/** Binds it for a moment, so that a taken port is refused before a working page is moved there. */
function tryOut(address: ListenAddress): ListenAddress {
  try {
    const listener = Deno.listen(address);
    const { port } = listener.addr;
    listener.close();
    return { ...address, port };
  } catch (error) {
    throw cannotListen(address, error);
  }
}

function checkedUrl(text: string, address: ListenAddress): string {
  const url = URL.parse(text);
  const isBareOrigin = url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`;
  if (isBareOrigin && isOwnHost(url.host, address)) return url.href;
  throw new HailError(
    "usage",
    `the page cannot be served as "${excerpt(text, 100)}". Give a ts.net or loopback address with no path, ` +
      "such as https://laptop.tail1234.ts.net",
  );
}

/** What `options` leaves out stays as it is, since paired phones know that address. Throws if it cannot be served. */
export function choosePageSettings(options: PageOptions, current: PageSettings | undefined): PageSettings {
  const wanted = chooseAddress({
    listen: options.listen ?? current?.hostname,
    port: options.port ?? current?.port ?? DEFAULT_PORT,
    allowTailnet: options.listen === undefined || options.allowTailnet,
  });
  const isUnchanged = current !== undefined && directUrl(current) === directUrl(wanted);
  const front = options.url === undefined ? undefined : checkedUrl(options.url, wanted);
  const address = isUnchanged ? wanted : tryOut(wanted);
  return { ...address, url: front ?? (isUnchanged ? current.url : directUrl(address)) };
}
