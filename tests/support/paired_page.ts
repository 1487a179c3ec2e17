import { answer } from "../../src/decisions/answering.ts";
import { SYSTEM_CLOCK } from "../../src/runner/system_clock.ts";
import { Journal } from "../../src/store/journal.ts";
import { recordPageOpen } from "../../src/store/page_delivery.ts";
import { freePort } from "./free_port.ts";
import type { Machine } from "./machine.ts";

export const LINK = "https://laptop.example.ts.net/";
/** Leaves in the journal what pairing does, and returns what the page's server does with it. */
export function pair(machine: Machine, { url = LINK, clock = SYSTEM_CLOCK } = {}) {
  const journal = new Journal(machine.path(".hail"), clock);
  machine.defer(() => journal.close());
  journal.run(
    "INSERT INTO devices (id, name, secret_sha256, paired, seen) VALUES ('d1', 'Phone', 'x', 1, 1)",
  );
  const settings = { url, listen: "127.0.0.1", port: freePort() };
  journal.run("INSERT INTO meta (key, value) VALUES ('page', ?)", JSON.stringify(settings));
  return {
    open: (shown?: string[]) => recordPageOpen(journal, shown),
    tap: (id: string) => answer(journal, id, { choice: 0 }, { transport: "page", username: "Phone" }),
    revoke: () => journal.run("DELETE FROM devices"),
  };
}
