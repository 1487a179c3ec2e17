import type { Machine } from "./machine.ts";
import { IS_LIKE_MAC } from "./system.ts";

const STAT_MODE = IS_LIKE_MAC ? "stat -f %Lp" : "stat -c %a";
const SHA256 = IS_LIKE_MAC ? "shasum -a 256" : "sha256sum";

/**
 * Configures `viewer`, which takes images and PDFs by their paths, `single`, which takes one image, and `plain`, which takes
 * none. `seen` has a line for each file of the last call: the modes of its folder and itself, its name and its hash.
 */
export function setUpViewers(machine: Machine, ending = "echo Seen.", others: object = {}) {
  const table = '[attachments]\nargs = ["--see={file}"]\n';
  machine.write(".config/hail/presets/viewer.toml", `${table}takes = ["image", "pdf"]`);
  machine.write(".config/hail/presets/single.toml", `${table}takes = ["image"]\nmost = 1`);
  const bin = machine.script(
    "viewer",
    `cat >"$HOME/prompt"
for word; do
  file=\${word#--see=}
  echo $(${STAT_MODE} "\${file%/*}" "$file") "\${file##*/}" $(${SHA256} <"$file" | cut -c1-64)
done >"$HOME/seen"
${ending}`,
  );
  const agents = {
    viewer: { preset: "viewer", bin, skills: ["look"], cost: "high" },
    single: { preset: "single", bin },
    plain: { command: bin, skills: ["look"], cost: "low" },
  };
  machine.configure({ agents: { ...agents, ...others } });
  return { seen: () => machine.lines("seen") };
}
