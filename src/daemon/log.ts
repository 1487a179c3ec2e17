import { statOrNothing } from "../config/files.ts";
import { LOG_LEVELS, type LogLevel } from "../config/human.ts";
import { now } from "../journal/journal.ts";
import { masked } from "../journal/messages.ts";
import { excerpt } from "../text/characters.ts";
import { plainText } from "../text/plain_text.ts";
import { utcTime } from "../text/times.ts";

const LARGEST_BYTES = 1024 * 1024;

/** `daemon.log`, with its last megabyte before in `daemon.log.1`. It never holds the text of a question or answer. */
export class Log {
  level: LogLevel = "info";

  /** `echo` also gets each line. */
  constructor(readonly path: string, readonly echo?: (line: string) => void) {}

  write(level: LogLevel, message: string): void {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(this.level)) return;
    const line = `${utcTime(now())} ${level} ${excerpt(masked(plainText(message)), 1000)}\n`;
    this.echo?.(line);
    try {
      if ((statOrNothing(this.path)?.size ?? 0) > LARGEST_BYTES) Deno.renameSync(this.path, `${this.path}.1`);
      Deno.writeTextFileSync(this.path, line, { append: true, mode: 0o600 });
    } catch {
      // A full disk must not keep an answer from being heard.
    }
  }
}
