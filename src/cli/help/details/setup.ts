import type { CommandDetails } from "./command_details.ts";

const USUAL_TOOLS = { "--tools": "the set named default" };

export const SETUP_DETAILS: Readonly<Record<string, CommandDetails>> = {
  "telegram": { examples: ["hail telegram test"] },
  "daemon": {
    examples: [
      "hail daemon status",
      "# Keep it running, also after a reboot",
      "hail daemon install",
      "# After an upgrade",
      "hail daemon restart",
    ],
  },
  "pair": { examples: ["hail pair --url https://laptop.tail1234.ts.net"] },
  "devices": { examples: ["hail devices", "hail devices revoke d-3f9c01d2"] },
  "demo": { examples: ["hail demo"] },
  "init": { examples: ["hail init --yes"] },
  "add": {
    defaults: { "--host": "this machine", "--cwd": "where you ask from, or over SSH the home folder" },
    examples: [
      "hail add reviewer --preset claude --set default_mode=advice",
      "# On another machine. The quotes keep ~ for that machine",
      "hail add vps --preset codex --host my-vps --cwd '~/shop'",
      "# Change it later",
      "hail add vps --set timeout=8h --set skills=ops,cron",
    ],
    note: "For every key, see: hail help config",
  },
  "remove": { examples: ["hail remove reviewer"] },
  "list": { examples: ["hail list"] },
  "doctor": { examples: ["hail doctor", "hail doctor vps --probe"], note: "It exits 1 if a check fails." },
  "completions": { examples: ["hail completions zsh"] },
  "import": { examples: ["hail import herdr-hitl --dry-run"] },
  "install": { examples: ["hail install claude-code", "hail install all --dry-run"] },
  "uninstall": { examples: ["hail uninstall claude-code"] },
  "mcp": { defaults: USUAL_TOOLS, examples: ["hail mcp --as cursor", "hail mcp --tools ask,human"] },
  "serve": { defaults: USUAL_TOOLS, examples: ["hail serve --as laptop"] },
  "deploy": { examples: ["hail deploy my-vps", "hail deploy my-vps --prefix '~/tools'"] },
  "pin": {
    examples: ["# See what it would install, and then install it", "hail pin vps", "hail pin vps --apply"],
  },
};
