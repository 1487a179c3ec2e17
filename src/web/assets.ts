// The page's files, embedded in the build as they are. A browser gets no others.

import alerts from "./page/alerts.js" with { type: "text" };
import api from "./page/api.js" with { type: "text" };
import app from "./page/app.js" with { type: "text" };
import askStyle from "./page/ask.css" with { type: "text" };
import ask from "./page/ask.js" with { type: "text" };
import askDraft from "./page/ask_draft.js" with { type: "text" };
import askOptions from "./page/ask_options.js" with { type: "text" };
import baseStyle from "./page/base.css" with { type: "text" };
import cardAnswers from "./page/card_answers.js" with { type: "text" };
import cardFate from "./page/card_fate.js" with { type: "text" };
import cardScreen from "./page/card_screen.js" with { type: "text" };
import cardView from "./page/card_view.js" with { type: "text" };
import cards from "./page/cards.js" with { type: "text" };
import clipboard from "./page/clipboard.js" with { type: "text" };
import code from "./page/code.js" with { type: "text" };
import composer from "./page/composer.js" with { type: "text" };
import connection from "./page/connection.js" with { type: "text" };
import conversation from "./page/conversation.js" with { type: "text" };
import cover from "./page/cover.js" with { type: "text" };
import dom from "./page/dom.js" with { type: "text" };
import drafts from "./page/drafts.js" with { type: "text" };
import home from "./page/home.js" with { type: "text" };
import hosts from "./page/hosts.js" with { type: "text" };
import icon from "./page/icon.svg" with { type: "text" };
import index from "./page/index.html" with { type: "text" };
import lines from "./page/lines.js" with { type: "text" };
import listsStyle from "./page/lists.css" with { type: "text" };
import main from "./page/main.js" with { type: "text" };
import notices from "./page/notices.js" with { type: "text" };
import pairingStyle from "./page/pairing.css" with { type: "text" };
import pairing from "./page/pairing.js" with { type: "text" };
import partsStyle from "./page/parts.css" with { type: "text" };
import parts from "./page/parts.js" with { type: "text" };
import photos from "./page/photos.js" with { type: "text" };
import routes from "./page/routes.js" with { type: "text" };
import rows from "./page/rows.js" with { type: "text" };
import sessionList from "./page/session_list.js" with { type: "text" };
import sessions from "./page/sessions.js" with { type: "text" };
import settingsStyle from "./page/settings.css" with { type: "text" };
import settings from "./page/settings.js" with { type: "text" };
import shell from "./page/shell.js" with { type: "text" };
import state from "./page/state.js" with { type: "text" };
import steps from "./page/steps.js" with { type: "text" };
import talkStyle from "./page/talk.css" with { type: "text" };
import textStyle from "./page/text.css" with { type: "text" };
import threadList from "./page/thread_list.js" with { type: "text" };
import threads from "./page/threads.js" with { type: "text" };
import times from "./page/times.js" with { type: "text" };
import typing from "./page/typing.js" with { type: "text" };
import worker from "./page/worker.js" with { type: "text" };
import worktrees from "./page/worktrees.js" with { type: "text" };

type Files = Readonly<Record<string, string>>;

function scripts(byName: Files): Files {
  return Object.fromEntries(Object.entries(byName).map(([name, text]) => [`/${name}.js`, text]));
}

/** What it takes to pair. */
export const PUBLIC_FILES: Files = {
  "/": index,
  "/icon.svg": icon,
  "/ask.css": askStyle,
  "/base.css": baseStyle,
  "/pairing.css": pairingStyle,
  "/parts.css": partsStyle,
  "/lists.css": listsStyle,
  "/settings.css": settingsStyle,
  "/talk.css": talkStyle,
  "/text.css": textStyle,
  ...scripts({ main, api, clipboard, dom, drafts, pairing }),
};

export const PAIRED_FILES = scripts({
  alerts,
  app,
  ask,
  ask_draft: askDraft,
  ask_options: askOptions,
  card_answers: cardAnswers,
  card_fate: cardFate,
  card_screen: cardScreen,
  card_view: cardView,
  cards,
  code,
  composer,
  connection,
  conversation,
  cover,
  home,
  hosts,
  notices,
  lines,
  parts,
  photos,
  routes,
  rows,
  session_list: sessionList,
  sessions,
  settings,
  shell,
  state,
  steps,
  thread_list: threadList,
  threads,
  times,
  typing,
  worker,
  worktrees,
});

const MEDIA_TYPES: Files = { js: "text/javascript", css: "text/css", svg: "image/svg+xml" };

export function assetResponse(files: Files, path: string): Response | undefined {
  const type = MEDIA_TYPES[path.split(".")[1] ?? ""] ?? "text/html";
  if (files[path]) {
    return new Response(files[path], { headers: { "content-type": `${type}; charset=utf-8` } });
  }
}
