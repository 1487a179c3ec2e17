import type { MessengerName } from "../config/messengers.ts";
import type { AnswerReceiver, Reaction, Responder, TypedMessage, Verdict } from "../messengers/messenger.ts";
import {
  deliveriesOf,
  hasNoticeBetween,
  type Post,
  type PostedQuestion,
  postedQuestions,
  questionAt,
  recordDoubt,
  recordPost,
} from "../store/deliveries.ts";
import { BRIEF_WAIT_MS, type Journal, SHORT_WAIT_MS } from "../store/journal.ts";
import { readMeta, writeMeta } from "../store/meta.ts";
import { reap } from "../store/reap.ts";
import { answer, answerable, CHOICES_ONLY } from "./answering.ts";

/** For this long after a question has ended, text that names none may still be meant for it. */
const AFTERTHOUGHT_SECONDS = 60;

const refused = (words: string): Verdict => ({ isAccepted: false, words });
const NOT_ALLOWED = refused("You are not among those who may answer.");
const TOO_LATE = refused("The question had already ended, so this message reached nobody.");
const NAME_ONE = refused(
  "That could be for more than one question. Reply directly to the one that you mean.",
);

type Memory = Pick<AnswerReceiver, "recall" | "remember">;

/** What a messenger keeps across restarts. Under another program's lock it is kept in memory, so that listening goes on. */
export function journalMemory(journal: Journal, transport: MessengerName): Memory {
  const unsaved = new Map<string, string>();
  const save = (): void => {
    for (const [key, value] of unsaved) {
      writeMeta(journal, `${transport}:${key}`, value);
      unsaved.delete(key);
    }
  };
  return {
    recall: (key) => unsaved.get(key) ?? readMeta(journal, `${transport}:${key}`),
    remember(key, value) {
      const isFirst = unsaved.size === 0;
      unsaved.set(key, value);
      if (!journal.unlessBusy(SHORT_WAIT_MS, save) && isFirst) journal.defer(save);
    },
  };
}

export interface AnswerHandlerOptions
  extends Pick<AnswerReceiver, "report" | "recordLoss" | "recordCaughtUp"> {
  readonly transport: MessengerName;
  readonly answerers: readonly string[];
  readonly approvers: readonly string[];
  /** Whether `answerers` are those whom the question's own asker names. */
  readonly serves: (question: string) => boolean;
  readonly onChange: () => void;
}

/** Decides, for one messenger, whose messages are read and which question each is for. */
export class AnswerHandler implements AnswerReceiver {
  readonly report: AnswerReceiver["report"];
  readonly recordLoss: AnswerReceiver["recordLoss"];
  readonly recordCaughtUp: AnswerReceiver["recordCaughtUp"];
  readonly recall: AnswerReceiver["recall"];
  readonly remember: AnswerReceiver["remember"];

  constructor(readonly journal: Journal, readonly options: AnswerHandlerOptions) {
    ({ report: this.report, recordLoss: this.recordLoss, recordCaughtUp: this.recordCaughtUp } = options);
    ({ recall: this.recall, remember: this.remember } = journalMemory(journal, options.transport));
  }

  #allows({ userId }: Pick<Responder, "userId">): boolean {
    return this.options.answerers.includes(userId);
  }

  #take(id: string, reaction: Reaction, { userId, username }: Responder): Verdict {
    const { transport, approvers } = this.options;
    if (!this.options.serves(id)) {
      const doubt = "an answer was turned away while the daemon ran with other settings.";
      recordDoubt(this.journal, { question: id, transport }, doubt);
      return refused("hail now runs with other settings than this question's asker. Try again later.");
    }
    const by = { transport, user_id: userId, username };
    const objection = answer(this.journal, id, reaction, by, { approvers });
    this.options.onChange();
    return objection
      ? refused(objection)
      : { isAccepted: true, words: "declines" in reaction ? "Declined." : "Your answer was passed on." };
  }

  react(id: string, reaction: Reaction, from: Responder, post: Post): Verdict {
    if (!this.#allows(from)) return NOT_ALLOWED;
    const delivery = deliveriesOf(this.journal, id).find(({ transport }) =>
      transport === this.options.transport
    );
    if (!delivery) {
      return refused("This hail has no such question. Another machine may have asked it.");
    }
    // The message is new to hail if the response to its send was lost.
    const savePost = (): void => recordPost(this.journal, delivery, post, true);
    if (!this.journal.unlessBusy(SHORT_WAIT_MS, savePost)) this.journal.defer(savePost);
    return this.#take(id, reaction, from);
  }

  objectionTo(id: string, from: Responder): Verdict | undefined {
    if (!this.#allows(from)) return NOT_ALLOWED;
    const question = answerable(this.journal, id);
    if (typeof question === "string") return refused(question);
    return question.request.allowsText ? undefined : refused(CHOICES_ONLY);
  }

  /** The questions that the person could see when they wrote, and that were open then or shortly before. */
  #candidates({ chat, message, sentAt }: TypedMessage): PostedQuestion[] {
    this.journal.unlessBusy(BRIEF_WAIT_MS, () => reap(this.journal));
    return postedQuestions(this.journal, this.options.transport, chat, sentAt - AFTERTHOUGHT_SECONDS)
      .filter((candidate) => BigInt(candidate.message) < BigInt(message));
  }

  awaitsAnswerAt(post: Post, userId: string): boolean {
    if (!this.#allows({ userId })) return false;
    const id = questionAt(this.journal, this.options.transport, post);
    return id !== undefined && typeof answerable(this.journal, id) !== "string";
  }

  #takeTyped(id: string, { text, refusal, from }: TypedMessage): Verdict {
    return refusal ? this.objectionTo(id, from) ?? refused(refusal) : this.#take(id, { text }, from);
  }

  #readReply(typed: TypedMessage, replyTo: string): Verdict | undefined {
    const id = questionAt(this.journal, this.options.transport, { chat: typed.chat, message: replyTo });
    if (id) return this.#allows(typed.from) ? this.#takeTyped(id, typed) : NOT_ALLOWED;
    const candidates = this.#allows(typed.from) ? this.#candidates(typed) : [];
    if (candidates.length === 0) return undefined;
    if (candidates.every(({ ended }) => ended !== undefined)) return TOO_LATE;
    return refused("That replies to a message that is no question. To answer one, reply to it.");
  }

  read(typed: TypedMessage): Verdict | undefined {
    if (typed.replyTo !== undefined) return this.#readReply(typed, typed.replyTo);
    if (!this.#allows(typed.from)) return undefined;
    const candidates = this.#candidates(typed);
    const only = candidates.find(({ ended }) => ended === undefined);
    if (!only) return candidates.length > 0 ? TOO_LATE : undefined;
    const isRival = ({ id, ended, status }: PostedQuestion): boolean =>
      id !== only.id && (status !== "answered" || ended! > only.posted);
    if (candidates.some(isRival)) return NAME_ONE;
    if (hasNoticeBetween(this.journal, only, typed.message)) {
      return refused("That could be about the notice. To answer the open question, reply directly to it.");
    }
    if (typed.text.trimStart().startsWith("/")) {
      return refused("To answer with text that starts with /, reply to the question.");
    }
    return this.#takeTyped(only.id, typed);
  }
}
