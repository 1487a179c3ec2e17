// @ts-check
// Whom an ask goes to, where it runs, and what it may do.
/** @import { AgentRow } from "../ask_wire.ts" */
/** @import { Choices } from "./ask_draft.js" */

import { keepChoices, keptChoices } from "./ask_draft.js";
import { el, fill, labelled, setText } from "./dom.js";

/** @type {Record<string, string>} */
const MODES = {
  advice: "It is asked to change nothing.",
  plan: "It is asked for a plan, and to change nothing.",
  draft: "It is asked for a draft, and to change nothing.",
  action: "It starts at once, and may do what its permissions allow.",
  execute: "You approve the exact request first.",
};

/** @type {Record<string, string>} */
const PERMISSIONS = {
  inherit: "What its own settings allow",
  edit: "Edit files in the folder",
  ask: "Ask me for each permission",
  full: "Full: anything, unasked",
};

/** No folder has this name. */
const OTHER = "\n";

const capital = (/** @type {string} */ word) => word.charAt(0).toUpperCase() + word.slice(1);

/** Leaves equal options alone, since a phone closes a list that changes. @param {HTMLSelectElement} select @param {[value: string, label: string][]} options @param {string} value */
function offer(select, options, value) {
  if (`${[...select.options].map((option) => [option.value, option.textContent])}` !== `${options}`) {
    fill(select, ...options.map(([value, label]) => el("option", { value }, label)));
  }
  select.value = value;
}

/** The choices with the agent's own settings for all that they leave open. @param {AgentRow} agent @param {Choices} choices */
function settled(agent, choices) {
  const { folder: first } = agent.projects[0] ?? {};
  const folder = first === undefined ? undefined : choices.folder ?? first;
  const project = agent.projects.find((project) => project.folder === folder);
  const usualMode = (project ?? agent).mode;
  const mode = choices.mode ?? usualMode;
  const mayAct = mode === "action" || mode === "execute";
  const [own = "inherit"] = agent.permissions;
  const level = agent.permissions.find((level) => level === choices.permissions) ?? own;
  const canBranch = folder !== undefined && mayAct && !project?.lacksGit;
  const worktree = canBranch && choices.worktree === true;
  const permissions = mayAct && level !== own ? level : undefined;
  return {
    sent: { agent: agent.name, folder, mode, permissions, worktree },
    project,
    usualMode,
    mayAct,
    level,
    canBranch,
  };
}

/** @param {(agent: AgentRow, summary: string[], sent: Choices) => void} onChange */
export function askOptions(onChange) {
  /** @type {readonly AgentRow[]} */
  let agents = [];
  let choices = keptChoices();
  const [agentList, projectList, levelList] = [el("select"), el("select"), el("select")];
  const typed = el("input", {
    required: true,
    placeholder: "~/code/shop",
    autocapitalize: "off",
    spellcheck: false,
  });
  const modes = el("div", { className: "segments" });
  const modeWords = el("p", { className: "detail" });
  const branch = el("input", { type: "checkbox", role: "switch" });
  const branchWords = el("span", { className: "detail" }, "It works on a copy, until you apply its changes");
  const fields = {
    agent: labelled("Agent", agentList),
    project: labelled("Project", projectList),
    typed: labelled("Folder", typed),
    mode: el("fieldset", {}, el("legend", {}, "Mode"), modes, modeWords),
    level: labelled("Permissions", levelList),
    branch: el("label", { className: "option" }, branch, el("strong", {}, "Worktree"), branchWords),
  };
  const chosenAgent = () => agents.find(({ name }) => name === choices.agent) ?? agents[0];

  /** @param {Choices} now */
  function choose(now) {
    keepChoices(choices = now);
    draw();
  }

  /** @param {string[]} names @param {string} chosen */
  function drawModes(names, chosen) {
    const radios = () => [...modes.querySelectorAll("input")];
    if (`${radios().map(({ value }) => value)}` !== `${names}`) {
      fill(
        modes,
        ...names.map((mode) => {
          const onchange = () => choose({ ...choices, mode });
          return el(
            "label",
            {},
            el("input", { type: "radio", name: "mode", value: mode, onchange }),
            capital(mode),
          );
        }),
      );
    }
    for (const radio of radios()) radio.checked = radio.value === chosen;
    setText(modeWords, MODES[chosen] ?? "");
  }

  function draw() {
    const agent = chosenAgent();
    if (!agent) return;
    const { sent, project, usualMode, mayAct, level, canBranch } = settled(agent, choices);
    const { folder, mode, worktree } = sent;
    // A path that is being typed may pass through one of the list.
    const isTyped = folder !== undefined && (!project || document.activeElement === typed);
    offer(
      agentList,
      agents.map(({ name, description }) => [name, description ? `${name}: ${description}` : name]),
      agent.name,
    );
    /** @type {[string, string][]} */
    const folders = agent.projects.map(({ folder }) => [folder, folder]);
    offer(projectList, [...folders, [OTHER, "Another folder…"]], isTyped ? OTHER : folder ?? "");
    if (typed.value !== folder) typed.value = folder ?? "";
    drawModes(
      Object.keys(MODES).filter((name) => ["advice", "action", "execute", usualMode, mode].includes(name)),
      mode,
    );
    offer(levelList, agent.permissions.map((level) => [level, PERMISSIONS[level] ?? level]), level);
    branch.checked = worktree;
    fields.project.hidden = folder === undefined;
    fields.typed.hidden = typed.disabled = !isTyped;
    fields.level.hidden = !mayAct || agent.permissions.length < 2;
    fields.branch.hidden = !canBranch;
    const how = [capital(mode), mayAct && level === "full" && "full permissions", worktree && "worktree"];
    const place = `${agent.host ? `${agent.host}:` : ""}${folder ?? "its own folder"}`;
    onChange(agent, [[agent.name, ...how].filter(Boolean).join(" · "), place], sent);
  }

  agentList.onchange = () => {
    // What one agent was allowed says nothing of the next. The project stays, if both are on its machine.
    const [last, next] = [chosenAgent(), agents.find(({ name }) => name === agentList.value)];
    const place = last?.host === next?.host && { folder: choices.folder, worktree: choices.worktree };
    choose({ agent: agentList.value, ...place });
  };
  projectList.onchange = () => {
    choose({ ...choices, folder: projectList.value === OTHER ? "" : projectList.value });
    if (!fields.typed.hidden) typed.focus();
  };
  typed.oninput = () => choose({ ...choices, folder: typed.value });
  levelList.onchange = () => choose({ ...choices, permissions: levelList.value });
  branch.onchange = () => choose({ ...choices, worktree: branch.checked });

  return {
    fields: Object.values(fields),
    allowEdits: () => choose({ ...choices, permissions: "edit" }),
    /** @param {readonly AgentRow[]} rows */
    show(rows) {
      agents = rows;
      // Nothing that was chosen for an agent that has gone passes to another.
      if (choices.agent && !rows.some(({ name }) => name === choices.agent)) choices = {};
      draw();
    },
    /** What is in view. It is kept, so that a second try asks the same even if the defaults have moved. */
    fix() {
      const agent = chosenAgent();
      if (!agent) throw new Error("The agents have not been listed yet. Try again.");
      const { sent } = settled(agent, choices);
      choose(sent);
      return sent;
    },
  };
}
