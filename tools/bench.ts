// Measures dist/hail against its speed goals. Each ratio compares two things timed in the same run.

import { flood, journal, local, ssh } from "./bench/asking.ts";
import { changes } from "./bench/changes.ts";
import { council, mcp, reading } from "./bench/consulting.ts";
import { firstScreen } from "./bench/first_screen.ts";
import { claude, live } from "./bench/live.ts";
import { longSession } from "./bench/long_session.ts";
import type { Goal } from "./bench/measure.ts";
import { acpx } from "./bench/peers.ts";
import { idle, mirror, tap } from "./bench/questions.ts";
import { queue } from "./bench/queue.ts";
import { search } from "./bench/search.ts";
import { soak } from "./bench/soak.ts";
import { tui } from "./bench/tui.ts";
import { agents, steps, tail } from "./bench/watching.ts";

const GOALS: Record<string, Goal> = {
  local,
  ssh,
  changes,
  journal,
  flood,
  agents,
  tail,
  steps,
  mcp,
  council,
  reading,
  tap,
  mirror,
  idle,
  queue,
  live,
  session: longSession,
  claude,
  tui,
  home: firstScreen,
  search,
  soak,
  acpx,
};

const unknown = Deno.args.find((name) => !Object.hasOwn(GOALS, name));
if (unknown) {
  console.error(`There is no goal "${unknown}". Choose from: ${Object.keys(GOALS).join(", ")}`);
  Deno.exit(2);
}
for (const [name, goal] of Object.entries(GOALS)) {
  // These take minutes, so they run only by name.
  if (Deno.args.length > 0 ? !Deno.args.includes(name) : goal === soak || goal === search) continue;
  for (const { work, detail, value, limit, unit } of await goal()) {
    const figure = `${value.toFixed(unit === "×" || unit === "%" ? 2 : 0)}${unit} (at most ${limit}${unit})`;
    console.log(`${value <= limit ? "ok  " : "MISS"} ${work.padEnd(48)} ${figure.padEnd(24)} ${detail}`);
    if (value > limit) Deno.exitCode = 1;
  }
}
