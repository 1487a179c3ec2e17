import { stringify } from "smol-toml";
import { usageError } from "../../base/errors.ts";
import { configPath } from "../../config/environment.ts";
import { VERSION } from "../../runner/self.ts";
import { flag, optionalWord } from "../command.ts";
import { controlDaemon, serveUnlessRunning } from "../commands/daemon.ts";
import { defineVerb, HUMAN_EXIT, humanServices, OUTPUT_FLAGS, printJson, wantsJson } from "./verb.ts";

const FORCE_FLAG = flag.switch("Replace what is there");

/** The build's facts, spelled as herdr-hitl's scripts expect them. The key `go` holds the runtime. */
const BUILD = {
  go: `deno ${Deno.version.deno}`,
  os: Deno.build.os,
  arch: Deno.build.arch === "x86_64" ? "amd64" : "arm64",
};

export const versionCommand = defineVerb({
  synopsis: "version",
  brief: "Show the version",
  access: "none",
  needs: "files",
  flags: OUTPUT_FLAGS,
  run(cli, flags) {
    if (wantsJson(flags)) printJson(cli, { version: VERSION, commit: "unknown", date: "unknown", ...BUILD });
    else cli.terminal.print(`hail ${VERSION}`);
  },
});

export const doctorCommand = defineVerb({
  synopsis: "doctor",
  brief: "Check that questions can reach you",
  access: "read",
  needs: "network",
  flags: OUTPUT_FLAGS,
  async run(cli, flags) {
    const { humanChecks } = await import("../../setup/human/doctor.ts");
    const checks = await cli.interruptible((signal) => humanChecks(cli, () => humanServices(cli), signal));
    const ok = checks.every(({ state }) => state !== "fail");
    const lines = checks.map(({ name, state, detail }) =>
      `${state.toUpperCase().padEnd(4)} ${name.padEnd(16)} ${detail.replaceAll("\n", "\n     ")}`
    );
    if (wantsJson(flags)) printJson(cli, { ok, version: VERSION, ...BUILD, checks });
    else lines.forEach((line) => cli.terminal.print(line));
    return ok ? 0 : HUMAN_EXIT.error;
  },
});

export const configCommand = defineVerb({
  synopsis: "config <path|show|init>",
  brief: "Find, show or start the settings",
  access: "all",
  needs: "files",
  editsConfig: true,
  words: optionalWord("verb"),
  flags: { force: FORCE_FLAG, ...OUTPUT_FLAGS },
  async run(cli, flags, verb = "") {
    const { environment, terminal } = cli;
    const path = configPath(environment);
    const { effectiveSettings, writeStarterSettings } = await import("../../setup/human/config.ts");
    switch (verb) {
      case "path":
        return terminal.print(path);
      case "show": {
        const settings = effectiveSettings((await humanServices(cli)).settings, environment);
        return wantsJson(flags) ? printJson(cli, settings) : terminal.print(stringify(settings).trimEnd());
      }
      case "init":
        await writeStarterSettings(path, flags.force ?? false);
        return terminal.print(`Wrote [human] to ${path}. To reach your phone, run: hail human setup`);
      default:
        throw usageError("say what to do: hail human config path, show or init.");
    }
  },
});

export const daemonCommand = defineVerb({
  synopsis: "daemon <start|status|restart|stop>",
  brief: "The same as hail daemon",
  access: "none",
  needs: "network",
  words: optionalWord("verb"),
  flags: OUTPUT_FLAGS,
  run(cli, flags, verb = "") {
    const show = wantsJson(flags) ? (value: unknown): void => printJson(cli, value) : undefined;
    return controlDaemon(cli, { show }, verb);
  },
});

export const serveCommand = defineVerb({
  synopsis: "serve",
  brief: "herdr-hitl's name for hail daemon run",
  access: "all",
  needs: "network",
  isHidden: true,
  run: serveUnlessRunning,
});

export const installCliCommand = defineVerb({
  synopsis: "install-cli",
  brief: "herdr-hitl's name for hail install cli",
  access: "all",
  needs: "programs",
  isHidden: true,
  flags: { dir: flag.text("folder", "Where to put it"), force: FORCE_FLAG },
  async run(cli, flags) {
    await (await import("../commands/install.ts")).installCommand.run(cli, flags, "cli");
  },
});
