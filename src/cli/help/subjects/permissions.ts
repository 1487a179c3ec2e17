import type { HelpBlock } from "./blocks.ts";

export function permissionsHelp(): HelpBlock[] {
  return [
    "Permissions say what an agent may do when it acts. By default, its own settings decide. " +
    "With their stock settings, Claude Code, Codex and Gemini CLI do not write without a yes. " +
    "At a terminal, hail passes the prompts of Claude Code, Codex and ACP agents on to you. " +
    'In a task or a script nobody is asked, so the call ends as "blocked", with exit 4. To let it work, give it a level:',
    {
      lines: [
        'hail claude --permissions edit "Fix the typo in README.md"',
        'hail send codex --permissions full "Run the tests, and fix what fails"',
        "hail add claude --set permissions=edit   for all its calls",
      ],
    },
    {
      title: "Levels",
      rows: [
        ["inherit", "Whatever its own settings allow. This is the default"],
        [
          "edit",
          "It may write in its working folder. An execute gets at least this, and so does your call with --worktree unless a level is chosen",
        ],
        ["ask", "Its prompts reach you wherever you are, also from a task. For claude, codex and acp"],
        ["full", "It may write anywhere and run any command"],
      ],
    },
    "--permissions wins over the agent's key. Both count only in the modes action and execute: " +
    "a read-only mode stays read-only. See: hail help modes",
    {
      title: "What edit means",
      rows: [
        [
          "claude",
          "acceptEdits: its file tools, and commands such as touch. Running tests takes an allow rule of yours, a yes, or full",
        ],
        ["codex", "Its workspace-write sandbox, which also opens /tmp"],
        ["gemini", "auto_edit: its file tools, but no shell"],
        ["copilot", "--allow-tool=write: its file tools, but no command that writes"],
        ["acp", "hail allows an edit whose paths all lie in the folder. Over SSH, links are not resolved"],
        ["others", "Nothing. hermes and opencode write without being allowed to"],
      ],
    },
    {
      title: "What full means",
      rows: [
        [
          "claude",
          "bypassPermissions. Claude Code refuses that to root, who gets the shell, file and web tools by name",
        ],
        ["codex", "No sandbox and no approvals"],
        ["gemini", "--approval-mode yolo"],
        ["copilot", "--allow-all"],
        ["acp", "hail allows every request"],
        ["hermes", "--yolo"],
        ["opencode", "--auto"],
        ["others", "Nothing"],
      ],
    },
    "An execute keeps what your own settings give beyond edit: bypassPermissions in Claude Code's user settings, " +
    "or danger-full-access at the top of Codex's.",
    {
      title: "Prompts",
      text: "Under ask, you see all of the tool's input. A yes allows that one use, and saves no rule. " +
        "A no or silence denies it, and the agent carries on. The call's time limit stands still meanwhile. " +
        "What the agent's own settings allow raises no prompt.",
    },
    {
      title: "Who may choose",
      text: "Only you can give --permissions full or --yolo, and full does not skip an approval. " +
        "Another agent can choose a level only for an execute, where you see it first.",
    },
    {
      title: "What hail cannot see",
      text:
        "hail reports only the denials that the program shows. Gemini CLI shows none for a tool that the model never tries. " +
        "For Codex's sandbox, hail goes by a failed command's output, such as \"Read-only file system\".",
    },
  ];
}
