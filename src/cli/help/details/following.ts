import type { CommandDetails } from "./command_details.ts";

const RACE_WINNER = "A race's id stands for its winner, once the race has ended with just one.";
const OWN_ZONE = { "--tz": "this machine's" };

export const FOLLOWING_DETAILS: Readonly<Record<string, CommandDetails>> = {
  "tasks": { examples: ["hail tasks", "hail tasks -n 50 --everywhere"] },
  "status": { examples: ["hail status k-3f9a", "# A race's table, as it is now", "hail status r-5c1e"] },
  "wait": {
    defaults: { "--timeout": "no limit" },
    examples: [
      "hail wait k-3f9a",
      "# All that you have not collected, for up to an hour",
      "hail wait --timeout 1h",
    ],
    note: "It exits 0 only if every task has succeeded. A race has succeeded if one of its agents has won.",
  },
  "tail": { defaults: { "--timeout": "no limit" }, examples: ["hail tail k-3f9a"] },
  "cancel": { examples: ["hail cancel k-3f9a", "# Every agent of a race", "hail cancel r-5c1e"] },
  "diff": { examples: ["hail diff", "hail diff k-3f9a --stat"], note: RACE_WINNER },
  "apply": {
    examples: [
      "hail apply k-3f9a",
      "# After a conflict, to resolve it by hand",
      "hail apply k-3f9a --markers",
    ],
    note: RACE_WINNER,
  },
  "discard": {
    examples: ["hail discard k-3f9a"],
    note: "Once one racer's work is applied, the race's id stands for all the others.",
  },
  "recap": { examples: ["hail recap", "hail recap --since 3d --everywhere"] },
  "jobs": { defaults: OWN_ZONE, examples: ["hail jobs", "hail jobs vps --all"] },
  "inbox": {
    defaults: OWN_ZONE,
    examples: ["hail inbox", "hail inbox read vps 3f9a1c/2026-10-27_03-00-04.md", "hail inbox clear vps"],
  },
  "sessions": { examples: ["hail sessions", "hail sessions share shop/fix"] },
  "sessions share": { examples: ["# The one in this folder", "hail sessions share ."] },
  "sessions unshare": { examples: ["hail sessions unshare shop/fix"] },
  "attach": { examples: ["hail attach shop/fix -n 50"] },
  "tui": { examples: ["hail tui"] },
  "log": { examples: ["hail log -f", "hail log --grep deploy -n 5"] },
  "search": {
    defaults: { "--since": "all time" },
    examples: ["hail search flaky parser", "hail search migration --agent codex --since 7d"],
  },
  "threads": { examples: ["hail threads -n 30"] },
  "thread": { examples: ["hail thread t-7b2e --steps", "hail thread t-7b2e --markdown"] },
  "open": { examples: ["hail open t-7b2e", "hail open t-7b2e --agent codex"] },
  "usage": { defaults: { "--since": "all time" }, examples: ["hail usage --since 7d"] },
  "note": { examples: ['hail note t-7b2e "The staging server is down today"'] },
  "stop": { examples: ["hail stop t-7b2e", "hail stop live:shop/fix"] },
  "resume": { examples: ["hail resume t-7b2e"] },
  "prune": { examples: ["hail prune --days 90"] },
};
