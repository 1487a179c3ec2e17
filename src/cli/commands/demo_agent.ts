import type { Session } from "../session.ts";

/** The scripted agent of `hail demo`. */
export async function run({ terminal }: Session): Promise<void> {
  const message = (await terminal.readInput()).split("\n---\n").at(-1);
  terminal.print(`(scripted) You asked: "${message}" The disk was full.`);
}
