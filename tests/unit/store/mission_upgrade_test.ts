import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { verifyMissions } from "../../../src/missions/verify.ts";
import { Journal } from "../../../src/store/journal.ts";
import { activeMission, allContractRows, findMission } from "../../../src/store/missions/contracts.ts";
import { listLeases } from "../../../src/store/missions/leases.ts";
import { countRecords, listParkedItems } from "../../../src/store/missions/planner.ts";
import { fixture } from "../../support/machine.ts";

const MISSION = "M-20261226T075140-7c1a970f";
const CLOCK = { now: () => 2e9, uptime: () => 100, bootId: () => "boot" };

function upgraded(more: string) {
  const home = Deno.makeTempDirSync({ prefix: "hail-test-" });
  {
    using database = new DatabaseSync(`${home}/hail.db`);
    database.exec(`BEGIN; ${fixture("journals/format_7.sql")}; ${more}; COMMIT`);
  }
  const journal = new Journal(home, CLOCK);
  return Object.assign(journal, {
    [Symbol.dispose]() {
      journal.close();
      Deno.removeSync(home, { recursive: true });
    },
  });
}

Deno.test("the upgrade keeps a mission's rows in their order, and its hashes still hold", () => {
  using journal = upgraded(
    `INSERT INTO mission_leases VALUES ('S-0', '${MISSION}', 'revoked', '{"session_id":"S-0"}')`,
  );
  assert.equal(activeMission(journal)?.mission_id, MISSION);
  assert.deepEqual(verifyMissions(journal), { events: 6, contracts: 1, problems: [] });
  const leases = listLeases(journal, MISSION).map(({ session_id }) => session_id);
  assert.deepEqual(leases, ["S-20261226T075140-9c745aa0", "S-0"]);
  assert.equal(countRecords(journal, "note"), 1);
});

Deno.test("the upgrade keeps contracts, leases and parked items whose mission is missing", () => {
  using journal = upgraded(`
    INSERT INTO mission_contracts VALUES ('M-lost', 1, 'torn', NULL, '[]'), ('M-lost', 2, '{}', NULL, '[]');
    INSERT INTO mission_leases VALUES ('S-1', 'M-gone', 'revoked', '{"session_id":"S-1"}');
    INSERT INTO mission_parked_items VALUES ('P-1', 'M-never-imported', '{"parking_id":"P-1"}')`);
  assert.equal(allContractRows(journal).filter(({ mission }) => mission === "M-lost").length, 2);
  assert.deepEqual(listLeases(journal, "M-gone"), [{ session_id: "S-1" }]);
  assert.deepEqual(listParkedItems(journal, "M-never-imported"), [{ parking_id: "P-1" }]);
  assert.partialDeepStrictEqual(findMission(journal, "M-lost"), { status: "abandoned", current_version: 2 });
  assert.equal(activeMission(journal)?.mission_id, MISSION);
});

Deno.test("after the upgrade, no contract or lease can lose its mission", () => {
  using journal = upgraded("SELECT 1");
  for (
    const sql of [
      "DELETE FROM missions",
      "INSERT INTO mission_contracts VALUES ('M-none', 1, '{}', NULL, '[]')",
      "INSERT INTO mission_leases VALUES ('S-2', 'M-none', 'active', '{}')",
    ]
  ) assert.throws(() => journal.run(sql), /FOREIGN KEY/, sql);
});
