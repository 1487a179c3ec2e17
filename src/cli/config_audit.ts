import { messageOf } from "../base/errors.ts";
import { isObject, valueAt } from "../base/text/json.ts";
import { uncheckedSettings } from "../config/agents_file.ts";
import { actorOf } from "../core/origin.ts";
import { audit } from "../store/audit.ts";
import type { CliContext } from "./context.ts";

function changedKeys(before: unknown, after: unknown, at: readonly string[] = []): string[] {
  if (!isObject(before) && !isObject(after)) {
    return JSON.stringify(before) === JSON.stringify(after) ? [] : [at.join(".")];
  }
  const keys = new Set([before, after].flatMap((table) => isObject(table) ? Object.keys(table) : []));
  return [...keys].flatMap((key) => changedKeys(valueAt(before, key), valueAt(after, key), [...at, key]));
}

/** Runs a command, and puts the names of the settings that it changed into the audit, even if it then fails. */
export async function audited<T>(cli: CliContext, command: string, work: () => T | Promise<T>): Promise<T> {
  const before = uncheckedSettings(cli.environment);
  try {
    return await work();
  } finally {
    const keys = changedKeys(before, uncheckedSettings(cli.environment));
    try {
      if (keys.length > 0) audit(cli.journal(), "config_changed", actorOf(cli.basics), { command, keys });
    } catch (error) {
      cli.warn(`the change is not in the audit: ${messageOf(error)}`);
    }
  }
}
