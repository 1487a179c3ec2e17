import { stringify } from "smol-toml";
import { HailError } from "../../base/errors.ts";
import { configPath } from "../../config/environment.ts";
import { VERSION } from "../../runner/self.ts";
import { effectiveSettings, writeStarterSettings } from "../../setup/human/config.ts";
import { run as runDaemonCommand } from "../commands/daemon.ts";
import type { Session } from "../session.ts";
import { HUMAN_EXIT, humanServices, printJson } from "./context.ts";
import type { Arguments } from "./flags.ts";

/** Under Go's names, which scripts compare with. `go` has the runtime. */
const BUILD = {
  go: `deno ${Deno.version.deno}`,
  os: Deno.build.os,
  arch: Deno.build.arch === "x86_64" ? "amd64" : "arm64",
};

export function version(session: Session, args: Arguments): void {
  if (args.isJson) printJson(session, { version: VERSION, commit: "unknown", date: "unknown", ...BUILD });
  else session.terminal.print(`hail ${VERSION}`);
}

export async function doctor(session: Session, args: Arguments): Promise<number | void> {
  const { isJson } = args;
  const { humanChecks } = await import("../../setup/human/doctor.ts");
  const checks = await session.interruptible((signal) =>
    humanChecks(session, () => humanServices(session), signal)
  );
  const ok = checks.every(({ state }) => state !== "fail");
  if (isJson) printJson(session, { ok, version: VERSION, ...BUILD, checks });
  else {
    for (const { name, state, detail } of checks) {
      session.terminal.print(
        `${state.toUpperCase().padEnd(4)} ${name.padEnd(16)} ${detail.replaceAll("\n", "\n     ")}`,
      );
    }
  }
  return ok ? 0 : HUMAN_EXIT.error;
}

export async function config(session: Session, args: Arguments): Promise<void> {
  const { environment, terminal } = session;
  const path = configPath(environment);
  switch (args.words[0]) {
    case "path":
      return terminal.print(path);
    case "show": {
      const settings = effectiveSettings((await humanServices(session)).settings, environment);
      return args.isJson ? printJson(session, settings) : terminal.print(stringify(settings).trimEnd());
    }
    case "init":
      await writeStarterSettings(path, args.isOn("force"));
      return terminal.print(`Wrote [human] to ${path}. To reach your phone, run: hail human setup`);
    default:
      throw new HailError("usage", "say what to do: hail human config path, show or init.");
  }
}

export function daemon(session: Session, args: Arguments): Promise<number | void> {
  const show = args.isJson ? (value: unknown): void => printJson(session, value) : undefined;
  return runDaemonCommand(session, { show }, args.words[0] ?? "");
}

export function serve(session: Session): Promise<number | void> {
  return runDaemonCommand(session, {}, "run");
}

export async function installCli(session: Session, args: Arguments): Promise<void> {
  await (await import("../commands/install.ts")).run(session, {
    dir: args.text("dir"),
    force: args.isOn("force"),
  }, "cli");
}
