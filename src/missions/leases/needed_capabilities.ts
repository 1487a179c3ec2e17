const GUARDED = ["commit", "push", "deploy", "delete", "secrets", "force_push", "rm_rf", "write"];
const WRITING = ["edit", "write_file", "edit_file", "apply_patch"];
/** In lower case, as actions are, so `-c` stands for `-C` too. */
const GIT_OPTIONS_WITH_VALUE = ["-c", "--git-dir", "--work-tree"];

function hasFlag(words: readonly string[], letter: string, long: string): boolean {
  return words.some((word) =>
    word.startsWith(`--${long}`) || (/^-[a-z]+$/.test(word) && word.includes(letter))
  );
}

function gitCapability(words: readonly string[]): string | undefined {
  const command = words.find((word, at) =>
    !word.startsWith("-") && !GIT_OPTIONS_WITH_VALUE.includes(words[at - 1] ?? "")
  );
  if (command === "commit") return command;
  if (command !== "push") return undefined;
  return hasFlag(words, "f", "force") || words.some((word) => word.startsWith("+")) ? "force_push" : "push";
}

function capabilityOf(command: string): string | undefined {
  const name = command.replace(/[\s_-]+/g, "_").replace(/^git_/, "");
  if (GUARDED.includes(name)) return name;
  if (WRITING.includes(name)) return "write";
  const [program, ...words] = command.replace(/^sudo\s+/, "").split(/\s+/);
  if (program === "git") return gitCapability(words);
  if (program !== "rm") return undefined;
  return hasFlag(words, "r", "recursive") && hasFlag(words, "f", "force") ? "rm_rf" : "delete";
}

/** What a reported action needs of a lease. The action is in lower case, and is a word or a command line. */
export function neededCapabilities(action: string): string[] {
  return action.split(/[;&|\n]/).flatMap((command) => capabilityOf(command.trim()) ?? []);
}
