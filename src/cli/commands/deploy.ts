import { defineCommand, flag, oneWord } from "../command.ts";

export const deployCommand = defineCommand({
  synopsis: "deploy <host>",
  brief: "Install or upgrade hail on another machine, over SSH",
  description: "Install or upgrade hail on another machine, over SSH.\n" +
    "It copies this hail if the OS and CPU match, and needs no Node or Deno there.",
  // The command itself refuses every agent, whatever cli_access says.
  access: "none",
  needs: "programs",
  flags: {
    from: flag.text("file", "Install this archive in place of the running hail"),
    prefix: flag.text("folder", "Where bin/hail goes on that machine. The default is ~/.local"),
  },
  words: oneWord("host", "An SSH alias, or user@host"),
  async run(cli, flags, host) {
    const { environment, runner, terminal } = cli;
    const onUpload = (bytes: number): void =>
      terminal.remark(`sending ${Math.ceil(bytes / 1e6)} MB to ${host}.`);
    const { deploy } = await import("../../setup/deploy.ts");
    const said = await cli.interruptible((signal) =>
      deploy({ ...flags, host }, { environment, runner, signal, onUpload })
    );
    terminal.print(said.replace(/^/gm, () => `${host}: `));
  },
});
