import assert from "node:assert/strict";
import { maskSecrets } from "../src/text/mask_secrets.ts";

const run = (length: number) => "A1b2".repeat(length).slice(0, length);

Deno.test("keys, tokens and passwords are masked, and the text around them stays", () => {
  const cases = [
    [`use sk-ant-${run(30)} now`, "use [redacted] now"],
    [`ghp_${run(36)} github_pat_${run(40)}`, "[redacted] [redacted]"],
    [`xoxb-${run(20)} AKIA${"A1".repeat(8)} AIza${run(35)}`, "[redacted] [redacted] [redacted]"],
    [`/bot123456789:${run(35)}/getMe`, "/bot[redacted]/getMe"],
    [`Authorization: Bearer ${run(20)}`, "Authorization: [redacted]"],
    [`Authorization: Basic ${run(20)}`, "Authorization: Basic [redacted]"],
    [`eyJ${run(10)}.${run(10)}.${run(10)} end`, "[redacted] end"],
    ["a\n-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----\nb", "a\n[redacted]\nb"],
    ["a -----BEGIN PRIVATE KEY-----\nnever closed", "a [redacted]"],
    [
      "DB_PASSWORD=hunter2 GITHUB_TOKEN=x client_secret: y",
      "DB_PASSWORD=[redacted] GITHUB_TOKEN=[redacted] client_secret: [redacted]",
    ],
    ['{"apiKey": "two \\" words", "n": 1}', '{"apiKey": [redacted], "n": 1}'],
    ["AWS_SECRET_ACCESS_KEY = 'a b' ok", "AWS_SECRET_ACCESS_KEY = [redacted] ok"],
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
  ];
  for (const text of texts) assert.equal(maskSecrets(text), text);
});
