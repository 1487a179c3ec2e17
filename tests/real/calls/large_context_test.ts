import assert from "node:assert/strict";
import { LINES, promptFiles } from "../../support/large_context.ts";
import { Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { setUpRealAgent } from "../../support/real_agents.ts";
import { startSshd } from "../../support/sshd.ts";
import { until } from "../../support/waiting.ts";

const LARGE = LINES.join("");

for (const place of ["locally", "over SSH"]) {
  Deno.test(`real Hermes reads all of a 200 KB context ${place}`, needs("hermes", "sshd"), async () => {
    await using machine = new Machine();
    const host = place === "locally" ? machine : (await startSshd(machine)).far;
    const model = setUpRealAgent(
      "hermes",
      host,
      ({ userText, toolResults: { length: pages } }) =>
        pages * 500 > LINES.length ? { text: "Read." } : {
          tool: "read_file",
          input: { path: /\S+prompt\.md/.exec(userText)![0], offset: 1 + pages * 500, limit: 500 },
        },
    );
    machine.configure({ agents: { h: { preset: "hermes", ...(host !== machine && { host: "box" }) } } });
    assert.equal(
      await machine.ok(["h", "Sum it up", "--context", machine.write("large.txt", LARGE)]),
      "Read.",
    );
    const seen = new Set(
      model.requests.flatMap(({ toolResults }) => toolResults.join().match(/row \d+ /g) ?? []),
    );
    assert.equal(seen.size, LINES.length);
    await until("the file is gone", () => promptFiles(host).length === 0);
  });
}
