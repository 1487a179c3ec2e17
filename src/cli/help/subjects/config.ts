import { typedDuration } from "../../../base/text/times.ts";
import { type Config, LARGEST_CONTEXT_BYTES } from "../../../config/config.ts";
import { NAME_RULE, RESERVED_NAMES } from "../../../config/names.ts";
import { PROJECT_FILE } from "../../../config/project.ts";
import type { HelpBlock, HelpRow } from "./blocks.ts";

const AGENT_KEYS: readonly HelpRow[] = [
  [
    "preset",
    "The program: claude, codex, gemini, opencode, copilot, pi, hermes, openclaw, ollama, goose, agy, acp, command, or a preset of your own (command)",
  ],
  [
    "command",
    "For the presets command and acp: a sh command that reads the message on stdin, or speaks the Agent Client Protocol",
  ],
  ["bin", "The program's name or path, without flags (the preset's)"],
  ["model", "The model, for presets that take one (the program's own)"],
  ["host", "An SSH alias or user@host. local and localhost mean this machine (this machine)"],
  ["cwd", "The folder to run in (yours, or the home folder over SSH)"],
  ["path", "A list of folders to put in front of PATH on its machine"],
  ["timeout", "See: hail help timeouts"],
  ["permissions", "See: hail help permissions (inherit)"],
  ["default_mode", "The mode of a call that names none. See: hail help modes"],
  ["default_profile", "The profile of a call that names none"],
  ["extra_args", 'Arguments for its program in every call, such as ["--effort", "high"]'],
  ["description", "What hail list says of it (the preset's)"],
  ["skills", "A list of what it is good at, for --skill"],
  ["cost", "low, medium or high. --skill asks the cheapest (medium)"],
  ["max_calls_per_day", "A cap on asks in any 24 hours, yours included (none)"],
  ["max_cost_per_day", "The same in US dollars, if it reports its cost (none)"],
  ["max_chars", "The longest message, with header and history (none)"],
  [
    "parser",
    "How to read its output: text, json:KEY, or the name of a built-in preset other than command (the preset's)",
  ],
  ["footer", "A pattern for status lines. See below"],
  ["message_via", "stdin or argument, if the preset knows both (the preset's)"],
  ["ssh_reuse", "Share one SSH connection between calls. At the top of the file, it sets the default (true)"],
  ["forced_command", "The SSH key is pinned to one command, so only the message is sent (false)"],
  ["pinned_to", "The agent that such a key asks. hail pin writes it"],
  ["feed_command, hermes_home, mailbox", "Where hail jobs and hail inbox find its jobs and reports"],
  ["advice_command, advice_agent_id, advice_toolsets", "Its read-only variant. See: hail help modes"],
  [
    "sandbox, sandbox_readable, sandbox_writable",
    "Run its advice in a sandbox. See: hail help modes (false)",
  ],
];

const PROFILE_KEYS: readonly HelpRow[] = [
  ["description", "What hail profiles says of it"],
  ["model", "For all presets but command and acp"],
  ["provider", "For hermes, pi and goose"],
  ["max_turns", "For hermes, claude and goose"],
  [
    "source, skills, toolsets",
    "For hermes. A read-only mode keeps the toolsets that are among its advice_toolsets, or gets those if none is",
  ],
  ["timeout", "For all, and the only one that a pinned key takes"],
  ["require_approval_for", "[] lets an execute run without your approval. Any other list does nothing"],
];

function mebibytes(bytes: number): string {
  return `${bytes / 2 ** 20} MiB`;
}

