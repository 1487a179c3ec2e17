import { typedDuration } from "../../../base/text/times.ts";
import type { Config } from "../../../config/config.ts";
import { APPROVAL_SECONDS, QUESTION_SECONDS } from "../../../config/human.ts";
import { MODES } from "../../../config/modes.ts";
import { PROJECT_FILE } from "../../../config/project.ts";
import type { HelpBlock } from "./blocks.ts";

export function timeoutsHelp({ timeouts, mcpWaitSeconds, missions }: Config): HelpBlock[] {
  return [
    "Every call has a time limit, so that nothing hangs. Write a length of time as 90, 90s, 1h30m, 1d or 2w. A bare number is seconds.",
    {
      lines: [
        'hail claude --timeout 10m "Why does this test fail?"',
        "hail add claude --set timeout=8h   for all its calls",
      ],
    },
    {
      title: "A call's limit is the first of these that is set",
      rows: [
        ["--timeout", "On the command line. A follow-up keeps its thread's"],
        ["timeout", "In the profile, and then in the agent's table"],
        ["[timeouts]", "For the call's mode, in the agents file. These are the defaults:"],
      ],
    },
    { lines: ["[timeouts]", ...MODES.map((mode) => `${mode} = "${typedDuration(timeouts[mode])}"`)] },
    `A timeout in a project's ${PROJECT_FILE} can lower the limit, but --timeout still wins.`,
    {
      title: "What counts",
      text: "A task's time begins when its agent starts, and not while it is queued. " +
        "The clock stands still while the agent, or one that it has asked, waits for your answer or approval, also on another machine. " +
        "A --check and a worktree's setup each get as long again.",
    },
    {
      title: "When the time is up",
      text:
        "hail ends the agent and all that it has started, and exits 75. Where it cannot stop the work, as behind a pinned key or a dead connection, it says so. " +
        "A timeout does not mean that nothing happened: files may have changed, and hail thread has what the agent had said. " +
        "To carry on, ask again with --thread, or use hail retry for a task.",
    },
    {
      title: "Other waits",
      rows: [
        ["hail wait, hail tail", "No limit. With --timeout they exit 75, and the task goes on"],
        [
          "A question to you",
          `${typedDuration(QUESTION_SECONDS)}, or timeout under [human]. 0 waits for ever`,
        ],
        [
          "An approval or prompt",
          `${typedDuration(APPROVAL_SECONDS)}, or approval_timeout under [human]. Silence is a no`,
        ],
        [
          "An MCP call",
          `${
            typedDuration(mcpWaitSeconds)
          }, or wait_seconds under [mcp]. It then returns a task id, and the work goes on`,
        ],
        ["A mission's check", `${typedDuration(missions.checkSeconds)}, or check_timeout under [missions]`],
        [
          "A silent pipe on stdin",
          "10s where there is no terminal, and then exit 2. Add --context - to wait, or </dev/null to go without",
        ],
      ],
    },
  ];
}
