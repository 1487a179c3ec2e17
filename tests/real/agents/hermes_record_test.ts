import assert from "node:assert/strict";
import { dirname } from "node:path";
import { Machine } from "../../support/machine.ts";
import { locate, needs } from "../../support/programs.ts";

/** A call as Hermes' own store keeps it, if the conversation is compacted between two commands. */
const COMPACTING_CALL = `
import json, os, sys
from hermes_state import SessionDB
db, call = SessionDB(), str(os.getpid())
db.create_session("s1", "cli")
def add(role, content, **more):
    db.append_message("s1", role, content, **more)
def run(name):
    function = {"name": "terminal", "arguments": json.dumps({"command": "echo " + name})}
    add("assistant", "", tool_calls=[{"id": name + call, "type": "function", "function": function}])
    add("tool", json.dumps({"output": name}), tool_call_id=name + call, tool_name="terminal")
add("user", sys.argv[-1].removeprefix("--query="))
for name in ["one", "two"]:
    run(name)
kept = [{key: value for key, value in each.items() if key != "timestamp"} for each in db.get_messages_as_conversation("s1")]
db.archive_and_compact("s1", kept[:-4] + kept[-2:])
run("three")
add("assistant", "Done.", finish_reason="stop")
print("Done.")
print("session_id: s1", file=sys.stderr)
`;

Deno.test(
  "each of Hermes' steps is kept once, although it compacts its conversation",
  needs("hermes"),
  async () => {
    await using machine = new Machine();
    const python = `${dirname(Deno.realPathSync(locate("hermes")!))}/python`;
    const program = machine.write("call.py", COMPACTING_CALL);
    machine.fake(`exec '${python}' '${program}' "$@"`, { preset: "hermes" });
    for (const _ of [1, 2]) assert.equal(await machine.ok(["fake", "Go on", "--thread=t1"]), "Done.");
    assert.deepEqual(
      machine.query("SELECT group_concat(text) AS outputs FROM events WHERE kind = 'tool_end' GROUP BY call"),
      [{ outputs: "one,two,three" }, { outputs: "one,two,three" }],
    );
  },
);
