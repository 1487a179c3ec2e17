import { typedDuration } from "../../../base/text/times.ts";
import { DEFAULT_TIMEOUTS } from "../../../config/config.ts";
import type { CommandDetails } from "./command_details.ts";

const TIMEOUT = `the agent's, or ${typedDuration(DEFAULT_TIMEOUTS.action)} to act and ${
  typedDuration(DEFAULT_TIMEOUTS.advice)
} to advise`;

const CALL_DEFAULTS = {
  "--cwd": "the agent's, or this folder, or over SSH the home folder",
  "--model": "the agent's, or its program's",
  "--permissions": "the agent's, or inherit",
  "--thread": "a new one",
  "--timeout": TIMEOUT,
};

const TOPICS = "More: hail help modes, hail help permissions, hail help timeouts";

export const ASKING_DETAILS: Readonly<Record<string, CommandDetails>> = {
  "ask": {
    defaults: CALL_DEFAULTS,
    examples: [
      'hail claude "Why does this test fail?"',
      "# Follow up, and let it edit files",
      'hail claude -c --permissions edit "Fix it"',
      "# Get a review that changes nothing",
      'git diff | hail codex --mode advice "Review this"',
      "# Send an image, and get JSON back",
      'hail claude --context shot.png --schema bugs.json "List the layout bugs"',
    ],
    note: "Exit codes: 0 answered, 1 another error, 2 wrong usage, 3 a mistake in the config, " +
      "4 the agent was blocked, cut off or failed its check, or answered with an error (its reply is still printed), " +
      "5 no such agent or thread, 6 it could not run, 7 refused, 75 a timeout or limit (retry later), 130 interrupted.\n\n" +
      TOPICS,
  },
  "send": {
    defaults: { ...CALL_DEFAULTS, "--at": "now" },
    examples: [
      "# Work on a copy of the project, and run the tests afterwards",
      'hail send claude --worktree --check "make test" "Fix the parser"',
      "# Race two agents",
      'hail send claude,codex --check "make test" "Fix the parser"',
      "# Work overnight, and sit out a usage limit",
      'hail send codex --at 01:00 --wait-for-limit --worktree "Add the tests"',
      "# Have another agent review a task's result",
      'hail send codex --after k-3f9a --mode advice "Review that"',
    ],
    note:
      "In a task nobody is there to say yes, so give --worktree or --permissions if the agent is to edit files.\n\n" +
      TOPICS,
  },
  "council": {
    defaults: {
      "--agents": "both, if you have just two",
      "--synth": "none",
      "--thread": "a new one",
      "--timeout": TIMEOUT,
    },
    examples: [
      'hail council --agents claude,codex "SQLite or Postgres for this?"',
      'git diff | hail council --agents codex,gemini --synth claude "Review this"',
    ],
  },
  "profiles": { examples: ["hail profiles"], note: "To write one, see: hail help config" },
  "steer": {
    examples: [
      'hail steer k-3f9a "Leave the tests folder alone"',
      'hail steer live:shop/fix --queue "Then update the changelog"',
    ],
  },
  "retry": {
    defaults: { "--agent": "the same", "--permissions": "as before", "--timeout": "as before" },
    examples: [
      "hail retry k-3f9a",
      "# It was blocked, so allow more",
      "hail retry k-3f9a --permissions full",
      "hail retry k-3f9a --agent codex",
    ],
  },
};
