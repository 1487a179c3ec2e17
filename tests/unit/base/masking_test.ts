import assert from "node:assert/strict";
import * as fc from "fast-check";
import { readerFor } from "../../../src/agents/reader_for.ts";
import { ReplyInProgress } from "../../../src/agents/reply_in_progress.ts";
import { maskCutSecret, maskedExcerpt, maskSecrets } from "../../../src/base/text/mask_secrets.ts";
import { chunkings, runs } from "../../support/fuzzing.ts";
import { untilPartialReplySaved } from "../../support/journal_rows.ts";
import { openWire, startSession } from "../../support/live_session.ts";
import { Machine } from "../../support/machine.ts";
import { filesHolding } from "../../support/questions.ts";
import { until } from "../../support/waiting.ts";

const run = (length: number) => "A1b2".repeat(length).slice(0, length);

Deno.test("keys, tokens and passwords are masked, and the text around them stays", () => {
  const cases = [
    [`use sk-ant-${run(30)} now`, "use [redacted] now"],
    [`ghp_${run(36)} github_pat_${run(40)}`, "[redacted] [redacted]"],
    [`xoxb-${run(20)} AKIA${"A1".repeat(8)} AIza${run(35)}`, "[redacted] [redacted] [redacted]"],
    [`/bot123456789:${run(35)}/getMe`, "/bot[redacted]/getMe"],
    [`Authorization: Bearer ${run(20)}`, "Authorization: Bearer [redacted]"],
    [`Authorization: Basic ${run(20)}`, "Authorization: Basic [redacted]"],
    [`eyJ${run(10)}.${run(10)}.${run(10)} end`, "[redacted] end"],
    ["a\n-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----\nb", "a\n[redacted]\nb"],
    [`a -----BEGIN PRIVATE KEY-----\n${run(64)}\nnever closed`, "a [redacted]\nnever closed"],
    [
      `DB_PASSWORD=hunter2 GITHUB_TOKEN=${run(8)} client_secret: ${run(8)}`,
      "DB_PASSWORD=[redacted] GITHUB_TOKEN=[redacted] client_secret: [redacted]",
    ],
    [`{"apiKey": "${run(8)}\\"${run(8)}", "n": 1}`, '{"apiKey": "[redacted]", "n": 1}'],
    [`AWS_SECRET_ACCESS_KEY = '${run(40)}' ok`, "AWS_SECRET_ACCESS_KEY = '[redacted]' ok"],
    [`secret: api_token: ${run(8)} ok`, "secret: api_token: [redacted] ok"],
    [`token="${run(20_000)}" ok`, 'token="[redacted]" ok'],
    ["login --password hunter3 --token --verbose", "login --password [redacted] --token --verbose"],
    ["postgres://ann:p@ss@db:5432/app", "postgres://ann:[redacted]@db:5432/app"],
  ];
  for (const [text, expected] of cases) assert.equal(maskSecrets(text), expected);
});

Deno.test("ordinary text is left as it is", () => {
  const texts = [
    "task-management-dashboard-v2",
    "max_tokens: 500 and the token is short",
    "if (token === other) token => 1",
    "https://example.com:8080/users/ann@example.com",
    "the bearer of bad news",
    "cannot reach http://localhost:8080.",
    "cannot reach http://[::1]:8080",
  ];
  for (const text of texts) assert.equal(maskSecrets(maskCutSecret(text)), text);
});

/** Only the secret part of a planted text has this letter. */
const SECRET = /Q/;
const q = (length: number) => "Q7".repeat(length).slice(0, length);
const PLANTED = [
  ...["sk-ant-", "sk_live_", "ghp_", "github_pat_", "xoxb-", "Bearer ", "Authorization: Basic "].map((
    start,
  ) => start + q(30)),
  ...[`AKIA${q(16)}`, `AIza${q(35)}`, `123456789:${q(35)}`, `eyJ${q(20)}.${q(300)}.${q(40)}`],
  ...[`postgres://ann:${q(12)}@db`, `DB_PASSWORD=${q(8)}`, `--token ${q(8)}`, `secret: '${q(4)} ${q(4)}'`],
  `{"apiKey": "${q(4)} ${q(4)}"}`,
  `-----BEGIN PRIVATE KEY-----\n${q(64)}\n${q(64)}\n-----END PRIVATE KEY-----`,
];
const surroundings = fc.string({
  unit: fc.oneof(fc.constantFrom(..."ab1 \n:=/-"), fc.string({ unit: "grapheme", maxLength: 1 })),
})
  .map((text) => text.replaceAll("Q", ""));
