import { dirname } from "node:path";
import { messageOf } from "../base/errors.ts";
import { PLATFORM } from "../base/platform.ts";
import { shellCommand } from "../base/text/shell_quote.ts";
import { PERSON } from "../config/names.ts";
import { servicePlace, serviceUnit } from "../daemon/unit.ts";
import { entryAt } from "../setup/install/text_file.ts";
import type { Session } from "./session.ts";

/** Says how to keep the daemon up, which pi never starts. With `mayAsk`, a person at a terminal is offered the file. */
export async function offerService(session: Session, mayAsk: boolean): Promise<void> {
  const { environment, terminal } = session;
  const manager = Deno.build.os === "darwin" ? "launchd" : "systemd";
  const { path, start } = servicePlace(manager, environment);
  if (PLATFORM === "windows" || entryAt(path)) return;
  terminal.print(
    "pi reaches your phone only while the daemon runs. For a service that keeps it up: hail daemon unit",
  );
  if (!mayAsk || !terminal.isInteractive || session.caller !== PERSON) return;

  const { confirm } = await import("@clack/prompts");
  if (await confirm({ message: `Write that service to ${path}?`, initialValue: false }) !== true) return;
  try {
    Deno.mkdirSync(dirname(path), { recursive: true });
    Deno.writeTextFileSync(path, `${serviceUnit(manager, environment)}\n`, { createNew: true });
  } catch (error) {
    // The install itself is complete.
    return session.warn(`cannot write ${path}: ${messageOf(error)}. Save the output of: hail daemon unit`);
  }
  terminal.print(`Wrote it. To start it, now and at each login: ${shellCommand(start)}`);
}
