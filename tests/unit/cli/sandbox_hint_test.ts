import assert from "node:assert/strict";
import { asHailError, HailError, messageOf } from "../../../src/base/errors.ts";
import { withSandboxHint } from "../../../src/cli/sandbox_hint.ts";
import { journalError } from "../../../src/store/faults.ts";

const SANDBOX = { CODEX_SANDBOX_NETWORK_DISABLED: "1" };

Deno.test("in Codex's sandbox, hail's own advice on a folder gives way, and quoted words do not", () => {
  const system = new Error("Read-only file system (os error 30): writefile '/h/.hail/draft'");
  const sqlite = journalError("/h/.hail/hail.db", new Error("attempt to write a readonly database"));
  const wrapped = new HailError("other", `cannot save it: ${messageOf(system)}`, { cause: system });
  for (const error of [asHailError(system), sqlite, wrapped]) {
    assert.match(withSandboxHint(error, {}), /Make \w+ folder writable/);
    assert.match(
      withSandboxHint(error, SANDBOX),
      /(\.hail|database)\. Codex's sandbox .* hail install codex$/,
    );
  }
  const quoted = new HailError("agent_error", "far failed: Read-only file system. Make that folder writable");
  const rights = asHailError(new Error("Permission denied (os error 13): mkdir '/h/.hail/locks'"));
  for (const error of [quoted, rights]) assert.equal(withSandboxHint(error, SANDBOX), error.message);
});
