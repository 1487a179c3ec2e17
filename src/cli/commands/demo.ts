import { defineCommand } from "../command.ts";

export const demoCommand = defineCommand({
  synopsis: "demo",
  brief: "See hail at work, with no account or config",
  access: "all",
  needs: "programs",
  async run(cli) {
    const { tellStory } = await import("../demo/story.ts");
    await cli.interruptible((signal) => tellStory(cli, signal));
  },
});
