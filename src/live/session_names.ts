import { processExists } from "../runner/processes.ts";
import type { Journal } from "../store/journal.ts";
import { type LiveSession, offlineSessions, sessionsOfInstance } from "../store/live_sessions.ts";
import type { FoundSession } from "./driver.ts";
import type { Link } from "./link.ts";
import { freeName, lowestNamesake, threadOf } from "./names.ts";

/** Settles which of a daemon's sessions has which name. */
export class SessionNames {
  constructor(
    readonly journal: Journal,
    readonly links: ReadonlyMap<string, Link>,
    readonly save: (session: LiveSession) => void,
  ) {}

  /** `last` is the conversation that the program was in, and `earlier` what hail knows of the one that joins. */
  assign(found: FoundSession, last?: LiveSession, earlier?: LiveSession): string {
    const free = this.#free(found, last, earlier);
    return found.isShown ? this.trade(found, found.id, free) : free;
  }

  #free(found: FoundSession, last?: LiveSession, earlier?: LiveSession): string {
    const { id, program, instance, pid, beside } = found;
    // A program that still runs will come back, and must find its name free.
    const absent = offlineSessions(this.journal).filter((at) =>
      beside?.includes(at.id) ||
      (at.id !== id && at.id !== found.takesNameOf && at.pid && at.pid !== pid && processExists(at.pid))
    );
    const taken = new Set([...this.links.values(), ...absent].map(({ name }) => name));
    // The number of a second session is not handed on.
    const own = beside && last?.id !== id ? sessionsOfInstance(this.journal, program, instance) : [];
    const [lowest] = own.map(({ name }) => name).sort();
    return freeName(found, taken, lowest ?? (last ?? earlier)?.name);
  }

  /** Returns the name for the session on a program's screen. One that had it goes on under the free `name`. */
  trade(
    { program, instance }: Pick<LiveSession, "program" | "instance">,
    id: string,
    name: string,
  ): string {
    const own = sessionsOfInstance(this.journal, program, instance).filter((at) => at.id !== id);
    const present = [...this.links.values().map(({ session }) => session), ...offlineSessions(this.journal)];
    // The one that the screen showed before may have ended already, and its name be free or another program's.
    const others = own.filter((at) =>
      this.links.has(at.id) ||
      !present.some((other) => other.name === at.name && other.id !== at.id && other.id !== id)
    );
    const holder = lowestNamesake(name, others);
    if (!holder) return name;
    const link = this.links.get(holder.id);
    if (link) link.rename(name);
    else if (holder.state === "offline") this.save({ ...holder, name, thread: threadOf(name) });
    return holder.name;
  }
}