/** The forms in which programs print what they have read. */
const FORMS = [
  (text) => text,
  (text) => JSON.stringify({ output: text }),
  (text) => text.replace(/[\w-]+/g, "\x1b[1;32m$&\x1b[0m"),
  (text) => text.replaceAll("\n", "\r\n"),
];
const planted = fc.tuple(
  surroundings,
  fc.constantFrom(" ", "\n", "\t", "(", "="),
  fc.constantFrom(...PLANTED),
  surroundings,
  fc.constantFrom(...FORMS),
).map(([before, gap, secret, after, form]) => form(`${before} ${gap}${secret}\n${after}`));

Deno.test("no planted secret survives, whatever is around it and however it is printed", async () => {
  const findings = [
    String.raw`"one\nsk-${q(30)}"`,
    String.raw`"\u001b[32msk-${q(30)}"`,
    `?auth=Bearer%20eyJ${q(20)}.${q(20)}.${q(20)}`,
    String.raw`{\"password\": \"${q(4)} ${q(4)}\"}`,
    `\x1b[01;31m\x1b[KTOKEN\x1b[m\x1b[K=${q(8)}`,
  ];
  await fc.assert(
    fc.property(planted, fc.integer({ min: 1, max: 100 }), (text, limit) => {
      assert.doesNotMatch(maskSecrets(text) + maskedExcerpt(text, limit), SECRET);
    }),
    runs(1000, findings.map((text) => [text, 30])),
  );
});

Deno.test("no part of a secret shows while its reply is still arriving", async () => {
  await fc.assert(
    fc.property(planted, chunkings, (text, cut) => {
      const reply = new ReplyInProgress(readerFor("text"), (body) => ({ body }));
      for (const piece of cut(text)) {
        reply.push(piece);
        assert.doesNotMatch(maskSecrets(maskCutSecret(reply.partial())), SECRET);
      }
    }),
    runs(200, PLANTED.flatMap((text) => FORMS.map((form) => [form(text), (whole) => [...whole]]))),
  );
});

Deno.test("a secret that is cut short stays out of the journal, a draft and an error", async () => {
  await using machine = new Machine();
  const [cut, long] = [`Use AIza${q(30)}`, `${"-".repeat(265)} AIza${q(35)}`];
  machine.agents({
    slow: `printf '${cut}'; exec sleep 60`,
    odd: [`echo ' ${long}'`, { parser: "json:answer" }],
    feeder: ["true", { feed_command: `echo '{"error": "${long}"}'` }],
  });
  const [task] = (await machine.ok(["send", "slow", "Go"])).split(/\s/);
  await untilPartialReplySaved(machine);
  await machine.ok(["cancel", task]);
  assert.match(machine.lastText(), /Use \[redacted\]$/);
  assert.doesNotMatch(await machine.fails(6, ["odd", "Go"], /only this: -+ \[redacted/), SECRET);
  assert.doesNotMatch(await machine.fails(1, ["jobs"], /reported an error \(-+ \[redacted/), SECRET);
  assert.deepEqual(filesHolding(machine, q(10)).filter((path) => path.includes("hail.db")), []);

  const session = await startSession(machine);
  session.begin("Go");
  session.stream(cut);
  const follower = openWire(machine, machine.path(".hail/daemon.sock"));
  follower.send({ op: "live_follow", session: "shop/fix" });
  assert.equal(await until("a draft comes", () => follower.next("draft")), "Use [redacted]");
});
