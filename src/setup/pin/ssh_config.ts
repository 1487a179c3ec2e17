// hail's block in ~/.ssh/config. It goes first, because the first value of a setting wins. The rest of the file
// is carried as bytes, whatever its encoding.

import { Buffer } from "node:buffer";
import { HailError } from "../../base/errors.ts";
import { replaceFile } from "../../base/files.ts";
import { underEditLock } from "../edit_file.ts";
import { readBytes, realPath } from "../install/text_file.ts";
import type { PinNames } from "./key.ts";

function contentOf({ sshConfig }: PinNames): string {
  return Buffer.from(readBytes(realPath(sshConfig)) ?? []).toString("latin1");
}

/** `Host *` at the end gives the lines after the block the reach that they had at the top of the file. */
export function blockOf({ agent }: PinNames, host: string, aliasLines: readonly string[]): string[] {
  return [`# hail pin ${agent}, on ${host}`, ...aliasLines, "Host *", `# end of hail pin ${agent}`];
}

function findBlock(content: string, names: PinNames): { host: string; rest: string } | undefined {
  const { agent, sshConfig } = names;
  const start = new RegExp(`^# hail pin ${agent}, on (\\S+)\\r?$`, "m").exec(content);
  if (!start) return undefined;
  const end = new RegExp(`^# end of hail pin ${agent}\\r?(?:\\n|$)`, "m").exec(content.slice(start.index));
  if (!end) {
    throw new HailError(
      "config",
      `${sshConfig} has lost the line "# end of hail pin ${agent}". Put it back.`,
    );
  }
  const rest = content.slice(0, start.index) + content.slice(start.index + end.index + end[0].length);
  return { host: start[1]!, rest };
}

/** The host on which the key was installed, by the block's first line. */
export function pinnedHost(names: PinNames): string | undefined {
  return findBlock(contentOf(names), names)?.host;
}

/** Writes the block, or with no lines removes it. Returns whether the file changed. */
export function setBlock(names: PinNames, block: readonly string[]): Promise<boolean> {
  const path = names.sshConfig;
  return underEditLock(path, () => {
    const old = contentOf(names);
    const lineEnd = old.includes("\r\n") ? "\r\n" : "\n";
    const text = Buffer.from(block.map((line) => line + lineEnd).join("")).toString("latin1");
    // Other agents' blocks may have come in front of it since.
    if (text !== "" && old.includes(text)) return false;
    const content = text + (findBlock(old, names)?.rest ?? old);
    if (content !== old) replaceFile(path, Buffer.from(content, "latin1"));
    return content !== old;
  });
}
