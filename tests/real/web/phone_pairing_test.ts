import assert from "node:assert/strict";
import { request } from "node:http";
import { DatabaseSync } from "node:sqlite";
import { startPhone } from "../../support/delegating.ts";
import { startServe } from "../../support/http_server.ts";
import { Machine, ROOT } from "../../support/machine.ts";
import { pageClient, pairClient, startPairing } from "../../support/pairing.ts";
import { needs } from "../../support/programs.ts";
import { filesHolding } from "../../support/questions.ts";
import { openScreen } from "../../support/screen.ts";
import { until, untilGone } from "../../support/waiting.ts";

const isListening = (url: string) => pageClient(url).call("/").then(() => true, () => false);
const untilOff = (url: string) => until("the page is off", async () => !await isListening(url));

Deno.test(
  "pairing refuses an agent, a piped yes, a typed no, and an address that hail serve would",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    const pair = ["pair", "--port", "0"];
    await machine.fails(7, pair, /only the person can pair/, { env: { CLAUDECODE: "1" } });
    await machine.fails(7, pair, /typed on a terminal/, { stdin: "yes\n" });
    await machine.fails(2, [...pair, "--listen", "0.0.0.0"], /will not listen/);
    await machine.fails(2, [...pair, "--listen", "100.64.0.1"], /--allow-tailnet/);
    await machine.fails(2, [...pair, "--url", "https://example.com"], /ts\.net/);
    await machine.fails(2, [...pair, "--url", "https://a.b.ts.net/hail"], /no path/);
    using taken = Deno.listen({ hostname: "127.0.0.1", port: 0 });
    await machine.fails(6, ["pair", "--port", String(taken.addr.port)], /Choose another --port/);
    const screen = await openScreen(machine, pair);
    await screen.shows(/acts as you[^]*Type yes or no/);
    await screen.press("no", "Enter");
    await screen.shows(/nothing was paired[^]*exit=7/);
    assert.deepEqual(machine.query("SELECT * FROM pairing_codes"), []);
    await machine.ok(["daemon", "start"]);
    assert.equal((await machine.json(["daemon", "status"]))[0].page, undefined);
  },
);

Deno.test("where approve_via leaves out the terminal, pairing is confirmed on the phone, and Ctrl-C takes the code back", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.configure({ ...tables, human: { approve_via: ["phone"] } });
  const pairing = machine.start(["pair", "--port", "0"]);
  const question = await telegram.post(/Pair a phone/);
  assert.equal(pairing.soFar.stdout, "");
  telegram.tap(question, "Pair");
  const [, url] = await until("the link is shown", () => /(http\S+)#pair=/.exec(pairing.soFar.stdout));
  assert.match(pairing.soFar.stdout, /([█▀▄ ]{29,}\n){15}/);
  assert.ok(await isListening(url));
  pairing.kill("SIGINT");
  assert.equal((await pairing.done).code, 130);
  await untilOff(url);
});

Deno.test("a code pairs one device, in time, and wrong ones are limited", needs("tmux"), async () => {
  await using machine = new Machine();
  const { code, url, link, screen } = await startPairing(machine, ["--url", "https://laptop.tail1.ts.net"]);
  assert.equal(link, `https://laptop.tail1.ts.net/#pair=${code}`);
  const { post } = pageClient(url);
  const typed = { code: code.toUpperCase().replaceAll("-", " "), name: "My\x1b[2J phone" };
  const cookie = (await post("pair", typed, { "x-forwarded-proto": "https" })).headers.get("set-cookie")!;
  assert.match(cookie, /; HttpOnly; SameSite=Strict; Secure$/);
  await screen.shows(/My phone is paired[^]*hail daemon\s+install[^]*exit=0/);
  assert.equal((await post("pair", { code })).status, 403);
  for (const secret of [code, /=(\w+)/.exec(cookie)![1]]) assert.deepEqual(filesHolding(machine, secret), []);

  const second = await startPairing(machine);
  assert.deepEqual([second.url, second.link.split("#")[0]], [url, "https://laptop.tail1.ts.net/"]);
  using journal = new DatabaseSync(machine.path(".hail/hail.db"), { timeout: 15_000 });
  journal.exec("UPDATE pairing_codes SET expires = expires - 300");
  const statuses = [];
  for (let i = 0; i < 10; i++) statuses.push((await post("pair", { code: second.code })).status);
  assert.deepEqual(statuses, [...Array(9).fill(403), 429]);
  assert.deepEqual((await machine.json(["devices"])).map(({ name }) => name), ["My phone"]);
});

