import { settlesWithin } from "../base/async.ts";
import { HailError, messageOf } from "../base/errors.ts";
import type { ListenAddress } from "../http/address.ts";
import { pageActions } from "./actions.ts";
import { LARGEST_ASK_MIB } from "./ask_action.ts";
import { agentRows } from "./ask_choices.ts";
import { assetResponse, PAIRED_FILES, PUBLIC_FILES } from "./assets.ts";
import { fateOf } from "./card_fate.ts";
import { askAttachment, attachment } from "./card_files.ts";
import type { Focus } from "./feed.ts";
import { homeScreenResponse } from "./home_screen.ts";
import { ListRequests } from "./list_requests.ts";
import { OpenPages } from "./open_pages.ts";
import type { PageContext } from "./page_context.ts";
import { checkSource, countIn, DeviceAuth, errorResponse, HttpRefusal, readBody } from "./requests.ts";
import { TALK_READS } from "./talk_reads.ts";
import type { Me } from "./wire.ts";

/** How long a request that is under way may take to finish when the page goes off. */
const LAST_REQUESTS_MS = 1000;

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "manifest-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // The browser itself refuses to take a string for markup. The one policy makes only the service worker's address.
  "require-trusted-types-for 'script'",
  "trusted-types hail-worker",
];

const HEADERS = {
  "content-security-policy": POLICY.join("; "),
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
};

function focusIn(query: URLSearchParams): Focus {
  return {
    session: query.get("session") ?? undefined,
    thread: query.get("thread") ?? undefined,
    after: countIn(query, "after"),
    list: query.get("list") ?? undefined,
  };
}

/** The page's listener. The constructor throws if the address cannot be bound. */
export class PageServer {
  readonly #http: Deno.HttpServer;
  readonly #auth: DeviceAuth;
  readonly #pages: OpenPages;
  readonly #lists: ListRequests;
  readonly #actions: ReturnType<typeof pageActions>;

  constructor(readonly address: ListenAddress, readonly context: PageContext) {
    const { hostname, port } = address;
    this.#http = Deno.serve({ hostname, port, onListen() {} }, async (request, { remoteAddr }) => {
      const response = await this.#answer(request, remoteAddr.hostname).catch((error) =>
        this.#explain(error)
      );
      for (const [name, value] of Object.entries(HEADERS)) response.headers.set(name, value);
      return response;
    });
    this.#auth = new DeviceAuth(context.journal);
    this.#pages = new OpenPages(context);
    this.#lists = new ListRequests(context);
    this.#actions = pageActions(context, this.#pages);
  }

  #explain(error: unknown): Response {
    if (error instanceof HttpRefusal || error instanceof HailError) return errorResponse(error);
    this.context.warn(`page: a request failed: ${messageOf(error)}`);
    return errorResponse(new HttpRefusal(500, "hail could not do that. Its daemon.log says why."));
  }

  async #answer(request: Request, peer: string): Promise<Response> {
    checkSource(request, peer, this.address);
    const url = new URL(request.url);
    if (request.method === "GET") {
      return assetResponse(PUBLIC_FILES, url.pathname) ?? homeScreenResponse(url.pathname) ??
        await this.#get(request, url);
    }
    if (request.method === "POST") {
      return await this.#post(request, url.pathname).finally(this.context.onChange);
    }
    throw new HttpRefusal(405, "Use GET or POST.");
  }

  async #get(request: Request, { pathname, searchParams }: URL): Promise<Response> {
    const device = this.#auth.deviceOf(request);
    if (pathname === "/api/stream") return this.#pages.openStream(device.id, focusIn(searchParams));
    const read = TALK_READS.get(pathname);
    if (read) return Response.json(await read(this.context, searchParams));
    const listed = await this.#lists.get(pathname, searchParams);
    if (listed) return Response.json(listed);
    if (pathname === "/api/me") {
      const me: Me = { device: device.name, host: Deno.hostname() };
      return Response.json(me, { headers: this.#auth.cookieFor(request) });
    }
    if (pathname === "/api/agents") return Response.json(await agentRows(await this.context.services()));
    const [, card] = /^\/api\/cards\/([^/]+)$/.exec(pathname) ?? [];
    if (card) return Response.json(await fateOf(this.context, card));
    const [, question, index] = /^\/files\/([0-9a-f]{12}|a-[0-9a-f]{8})\/(\d\d?)$/.exec(pathname) ?? [];
    if (question) return await attachment(this.context.journal, question, Number(index));
    const [, ask, place] = /^\/files\/asks\/(\d{1,15})\/(\d\d?)$/.exec(pathname) ?? [];
    if (ask) return askAttachment(this.context.journal, Number(ask), Number(place));
    const asset = assetResponse(PAIRED_FILES, pathname);
    if (!asset) throw new HttpRefusal(404, "There is no such page.");
    return asset;
  }

  async #post(request: Request, path: string): Promise<Response> {
    if (path === "/api/pair") return this.#auth.pair(request, await readBody(request));
    this.#auth.deviceOf(request);
    const action = this.#actions.get(path.replace(/^\/api\//, ""));
    if (!action) throw new HttpRefusal(404, "There is no such action.");
    const body = await readBody(request, path === "/api/ask" ? LARGEST_ASK_MIB : undefined);
    // Asked again, since a body can take long enough for its device to be revoked.
    return Response.json(await action(body, this.#auth.deviceOf(request)) ?? {});
  }

  tick(): void {
    this.#pages.tick();
  }

  async close(): Promise<void> {
    this.#pages.close();
    await Promise.all([this.#lists.close(), settlesWithin(this.#http.shutdown(), LAST_REQUESTS_MS)]);
  }
}
