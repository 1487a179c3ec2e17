import type { Choice } from "../../store/question_request.ts";
import type { OutgoingMessage } from "../messenger.ts";
import { fitted, oneLine } from "./markup.ts";

const ROW = 1, BUTTON = 2, SELECT = 3, TEXT_INPUT = 4, LABEL = 18;
const BUTTON_STYLES = { primary: 1, plain: 2, danger: 4 } as const;
const PARAGRAPH = 2;
/** A menu's options have no colours. */
const STYLE_WORDS = { primary: "Suggested", danger: "Dangerous" } as const;

const BUTTONS_IN_A_ROW = 5;
/** Of five rows, the last is for typing and declining. */
const MOST_BUTTONS = 4 * BUTTONS_IN_A_ROW;
const LONGEST_LABEL = 80;

/** A number is the button for that choice. */
type ControlAction = number | "menu" | "type" | "form" | "decline";
const CONTROL_ID = /^hail:([0-9a-f]{12}):(?:(\d\d?)|(menu|type|form|decline))$/;

function controlId(question: string, action: ControlAction): string {
  return `hail:${question}:${action}`;
}

/** Undefined for a control that is not hail's. */
export function parseControlId(id: string): { question: string; action: ControlAction } | undefined {
  const [, question, index, name] = CONTROL_ID.exec(id) ?? [];
  return question ? { question, action: index ? Number(index) : name as ControlAction } : undefined;
}

/** Whether a label cannot be shown whole. The controls are then numbered, and the text lists the choices. */
export function needsChoiceList({ choices }: OutgoingMessage): boolean {
  return choices.map(({ label }) => oneLine(label)).some((label) => !label || label.length > LONGEST_LABEL);
}

export function numbered({ label }: Choice, index: number): string {
  return `${index + 1}. ${oneLine(label)}`;
}

export function controlsFor(outgoing: OutgoingMessage): object[] {
  if (!outgoing.isQuestion) return [];
  const isNumbered = needsChoiceList(outgoing);
  const choices = outgoing.choices.map((choice, index) => ({
    style: choice.style,
    label: isNumbered ? fitted(numbered(choice, index), LONGEST_LABEL).markup : oneLine(choice.label),
  }));
  const button = (action: ControlAction, label: string, style?: Choice["style"]): object => (
    { type: BUTTON, custom_id: controlId(outgoing.id, action), label, style: BUTTON_STYLES[style ?? "plain"] }
  );

  const rows: object[][] = [];
  if (choices.length > MOST_BUTTONS) {
    const options = choices.map(({ label, style }, index) => (
      { label, value: String(index), description: style && STYLE_WORDS[style] }
    ));
    const custom_id = controlId(outgoing.id, "menu");
    rows.push([{ type: SELECT, custom_id, placeholder: "Choose one", options }]);
  } else {
    const buttons = choices.map(({ label, style }, index) => button(index, label, style));
    while (buttons.length) rows.push(buttons.splice(0, BUTTONS_IN_A_ROW));
  }
  rows.push([
    ...outgoing.allowsText ? [button("type", "Type an answer")] : [],
    button("decline", outgoing.declineLabel ?? "Decline"),
  ]);
  return rows.map((components) => ({ type: ROW, components }));
}

export function formFor(question: string): object {
  const input = { type: TEXT_INPUT, custom_id: "text", style: PARAGRAPH, required: true, max_length: 4000 };
  return {
    custom_id: controlId(question, "form"),
    title: `Question ${question}`,
    components: [{ type: LABEL, label: "Your answer", component: input }],
  };
}