Deno.test(
  "a stranger gets only the pairing form, and another site cannot use a paired browser",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    const [phone, { token }] = await Promise.all([pairClient(machine), startServe(machine)]);
    const strangers = [{}, { authorization: `Bearer ${token}` }, {
      cookie: phone.cookie.replace(/=.*/, `=${token}`),
    }];
    const { call, post } = pageClient(phone.url);
    for (const headers of strangers) {
      for (
        const path of ["/api/me", "/api/stream", "/api/agents", "/files/0123456789ab/0", "/app.js", "/mcp"]
      ) {
        assert.equal((await call(path, { headers })).status, 401, path);
      }
      for (const action of ["ask", "prompt", "stop", "answer", "approve", "seen"]) {
        assert.equal((await post(action, {}, headers)).status, 401, action);
      }
    }
    const { status, headers } = await call("/");
    assert.deepEqual([status, headers.get("cache-control")], [200, "no-store"]);
    assert.match(
      headers.get("content-security-policy")!,
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
    );

    assert.equal((await phone.post("seen", {})).status, 200);
    assert.equal((await phone.post("seen", {}, { origin: "http://127.0.0.1:1" })).status, 403);
    const raw = (method: string, more: object) =>
      new Promise((resolve) =>
        request(
          `${phone.url}api/seen`,
          { method, agent: false, headers: { cookie: phone.cookie, ...more } },
          (response) => resolve(response.resume().statusCode),
        ).end()
      );
    assert.equal(await raw("POST", {}), 403);
    assert.equal(await raw("OPTIONS", { "access-control-request-headers": "x-hail-page" }), 403);
    assert.equal(await raw("POST", { "x-hail-page": "1", host: "rebound.example" }), 421);
    assert.equal(await raw("POST", { "x-hail-page": "1" }), 400);
    assert.equal((await phone.post("seen", { ids: ["x".repeat(2 ** 20)] })).status, 413);
    for (const { name } of Deno.readDirSync(`${ROOT}/src/web/page`)) {
      // It holds the home screen's pictures, which are served one by one.
      if (name === "icons.json") continue;
      const { text } = await phone.call(name === "index.html" ? "/" : `/${name}`);
      assert.equal(text, Deno.readTextFileSync(`${ROOT}/src/web/page/${name}`), name);
    }
  },
);

Deno.test(
  "a revoked device's stream closes, and the last one takes the listener and the idle daemon with it",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    machine.configure({ human: { idle_shutdown: "1s" } });
    const [lost, kept] = [await pairClient(machine, "Lost"), await pairClient(machine, "Kept")];
    const [lostStream, keptStream] = [await lost.listen(), await kept.listen()];
    await machine.fails(5, ["devices", "revoke", "d-0"], /no device/);
    assert.equal(await machine.ok(["devices", "revoke", lost.id]), `Lost (${lost.id}) is revoked.`);
    await until("its stream closes", () => lostStream.isClosed, 5000);
    assert.equal((await lost.call("/api/me")).status, 401);
    await until(
      "the daemon has outlived its idle time",
      async () => parseInt((await machine.json(["daemon", "status"]))[0].uptime) >= 3,
    );
    assert.deepEqual([keptStream.isClosed, machine.daemons().length], [false, 1]);

    assert.match(await machine.ok(["devices", "revoke", kept.id]), /the page is off/);
    await untilOff(kept.url);
    await untilGone(...machine.daemons());
  },
);

Deno.test("a daemon whose port is taken says so, and listens once it is free", needs("tmux"), async () => {
  await using machine = new Machine();
  const phone = await pairClient(machine);
  await machine.ok(["daemon", "stop"]);
  {
    using _taken = Deno.listen({ hostname: "127.0.0.1", port: Number(new URL(phone.url).port) });
    await machine.ok(["daemon", "start"]);
    await until(
      "it is reported",
      async () => /PROBLEM page: cannot listen/.test((await machine.hail(["daemon", "status"])).stdout),
    );
  }
  await until("it listens", () => isListening(phone.url));
  assert.equal((await phone.call("/api/me")).status, 200);
});
