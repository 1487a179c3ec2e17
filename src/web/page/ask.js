// @ts-check
/** @import { AgentRow } from "../ask_wire.ts" */
/** @import { Choices } from "./ask_draft.js" */
/** @import { Screen } from "./state.js" */

import { fetchJson, post } from "./api.js";
import { ASK, keepChoices, keepPhotos } from "./ask_draft.js";
import { askOptions } from "./ask_options.js";
import { attempts, el, form, labelled, setText, tapGuard } from "./dom.js";
import { photoPicker } from "./photos.js";
import { emptyNote } from "./rows.js";
import { state } from "./state.js";
import { typingBox } from "./typing.js";

/** A phone's link may be slow to carry photos. */
const UPLOAD_LIMIT_MS = 180_000;

/** A folder that is being typed changes the choices at each key. */
const TYPING_MS = 200;

/** Says, before it is sent, that an ask will not be able to edit. @param {() => void} allowEdits */
function editWarning(allowEdits) {
  const words = el("span");
  const allow = el("button", { type: "button", className: "quiet", onclick: allowEdits }, "Let it edit");
  const element = el("div", { className: "cannot-edit", role: "status", hidden: true }, words, allow);
  const hold = tapGuard((isHeld) => allow.disabled = isHeld);
  let current = "";

  /** @param {Choices} choices */
  async function draw(choices) {
    const asked = JSON.stringify(choices);
    if (asked === current) return;
    [current, element.hidden] = [asked, true];
    await new Promise((go) => setTimeout(go, TYPING_MS));
    if (asked !== current) return;
    // The ask itself says what is wrong with its choices.
    const outlook = await post("foresee-ask", choices).catch(() => undefined);
    if (asked !== current) return;
    setText(words, `${choices.agent} cannot edit files.`);
    element.hidden = !outlook?.cannotEdit;
    hold();
  }
  return { element, draw };
}

/** @param {string} host @returns {Screen} */
export function askScreen(host) {
  const { problem, run } = attempts();
  const { box, send } = typingBox(ASK, { rows: 4 });
  const picker = photoPicker();
  const [how, place] = [el("strong"), el("span", { className: "detail" })];
  const warning = editWarning(() => options.allowEdits());
  const options = askOptions((agent, [words = "", folder = ""], choices) => {
    warning.draw(choices);
    picker.draw(agent.takesPhotos);
    setText(how, words);
    setText(place, folder);
  });
  const summary = el("p", { role: "note", ariaLabel: "Where and how it runs" }, how, place);
  const bar = el(
    "div",
    { className: "ask-bar" },
    problem,
    warning.element,
    summary,
    el("button", { className: "primary" }, "Ask"),
  );
  const fields = form(
    "stack ask",
    () => run(ask),
    labelled("Message", box),
    picker.element,
    ...options.fields,
    bar,
  );
  const empty = emptyNote("No agents yet", "On your computer, run ", el("code", {}, "hail init"), ".");
  let wasConnected = false;

  async function ask() {
    const photos = await picker.photos();
    const choices = options.fix();
    const settings = JSON.stringify({
      choices,
      photos: photos.map(({ name, base64 }) => [name, base64.length]),
    });
    const limit = photos.length > 0 ? { signal: AbortSignal.timeout(UPLOAD_LIMIT_MS) } : {};
    const { thread, approval, warnings = [] } = await send(
      (message, ref) => post("ask", { ...choices, photos, message, ref }, limit),
      settings,
    );
    if (thread) state.warnings.set(thread, warnings);
    // The next ask starts from the agent's own mode and permissions again.
    keepChoices({ agent: choices.agent, folder: choices.folder });
    if (photos.length > 0) keepPhotos(approval ? photos : [], approval);
    if (fields.isConnected) location.hash = approval ? `#/cards/${approval}` : `#/threads/${thread}`;
  }

  async function listAgents() {
    /** @type {AgentRow[]} */
    const agents = await fetchJson("agents");
    options.show(agents);
    fields.hidden = agents.length === 0;
    empty.hidden = !fields.hidden;
  }

  // Apart from the ask's own attempts, so that a new connection does not wipe out why an ask has failed.
  const listing = attempts();
  return {
    heading: () => ["Ask an agent", host],
    content: el("main", {}, listing.problem, fields, empty),
    draw() {
      if (state.isConnected && !wasConnected) listing.run(listAgents);
      wasConnected = state.isConnected;
    },
  };
}
