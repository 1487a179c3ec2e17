// What the screens of a thread and of a live session have in common.

import { clip } from "../base/text/characters.ts";
import { plainText } from "../base/text/plain_text.ts";
import { userHome } from "../config/environment.ts";
import { originLine } from "../decisions/request.ts";
import type { QuestionOrigin } from "../store/question_request.ts";
import type { PageContext } from "./page_context.ts";
import type { LineBatch, PageLine, TalkFrame } from "./talk_wire.ts";

export const LONGEST_LINE = 100_000;

/** One session or thread, as one page reads it. All that an agent wrote is cleaned on the way. */
export interface Transcript {
  /** False for a session that is not shared. */
  isReadable(): boolean;
  /** The frame with all that is not a line. */
  state(): TalkFrame;
  /** The cursor after which a page that has nothing starts. 0 if that is all of it. */
  start(): number;
  /** The lines of at most `limit` entries, and the cursor after those. `isFull` says that more may follow. */
  after(cursor: number, limit: number): { lines: PageLine[]; last: number; isFull: boolean };
  before(seq: number): LineBatch;
  /** What is new of the work under way, which stands below the last line. */
  progress(): TalkFrame[];
}

export function shownText(text: string): string {
  const start = clip(text, LONGEST_LINE);
  return plainText(start === text ? text : `${start}\n\n(The rest is too long for this page.)`);
}

/** A folder on `host`, or on this machine, where the home folder is `~`. */
export function shownFolder({ hub }: PageContext, folder: string, host?: string): string {
  const home = userHome(hub.services.environment);
  if (host) return plainText(`${host}:${folder}`);
  return plainText(`${folder}/`.startsWith(`${home}/`) ? `~${folder.slice(home.length)}` : folder);
}

/** Only an asker on this machine has this home folder. */
export function askersFolder(context: PageContext, { host }: QuestionOrigin, folder: string): string {
  return host === Deno.hostname() ? shownFolder(context, folder) : folder;
}

/** Who asks, and from where. */
export function shownOrigin(context: PageContext, origin: QuestionOrigin): string {
  return originLine({ ...origin, cwd: origin.cwd && askersFolder(context, origin, origin.cwd) });
}
