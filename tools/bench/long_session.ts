import { pairPhone } from "../../tests/support/browser.ts";
import { startSession } from "../../tests/support/live_session.ts";
import { Machine } from "../../tests/support/machine.ts";
import { compare, type Result } from "./measure.ts";

const REPLY = `I have changed \`cart.ts\`, and **the tests pass**.\n\n${
  "- A line about one file.\n".repeat(8)
}`;

/** Prompts and replies in turn. Each line ends with the session's name and its own number. */
async function addSession(machine: Machine, name: string, lines: number): Promise<void> {
  await startSession(machine, name);
  machine.query(
    `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?2)
     INSERT INTO events (session, ts, kind, text)
     SELECT ?1, unixepoch() - ?2 + i, iif(i % 2, 'prompt', 'text'), iif(i % 2, 'Go on. ', ?3) || ?1 || ':' || i FROM n`,
    name,
    lines,
    REPLY,
  );
}

/** From following the link until the last line has been painted. */
export async function longSession(): Promise<Result[]> {
  await using machine = new Machine();
  const page = await pairPhone(machine);
  await addSession(machine, "bench/long", 10_000);
  await addSession(machine, "bench/short", 100);
  const opening = (name: string, lines: number) => () =>
    page.evaluate(`new Promise((resolve) => {
      location.hash = "#/sessions/${encodeURIComponent(name)}";
      const look = () => document.querySelector("[role=log]")?.lastElementChild?.textContent.endsWith("${name}:${lines}")
        ? requestAnimationFrame(resolve)
        : setTimeout(look, 2);
      look();
    })`);
  const work = "Opening a session on the page, 10,000 lines / 100";
  return [await compare(work, 1.5, 21, [opening("bench/long", 10_000), opening("bench/short", 100)])];
}
