import assert from "node:assert/strict";
import { globSync } from "node:fs";
import type { Machine } from "../machine.ts";
import { OWNER, startTelegram } from "../telegram/fake.ts";
import { until } from "../waiting.ts";
import { type Cue, CuedModel } from "./cued_model.ts";
import type { LiveProgram } from "./program.ts";

export type Stage = Awaited<ReturnType<typeof openStage>>;

/** A program in a terminal, after one turn that nobody has shared, with a daemon and a person who has Telegram. */
export async function openStage(machine: Machine, program: LiveProgram) {
  const { telegram, table } = await startTelegram(machine);
  const config = {
    agents: { headless: { preset: program.name } },
    telegram: { ...table, allowed_users: [OWNER], approvers: [OWNER] },
    policy: { rate_per_minute: 1000 },
  };
  machine.configure(config);
  const model = new CuedModel(program.isSideRequest);
  await program.install(machine, model.script);
  await machine.ok(["daemon", "start"]);
  const terminal = await program.open(machine, "scratch");

  /** Types the prompt, and waits for its reply on the screen. */
  async function converse(cue: Cue, on = terminal) {
    await on.enter(cue.prompt);
    await on.shows(new RegExp(cue.reply));
    return cue;
  }

  /** Waits until `hail sessions` lists one session, which has these fields. */
  async function listed(fields: object = {}) {
    let sessions;
    const fits = (session) =>
      Object.entries(fields).every(([key, value]) =>
        value instanceof RegExp ? value.test(session[key] ?? "") : session[key] === value
      );
    await until("it is listed", async () => {
      sessions = await machine.json(["sessions"]);
      return sessions.length === 1 && fits(sessions[0]);
    }).catch(() => assert.fail(`Wanted one with ${Deno.inspect(fields)}, but got ${Deno.inspect(sessions)}`));
    return sessions[0];
  }

  const first = await converse(model.cue("the first"));
  const { name } = await listed();
  machine.configure({ ...config, policy: { ...config.policy, act: { colleague: [`live:${name}`] } } });

  /** Runs `hail attach` until it has printed `last`, and returns all that it printed. */
  async function transcript(last: string, session = name) {
    const { soFar, kill, done } = machine.start(["attach", session, "-n", "1000"]);
    await until("attach prints it", () => soFar.stdout.includes(last))
      .catch(() => assert.fail(`attach did not print "${last}":\n${soFar.stdout}${soFar.stderr}`));
    kill();
    return (await done).stdout;
  }

  const seen = new Set();
  /** The next message with buttons on the phone. */
  async function decision() {
    const message = await until(
      "a decision is on the phone",
      () => telegram.posts.find((post) => !seen.has(post) && telegram.buttons(post).length > 0),
    );
    seen.add(message);
    return {
      text: message.text as string,
      async tap(label: RegExp) {
        const button = telegram.buttons(message).find(({ text }) => label.test(text));
        assert.ok(button, `No button is ${label}: ${Deno.inspect(telegram.buttons(message))}`);
        await telegram.tap(message, button.text)();
      },
      closed: () => until("its buttons are gone", () => telegram.buttons(message).length === 0),
    };
  }

  return {
    machine,
    program,
    model,
    terminal,
    first,
    name: name as string,
    live: `live:${name}`,
    converse,
    listed,
    transcript,
    decision,
    pending: async () => JSON.parse(await machine.ok(["human", "pending", "--json"])),
    hides: (pattern: RegExp) =>
      until(`the screen no longer shows ${pattern}`, async () => !pattern.test(await terminal.text())),
    /** Whether any file of hail's holds the words. */
    hasStored: (words: string) =>
      globSync(".hail/**", { cwd: machine.home, withFileTypes: true })
        .some((file) => file.isFile() && machine.read(`${file.parentPath}/${file.name}`).includes(words)),
  };
}
