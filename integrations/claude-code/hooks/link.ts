import { BATCH_UNITS, type Conversation } from "./conversation.ts";
import type { Session } from "./session.ts";
import type { PromptOrder } from "./turns.ts";

const PROTOCOL = 1;
/** Between two looks for a daemon, each of which reads one small file. `hail sessions` waits only a second for them. */
const LOOK_MS = 250;
/** After a daemon has refused the session, or lost it. */
const RETRY_MS = 1000;
const ANSWER_LIMIT_MS = 10_000;
/** The daemon answers a wait for orders well before this. */
const ORDERS_LIMIT_MS = 60_000;
/** Keeps a fast stream to a few dozen requests a second. */
const REPORT_GAP_MS = 20;

/** The daemon's word on sharing. `round` grows with each change. */
interface Sharing {
  readonly round: number;
  readonly name: string;
  readonly isShared: boolean;
  readonly cursor: number;
}

type Order =
  | PromptOrder & { readonly type: "prompt" }
  | { readonly type: "stop" }
  | { readonly type: "answer"; readonly id: string; readonly decision: unknown };

interface Reply {
  readonly key: string;
  readonly link: string;
  readonly sharing: Sharing;
  readonly orders?: readonly Order[];
}

/** One stay of a conversation with one daemon. Any failure ends it, and the next one catches up. */
class Link {
  sharing?: Sharing;
  isOpen = true;
  #id?: string;
  #sentUpTo = 0;
  #sentDialogs = new Set<string>();
  #isDirty = true;
  #wake?: () => void;

  constructor(
    readonly session: Session,
    readonly conversation: Conversation,
    readonly address: { readonly socket: string; readonly key: string },
  ) {}

  notify(): void {
    this.#isDirty = true;
    this.#wake?.();
  }

  async #post(path: string, fields: object, timeoutMs = ANSWER_LIMIT_MS): Promise<Reply> {
    const body = JSON.stringify({ link: this.#id, round: this.sharing?.round, ...fields });
    const init = { method: "POST", body, socketPath: this.address.socket, timeoutMs };
    const { ok, text } = await this.session.calls.fetch(`http://hail/${PROTOCOL}/${path}`, init);
    const reply: Reply = JSON.parse(text);
    // A killed daemon leaves its address, and in /tmp another user could take that path.
    if (!ok || reply.key !== this.address.key) throw new Error(text);
    if (reply.sharing.round > (this.sharing?.round ?? -1)) {
      this.sharing = reply.sharing;
      this.#sentUpTo = this.conversation.turnStart(reply.sharing.cursor);
      this.#sentDialogs = new Set();
      this.session.changed();
    }
    return reply;
  }

  /** Resolves once the conversation has ended and all of it is sent. Throws if the daemon is lost. */
  async run(): Promise<void> {
    const { session, conversation } = this;
    try {
      const { status, followsUnshare } = session;
      const choice = session.choices.get(conversation.id);
      const joining = { ...await session.place(), conversation: conversation.id, status };
      const sharing = { isNew: conversation.isNew, share: choice?.isShared, followsUnshare };
      this.#id = (await this.#post("join", { ...joining, ...sharing })).link;
      if (!conversation.hasEnded) session.followsUnshare = false;
      session.confirm(conversation, choice, []);
      const reporting = this.#keepReporting();
      await Promise.race([reporting, this.#takeOrders().then(() => reporting)]);
    } finally {
      this.isOpen = false;
      this.notify();
    }
  }

  async #takeOrders(): Promise<void> {
    const { turns, dialogs } = this.session;
    while (this.isOpen && !this.conversation.hasEnded) {
      for (const order of (await this.#post("orders", {}, ORDERS_LIMIT_MS)).orders ?? []) {
        if (order.type === "prompt") void turns.submit(order);
        if (order.type === "stop") turns.stop().catch(() => {});
        if (order.type === "answer") dialogs.open.get(order.id)?.close(order.decision);
      }
    }
  }

  /** What may leave only once the session is shared. */
  #takeSaid() {
    const { entries, isAll } = this.conversation.after(this.#sentUpTo);
    this.#sentUpTo = entries.at(-1)?.cursor ?? this.#sentUpTo;
    const open = [...this.session.dialogs.open.values()];
    const unsent = open.filter(({ id }) => !this.#sentDialogs.has(id));
    const next = entries.length === 0 ? unsent[0] : undefined;
    this.#sentDialogs = new Set(open.filter((at) => at === next || !unsent.includes(at)).map(({ id }) => id));
    if (!isAll || unsent.length > 0) this.notify();
    // Nobody may allow what they cannot read whole, so a larger one stays in the terminal.
    const input = JSON.stringify(next?.request.tool_input ?? {});
    const dialog = next && input.length <= BATCH_UNITS
      ? { id: next.id, tool: next.request.tool_name, input }
      : undefined;
    const { draft, droppedUpTo } = this.conversation;
    return { entries, isAll, droppedUpTo, draft: isAll ? draft : "", dialog, open: open.map(({ id }) => id) };
  }

  async #keepReporting(): Promise<void> {
    const { session, conversation } = this;
    while (this.isOpen) {
      if (!this.#isDirty) {
        await new Promise<void>((resolve) => this.#wake = resolve);
        continue;
      }
      this.#isDirty = false;
      const { status, background } = session;
      const choice = session.choices.get(conversation.id);
      const verdicts = [...session.verdicts];
      const said = this.sharing?.isShared && choice?.isShared !== false ? this.#takeSaid() : undefined;
      const isLast = conversation.hasEnded && said?.isAll !== false;
      const hasExited = isLast && session.hasExited;
      await this.#post("report", { status, background, share: choice?.isShared, verdicts, said, hasExited });
      session.confirm(conversation, choice, verdicts);
      if (isLast) return;
      await new Promise((resolve) => setTimeout(resolve, REPORT_GAP_MS));
    }
  }
}

/** Keeps the session's conversation joined to the daemon, whenever one runs. */
export class Connection {
  #link?: Link;
  #retryNow?: () => void;

  constructor(readonly session: Session) {}

  /** Undefined while no daemon has the session. */
  get sharing(): Sharing | undefined {
    return this.#link?.isOpen ? this.#link.sharing : undefined;
  }

  notify(): void {
    this.#link?.notify();
  }

  retryNow(): void {
    this.#retryNow?.();
  }

  /** Each daemon's is different. Empty where none has left one, or this program has outlived `hail uninstall`. */
  #address(): Promise<string> {
    const { calls, home } = this.session;
    return calls.readFile(`${home}/claude.address`)
      .then(async (address) => await calls.exists(`${calls.root}/hooks/hail.json`) ? address : "")
      .catch(() => "");
  }

  /** Resolves once there is another daemon than the one at `tried`, or it is time to try that again. */
  async #awaitNext(tried: string): Promise<void> {
    const asked = new Promise<true>((resolve) => this.#retryNow = () => resolve(true));
    for (let waitedMs = 0; waitedMs < RETRY_MS; waitedMs += LOOK_MS) {
      const isAsked = await Promise.race([asked, this.session.calls.sleep(LOOK_MS)]) === true;
      if (isAsked || await this.#address() !== tried) return;
    }
  }

  /** Resolves once the program has exited. */
  async run(): Promise<void> {
    const { session } = this;
    while (!session.hasExited) {
      const { conversation } = session;
      const address = await this.#address();
      try {
        this.#link = new Link(session, conversation, JSON.parse(address));
        await this.#link.run();
      } catch {
        if (session.hasExited || conversation !== session.conversation) continue;
        await this.#awaitNext(address);
      }
    }
  }
}
