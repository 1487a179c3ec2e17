import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { encode } from "../../../src/base/text/encoding.ts";
import { Machine } from "../../support/machine.ts";
import { startMissions } from "../../support/missions.ts";
import { codeFor, refused, STEP_FILE } from "../../support/owner.ts";

const FOLDER = "shop/Projek-Managment";
const PROPOSAL = `${FOLDER}/NEXT_STEP.proposed.md`;
const ACK = { owner_ack: true, reason: "agreed" };

function openShop(machine: Machine, env: Record<string, string> = { HAI_OWNER_GATE: "ack_legacy" }) {
  machine.write("shop/README.md", "");
  const hai = startMissions(machine, env);
  return (name: string, input = {}) => hai(name, { project_path: "~/shop", ...input });
}

Deno.test("a proposal becomes the next step only when accepted, and no earlier step is lost", async () => {
  await using machine = new Machine();
  const shop = openShop(machine);
  const path = machine.path(STEP_FILE);
  const none = { ok: true, exists: false, content: null, source: "none", path };
  refused(await shop("accept_next_step", ACK), {}, "no_proposal");
  refused(await shop("propose_next_step", { content: " \n" }), {}, "invalid_args");
  assert.ok(!machine.has(FOLDER));
  const proposed = await shop("propose_next_step", { content: "\n Step 0\r\nin two lines \n" });
  assert.deepEqual([proposed.path, proposed.canonical], [machine.path(PROPOSAL), false]);
  assert.deepEqual(await shop("get_next_step"), none);

  assert.equal((await shop("accept_next_step", { ...ACK, content: " " })).canonical, true);
  const { content, source } = await shop("get_next_step");
  assert.match(content, /^Step 0\nin two lines\n\n---\n_Accepted via hail_\n- at: \S+[+-]\d{4}\n/);
  assert.deepEqual([source, machine.has(PROPOSAL)], ["canonical", false]);

  await Promise.all([1, 2, 3].map((n) => shop("accept_next_step", { ...ACK, content: `Step ${n}` })));
  const files = (pattern: string) =>
    globSync(pattern, { cwd: machine.home }).map((file) => machine.read(file));
  const steps = [...files(`${FOLDER}/history/NEXT_STEP_*_prev.md`), machine.read(STEP_FILE)];
  assert.deepEqual(steps.map((text) => text.slice(0, 6)).sort(), ["Step 0", "Step 1", "Step 2", "Step 3"]);
  assert.deepEqual(
    files(`${FOLDER}/history/accept_*.json`).map((text) => JSON.parse(text).reason),
    Array(4).fill("agreed"),
  );
});

Deno.test("what is accepted is what the owner saw, without a later proposal or the caller's reason", async () => {
  await using machine = new Machine();
  const shop = openShop(machine, {});
  await shop("propose_next_step", { content: "Harmless" });
  const owner_code = codeFor(machine, await shop("accept_next_step"));
  await shop("propose_next_step", { content: "Harmful" });
  refused(await shop("accept_next_step", { owner_code }), { detail: "no_pending_challenge" });
  await shop("propose_next_step", { content: "Harmless" });
  assert.equal((await shop("accept_next_step", { owner_code, reason: "Also deploy" })).reason, "Also deploy");
  assert.match(
    machine.read(STEP_FILE),
    /^Harmless\n\n---\n.*\n.*\n- reason: owner code accepted \(C-\S+\)\n- gate: nonce\n$/,
  );
});

