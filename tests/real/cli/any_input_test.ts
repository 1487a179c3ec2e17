// Long: scripts/check starts this file early.

import assert from "node:assert/strict";
import * as fc from "fast-check";
import { maskCutSecret, maskSecrets } from "../../../src/base/text/mask_secrets.ts";
import { messages, PARSERS, readAll } from "../../support/any_text.ts";
import { runs } from "../../support/fuzzing.ts";
import { Machine, messageIn } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { startSshd } from "../../support/sshd.ts";

for (const isRemote of [false, true]) {
  Deno.test(
    `any message arrives byte for byte (${isRemote ? "over SSH" : "local"})`,
    isRemote ? needs("sshd") : {},
    async () => {
      await using machine = new Machine();
      const host = isRemote ? (await startSshd(machine)).far : machine;
      const where = { ...(isRemote && { host: "box" }) };
      const bin = host.script("agent", 'for last; do :; done; printf %s "$last" >"$HOME/got"; echo OK');
      machine.configure({
        agents: {
          stdin: { ...where, command: 'cat >"$HOME/got"; echo OK' },
          argument: { ...where, preset: "hermes", bin },
        },
        policy: { rate_per_minute: 10_000 },
      });
      const property = fc.asyncProperty(
        messages,
        fc.constantFrom("stdin", "argument"),
        fc.boolean(),
        async (message, agent, isPiped) => {
          await (isPiped ? machine.ok([agent], { stdin: message }) : machine.ok([agent, "--", message]));
          assert.equal(messageIn(host.read("got")), message);
        },
      );
      await fc.assert(property, runs(30));
    },
  );
}

Deno.test("no repeated pattern makes a reader, the cleaning or the masking crawl", async () => {
  // Not a speed goal: at this size linear work takes about a second at most, and quadratic work many minutes.
  const size = 500_000;
  const units = [
    ...[
      "{",
      '{"',
      '{"a":',
      '{"a":[',
      '{"answer"}',
      '{"type"\n',
      '{"a":"\\',
      "{ ",
      " ",
      "\n",
      "\r\n",
      "┊\r\n",
      "a",
    ],
    ...[
      "eyJ-",
      "eyJaaaaaaaa.",
      "sk-",
      "1",
      "12345678:",
      "token",
      'token="',
      "token='",
      "token= ",
      "Bearer ",
      "://a:",
      "://",
      'token=\\"',
      "\\neyJ",
      "%20eyJ",
      "[0m",
      "AKIA",
    ],
    ...[
      "-----BEGIN PRIVATE KEY-----",
      "-----BEGIN ",
      "\x1b",
      "\x1b[",
      "\x1b]",
      "\x1b[1;",
      "x\b",
      "x\x1b[99999D",
      "hit your ",
    ],
  ];
  const pairs = await fc.sample(fc.tuple(fc.constantFrom(...units), fc.constantFrom(...units)), runs(25));
  for (const unit of [...units, ...pairs.map((pair) => pair.join(""))]) {
    const text = unit.repeat(size / unit.length);
    const start = Deno.cpuUsage().user;
    maskSecrets(maskCutSecret(text));
    for (const parser of PARSERS) readAll(parser, text.match(/[^]{1,4096}/g));
    assert.ok(Deno.cpuUsage().user - start < 7.5e6, JSON.stringify(unit));
  }
});
