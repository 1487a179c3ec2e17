// @ts-check
/** @import { AlertSettings } from "../push_wire.ts" */
/** @import { Me } from "../wire.ts" */
/** @import { Screen } from "./state.js" */

import { alertAction, alertSettings, obstacle, turnOff, turnOn } from "./alerts.js";
import { attempts, el, fill, setText } from "./dom.js";
import { keepDraft, readDraft } from "./drafts.js";

const OFFERED = "alerts offered";

const OBSTACLES = {
  insecure:
    "Alerts need an https address. Put Tailscale Serve in front of the page, and pair with its address.",
  blocked: "Notifications from this page are blocked. Allow them in the browser’s or the phone’s settings.",
  uninstalled: "An iPhone or iPad rings only for a page that is on its Home Screen.",
  unsupported: "This browser cannot take alerts. An iPhone needs iOS 16.4 or later.",
};

function homeScreenSteps() {
  return el(
    "ol",
    { className: "steps-to-take" },
    el("li", {}, "In Safari, tap Share, and then Add to Home Screen."),
    el("li", {}, "Open hail from the Home Screen."),
    el(
      "li",
      {},
      "If it asks to be paired, run ",
      el("code", {}, "hail pair"),
      " again, and type the code there.",
    ),
    el("li", {}, "Turn alerts on under Settings."),
  );
}

/** @param {string} name @param {string} words @param {(isOn: boolean) => void} change */
function switchRow(name, words, change) {
  const input = el("input", { type: "checkbox", role: "switch", ariaLabel: name, disabled: true });
  // It moves once hail has said so.
  input.onclick = (event) => (event.preventDefault(), change(input.checked));
  const detail = el("span", { className: "detail" }, words);
  return { input, element: el("label", { className: "setting" }, el("strong", {}, name), input, detail) };
}

/** @param {Me} me @returns {Screen} */
export function settingsScreen({ device, host }) {
  const { problem, run } = attempts();
  const help = el("div", { className: "stack tight" });
  const outcome = el("p", { className: "detail", role: "status" });
  const alerts = switchRow(
    "Alerts",
    "For questions, approvals, notices, sessions that need you, and tasks that have ended.",
    (isOn) => apply(isOn ? turnOn : turnOff),
  );
  const text = switchRow(
    "Show text in alerts",
    "What the agent wrote, with secrets masked. It may show on the lock screen.",
    (isShown) => apply(() => alertAction("alerts-text", { isShown })),
  );
  const test = el("button", { hidden: true, onclick: () => apply(sendTest) }, "Send a test alert");

  async function sendTest() {
    await alertSettings();
    const settings = await alertAction("alerts-test");
    if (!settings.problem) setText(outcome, "Sent. If it does not show, check Focus or Do Not Disturb.");
    return settings;
  }

  function explain() {
    const found = obstacle();
    fill(help, found && el("p", {}, OBSTACLES[found]), found === "uninstalled" && homeScreenSteps());
    alerts.input.disabled = found !== undefined;
  }

  /** @param {() => Promise<AlertSettings>} change */
  function apply(change) {
    return run(async () => {
      setText(outcome, "");
      const { isOn, isTextShown, problem } = await change().finally(explain);
      [alerts.input.checked, text.input.checked] = [isOn, isTextShown];
      text.input.disabled = test.hidden = !isOn;
      if (isOn) keepDraft(OFFERED, true);
      if (problem) throw new Error(`${problem.charAt(0).toUpperCase()}${problem.slice(1)}`);
    });
  }

  const switches = el("div", { className: "rows" }, alerts.element, text.element);
  const paired = el("p", { className: "detail" }, `Paired as ${device}.`);
  const content = el("main", { className: "stack settings" }, switches, help, problem, test, outcome, paired);
  apply(alertSettings);
  return { heading: () => ["Settings", host], back: "#/", content, draw() {} };
}

/** For the first screen. It stays until the person has made a choice, and then never comes again in this browser. */
export function alertsOffer() {
  const found = obstacle();
  const isUninstalled = found === "uninstalled";
  if (readDraft(OFFERED, false) || (found && !isUninstalled)) return undefined;
  const { problem, run } = attempts();
  function close() {
    keepDraft(OFFERED, true);
    offer.remove();
  }
  async function accept() {
    if (isUninstalled) location.hash = "#/settings";
    else await turnOn();
    close();
  }
  const yes = isUninstalled ? "Show me how" : "Turn on alerts";
  const offer = el(
    "aside",
    { className: "offer", ariaLabel: "Alerts" },
    el("p", {}, "This device can ring when an agent needs you."),
    problem,
    el("button", { className: "primary", onclick: () => run(accept) }, yes),
    el("button", { className: "quiet", onclick: close }, "Not now"),
  );
  return offer;
}
