import type { Machine } from "./machine.ts";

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
  echo $(stat -c %a "\${file%/*}" "$file") "\${file##*/}" $(sha256sum <"$file" | cut -c1-64)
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
