// What each command keeps of the permissions that hail is built with. After a change, run: deno task docs

import type { Admission } from "../calls/admit.ts";

export interface Needs {
  /** Starting a process, and also signalling one or asking whether it exists. */
  readonly run: "yes" | "no";
  /** The daemon's socket counts. With "maybe", the command drops it as soon as it knows that it can. */
  readonly net: "yes" | "maybe" | "no";
  readonly why: string;
  readonly commands: readonly string[];
}

const under = (parent: string, verbs: string[]): string[] => verbs.map((verb) => `${parent} ${verb}`);

/** A command belongs where its rarest path puts it. A test fails for one that is missing. */
export const PERMISSIONS: readonly Needs[] = [
  {
    run: "no",
    net: "no",
    why: "They only read and write files, the journal among them",
    commands: [
      ...["help", "version", "completions", "_complete", "list", "profiles", "usage"],
      ...["log", "threads", "thread", "note", "stop", "resume", "prune", "audit"],
      ...["tasks", "status", "wait", "tail", "cancel", "approvals", "reject", "devices"],
      ...["init", "add", "remove", "import", "uninstall", "mission"],
      ...under("mission", ["status", "release", "log", "verify", "park", "inbox"]),
      ...under("mission", ["checkpoint", "recover", "stop", "practice"]),
      ...under("human", ["pending", "cancel", "config", "version"]),
    ],
  },
  {
    run: "yes",
    net: "no",
    why: "They start agents' programs, ssh, Herdr, or a shell for the terminal",
    commands: [
      ...["jobs", "inbox", "install", "deploy", "demo", "_demo-agent"],
      ...["pin", "_pinned"],
      ...under("human", ["answer", "channel", "away", "afk", "here", "install-cli"]),
    ],
  },
  {
    run: "yes",
    net: "maybe",
    why: "They drop net before the agent starts, unless a live session, an approval or " +
      'permissions = "ask" may need the daemon',
    commands: ["ask", "council", "_task"],
  },
  {
    run: "yes",
    net: "yes",
    why: "They reach the daemon's socket, and most start the daemon if none runs",
    commands: [
      ...["send", "approve", "sessions", "attach", "tui", "doctor", "_owner-question", "_permission-hook"],
      ...under("human", ["ask", "notify", "relay"]),
    ],
  },
  {
    run: "yes",
    net: "yes",
    why: "They listen, or reach a messenger, as the owner gate does ntfy",
    commands: [
      ...["daemon", "_daemon", "serve", "mcp", "pair", "telegram"],
      ...under("mission", ["open", "close", "next"]),
      ...under("human", ["setup", "doctor", "daemon", "serve"]),
    ],
  },
];

/** For good, as hail is built. Under `deno run -A` on a terminal, Deno would ask the person before it refused. */
export function drop(name: "run" | "net" | "ffi"): void {
  Deno.permissions.revokeSync({ name });
}

/** Only the command line calls this. A program that imports hail owns its permissions. */
export function dropUnneeded(command: string): void {
  const needs = PERMISSIONS.find(({ commands }) => commands.includes(command));
  // No command needs it, and `deno run -A` grants it.
  drop("ffi");
  if (needs?.run === "no") drop("run");
  if (needs?.net === "no") drop("net");
}

/** For a process that makes this one call, whichever of its routes takes it. */
export function dropNetUnlessNeeded({ plan, fallbacks }: Admission): void {
  const mayNeedDaemon = [plan, ...fallbacks].some(({ agent, terms }) =>
    agent.liveSession !== undefined || terms.needsApproval || terms.allowances?.includes("ask")
  );
  if (!mayNeedDaemon) drop("net");
}
