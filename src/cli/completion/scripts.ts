// Each script only hands the words to `hail _complete`, so it stays right across upgrades and config changes.
// Where hail proposes nothing, the shell completes file names.

import { usageError } from "../../base/errors.ts";
import { defineCommand, oneWord } from "../command.ts";
import bash from "./hail.bash" with { type: "text" };
import fish from "./hail.fish" with { type: "text" };
import zsh from "./hail.zsh" with { type: "text" };

const SCRIPTS = new Map(Object.entries({ bash, zsh, fish }));

export const completionsCommand = defineCommand({
  synopsis: "completions <bash|zsh|fish>",
  brief: "Print the script that makes Tab complete hail",
  access: "none",
  needs: "files",
  words: oneWord("shell", "The script's first lines say where it goes"),
  run({ terminal }, _, shell) {
    const script = SCRIPTS.get(shell);
    if (!script) throw usageError("name your shell: hail completions bash, zsh or fish.");
    terminal.write(script);
  },
});
