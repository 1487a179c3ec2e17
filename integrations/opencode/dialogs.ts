import { type Fields, fieldsOf } from "../common/fields.ts";
import { dataOf, type DialogRequest, type OpenCode } from "./opencode.ts";

/** How long a dialog waits for its tool's input. */
const INPUT_LIMIT_MS = 1000;

/** The permission prompts and questions of all conversations, subagents' too. */
export class Dialogs {
  readonly #api: OpenCode;
  /** The conversations that have opened one. */
  readonly #askers = new Set<string>();
  readonly #dismissed = new Set<string>();
  readonly #firstSeen = new Map<string, number>();

  constructor(api: OpenCode) {
    this.#api = api;
  }

  noteAsker(conversation: string): void {
    this.#askers.add(conversation);
  }

  /** Those that are open on the terminal. In its auto mode, OpenCode is asked and opens none. */
  list(isOwn: (conversation: string) => boolean): DialogRequest[] {
    const { session } = this.#api.state;
    return [...this.#askers].filter(isOwn)
      .flatMap((id) => [...session.permission(id), ...session.question(id)])
      .filter(({ id }) => !this.#dismissed.has(id));
  }

  /** As the daemon gets it. Undefined for a moment, where OpenCode has asked before it has stored the tool's input. */
  described(
    { id, permission, patterns, metadata, questions, tool: call }: DialogRequest,
  ): Fields | undefined {
    const part = call && this.#api.state.part(call.messageID).find((at) => at.callID === call.callID);
    const { status = "pending", input } = fieldsOf(part?.state);
    if (call && status === "pending") {
      const since = this.#firstSeen.get(id) ?? Date.now();
      this.#firstSeen.set(id, since);
      if (Date.now() - since < INPUT_LIMIT_MS) return undefined;
    }
    return { id, permission, patterns, metadata, questions, tool: part?.tool, input };
  }

  /** With neither `answers` nor a `reply`, it is closed as by Esc. */
  async answer(dialog: DialogRequest, directory: string, given: Fields = {}): Promise<void> {
    const { permission, question } = this.#api.client;
    const { answers, reply = "reject", message } = given;
    const where = { requestID: dialog.id, directory };
    if (!dialog.questions) await dataOf(permission.reply({ ...where, reply, message }));
    else await dataOf(answers ? question.reply({ ...where, answers }) : question.reject(where));
  }

  /** For one whose turn is over. Closing one permission prompt closes the others, so a failure says nothing. */
  dismiss(dialog: DialogRequest, directory: string): void {
    this.#dismissed.add(dialog.id);
    this.answer(dialog, directory).catch(() => {});
  }
}
