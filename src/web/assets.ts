// The page's files, embedded in the build as they are. A browser gets no others.

import api from "./page/api.js" with { type: "text" };
import app from "./page/app.js" with { type: "text" };
import ask from "./page/ask.js" with { type: "text" };
import baseStyle from "./page/base.css" with { type: "text" };
import cards from "./page/cards.js" with { type: "text" };
import composer from "./page/composer.js" with { type: "text" };
import connection from "./page/connection.js" with { type: "text" };
import conversation from "./page/conversation.js" with { type: "text" };
import dom from "./page/dom.js" with { type: "text" };
import icon from "./page/icon.svg" with { type: "text" };
import icons from "./page/icons.js" with { type: "text" };
import index from "./page/index.html" with { type: "text" };
import main from "./page/main.js" with { type: "text" };
import pairing from "./page/pairing.js" with { type: "text" };
import partsStyle from "./page/parts.css" with { type: "text" };
import prose from "./page/prose.js" with { type: "text" };
import questions from "./page/questions.js" with { type: "text" };
import rows from "./page/rows.js" with { type: "text" };
import sessions from "./page/sessions.js" with { type: "text" };
import shell from "./page/shell.js" with { type: "text" };
import state from "./page/state.js" with { type: "text" };
import threads from "./page/threads.js" with { type: "text" };
import times from "./page/times.js" with { type: "text" };
import typing from "./page/typing.js" with { type: "text" };

type Files = Readonly<Record<string, string>>;

/** What it takes to pair. */
const PUBLIC: Files = {
  "/": index,
  "/icon.svg": icon,
  "/base.css": baseStyle,
  "/parts.css": partsStyle,
  "/main.js": main,
  "/api.js": api,
  "/dom.js": dom,
  "/pairing.js": pairing,
};

const PAIRED: Files = {
  "/app.js": app,
  "/ask.js": ask,
  "/cards.js": cards,
  "/composer.js": composer,
  "/connection.js": connection,
  "/conversation.js": conversation,
  "/icons.js": icons,
  "/prose.js": prose,
  "/questions.js": questions,
  "/rows.js": rows,
  "/sessions.js": sessions,
  "/shell.js": shell,
  "/state.js": state,
  "/threads.js": threads,
  "/times.js": times,
  "/typing.js": typing,
};

const MEDIA_TYPES: Files = { js: "text/javascript", css: "text/css", svg: "image/svg+xml" };

function responseFrom(files: Files, path: string): Response | undefined {
  const type = MEDIA_TYPES[path.split(".")[1] ?? ""] ?? "text/html";
  if (files[path]) {
    return new Response(files[path], { headers: { "content-type": `${type}; charset=utf-8` } });
  }
}

export function publicAsset(path: string): Response | undefined {
  return responseFrom(PUBLIC, path);
}

export function pairedAsset(path: string): Response | undefined {
  return responseFrom(PAIRED, path);
}
