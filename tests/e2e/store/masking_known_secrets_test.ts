import assert from "node:assert/strict";
import { storedTranscript } from "../../support/journal_rows.ts";
import { startSession } from "../../support/live_session.ts";
import { Machine, ROOT } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { filesHolding } from "../../support/questions.ts";
import { secretMaker } from "../../support/secrets.ts";
import { until } from "../../support/waiting.ts";

const made = secretMaker();

/** A machine with secrets of no known shape in each place that hail reads, and a text that holds them all. */
function withSecrets(machine: Machine, body = "tail -n 1") {
  const [inFile, named, own, serve, other] = ["~a24", "~a24", "~a24", "~h64", '~a12"~a12'].map(made);
  const token_file = machine.write("ntfy.txt", `${inFile}\n`, 0o600);
  machine.write(".hail/serve.token", `${serve}\n`, 0o600);
  machine.fake(body, {}, { ntfy: { token_file }, discord: { token_env: "MY_BOT", enabled: false } });
  Object.assign(machine.env, {
    MY_BOT: named,
    HAIL_TELEGRAM_TOKEN: own,
    SHOP_API_KEY: other,
    POSTGRES_PASSWORD: "postgres",
    SHORT_TOKEN: "ab1",
    SSH_KEY: "/home/ann/.ssh/id_ed25519",
    BUILD: "9f86d081884c7d65",
  });
  const secrets = [
    inFile,
    named,
    own,
    serve,
    other,
    JSON.stringify(other).slice(1, -1),
    encodeURIComponent(other),
  ];
  const ordinary = "postgres ab1 /home/ann/.ssh/id_ed25519 9f86d081884c7d65";
  return {
    secrets,
    text: `${secrets.join(" ")} ${ordinary}`,
    masked: `${secrets.map(() => "[redacted]").join(" ")} ${ordinary}`,
  };
}

function assertNotStored(machine: Machine, secrets: string[]) {
  const files = secrets.flatMap((secret) => filesHolding(machine, secret));
  assert.deepEqual(files.filter((path) => /hail\.db|\.log/.test(path)), []);
}

Deno.test("hail's tokens and secret-named variables are masked by an ask, a note and a worker", async () => {
  await using machine = new Machine();
  const { secrets, text, masked } = withSecrets(machine);
  assert.equal(await machine.ok(["fake", "--thread", "t1", text]), text);
  await machine.ok(["note", "t1", text]);
  const [{ id }] = await machine.json(["send", "fake", text]);
  assert.equal(await machine.ok(["wait", id]), text);
  assert.deepEqual(machine.query("SELECT text FROM messages"), Array(5).fill({ text: masked }));
  assertNotStored(machine, secrets);
});

Deno.test("they are masked by the MCP server, the library and the daemon", async () => {
  await using machine = new Machine();
  const { secrets, text, masked } = withSecrets(machine);
  await startMcp(machine).call("hail_ask", { agent: "fake", message: text });
  const program = machine.write(
    "program.js",
    `import { ask } from "${ROOT}/mod.ts"; await ask("fake", ${JSON.stringify(text)});`,
  );
  const flags = ["--config", `${ROOT}/deno.json`, "--cached-only", "--allow-all"];
  const env = { DENO_DIR: Deno.env.get("DENO_DIR")! };
  assert.equal((await machine.spawn(Deno.execPath(), ["run", ...flags, program], { env }).done).code, 0);
  assert.deepEqual(machine.query("SELECT text FROM messages"), Array(4).fill({ text: masked }));

  const session = await startSession(machine);
  session.begin(text);
  const stored = await until(
    "the daemon has stored it",
    () => storedTranscript(machine)[0],
  );
  assert.equal(stored, `user: ${masked}`);
  assertNotStored(machine, secrets);
});

Deno.test("tail shows neither the start of a known secret, nor a mask in code that is still arriving", async () => {
  await using machine = new Machine();
  const step = (name: string) => `until test -f "$HOME/${name}"; do sleep 0.05; done`;
  const body = `printf 'const token = aw'; ${step("one")}; printf 'ait load(); %.9s' "$SHOP_API_KEY"; ${
    step("two")
  }
    printf '%s.' "\${SHOP_API_KEY#?????????}"`;
  withSecrets(machine, body);
  const [{ id }] = await machine.json(["send", "fake", "Go"]);
  const tail = machine.start(["tail", id]);
  await until("the first piece shows", () => tail.soFar.stdout.includes("token ="));
  machine.write("one", "");
  await until("the second piece shows", () => tail.soFar.stdout.includes("load();"));
  machine.write("two", "");
  assert.equal((await tail.done).stdout, "const token = await load(); [redacted].\n");
});
