import assert from "node:assert/strict";
import type { Machine } from "./machine.ts";
import { openScreen } from "./screen.ts";

/** Runs `hail pair` on a terminal, says yes, and returns the link that it shows. */
export async function startPairing(machine: Machine, flags: string[] = []) {
  const isOn = machine.query("SELECT 1 FROM meta WHERE key = 'page'").length > 0;
  const screen = await openScreen(machine, [
    "pair",
    ...(isOn || flags.includes("--port") ? [] : ["--port", "0"]),
    ...flags,
  ]);
  await screen.shows(/Type yes or no/);
  await screen.press("yes", "Enter");
  const [link, code] = /http\S+#pair=(\S+)/.exec(await screen.shows(/It works once/))!;
  const [{ page: url }] = await machine.json(["daemon", "status"]);
  return { screen, link, code, url };
}

/** Makes the page's requests without a browser. */
export function pageClient(url: string, cookie = "") {
  const send = (path: string, { headers, ...options }: RequestInit = {}) =>
    fetch(new URL(path, url), { headers: { cookie, "x-hail-page": "1", ...headers }, ...options });
  const call = async (path: string, options?: RequestInit) => {
    const response = await send(path, options);
    return { status: response.status, headers: response.headers, text: await response.text() };
  };
  const post = (action: string, body: object, headers = {}) =>
    call(`/api/${action}`, { method: "POST", body: JSON.stringify(body), headers });

  /** Opens a stream, whose frames gather in `frames` unless `reads` is false, until `read` is called. */
  async function listen(query = "", reads = true) {
    const response = await send(`/api/stream?${query}`);
    assert.equal(response.status, 200);
    const stream = { frames: [], isClosed: false, read };
    async function read() {
      let rest = "";
      try {
        for await (const text of response.body!.pipeThrough(new TextDecoderStream())) {
          const events = (rest + text).split("\n\n");
          rest = events.pop()!;
          stream.frames.push(...events.flatMap((event) => JSON.parse(event.slice("data: ".length))));
        }
      } catch {
        // The daemon was killed with its machine.
      }
      stream.isClosed = true;
    }
    if (reads) read();
    return stream;
  }
  return { url, cookie, call, post, listen };
}

/** A paired device that is not a browser. */
export async function pairClient(machine: Machine, name = "Pixel") {
  const { screen, code, url } = await startPairing(machine);
  const { headers } = await pageClient(url).post("pair", { code, name });
  const [, id] = /revoke (d-\w+)/.exec(await screen.shows(/exit=0/))!;
  return { id, ...pageClient(url, headers.get("set-cookie")!.split(";")[0]) };
}
