// Where a call goes, and what hail can do there.

/** What hail says of a target whose command it does not choose. */
interface FixedCommand {
  /** Follows the agent's name, as does `ownOptions`. */
  readonly is: string;
  readonly ownOptions: string;
  /** Follows the name of the `permissions` setting or flag. */
  readonly ownPermissions: string;
  /** For a dry run and an approval. */
  readonly command: string;
  readonly permissions: string;
}

export interface Target {
  readonly kind: "local" | "ssh" | "pinned" | "live";
  /** Absent where hail puts the command together, and so chooses its folder, options, permissions and conversation. */
  readonly fixed?: FixedCommand;
  /** Whether hail starts the agent's program on this machine, as its own child. */
  readonly startsHere: boolean;
  /** Where a prompt is cut without a word, unless hail itself is at the other end. */
  readonly cutsAtBytes?: number;
  /** Whether hail can run its own scripts on the agent's machine, to read feeds and to find drift. */
  readonly runsScripts: boolean;
  readonly takesReadOnlyModes: boolean;
  /** Whether a prompt tells the agent of the thread's earlier calls. */
  readonly getsHistory: boolean;
  readonly needsDaemon: boolean;
}

const USUAL = {
  startsHere: false,
  runsScripts: true,
  takesReadOnlyModes: true,
  getsHistory: true,
  needsDaemon: false,
};

export const TARGETS: Readonly<Record<Target["kind"], Target>> = {
  local: { ...USUAL, kind: "local", startsHere: true },
  ssh: { ...USUAL, kind: "ssh" },
  pinned: {
    ...USUAL,
    kind: "pinned",
    runsScripts: false,
    // That of the scripts that users pin a key to.
    cutsAtBytes: 100_000,
    fixed: {
      is: "is behind a pinned key already",
      ownOptions: "has a pinned key, so its server chooses the model, the folder and the other options",
      ownPermissions: "cannot hold with a pinned key, whose server decides what runs. Set it there.",
      command: "whatever the server has pinned to the key",
      permissions: "whatever the server has pinned to the key",
    },
  },
  live: {
    ...USUAL,
    kind: "live",
    takesReadOnlyModes: false,
    getsHistory: false,
    needsDaemon: true,
    fixed: {
      is: "is a live session, with all its tools",
      ownOptions: "is running already, with its own folder and options",
      ownPermissions: "cannot hold for a session that is running already. Leave it out.",
      command: "none: the session that runs in your terminal gets it as a prompt",
      permissions: "all that the session has",
    },
  },
};
