import assert from "node:assert/strict";
import {
  type DaemonMessage,
  type DaemonRequest,
  readDaemonMessage,
  readDaemonRequest,
} from "../../../src/ipc/protocol.ts";

const overTheWire = (message: object) => JSON.parse(JSON.stringify(message));

Deno.test("each request and message is read as it was sent", () => {
  const requests: DaemonRequest[] = [
    { op: "stop" },
    { op: "watch", question: "0123456789ab" },
    {
      op: "live_ask",
      session: "s",
      text: "Hi",
      after: 0,
      call: 7,
      isPersons: true,
      waitsForIdle: true,
      request: "0123456789abcdef",
    },
  ];
  assert.deepEqual(requests.map(overTheWire).map(readDaemonRequest), requests);
  const messages: DaemonMessage[] = [
    { event: "changed", listenerProblems: ["down"] },
    { after: 0 },
    { reply: "", problem: "It was stopped." },
    { error: "No", kind: "temporary", isProven: true },
  ];
  assert.deepEqual(messages.map(overTheWire).map(readDaemonMessage), messages);
});

Deno.test("what is malformed is ignored, and never proves that a prompt was not taken", () => {
  const requests = [{}, { op: "watch", question: 1 }, { op: "live_ask", session: "s" }, {
    op: "x",
    session: "s",
  }];
  assert.deepEqual(requests.filter(readDaemonRequest), []);
  assert.deepEqual([{}, { status: 1 }, { after: "1" }, { reply: null }].filter(readDaemonMessage), []);
  assert.deepEqual(readDaemonMessage({ error: "No", kind: "new", isProven: "yes" }), {
    error: "No",
    kind: "other",
    isProven: false,
  });
});
