import { wrap } from "../base/text/split_text.ts";
import type { CommandIndex, Needs } from "./command_spec.ts";
import { jsonLine } from "./terminal.ts";

type Meaning = Readonly<Record<"run" | "net" | "why", string>>;

/** `run` is starting a process, and also signalling one or asking whether it exists. `net` includes the daemon's socket. */
const MEANINGS: Readonly<Record<Needs, Meaning>> = {
  files: { run: "no", net: "no", why: "They only read and write files, the journal among them" },
  programs: {
    run: "yes",
    net: "no",
    why: "They start agents' programs, ssh, Herdr, or a shell for the terminal",
  },
  call: {
    run: "yes",
    net: "maybe",
    why: "They drop net before the agent starts, unless a live session, an approval or " +
      'permissions = "ask" may need the daemon',
  },
  daemon: {
    run: "yes",
    net: "yes",
    why: "They reach the daemon's socket, and most start the daemon if none runs",
  },
  network: { run: "yes", net: "yes", why: "They listen, or reach a messenger, as the owner gate does ntfy" },
};

const INDENT = " ".repeat(12);
const WIDTH = 80 - INDENT.length;
/** Holds a command and its verb on one line. */
const GLUE = "\0";

const KEY = wrap(
  "Each command gives up, as it starts, the right to start programs (run) and to use the network (net), " +
    "unless it needs them. Files stay open to it, and the programs that it starts are not confined.",
  80,
).join("\n");

/** A row for each kind of needs, with the commands that have it. */
async function permissionRows(index: CommandIndex): Promise<(Meaning & { commands: string[] })[]> {
  const needsOf = new Map<string, Needs>([["help", "files"], ["version", "files"]]);
  for (const [name, { load }] of index) {
    const { needs, verbs, readsOwnArguments } = await load();
    // `hail human` only chooses a verb.
    if (!verbs || !readsOwnArguments) needsOf.set(name, needs);
    for (const [verb, load] of Object.entries(verbs ?? {})) {
      needsOf.set(`${name} ${verb}`, (await load()).needs);
    }
  }
  return Object.entries(MEANINGS).map(([needs, meaning]) => ({
    ...meaning,
    commands: [...needsOf.keys()].filter((name) => needsOf.get(name) === needs),
  }));
}

export async function permissionsTable(index: CommandIndex): Promise<string> {
  const rows = (await permissionRows(index)).map(({ run, net, why, commands }) => {
    const names = commands.map((name) => name.replace(" ", GLUE)).join(", ");
    const lines = [...wrap(names, WIDTH), ...wrap(`(${why}.)`, WIDTH)];
    return run.padEnd(5) + net.padEnd(7) + lines.join(`\n${INDENT}`).replaceAll(GLUE, " ");
  });
  return `${KEY}\n\nrun  net    Commands\n${rows.join("\n\n")}`;
}

export async function permissionsJson(index: CommandIndex): Promise<string> {
  return (await permissionRows(index)).flatMap(({ commands, ...needs }) =>
    commands.map((command) => jsonLine({ command, ...needs }))
  ).join("\n");
}