Deno.test("artifacts are cut by characters, and read the same however they were saved", async () => {
  await using machine = new Machine();
  const shop = openShop(machine);
  const text = "<!-- proposed by hai-mcp at noon -->\r\n\r\nGrüße für später\r\nan alle\r\n";
  for (const label of ["utf-8", "utf-16le", "utf-16be"] as const) {
    machine.write(PROPOSAL, encode(text, { label, hasBom: true }));
    const { artifacts } = await shop("read_artifacts");
    assert.equal(artifacts["NEXT_STEP.proposed.md"].content, text.replaceAll("\r", ""));
    await shop("accept_next_step", ACK);
    assert.match(machine.read(STEP_FILE), /^Grüße für später\nan alle\n\n---/);
  }
  machine.write(STEP_FILE, Uint8Array.from("café", (character) => character.charCodeAt(0)));
  assert.equal((await shop("get_next_step")).content, "caf\ufffd");
  const path = machine.write(`${FOLDER}/INTENT.md`, "é😀".repeat(15_000));
  machine.write(`${FOLDER}/OTHER.md`, "unknown");
  for (const [max_chars, pairs] of [[1, 250], [undefined, 2000], [99_999, 10_000]]) {
    const { artifacts, present } = await shop("read_artifacts", { max_chars });
    assert.deepEqual(artifacts["INTENT.md"], {
      path,
      chars: 30_000,
      truncated: true,
      content: "é😀".repeat(pairs!),
    });
    assert.deepEqual(present, ["INTENT.md", "NEXT_STEP.md"]);
  }
  for (const max_chars of [0, "5", 1.5, true]) {
    refused(await shop("read_artifacts", { max_chars }), {}, "invalid_args");
  }
});

Deno.test("no link leads a read or a write out of the artifact folder", async () => {
  await using machine = new Machine();
  const shop = openShop(machine);
  const outside = machine.write("outside/NEXT_STEP.md", "private");
  const link = (target: string, at: string) => Deno.symlinkSync(target, machine.path(at));
  const leaves = async (name: string, input = {}) =>
    refused(await shop(name, input), {}, "path_outside_root");
  const tools = Object.entries({
    get_next_step: {},
    read_artifacts: {},
    propose_next_step: { content: "x" },
    accept_next_step: { ...ACK, content: "x" },
  });
  for (const [name, input] of tools) {
    refused(await shop(name, { ...input, project_path: "nowhere" }), {}, "missing_project");
    refused(await shop(name, { ...input, project_path: " " }), {}, "invalid_args");
  }
  for (const target of ["../outside", "../not-there-yet", "Projek-Managment"]) {
    link(target, FOLDER);
    for (const [name, input] of tools) await leaves(name, input);
    Deno.removeSync(machine.path(FOLDER));
  }

  Deno.mkdirSync(machine.path(FOLDER));
  for (const at of [STEP_FILE, PROPOSAL]) link(outside, at);
  assert.deepEqual((await shop("read_artifacts")).present, []);
  await leaves("get_next_step");
  await leaves("accept_next_step", ACK);
  link("../../outside", `${FOLDER}/history`);
  await leaves("accept_next_step", { ...ACK, content: "x" });
  Deno.removeSync(machine.path(`${FOLDER}/history`));
  await shop("propose_next_step", { content: "Accepted" });
  await shop("accept_next_step", ACK);
  assert.deepEqual([globSync("*", { cwd: machine.path("outside") }), machine.read(outside)], [[
    "NEXT_STEP.md",
  ], "private"]);
  assert.deepEqual(globSync(`${FOLDER}/history/*_prev.md`, { cwd: machine.home }), []);

  link("NEXT_STEP.md", PROPOSAL);
  await shop("propose_next_step", { content: "Round the gate" });
  assert.match(machine.read(STEP_FILE), /^Accepted/);
});

Deno.test("a FIFO is passed over, and a huge file is cut short or refused", async () => {
  await using machine = new Machine();
  const shop = openShop(machine);
  Deno.mkdirSync(machine.path(FOLDER));
  await machine.spawn("mkfifo", [STEP_FILE, PROPOSAL]).done;
  assert.deepEqual([(await shop("read_artifacts")).present, (await shop("get_next_step")).exists], [
    [],
    false,
  ]);
  refused(await shop("accept_next_step", ACK), {}, "no_proposal");
  await shop("propose_next_step", { content: "Real" });
  await shop("accept_next_step", ACK);
  assert.match(machine.read(STEP_FILE), /^Real/);

  for (const file of [STEP_FILE, PROPOSAL]) {
    Deno.truncateSync(machine.write(file, "a".repeat(2 ** 20)), 2 ** 33);
  }
  const { content, truncated } = await shop("get_next_step");
  assert.deepEqual([content.length, truncated], [2 ** 20, true]);
  assert.equal((await shop("read_artifacts")).artifacts["NEXT_STEP.md"].truncated, true);
  assert.match(refused(await shop("accept_next_step", ACK), {}, "invalid_args").message, /512 KiB/);
});
