import { createQuestion, requestOf } from "../../src/decisions/open_question.ts";
import { endDelivery, type Post, recordPost } from "../../src/store/deliveries.ts";
import type { Journal } from "../../src/store/journal.ts";
import { forgetAsker } from "../../src/store/questions.ts";
import { closeQuestion } from "../../src/store/settle.ts";

/** Records an ended question for each of these Telegram messages, whose buttons are still to be taken off. */
export function addStaleButtons(journal: Journal, posts: Post[]) {
  const content = { title: "Ship?", body: "", choices: [], uploads: [] };
  const asked = requestOf({ ...content, kind: "question", allowsText: true }, 0, { agent: "a" });
  const [request, asker] = [{ ...asked, transports: ["telegram"] }, { thread: "t1", hop: 0, sender: "a" }];
  journal.transaction(() => {
    for (const post of posts) {
      const id = post.message.padStart(12, "0");
      const key = { question: id, transport: "telegram" } as const;
      createQuestion(journal, { id, request, uploads: [], forChats: content, asker });
      recordPost(journal, key, post, true);
      endDelivery(journal, key, "sent");
      closeQuestion(journal, id, { status: "canceled", reason: "it was cancelled" });
      forgetAsker(journal, id);
    }
  });
}
