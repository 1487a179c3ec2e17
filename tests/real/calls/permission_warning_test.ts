import assert from "node:assert/strict";
import { send } from "../../../mod.ts";
import { button, follow, pairPhone } from "../../support/browser.ts";
import { gate, Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { makeGitProject } from "../../support/mission_project.ts";
import { needs } from "../../support/programs.ts";
import { inTurn, REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";

const append = (machine: Machine, path: string, text: string) =>
  machine.write(path, machine.read(path) + text);
const claudeSettings = (path: string, permissions: object) => (machine: Machine) =>
  machine.write(path, JSON.stringify({ permissions }, null, 2));

const CASES: [keyof typeof REAL_AGENTS, string, boolean, (machine: Machine) => unknown][] = [
  [
    "claude",
    "rules that only read",
    false,
    claudeSettings(".claude/settings.json", { allow: ["Read", "Bash(ls:*)"] }),
  ],
  [
    "claude",
    "a mode that edits",
    true,
    claudeSettings(".claude/settings.json", { defaultMode: "acceptEdits" }),
  ],
  [
    "claude",
    "the project's rule",
    true,
    claudeSettings("project/.claude/settings.local.json", { allow: ["Write"] }),
  ],
  ["codex", "its stock settings", false, () => {}],
  [
    "codex",
    "a trusted project",
    true,
    (machine) =>
      append(
        machine,
        ".codex/config.toml",
        `\n[projects."${machine.path("project")}"]\ntrust_level = "trusted"\n`,
      ),
  ],
];

for (const [name, settings, edits, configure] of CASES) {
  Deno.test(
    `with ${settings}, real ${name} ${
      edits ? "edits, and send does not warn" : "cannot edit, as send says at once"
    }`,
    needs(name),
    async () => {
      await using machine = new Machine();
      await makeGitProject(machine);
      setUpRealAgent(name, machine, inTurn(REAL_AGENTS[name].write("LICENSE", "MIT")));
      configure(machine);
      const { stdout, stderr } = await machine.hail(["send", name, "Add a licence"], {
        cwd: machine.path("project"),
      });
      const [task] = stdout.split(" ");
      const warning = new RegExp(
        `will not be able to edit files, since .*hail cancel ${task}.* --permissions edit`,
      );
      assert.match(stderr, edits ? /^$/ : warning);
      const { code } = await machine.hail(["wait", task]);
      assert.deepEqual([code, machine.has("project/LICENSE")], [edits ? 0 : 4, edits]);
    },
  );
}

Deno.test("send says what it cannot know of another machine's settings, and nothing where no edit is in doubt", async () => {
  await using machine = new Machine();
  machine.script("ssh", "exit 255");
  machine.configure({
    agents: {
      far: { preset: "claude", host: "box" },
      own: { preset: "claude", bin: "true", extra_args: ["--allowedTools=Write"] },
      free: { preset: "hermes", bin: "true" },
    },
  });
  const said = async (...words: string[]) => {
    const { code, stderr } = await machine.hail(["send", ...words, "--at", "90m", "x"]);
    assert.equal(code, 0, stderr);
    return stderr;
  };
  assert.match(await said("far"), /far will not be able to edit files, unless its own settings on box allow/);
  for (const words of [["far", "--mode=advice"], ["far", "--permissions=ask"], ["own"], ["free"]]) {
    assert.doesNotMatch(await said(...words), /edit/, words.join(" "));
  }
});

Deno.test("an MCP caller whose task cannot edit is told so, with the way that is open to it", async () => {
  await using machine = new Machine();
  machine.configure({
    agents: { claude: { preset: "claude", bin: "true" }, lead: { command: "true" } },
    policy: { act: { lead: ["claude"] } },
  });
  const mcp = startMcp(machine, { HAIL_SELF: "lead" });
  const sent = async (mode: string) =>
    (await mcp.call("hail_send", { agent: "claude", message: "Fix it", mode })).data;
  const { task, warnings } = await sent("action");
  assert.match(warnings.join(), new RegExp(`not be able to edit files.*cancel task ${task} .* mode execute`));
  const advice = await sent("advice");
  assert.deepEqual([advice.task.startsWith("k-"), advice.warnings], [true, undefined]);
});

Deno.test(
  "the page warns of an ask that cannot edit, for as long as that runs",
  needs("chromium"),
  async () => {
    await using machine = new Machine();
    machine.configure({ agents: { claude: { preset: "claude", bin: machine.script("slow", gate()) } } });
    const page = await pairPhone(machine);
    await follow(page, "Ask");
    await page.getByLabel("Message").fill("Fix it");
    await button(page, "Ask").click();
    const warning = page.getByText(
      /claude will not be able to edit files.* ask again with other permissions/,
    );
    await warning.waitFor();
    machine.write("go", "");
    await warning.waitFor({ state: "hidden" });
  },
);

Deno.test("the library warns of a task that cannot edit, and names its own option", async () => {
  await using machine = new Machine();
  machine.configure({ agents: { claude: { preset: "claude", bin: "true" } } });
  const warnings: string[] = [];
  const options = { env: machine.env, cwd: machine.home, onWarning: (text: string) => warnings.push(text) };
  await send("claude", "Fix it", { ...options, at: "90m" });
  assert.match(warnings.join(), /not be able to edit files.* with permissions: "edit"/);
});
