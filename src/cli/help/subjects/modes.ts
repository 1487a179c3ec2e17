import type { HelpBlock, HelpRow } from "./blocks.ts";

const READ_ONLY_MEANS: readonly HelpRow[] = [
  [
    "claude",
    "Only Read, Grep and Glob. It gets CLAUDE.md files, rules and the slash command that you name, but runs no hook",
  ],
  ["codex", "Its read-only sandbox, with no plugins or apps. It needs Codex 0.144 or later"],
  ["gemini", "A policy that denies all but the reading tools"],
  ["opencode", "An agent of hail's that may only read, and not .env files"],
  ["copilot", "Only view, grep and glob, in the working and temporary folders"],
  ["pi", "Only the reading tools, and no extensions"],
  [
    "hermes",
    "Only its advice_toolsets (web,session_search,vision,hail). You may also name search, video, x_search, stt and clarify",
  ],
  ["goose", "Chat mode, with no extensions"],
  ["ollama", "It has no tools"],
  ["openclaw", "The agent that advice_agent_id names. Without that key, it is only told to change nothing"],
  ["command, acp", "The agent's advice_command. Without that key, it is only told"],
  ["agy", "It is only told"],
];

export function modesHelp(): HelpBlock[] {
  return [
    "The mode says whether an agent only advises, acts at once, or acts once you have approved. " +
    "Your own asks are actions, unless you choose another mode. When one agent asks another, the default is advice.",
    {
      lines: [
        'git diff | hail claude --mode advice "Review this"',
        'hail codex --mode plan "How should this be split up?"',
        'hail vps --mode execute "Post the announcement"',
      ],
    },
    {
      title: "Modes",
      rows: [
        ["advice", "It answers, and is kept from changing anything"],
        ["plan", "The same, and it is asked for a plan"],
        ["draft", "The same, and it is asked for a text"],
        [
          "action",
          "It acts at once. See: hail help permissions. Another agent needs a grant under [policy.act] to ask for this",
        ],
        ["execute", "It acts once you have approved that exact request, and may write in its folder"],
        ["request-approval", "Nothing runs. hail prepares an execute, and prints its id for hail approve"],
      ],
    },
    "A follow-up keeps its thread's mode. default_mode in an agent's table changes your default for that agent. " +
    "A read-only value changes other agents' default too.",
    {
      title: "How an agent is kept read-only",
      text:
        "In advice, plan and draft, hail tells the agent to change nothing, and most presets also take away the means. " +
        "hail list says which holds for each agent. In JSON, advice is enforced, instruction, " +
        "or unknown behind an SSH key that is pinned to a command of your own.",
      rows: READ_ONLY_MEANS,
    },
    "This holds whatever your own allow rules say, and the model cannot call your other MCP servers. " +
    "OpenCode, Copilot CLI and pi still start those servers, and Hermes from about 0.22 may offer them. " +
    "Your sign-in and model still apply, and but for Claude Code so do your hooks. " +
    "If the installed program lacks a switch that this needs, the call exits 6 and says so. " +
    "Only those --extra-args are taken that are known to leave it read-only, such as --effort.",
    {
      title: "In a project that you do not trust",
      text:
        "A read-only call does not run the hooks, extensions or MCP servers of its folder, with two exceptions. " +
        "Codex and Gemini CLI run the hooks of a project that you have marked as trusted in them, " +
        "and Copilot CLI also starts such a project's MCP servers. OpenCode cannot be kept from a project's plugins, " +
        "so hail exits 6 where the folder, or one above it other than your home, has any.",
    },
    {
      title: "The sandbox",
      text:
        "With sandbox = true in an agent's table, its read-only calls run under bubblewrap (Linux), and count as enforced. " +
        "It can read the working folder and its own program, and write only its own state. " +
        "The rest of your home is hidden, but for the paths in sandbox_readable and sandbox_writable. " +
        "It cannot consult other agents. Without a working bwrap, the call exits 6. " +
        "hermes, openclaw, ollama and pinned keys take no sandbox.",
    },
    {
      title: "Read-only is not private",
      text: "Without the sandbox, an agent can read what you can, and send it to its model. " +
        "In the sandbox, it still has your variables and the network. " +
        "hail cannot tell whether your advice_command or advice_agent_id is really read-only.",
    },
  ];
}
