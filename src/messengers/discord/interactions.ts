import * as z from "zod/mini";
import type { AnswerReceiver, Reaction, Verdict } from "../messenger.ts";
import { attempt } from "./api.ts";
import { remark } from "./content.ts";
import { formFor, parseControlId } from "./controls.ts";
import type { DiscordContext } from "./memory.ts";
import { HAS_ID, ID, responderFor, USER } from "./shapes.ts";

const REPLY = 4, ACKNOWLEDGE = 6, SHOW_FORM = 9;
const ONLY_FOR_THE_SENDER = 1 << 6;

const INPUT = z.object({ value: z.optional(z.string()) });
const INTERACTION = z.object({
  id: ID,
  token: z.string().check(z.regex(/^[\w.=-]+$/)),
  channel_id: ID,
  message: HAS_ID,
  user: z.optional(USER),
  member: z.optional(z.object({ user: USER })),
  data: z.object({
    custom_id: z.string(),
    values: z.optional(z.array(z.string())),
    components: z.optional(z.array(z.object({ component: z.optional(INPUT) }))),
  }),
});
type Interaction = z.infer<typeof INTERACTION>;

/** An accepted answer is only acknowledged: settling the question is what shows it. */
function relay({ isAccepted, words }: Verdict): object {
  if (isAccepted) return { type: ACKNOWLEDGE };
  return { type: REPLY, data: { ...remark(words), flags: ONLY_FOR_THE_SENDER } };
}

function responseTo(interaction: Interaction, receiver: AnswerReceiver): object | undefined {
  const { data, member, user, channel_id, message } = interaction;
  const control = parseControlId(data.custom_id);
  const person = member?.user ?? user;
  if (!control || !person) return undefined;
  const { question, action } = control;
  const from = responderFor(person);
  const react = (reaction: Reaction): object =>
    relay(receiver.react(question, reaction, from, { chat: channel_id, message: message.id }));

  switch (action) {
    case "type": {
      const objection = receiver.objectionTo(question, from);
      return objection ? relay(objection) : { type: SHOW_FORM, data: formFor(question) };
    }
    case "form":
      return react({ text: data.components?.[0]?.component?.value ?? "" });
    case "decline":
      return react({ declines: true });
    case "menu":
      return /^\d\d?$/.test(data.values?.[0] ?? "")
        ? react({ choice: Number(data.values?.[0]) })
        : { type: ACKNOWLEDGE };
    default:
      return react({ choice: action });
  }
}

/**
 * Hands a tap or a form to the receiver before the first `await`, and then responds. Discord allows 3 s for that, so the
 * response queues behind nothing. If it is lost or late, the answer still counts.
 */
export async function takeTap(event: unknown, context: DiscordContext, signal: AbortSignal): Promise<void> {
  const interaction = INTERACTION.safeParse(event).data;
  const body = interaction && responseTo(interaction, context.receiver);
  if (!body) return;
  const path = `/interactions/${interaction.id}/${interaction.token}/callback` as const;
  await attempt(() => context.api.call("POST", path, { body, signal }), signal);
}
