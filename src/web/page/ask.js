// @ts-check
/** @import { AgentRow } from "../wire.ts" */
/** @import { Screen } from "./state.js" */

import { post, request } from "./api.js";
import { attempts, el, fill, form, labelled } from "./dom.js";
import { emptyNote } from "./rows.js";
import { state } from "./state.js";
import { typingBox } from "./typing.js";

const MODES = [
  { mode: "advice", label: "Advice", detail: "It is asked to change nothing" },
  { mode: "action", label: "Action", detail: "It may do what its own settings allow" },
  { mode: "execute", label: "Execute", detail: "You approve the exact request first" },
];

function modePicker() {
  const kept = sessionStorage.getItem("mode") ?? "action";
  const options = MODES.map(({ mode, label, detail }) => {
    const onchange = () => sessionStorage.setItem("mode", mode);
    const radio = el("input", { type: "radio", name: "mode", value: mode, checked: mode === kept, onchange });
    const explanation = el("span", { className: "detail" }, detail);
    return el("label", { className: "option" }, radio, el("strong", {}, label), explanation);
  });
  return el("fieldset", {}, el("legend", {}, "Mode"), el("div", { className: "rows" }, ...options));
}

/** @param {string} host @returns {Screen} */
export function askScreen(host) {
  const { problem, run } = attempts();
  const agent = el("select", { required: true });
  agent.onchange = () => sessionStorage.setItem("agent", agent.value);
  const { box, send } = typingBox("ask", { rows: 4 });
  const empty = emptyNote("No agents yet", "On your computer, run ", el("code", {}, "hail init"), ".");
  const inputs = [labelled("Agent", agent), labelled("Message", box), modePicker()];
  const submit = el("button", { className: "primary" }, "Ask");
  const fields = form("stack", () => run(ask), ...inputs, problem, submit);
  let wasConnected = false;

  async function ask() {
    const settings = { agent: agent.value, mode: new FormData(fields).get("mode") };
    const key = JSON.stringify(settings);
    const { thread } = await send((message, ref) => post("ask", { ...settings, message, ref }), key);
    location.hash = `#/threads/${thread}`;
  }

  async function listAgents() {
    /** @type {AgentRow[]} */
    const agents = await (await request("agents")).json();
    const kept = sessionStorage.getItem("agent");
    const options = agents.map(({ name, description }) =>
      el("option", { value: name, selected: name === kept }, description ? `${name}: ${description}` : name)
    );
    fill(agent, ...options);
    fields.hidden = agents.length === 0;
    empty.hidden = !fields.hidden;
  }

  return {
    heading: () => ["Ask an agent", host],
    content: el("main", {}, fields, empty),
    draw() {
      if (state.isConnected && !wasConnected) run(listAgents);
      wasConnected = state.isConnected;
    },
  };
}
