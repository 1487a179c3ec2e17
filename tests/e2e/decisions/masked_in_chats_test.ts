import assert from "node:assert/strict";
import { visibleQuotation } from "../../../src/base/text/quoting.ts";
import { approvalDraft } from "../../../src/decisions/approvals/approval_question.ts";
import { maskContent } from "../../../src/decisions/masked_content.ts";
import { RECORDER, startPhone } from "../../support/delegating.ts";
import { Machine } from "../../support/machine.ts";
import { declinesMaskedRequest, ENV_FILE } from "../../support/masked_requests.ts";

Deno.test("Telegram gets an approval masked and marked, and nothing of its context stays", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.fake(RECORDER, {}, tables);
  await declinesMaskedRequest(machine, machine, telegram);
});

Deno.test("a permission prompt's JSON and an owner gate's quotation are masked, wherever the message is cut", () => {
  for (let padding = 1300; padding < 1520; padding += 7) {
    const file = `${"x".repeat(padding)}\n${ENV_FILE}`;
    for (const text of [file, JSON.stringify({ content: file }, null, 2)].map(visibleQuotation)) {
      const draft = approvalDraft({ title: "Allow?", text, yes: "Allow", asker: "claude" }, {});
      const { body, uploads: [{ bytes }] } = maskContent({ ...draft, body: draft.maskedBody });
      const whole = new TextDecoder().decode(bytes);
      assert.doesNotMatch(body + whole, /ghp_a|MIIE/);
      assert.match(whole, /LAST=line/);
    }
  }
});
