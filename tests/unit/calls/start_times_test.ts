import assert from "node:assert/strict";
import { parseStart } from "../../../src/calls/tasks/schedule.ts";
import { followClock } from "../../../src/store/clock.ts";
import { Journal } from "../../../src/store/journal.ts";
import { setSchedule } from "../../../src/store/queue.ts";
import { createTask } from "../../../src/store/tasks.ts";
import { FakeClock } from "../../support/fake_clock.ts";

const local = (day: number, hour: number, minute = 0) =>
  new Date(2027, 1, day, hour, minute).getTime() / 1000;
const NOW = local(10, 14, 30);

Deno.test("--at takes the next such time of day, a date and time, or a delay", () => {
  const starts = {
    "15:00": local(10, 15),
    "14:30": local(11, 14, 30),
    "3:05": local(11, 3, 5),
    "6am": local(11, 6),
    "12am": local(11, 0),
    "11:15 PM": local(10, 23, 15),
    "2027-02-12 03:00": local(12, 3),
    "2027-02-12T03:00:00+02:00": Date.UTC(2027, 1, 12, 1) / 1000,
    "1h30m": NOW + 5400,
  };
  for (const [text, notBefore] of Object.entries(starts)) {
    assert.deepEqual(parseStart(text, NOW), { notBefore, isDelay: text === "1h30m" }, text);
  }
  for (
    const text of ["", "9", "24:00", "3:60", "13pm", "2027-02-30 03:00", "2027-13-01 03:00", "-5m", "soon"]
  ) {
    assert.throws(() => parseStart(text, NOW), /is not a time to start at/, text);
  }
  assert.throws(() => parseStart("2027-02-09 03:00", NOW), /in the past/);
  assert.throws(() => parseStart("31d", NOW), /more than 30 days/);
});

Deno.test("setting the clock moves a delayed start along and leaves a time of day, and a reboot moves neither", () => {
  const [home, clock] = [Deno.makeTempDirSync(), new FakeClock(NOW)];
  const journal = new Journal(home, clock);
  try {
    for (const at of ["2h", "16:30"]) {
      const id = createTask(journal, [], { kind: "sent", caller: "user" });
      setSchedule(journal, id, parseStart(at, followClock(journal)));
    }
    const secondsLeft = () => {
      const now = followClock(journal);
      return journal.column<number>("SELECT not_before FROM tasks ORDER BY rowid").map((time) => time - now);
    };
    clock.step(3600);
    assert.deepEqual(secondsLeft(), [7200, 3600]);
    clock.reboot(600);
    const [delayed, timed] = secondsLeft();
    assert.deepEqual([delayed - timed, delayed <= 6600], [3600, true]);
  } finally {
    journal.close();
    Deno.removeSync(home, { recursive: true });
  }
});
