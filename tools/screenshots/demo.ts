// Records a race of real Claude Code and Codex, with a scripted model, as an SVG that plays at a pace for reading.

import { commandsIn, idIn, inShop, setUpNewUser, tourOfReadme } from "../../tests/support/guides.ts";
import { Machine, ROOT } from "../../tests/support/machine.ts";

const [COLUMN_WIDTH, LINE_HEIGHT, MARGIN] = [7.85, 18, 16];
const [PARAGRAPH_SECONDS, HOLD_SECONDS] = [1.5, 15];
const WRAPPED = /.{1,100}(?: |$)|.{100}/g;
const COLORS = [[/^\$/, "#7ee787"], [/^#/, "#8b949e"], [/check failed/, "#ffa657"]] as const;

interface Line {
  readonly text: string;
  /** Seconds from the start until it appears. */
  readonly at: number;
}

/** What the race of the README's tour prints, with each command before its output. */
async function runRace(): Promise<string> {
  await using machine = new Machine();
  const { claude, codex } = await setUpNewUser(machine);
  claude.will(
    claude.write("src/bounds.h", "// checked\n"),
    "The parser read past the end. I added a bounds check.",
  );
  codex.will(codex.write("src/parser.c", "// tidied"), "I rewrote the loop, so it should pass now.");
  const shown = ["# Two agents get the same bug, and the tests decide."];
  const show = async (line: string) => {
    const output = (await inShop(machine, `${line} 2>&1`)).trimEnd();
    shown.push(`$ ${line}\n${output}\n`);
    return output;
  };
  const send = commandsIn(tourOfReadme()).find((line) => line.startsWith("hail send claude,codex"))!;
  const race = idIn(await show(send), "r");
  await show(`hail wait ${race}`);
  await show(`hail apply ${race}`);
  await show("make test");
  return shown.join("\n").trimEnd();
}

async function record(): Promise<Line[]> {
  let at = 0;
  const wrapped = (await runRace()).split("\n").flatMap((line) => line.match(WRAPPED) ?? [""]);
  return wrapped.map((text, row, all) => {
    if (row > 0) at += all[row - 1] === "" ? PARAGRAPH_SECONDS : all[row - 1]!.startsWith("$") ? 0.8 : 0.2;
    return { text, at };
  });
}

function svgOf(lines: readonly Line[]): string {
  const width = Math.ceil(Math.max(...lines.map(({ text }) => text.length)) * COLUMN_WIDTH + 2 * MARGIN);
  const height = lines.length * LINE_HEIGHT + 2 * MARGIN;
  const seconds = lines.at(-1)!.at + HOLD_SECONDS;
  const frames = lines.map(({ at }, row) =>
    `${(100 * at / seconds).toFixed(1)}% { transform: translateY(${(row + 1) * LINE_HEIGHT}px) }`
  );
  const texts = lines.map(({ text }, row) => {
    const fill = COLORS.find(([pattern]) => pattern.test(text))?.[1] ?? "#d0d7de";
    const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
    return `<text x="${MARGIN}" y="${MARGIN + row * LINE_HEIGHT + 13}" fill="${fill}">${escaped}</text>`;
  });
  // A curtain slides down. Where nothing is animated, it stays out of the picture.
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" height="${height}" xml:space="preserve">
<style>
text { font: 13px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; white-space: pre }
#curtain { transform: translateY(${height}px); animation: play ${seconds.toFixed(1)}s step-end infinite }
@media (prefers-reduced-motion) { #curtain { animation: none } }
@keyframes play { ${frames.join(" ")} }
</style>
<rect width="100%" height="100%" fill="#0d1117"/>
${texts.join("\n")}
<rect id="curtain" y="${MARGIN}" width="100%" height="100%" fill="#0d1117"/>
</svg>
`;
}

await Deno.writeTextFile(`${ROOT}/docs/demo.svg`, svgOf(await record()));
