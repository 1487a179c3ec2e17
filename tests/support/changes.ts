import type { Machine } from "./machine.ts";
import { COMMIT, edit, makeGitProject } from "./mission_project.ts";
import { until } from "./waiting.ts";

export const WORK = 'cat >/dev/null; . "$HOME/work"; echo done';
export const SURVEYS = { near: ".hail/surveys", far: ".local/state/hail/surveys" };

/** The agent `fake` runs the script `~/work` in a git project. */
export async function inGitProject(machine: Machine) {
  await makeGitProject(machine);
  machine.fake(WORK, { cwd: "~/project" }, { policy: { act: { claude: ["fake"] } } });
  return async (work: string, ...flags: string[]) => {
    machine.write("work", work);
    return (await machine.json(["fake", ...flags, "x"]))[0].changes;
  };
}

export const listed = ({ files }: { files: { change: string; path: string }[] }) =>
  files.map(({ change, path }) => `${change} ${path}`);
export const leftIn = (machine: Machine, folder: string) =>
  machine.has(folder) ? [...Deno.readDirSync(machine.path(folder))].map(({ name }) => name) : [];

export const DIRTY =
  `for name in edited untouched gone moved script committed; do seq 30 | sed "s/^/$name/" >$name; done
git add -A; ${COMMIT} -m Second
echo earlier >>edited; echo earlier >>untouched; echo earlier >draft; echo SECRET=1 >.env; echo staged >>README; git add README
truncate -s 20G video other-video`;
export const EVERY_KIND = `${
  edit("1,2d", "edited")
}; echo new >>edited; echo more >>draft; rm gone; mv moved docs/moved; chmod +x script
printf '\\0\\1' >picture; echo x >build.log; touch src/main.c; echo x >>video
echo one >"$(printf 'a "b"\\n\\033[31m\\té')"; echo two >./-n
echo x >>committed; ${COMMIT} -m Third committed`;

/** Waits until a running task has left a sign of life, here or on its host, that is later than the file `path`. */
export function untilAliveAfter(machine: Machine, path: string) {
  const timeOf = (file: string) => machine.has(file) ? Deno.statSync(machine.path(file)).ctime!.getTime() : 0;
  const tasks = ".local/state/hail/tasks";
  const signs = () => [
    ...leftIn(machine, SURVEYS.near).filter((name) => !name.includes(".")).map((name) =>
      `${SURVEYS.near}/${name}/alive`
    ),
    ...leftIn(machine, tasks).map((name) => `${tasks}/${name}/1/left`),
  ];
  return until("the task gives a sign of life", () => signs().some((sign) => timeOf(sign) > timeOf(path)));
}
