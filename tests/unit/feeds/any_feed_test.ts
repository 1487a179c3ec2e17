import assert from "node:assert/strict";
import * as fc from "fast-check";
import { HailError } from "../../../src/base/errors.ts";
import { loadConfig } from "../../../src/config/config.ts";
import { environmentOf } from "../../../src/config/environment.ts";
import { commandFeed } from "../../../src/feeds/command_feed.ts";
import { hermesFeed } from "../../../src/feeds/hermes/feed.ts";
import { clockIn, itemFields, itemLines, jobFields, jobLines } from "../../../src/feeds/lines.ts";
import { openClawFeed } from "../../../src/feeds/openclaw/feed.ts";
import { Runner } from "../../../src/runner/runner.ts";
import { SYSTEM_CLOCK } from "../../../src/runner/system_clock.ts";
import { hermesReport, OUTPUT } from "../../support/feeds.ts";
import { assertNoFault, damaged, nested, noise, reshapedJson, runs } from "../../support/fuzzing.ts";
import { fixture, Machine } from "../../support/machine.ts";

const TIME = "2026-11-02T03:00:00+01:00";
const JOB = {
  id: "abc123",
  name: "Backups",
  state: "scheduled",
  enabled: true,
  schedule: { display: "daily" },
};
const ITEM = {
  id: "r",
  created: TIME,
  preview: "Hi",
  job: "j",
  job_name: "J",
  size: 2,
  failed: true,
  more: {},
};

function textsLike(sample: unknown) {
  return fc.oneof(
    { weight: 8, arbitrary: reshapedJson(sample) },
    damaged(JSON.stringify(sample)),
    noise,
    fc.constant(nested(100_000)),
  );
}

const SOURCES = {
  "a feed_command": {
    agent: { command: "true" },
    open: (reading) => commandFeed(reading, 'request=${HAIL_FEED_ARGS#??}; cat "$HOME/${request%%\\"*}"'),
    files: {
      jobs: textsLike([{ ...JOB, next_run: TIME, last_run: 1793588400, last_status: "ok" }]),
      inbox: textsLike([ITEM]),
      read: fc.oneof(textsLike({ text: "Hi" }), textsLike({ error: { message: "No" } })),
    },
  },
  Hermes: {
    agent: { preset: "hermes" },
    open: hermesFeed,
    files: {
      ".hermes/cron/jobs.json": textsLike({
        jobs: [{ ...JOB, prompt: "Check the backups", next_run_at: TIME }],
      }),
      [`${OUTPUT}/abc123/a.md`]: fc.oneof(damaged(hermesReport("All well")), fc.uint8Array()),
    },
  },
  OpenClaw: {
    agent: { preset: "openclaw" },
    open: openClawFeed,
    files: {
      cron: textsLike(JSON.parse(fixture("openclaw/cron_list.stdout"))),
      gateway: textsLike(JSON.parse(fixture("openclaw/cron_runs.stdout"))),
    },
  },
};

/** A feed may refuse what it is given, but only in its own words. */
function refusal(error: unknown) {
  if (!(error instanceof HailError)) throw error;
  assertNoFault(error.message);
}

for (const [source, { agent, open, files }] of Object.entries(SOURCES)) {
  Deno.test(`whatever ${source} gives is shown as clean lines, or refused with a reason`, async () => {
    await using machine = new Machine();
    machine.configure({ agents: { bot: agent } });
    machine.script("openclaw", 'cat "$HOME/$1"');
    const environment = environmentOf(machine.env, machine.home, SYSTEM_CLOCK);
    const [config, runner] = [await loadConfig(environment), new Runner(environment)];
    machine.defer(() => runner.close());
    const services = { config, runner, warn: assertNoFault };
    const feed = open({ agent: config.agents.get("bot"), services, signal: new AbortController().signal });
    const clock = clockIn("Europe/Paris");
    let shownCount = 0;

    await fc.assert(
      fc.asyncProperty(fc.record(files), async (contents) => {
        for (const [path, content] of Object.entries(contents)) machine.write(path, content);
        const jobs = (await feed.jobs(true).catch(refusal) ?? []).map((job) => ({ ...job, agent: "bot" }));
        const inbox = await feed.inbox({ ids: new Map() }, "all").catch(refusal);
        const items = (inbox?.items ?? []).map((item) => ({ ...item, agent: "bot", seen: false }));
        const lines = [
          ...jobs.map((job) => jobLines(job, clock)),
          ...items.map((item) => itemLines(item, clock)),
        ];
        assert.doesNotMatch(lines.join(), /[^\P{Cc}\n]|undefined|NaN|Infinity/u);
        assertNoFault(lines.join() + JSON.stringify([jobs.map(jobFields), items.map(itemFields)]));
        const report = await feed.read(items[0]?.id ?? "r").catch(refusal);
        assert.equal(typeof (report?.text ?? ""), "string");
        assert.equal({}.polluted, undefined);
        shownCount += Math.min(jobs.length, items.length);
      }),
      runs(30),
    );
    assert.ok(shownCount > 0);
  });
}
