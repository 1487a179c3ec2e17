// @ts-check
// A page that comes back from hiding may have been revoked meanwhile. If it was the last device, hail no longer
// listens and cannot say so. So what the page shows is covered until hail has answered.

import { el } from "./dom.js";

const cover = el(
  "div",
  { className: "cover", role: "alert" },
  el("h1", {}, "Connecting to hail…"),
  el("p", {}, "Everything comes back once your computer answers, if this device is still paired."),
);

/** What is under the cover keeps its scroll position and its typed text. @param {boolean} isCovered */
export function setCovered(isCovered) {
  if (!isCovered) cover.remove();
  // Beside the body, whose children each screen replaces.
  else if (!cover.isConnected) document.body.after(cover);
}
