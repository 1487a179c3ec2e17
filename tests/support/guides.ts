// Follows a page of the manual as its reader does: each command is typed into one interactive shell, as it is written.

import assert from "node:assert/strict";
import { HAIL, type Machine, ROOT } from "./machine.ts";
import { COMMIT } from "./mission_project.ts";
import type { Step } from "./model_server.ts";
import { REAL_AGENTS, type RealAgentName, setUpRealAgent } from "./real_agents.ts";
import { openTerminal } from "./screen.ts";
import { startSshd } from "./sshd.ts";
import { until } from "./waiting.ts";

const LINE_LIMIT_MS = 120_000;
const PROMPT = /\[status (\d+)\]/;

export const readPage = (page: string) => Deno.readTextFileSync(`${ROOT}/${page}`);

export function blocksIn(markdown: string, language: string) {
  return [...markdown.matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, "gm"))].map(([, text]) =>
    text
  );
}

/** The lines of the `sh` blocks, without their comments. */
export function commandsIn(markdown: string) {
  return blocksIn(markdown, "sh").flatMap((block) => block.trim().split("\n"))
    .map((line) => line.replace(/\s+# .*/, ""));
}

export const tourOfReadme = () => /^## A tour\n([^]*?)^## /m.exec(readPage("README.md"))![1];

export async function inShop(host: Machine, commands: string) {
  const { code, stdout, stderr } = await host.spawn("sh", ["-ec", commands], { cwd: host.path("shop") }).done;
  assert.equal(code, 0, stderr);
  return stdout;
}

/** Makes `~/shop`, whose `make test` passes once `src/bounds.h` says "checked". */
export async function makeShop(host: Machine) {
  for (let file = 0; file < 40; file++) {
    const line = (row: number) =>
      `int field_${file}_${row}(char *s) { return scan(s, "größe\\t$${row}"); }\n`;
    host.write(`shop/src/fields_${file}.c`, Array.from({ length: 100 }, (_, row) => line(row)).join(""));
  }
  host.write(
    "shop/Makefile",
    "test:\n\t@grep -qs checked src/bounds.h || { echo FAIL: reads past the end; exit 1; }\n\t@echo All tests pass\n",
  );
  await inShop(host, `git init -q -b main; git add -A; ${COMMIT} -m First`);
}

/** Leaves an uncommitted change of about 500 KB in the shop, and returns its diff. */
export async function changeShop(host: Machine) {
  const diff = await inShop(host, "sed -i.old s/scan/parse/ src/*.c; rm src/*.old; git diff");
  assert.ok(diff.length > 450_000, `the diff has ${diff.length} characters`);
  return diff.trimEnd();
}

/** A step that is chosen when the model is asked, so that it can wait. */
type Move = Step | string | (() => Promise<Step>);

/** A real agent on its stock settings, whose model takes the steps that it was last given. */
export function scriptedAgent(name: RealAgentName, host: Machine) {
  let moves: Move[] = [];
  let before = 0;
  const { requests } = setUpRealAgent(name, host, () => {
    const move = moves.shift() ?? assert.fail(`${name} asked its model once too often`);
    return typeof move === "string" ? { text: move } : typeof move === "function" ? move() : move;
  });
  return {
    ...REAL_AGENTS[name],
    will(...next: Move[]) {
      moves = next;
      before = requests.length;
    },
    /** What the model was sent since `will`. */
    requests: () => requests.slice(before),
  };
}

/** The host `my-vps`, with Claude Code and a clone of the shop, and without hail. */
export async function startVps(machine: Machine) {
  const { far, configure, masters } = await startSshd(machine);
  configure(`Host my-vps\n  IdentityFile ${machine.path(".ssh/full")}`);
  await inShop(machine, `git clone -q . '${far.path("shop")}'`);
  return { far, masters, farClaude: scriptedAgent("claude", far) };
}

/** A new user's machine: Claude Code and Codex are signed in, hail has no config, and there is a project. */
export async function setUpNewUser(machine: Machine) {
  Deno.symlinkSync(HAIL, machine.path("tools/hail"));
  await makeShop(machine);
  return { claude: scriptedAgent("claude", machine), codex: scriptedAgent("codex", machine) };
}

/** Unlike `assert.match`, this does not print half a megabyte when it fails. */
export function holds(text: string, ...parts: string[]) {
  for (const part of parts) assert.ok(text.includes(part), `The model was not sent: ${part.slice(0, 80)}`);
}

/** Opens a shell in the shop, for the commands of the page in their order. */
export async function openGuide(machine: Machine, markdown: string) {
  const unread = commandsIn(markdown);
  const argv = ["env", "PS1=[status $?] ", "sh", "-i"];
  const terminal = await openTerminal(machine, argv, "0", "cd shop;", [160, 60]);
  await terminal.shows(PROMPT);

  /** Waits until the running command shows `pattern`, and returns the screen. */
  async function shows(pattern: RegExp) {
    let screen = "";
    const look = async () => {
      screen = (await terminal.tmux("capture-pane", "-p", "-J", "-S", "-")).trim();
      return pattern.test(screen) || PROMPT.test(screen);
    };
    await until(`the screen shows ${pattern}`, look, LINE_LIMIT_MS)
      .catch((cause) => Promise.reject(new Error(`The screen shows:\n${screen}`, { cause })));
    assert.ok(pattern.test(screen), `The command ended without ${pattern}:\n${screen}`);
    return screen;
  }

  /** What the page's words in capitals stand for. */
  const ids: Record<string, string> = {};

  /** Types the page's next command, which must begin with `beginning`. */
  async function start(beginning: string) {
    const line = unread.shift();
    assert.ok(line?.startsWith(beginning), `The page's next command is not "${beginning}…" but: ${line}`);
    await terminal.tmux("send-keys", "-R", ";", "clear-history");
    await terminal.press("-l", line!.replace(/\b[A-Z]{4,}\b/g, (word) => ids[word] ?? word));
    await terminal.press("Enter");
  }

  /** Waits for the command to exit with `code`, and returns what it left below the line that was typed. */
  async function output(code = 0) {
    const screen = await shows(PROMPT);
    assert.equal(Number(PROMPT.exec(screen)![1]), code, screen);
    return screen.slice(screen.indexOf("\n") + 1);
  }

  return {
    ids,
    press: terminal.press,
    shows,
    start,
    output,
    run: (beginning: string, code = 0) => start(beginning).then(() => output(code)),
    assertFinished: () => assert.deepEqual(unread, [], "the page has commands that were not run"),
  };
}

/** The first id of a task (`k`), race (`r`) or thread (`t`) in the text. */
export function idIn(text: string, kind: "k" | "r" | "t") {
  return new RegExp(`\\b${kind}-[0-9a-f]{4,}`).exec(text)?.[0] ?? assert.fail(`No id in:\n${text}`);
}