function otherTables({ policy, tasks, context, mcpWaitSeconds }: Config): HelpRow[] {
  return [
    ["[timeouts]", "See: hail help timeouts"],
    [
      "[context]",
      `max_bytes for all files of a call, up to ${mebibytes(LARGEST_CONTEXT_BYTES)} (${
        mebibytes(context.maxBytes)
      }, shared with the message), and roots: the folders besides its own from which an MCP caller may send files`,
    ],
    [
      "[policy]",
      `What agents may ask of each other: max_hops (${policy.maxHops}), max_calls_per_thread (${policy.maxCallsPerThread}), rate_per_minute (${policy.ratePerMinute}), strict_advice (${policy.strictAdvice}), cli_access, talk and act`,
    ],
    [
      "[tasks]",
      `The queue: max_running (${tasks.maxRunning}), max_queued (${tasks.maxQueued}), and take_turns in one git work tree (${tasks.takeTurns})`,
    ],
    ["[worktree]", "The ignored files to copy into a new worktree, and a setup command"],
    ["[journal]", "retention_days, after which old messages go (never)"],
    ["[mcp]", `wait_seconds, after which a slow call returns a task id (${typedDuration(mcpWaitSeconds)})`],
    ["[live]", "Which of the agents in your terminals are shared"],
    ["[missions]", "How you confirm a mission's steps, and the time for its checks"],
    ["[human], [telegram], [discord], [ntfy]", "How questions reach you. hail human setup writes them"],
  ];
}

export function configHelp(defaults: Config): HelpBlock[] {
  return [
    "You need no config to begin. hail has a preset for each common agent, so hail claude works if claude is on your PATH. " +
    "The agents file is for more than that: your own names, other machines, and limits.",
    {
      lines: [
        "hail add reviewer --preset claude     add an agent",
        "hail add reviewer --set timeout=10m   change one of its keys",
        "hail doctor                           check them all, and get each fix",
      ],
    },
    "The file is ~/.config/hail/agents.toml, or the one that HAIL_CONFIG names. " +
    "Once it names an agent, only its agents can be asked, so the first hail add also writes down those on PATH. " +
    "You can edit it by hand, and hail's own edits keep your comments. Whoever can edit it can make hail run commands. " +
    "hail keeps its journal in ~/.hail, or in HAIL_HOME.",
    {
      lines: [
        "[agents.reviewer]",
        'preset = "claude"',
        "",
        "[agents.vps]",
        'preset = "hermes"',
        'host = "my-vps"',
        "max_calls_per_day = 50",
        "",
        "[agents.mine]",
        'command = "my-agent --stdin"',
        'parser = "json:answer"',
      ],
    },
    { title: "An agent's keys, with defaults in parentheses", rows: AGENT_KEYS },
    "Any other key fills the placeholder of that name in the preset, such as max_turns or agent_id. " +
    "So does one of these keys, if your own preset has such a placeholder.",
    {
      title: "Names",
      text: `A name is ${NAME_RULE}. These are taken: ${RESERVED_NAMES.join(", ")}. ` +
        "An agent that is named like any other command wins over that command.",
    },
    {
      title: "Profiles",
      text: "A table [profiles.NAME] is a set of options, which --profile NAME chooses. " +
        "A flag wins over the profile, and the profile over the agent's keys. An option that the agent cannot honour exits 2.",
      rows: PROFILE_KEYS,
    },
    { title: "Other tables", rows: otherTables(defaults) },
    {
      title: "A project's settings",
      text:
        `${PROJECT_FILE} in the folder where hail runs comes with whatever you cloned, so it can only narrow your settings. ` +
        "Anything but these stops every ask from that folder, with exit 3.",
      rows: [
        ["default_mode", "A read-only mode or request-approval. --mode still wins"],
        ["timeout, max_chars", "The lower of its value and yours counts, as for max_bytes under [context]"],
        [
          "[profiles.NAME]",
          "Used only when named. It cannot have the name of one of yours, a provider or a / in its model, skip approval, or raise your timeout or max_turns",
        ],
      ],
    },
    {
      title: "Status lines",
      text: "With footer = '^cost: ', up to five matching lines are taken off the end of a reply. " +
        "You see them on stderr, or as footer in JSON. Other agents and the journal do not. " +
        "The pattern is a Python regular expression of up to 300 characters, and must not match an empty line. " +
        "Lines over 500 characters are not tried. A reply that is only its footer counts as no answer.",
    },
    {
      title: "Mistakes",
      text: "The file is TOML of up to 1 MiB, in UTF-8 or in UTF-16 with a byte order mark. " +
        "An error names the line and the fix, and stops every ask with exit 3. An unknown key gets a warning, " +
        "but is an error where ignoring it could lift a guard, as under [policy]. " +
        "A mistake under [human] or a messenger stops only what reaches you.",
    },
  ];
}
