import assert from "node:assert/strict";
import { Machine } from "../../support/machine.ts";
import { MODEL_KEY } from "../../support/model_server.ts";
import { needs } from "../../support/programs.ts";
import { setUpRealAgent } from "../../support/real_agents.ts";
import { openScreen, openTerminal } from "../../support/screen.ts";
import { startSshd } from "../../support/sshd.ts";
import { until } from "../../support/waiting.ts";

type Screen = Awaited<ReturnType<typeof openTerminal>>;

/** Answers the dialogs of a first start beforehand. */
const TRUST = {
  claude(host: Machine, folder: string) {
    const settled = {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [MODEL_KEY.slice(-20)] },
      projects: { [folder]: { hasTrustDialogAccepted: true } },
    };
    host.write(".claude.json", JSON.stringify({ ...JSON.parse(host.read(".claude.json")), ...settled }));
  },
  codex(host: Machine, folder: string) {
    const trusted = `[projects."${folder}"]\ntrust_level = "trusted"\n`;
    host.write(".codex/config.toml", `${host.read(".codex/config.toml")}\n${trusted}`);
  },
};
/** Codex's shared daemon would copy 400 MB, and outlive the test. */
const BY_HAND = { claude: ["--resume"], codex: ["resume", "--no-daemon"] };

/** Keeps the terminal from closing at an Enter after the program's end. */
const STAY = "read() { sleep 600; };";

/** Keys in quick succession are taken for a paste, so Enter is pressed at a person's pace until it has its effect. */
async function say(screen: Screen, text: string, effect: RegExp) {
  await screen.press("-l", text);
  await screen.shows(new RegExp(text));
  let pressedAt = performance.now();
  await until(`the screen shows ${effect}`, async () => {
    if (effect.test(await screen.text())) return true;
    if (performance.now() - pressedAt < 400) return;
    await screen.press("Enter");
    pressedAt = performance.now();
  }).catch(async (cause) => Promise.reject(new Error(await screen.text(), { cause })));
}

for (const [name, where] of [["claude", "over SSH"], ["codex", "here"]] as const) {
  Deno.test(
    `real ${name} goes on in its own interface, and back, ${where}`,
    needs(name, "tmux", "sshd"),
    async () => {
      await using machine = new Machine();
      const host = where === "here" ? machine : (await startSshd(machine)).far;
      const model = setUpRealAgent(
        name,
        host,
        ({ userText }) => ({ text: `Heard ${userText.match(/word-\w+/g)?.at(-1)}.` }),
      );
      const cwd = host.path("project");
      Deno.mkdirSync(cwd);
      TRUST[name](host, cwd);
      machine.configure({ agents: { [name]: { preset: name, ...host !== machine && { host: "box" } } } });
      const [first] = await machine.json([name, "--cwd", cwd, "word-one"]);
      const followUp = [name, "--thread", first.thread];

      const screen = await openScreen(machine, ["open", first.thread], STAY);
      await screen.shows(/Heard word-one/);
      await say(screen, "word-two", /Heard word-two/);
      await machine.fails(75, [...followUp, "word-refused"], /open in a terminal/);
      await say(screen, "/exit", /exit=0/);

      const id = String(machine.query("SELECT id FROM conversations")[0].id);
      const byHand = await openTerminal(host, [name, ...BY_HAND[name], id], "0", `${STAY} cd project;`);
      await byHand.shows(/Heard word-two/);
      await machine.fails(75, [...followUp, "word-refused"], /open in a terminal.*close that and ask again/);
      await say(byHand, "/exit", /exit=0/);

      // What a killed Claude Code leaves, once its number has gone to another process.
      host.write(`.claude/sessions/${Deno.pid}.json`, JSON.stringify({ sessionId: id, procStart: "1" }));
      const [last] = await machine.json([...followUp, "word-three"]);
      assert.match(model.requests.at(-1)!.assistantText, /Heard word-one\.\s+Heard word-two\./);
      assert.ok(model.requests.every(({ userText }) => !userText.includes("word-refused")));
      const spent = (
        { input_tokens, output_tokens, cost_usd }: typeof last,
      ) => [input_tokens, output_tokens, cost_usd?.toFixed(9)];
      assert.deepEqual([last.reply, spent(last)], ["Heard word-three.", spent(first)]);
    },
  );
}
