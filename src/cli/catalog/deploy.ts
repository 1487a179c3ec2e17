import { type Catalog, defineCommand, oneWord, textFlag } from "./command.ts";

export const DEPLOY_COMMAND: Catalog = {
  deploy: defineCommand<{ from?: string; prefix?: string }, [string]>({
    synopsis: "deploy <host>",
    // The command itself refuses every agent, whatever cli_access says.
    access: "none",
    docs: {
      brief: "Install or upgrade hail on another machine, over SSH",
      fullDescription: "Install or upgrade hail on another machine, over SSH.\n" +
        "It copies this hail if the OS and CPU match, and needs no Node or Deno there.",
    },
    parameters: {
      flags: {
        from: textFlag("file", "Install this archive in place of the running hail"),
        prefix: textFlag("folder", "Where bin/hail goes on that machine. The default is ~/.local"),
      },
      positional: oneWord("host", "An SSH alias, or user@host"),
    },
    load: () => import("../commands/deploy.ts"),
  }),
};
