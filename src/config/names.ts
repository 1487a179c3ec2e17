export const PERSON = "user";
export const NOTE_AUTHOR = "human";
export const UNKNOWN_AGENT = "unknown-agent";

/** Before the name of a live session, makes it an agent's. */
export const LIVE_PREFIX = "live:";

/** Commands that no agent may be named after. Never extend it: an agent's name wins over a newer command. */
const RESERVED_COMMANDS: readonly string[] = (
  "list init add doctor mcp help version ask send status council log thread threads stop resume " +
  "telegram jobs inbox prune tui"
).split(" ");

export const RESERVED_NAMES: readonly string[] = [...RESERVED_COMMANDS, PERSON, NOTE_AUTHOR, UNKNOWN_AGENT];

export const NAME_RULE = "1 to 32 of a-z, 0-9, _ and -, starting with a letter or digit";

export function isName(name: string): boolean {
  return /^[a-z0-9][a-z0-9_-]{0,31}$/.test(name);
}

/** Why `name` cannot be an agent's name, if it cannot. */
export function agentNameProblem(name: string): string | undefined {
  if (!isName(name)) return `is not a valid agent name. Use ${NAME_RULE}.`;
  if (RESERVED_NAMES.includes(name)) {
    return `is a name that hail keeps for itself. Choose another, such as "my-${name}".`;
  }
}

export function isThreadId(id: string): boolean {
  return /^[\w-]{1,40}$/.test(id);
}

/** Whether a word that may also be a task or a thread names a live session. No id has a slash, or is a dot. */
export function namesLiveSession(word: string): boolean {
  return word.startsWith(LIVE_PREFIX) || word.includes("/") || word === ".";
}
