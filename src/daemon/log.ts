import type { Clock } from "../base/clock.ts";
import { statOrNothing } from "../base/files.ts";
import { excerpt } from "../base/text/characters.ts";
import { plainText } from "../base/text/plain_text.ts";
import { utcTime } from "../base/text/times.ts";
import { LOG_LEVELS, type LogLevel } from "../config/human.ts";
import { masked } from "../store/messages.ts";

const LARGEST_BYTES = 1024 * 1024;

/** `daemon.log`, with its last megabyte before in `daemon.log.1`. It never holds the text of a question or answer. */
export class Log {
  level: LogLevel = "info";

  /** `echo` also gets each line. */
  constructor(readonly path: string, readonly clock: Clock, readonly echo?: (line: string) => void) {}

  write(level: LogLevel, message: string): void {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(this.level)) return;
    const line = `${utcTime(this.clock.now())} ${level} ${excerpt(masked(plainText(message)), 1000)}\n`;
    this.echo?.(line);
    try {
      if ((statOrNothing(this.path)?.size ?? 0) > LARGEST_BYTES) Deno.renameSync(this.path, `${this.path}.1`);
      Deno.writeTextFileSync(this.path, line, { append: true, mode: 0o600 });
    } catch {
      // A full disk must not keep an answer from being received.
    }
  }
}
