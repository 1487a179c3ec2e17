// @ts-check
/** @import { Me } from "../wire.ts" */
/** @import { Screen } from "./state.js" */

import { askScreen } from "./ask.js";
import { cardScreen } from "./card_screen.js";
import { homeScreen } from "./home.js";
import { farTaskScreen } from "./hosts.js";
import { sessionsScreen } from "./session_list.js";
import { sessionScreen } from "./sessions.js";
import { settingsScreen } from "./settings.js";
import { endedTasksScreen, threadsScreen } from "./thread_list.js";
import { threadScreen } from "./threads.js";

/** A link that was cut short may end inside an escape. @param {string} part */
function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/** Any address that names no screen becomes that of the first. @param {Me} me @returns {Screen} */
export function screenAtAddress(me) {
  const [, name, id, within] = location.hash.split("/").map(decoded);
  if (name === "threads" && id === "ended-tasks") return endedTasksScreen(id);
  if (name === "hosts" && id && within) return farTaskScreen(id, within);
  const found = Number(within) || undefined;
  if (name === "threads") return id ? threadScreen(id, found) : threadsScreen(me.host);
  if (name === "sessions") return id ? sessionScreen(id, found) : sessionsScreen(me.host);
  if (name === "cards" && id) return cardScreen(id);
  if (name === "ask") return askScreen(me.host);
  if (name === "settings") return settingsScreen(me);
  history.replaceState(null, "", "#/");
  return homeScreen(me.host);
}
