import { messageOf } from "../base/errors.ts";
import { plainText, titleOf } from "../base/text/plain_text.ts";
import { visibleText } from "../base/text/quoting.ts";
import { readFarTask } from "../calls/hosts/far_task.ts";
import { eachHostsRecap } from "../calls/hosts/recaps.ts";
import { mergedRecap, type Recap, usualRecapStart } from "../calls/recap/recap.ts";
import type { FarTaskView, HostsReport } from "./list_wire.ts";
import type { PageContext } from "./page_context.ts";
import { proseParts } from "./prose_parts.ts";
import { farWork } from "./work_rows.ts";

/** For this long, what the hosts have said is given again. Each round is a login on every host. */
const FRESH_SECONDS = 30;

const REMARKS = {
  submitted: "Queued",
  working: "Working",
  completed: "",
  failed: "",
  cancelled: "",
};

/** The agents' hosts, for all pages. They are read only while a page asks, and no page waits for one. */
export class OtherMachines {
  readonly #recaps = new Map<string, Recap>();
  readonly #closing = new AbortController();
  #round?: Promise<void>;
  #readAt = -Infinity;

  constructor(readonly context: PageContext) {}

  async #readAll(): Promise<void> {
    const { journal, services } = this.context;
    const heard = new Set<string>();
    const since = usualRecapStart(journal.clock.now());
    await eachHostsRecap(since, await services(), this.#closing.signal, (recap, host) => {
      heard.add(host);
      this.#recaps.set(host, recap);
    });
    for (const host of this.#recaps.keys()) if (!heard.has(host)) this.#recaps.delete(host);
  }

  report(): HostsReport {
    const { journal: { clock }, warn } = this.context;
    if (Math.abs(clock.now() - this.#readAt) > FRESH_SECONDS) {
      this.#round ??= this.#readAll().catch((error) => {
        if (!this.#closing.signal.aborted) warn(`page: the other machines: ${messageOf(error)}`);
      }).finally(() => [this.#round, this.#readAt] = [undefined, clock.now()]);
    }
    const recap = mergedRecap([...this.#recaps.values()]);
    const unreached = [...this.#recaps].flatMap(([host, { unreached }]) =>
      unreached.filter(({ state }) => state === "host").map(({ title }) => ({ host, problem: title }))
    );
    return { work: farWork(recap), unreached, isAsking: this.#round !== undefined };
  }

  async task(host: string, id: string): Promise<FarTaskView> {
    const task = await readFarTask(host, id, await this.context.services(), this.#closing.signal);
    const { status, agent, folder, result = "", error = "", doing, waits_for: wait, changes } = task;
    const files = changes?.files?.map(({ change, path }) => `${change} ${visibleText(path)}`) ?? [];
    const changed = { kind: "code", label: "Changed files", text: files.join("\n") } as const;
    return {
      title: titleOf(task.title),
      facts: plainText([agent, `on ${host}`, folder && `in ${folder}`].filter(Boolean).join(" ")),
      time: Date.parse(task.updated) / 1000,
      isActive: status === "submitted" || status === "working",
      remark: plainText([REMARKS[status], doing, wait && `waits for ${wait}`].filter(Boolean).join(" · ")),
      error: plainText(error),
      parts: [...proseParts(result), ...files.length > 0 ? [changed] : []],
    };
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#round;
  }
}
