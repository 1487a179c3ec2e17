import type { Calls, TurnEnd } from "./claude.ts";
import { Conversation } from "./conversation.ts";
import { Dialogs } from "./dialogs.ts";
import { Connection } from "./link.ts";
import { Turns, type Verdict } from "./turns.ts";

const HELD_LINE = "No prompt from outside is taken until you send something. /hail status alone will do.";
const PLACE_LIMIT_MS = 5000;
/** Prints the program's process id and start, and its tmux session and window. A mod has no call for its process. */
const PLACE_SCRIPT = `echo $PPID
echo $(sed 's/.*) //' /proc/$PPID/stat | cut -d ' ' -f 20 | grep . || ps -o lstart= -p $PPID)
[ -z "$TMUX" ] || [ -z "$TMUX_PANE" ] ||
  exec tmux -u display-message -p -t "$TMUX_PANE" '#{session_name}
#{window_name}'`;

/** The person's `/hail connect` or `/hail disconnect`. */
interface Choice {
  readonly isShared: boolean;
}

/** An interactive Claude Code, over all its conversations. */
export class Session {
  conversation: Conversation;
  hasExited = false;
  /** Whether /clear has ended the conversation, so that the next one is empty. */
  isCleared = false;
  /** These three are kept until a daemon has them. The choices are by conversation. */
  readonly choices = new Map<string, Choice>();
  followsUnshare = false;
  verdicts: Verdict[] = [];
  readonly connection: Connection = new Connection(this);
  readonly dialogs: Dialogs = new Dialogs(() => this.changed());
  readonly turns: Turns;
  readonly #listeners = new Set<() => void>();
  /** Claude Code's own, which covers its background subagents. */
  #state: { readonly status: string; readonly waitingFor?: string } = { status: "idle" };
  #statusLine?: string;
  #place?: object;

  /** `home` is hail's. */
  constructor(readonly calls: Calls, readonly home: string, readonly dir: string, conversation: string) {
    this.conversation = new Conversation(conversation);
    this.turns = new Turns(calls, (verdict) => {
      this.verdicts.push(verdict);
      this.changed();
    });
  }

  /** Whether a dialog or a form is on the screen. A menu that the person has opened, such as /config, is neither. */
  get showsDialog(): boolean {
    const { status, waitingFor } = this.#state;
    return status === "waiting" && (waitingFor !== "dialog open" || this.dialogs.open.size > 0);
  }

  /** What goes on whether or not a turn runs. */
  get background(): string | undefined {
    if (this.showsDialog || this.dialogs.heldBack.length > 0) return "waiting";
    return this.#state.status === "idle" ? undefined : "busy";
  }

  /** Claude Code's own state outlasts a turn, which would refuse the next ask and never end for a stop. */
  get status(): string {
    if (this.turns.isRunning) return this.showsDialog ? "waiting" : "busy";
    if (this.turns.isHeld) return "held";
    return this.turns.hasFailed ? "failed" : "idle";
  }

  get choice(): Choice | undefined {
    return this.choices.get(this.conversation.id);
  }

  get isShared(): boolean {
    return this.connection.sharing?.isShared === true;
  }

  changed(): void {
    this.#showStatusLine();
    this.connection.notify();
    for (const listener of this.#listeners) listener();
  }

  /** Resolves once `isMet` holds, or `end` has settled. */
  async until(isMet: () => boolean, end: Promise<unknown>): Promise<void> {
    let check!: () => void;
    const met = new Promise<void>((resolve) => check = () => void (isMet() && resolve()));
    this.#listeners.add(check);
    check();
    await Promise.race([met, end]).finally(() => this.#listeners.delete(check));
  }

  #showStatusLine(): void {
    const [dialog] = this.dialogs.heldBack;
    const line = dialog
      ? `A subagent asks to use ${dialog.request.tool_name}. Press space to answer here, or answer through hail.`
      : (this.isShared && this.turns.isHeld ? HELD_LINE : undefined);
    if (line !== this.#statusLine) this.calls.showStatus(this.#statusLine = line);
  }

  setHeld(isHeld: boolean): void {
    this.turns.isHeld = isHeld;
    this.changed();
  }

  setState(status: string, waitingFor?: string): void {
    this.#state = { status, waitingFor };
    this.dialogs.setWaiting(status === "waiting");
    this.changed();
  }

  endTurn(end: TurnEnd): void {
    for (const dialog of this.dialogs.heldBack) if (dialog.request.agent_id === end.agentId) dialog.close();
    if (end.agentId === undefined) this.turns.end(end, this.conversation);
    this.changed();
  }

  /** Moves on after /clear, /resume or /branch. */
  enter(conversation: string): void {
    if (conversation === this.conversation.id) return;
    const { choice } = this;
    if (choice?.isShared) {
      this.choices.delete(this.conversation.id);
      if (this.isCleared) this.choices.set(conversation, choice);
    } else if (choice) this.followsUnshare = true;
    this.conversation.hasEnded = true;
    this.conversation = new Conversation(conversation, this.isCleared);
    this.isCleared = false;
    this.turns.hasFailed = false;
    this.changed();
  }

  exit(): void {
    this.turns.dropQueued("Claude Code was closed before its turn came");
    this.hasExited = this.conversation.hasEnded = true;
    this.changed();
    this.connection.retryNow();
  }

  /** The daemon has received these. */
  confirm({ id }: Conversation, choice: Choice | undefined, verdicts: readonly Verdict[]): void {
    this.verdicts = this.verdicts.filter((verdict) => !verdicts.includes(verdict));
    if (!choice || choice !== this.choices.get(id)) return;
    this.choices.delete(id);
    this.changed();
  }

  /** Asked only once a daemon may be there, to keep it out of the program's start. */
  async place(): Promise<object> {
    if (this.#place) return this.#place;
    const { stdout } = await this.calls.process.run(["sh", "-c", PLACE_SCRIPT], {
      timeoutMs: PLACE_LIMIT_MS,
    });
    const [pid, started, session, window] = stdout.split("\n");
    const tmux = session ? { session, window } : undefined;
    return this.#place = { pid: Number(pid), started, dir: this.dir, tmux };
  }
}
