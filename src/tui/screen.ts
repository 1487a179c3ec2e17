// The screen's state, and what each key does to it.

import { HailError } from "../base/errors.ts";
import type { Services } from "../core/services.ts";
import { EXTENSIONS } from "../setup/extensions.ts";
import { Browser } from "./browser.ts";
import type { Style } from "./drawing/lines.ts";
import { sentence } from "./drawing/paragraphs.ts";
import { Viewport } from "./drawing/viewport.ts";
import { WAITING } from "./folders/waiting.ts";
import { type Key, motionOf } from "./keys.ts";
import { agentsPage, helpPage } from "./pages/asides.ts";
import type { Action, Page, Prompt, ScreenContext, ScreenHost } from "./parts.ts";
import { newThread } from "./prompts/new_thread.ts";
import { searchPrompt } from "./prompts/text_prompt.ts";
import type { WatchedConfig } from "./watched_config.ts";

export const FOLDERS = 0;
export const LIST = 1;
export const READER = 2;

/** What the screen needs of the loop that draws it. */
export interface Loop extends Pick<ScreenContext, "signal" | "update"> {
  /** Ends the screen. No `reason` means that the person has quit. */
  readonly end: (reason?: unknown) => void;
}

export class Screen implements ScreenContext {
  readonly environment: ScreenContext["environment"];
  readonly journal: ScreenContext["journal"];
  readonly signal: AbortSignal;
  readonly update: () => void;
  readonly canApproveHere: ScreenContext["canApproveHere"];
  readonly drafts = new Map<string, string>();
  /** The work that has been started and has not ended. */
  readonly pending = new Set<Promise<void>>();
  readonly browser: Browser;
  focus = LIST;
  reader?: { readonly page: Page; readonly viewport: Viewport };
  prompt?: Prompt;
  /** Shown until the next key. */
  message?: Style & { readonly text: string };
  /** The page of the item under the cursor. Making one may read a file, so it is kept between frames. */
  #unopened?: Page;

  constructor(readonly host: ScreenHost, readonly config: WatchedConfig, readonly loop: Loop) {
    this.environment = host.environment;
    this.journal = host.journal();
    this.canApproveHere = host.canApproveHere;
    this.signal = loop.signal;
    this.update = loop.update;
    this.browser = new Browser(this);
  }

  services(): Services {
    const { environment, runner, journal } = this.host;
    const warn = (text: string): void => void (this.message = { text: `Warning: ${text}`, color: "yellow" });
    const config = this.config.current;
    return { environment, runner, journal, warn, config, face: "tui", extensions: EXTENSIONS };
  }

  open(page: Page): void {
    this.focus = READER;
    if (page === this.reader?.page) return;
    this.reader?.page.close?.();
    this.#unopened = undefined;
    // A confirmation must never stand under a page that it is not about.
    if (this.prompt?.mode === "CONFIRM") this.prompt = undefined;
    this.reader = { page, viewport: new Viewport(page.open?.() ?? 0, page.follows ?? false) };
    this.browser.itemCursor.select(page.key);
  }

  close(page: Page): void {
    if (page !== this.reader?.page) return;
    page.close?.();
    this.reader = undefined;
    this.focus = Math.min(this.focus, LIST);
  }

  ask(prompt: Prompt): void {
    this.prompt = prompt;
  }

  /** A warning or a failure is not pushed out by good news. */
  say(text: string): void {
    if (!this.message?.color) this.message = { text };
  }

  readonly #report = (error: unknown): void => {
    if (!(error instanceof HailError)) return this.loop.end(error);
    this.message = { text: sentence(error.message, this.config.current), color: "red" };
  };

  attempt(work: () => void | Promise<void>): void {
    try {
      const running: Promise<void> | undefined = work()?.catch(this.#report).finally(() => {
        this.pending.delete(running!);
        this.update();
      });
      if (running) this.pending.add(running);
    } catch (error) {
      this.#report(error);
    }
  }

  /** The page that keys act on: the open one, unless the list has the focus and its cursor is on another. */
  #target(): Page | undefined {
    const { item } = this.browser;
    const open = this.reader?.page;
    if (this.focus !== LIST || !item || item.key === open?.key) return open;
    if (this.#unopened?.key !== item.key) this.#unopened = item.page();
    return this.#unopened;
  }

  /** The actions of the current folder and page, without those that always apply. */
  actions(): Action[] {
    const page = this.#target();
    const ofPage = (page?.actions?.() ?? []).map((action) => ({
      ...action,
      run: (key: Key) => {
        if (page && action.needsPage) this.open(page);
        return action.run(key);
      },
    }));
    return page?.isAside ? ofPage : [...ofPage, ...this.browser.folder.actions?.() ?? []];
  }

  press(key: Key): void {
    this.message = undefined;
    if (key.name === "ctrl-c") return this.loop.end(new HailError("interrupted", "interrupted by Ctrl-C."));
    this.attempt(() => this.prompt ? this.#type(this.prompt, key) : this.#command(key));
    this.update();
  }

  #type(prompt: Prompt, key: Key): void | Promise<void> {
    const ending = key.name === "esc" ? () => {} : prompt.take(key);
    if (!ending) return;
    this.prompt = undefined;
    return ending();
  }

  #command(key: Key): void | Promise<void> {
    const focusOn = (pane: number): void => void (this.focus = Math.max(FOLDERS, Math.min(READER, pane)));
    if (/^[012]$/.test(key.name)) return focusOn(Number(key.name));
    if (key.name === "h" || key.name === "left") return focusOn(this.focus - 1);
    if (key.name === "l" || key.name === "right") return focusOn(this.focus + 1);
    const commands: Record<string, () => void | Promise<void>> = {
      "enter": () => this.#enter(),
      "esc": () => this.#back(),
      "n": () => this.ask(newThread(this, this.browser.folder.name)),
      "/": () => this.ask(searchPrompt((text) => this.#search(text))),
      "w": () => this.#openWaiting(),
      "a": () => this.#toggle(agentsPage(this)),
      "?": () => this.#toggle(helpPage()),
      "g": () => this.#refresh(),
      "q": () => this.loop.end(),
      "paste": () => this.say("Pasted text is not taken as keys. To write, press r or n first."),
    };
    const command = commands[key.name];
    if (command) return command();
    return this.#move(key) ? undefined : this.actions().find(({ keys }) => keys.includes(key.name))?.run(key);
  }

  /** False if the key is no motion. */
  #move(key: Key): boolean {
    const { browser, reader, focus } = this;
    const page = [browser.folderCursor.room, browser.itemCursor.room, reader?.viewport.height][focus];
    const steps = motionOf(key, page ?? 1);
    if (steps === undefined) return false;
    if (focus === FOLDERS) browser.moveFolder(steps);
    else if (focus === LIST) browser.moveItem(steps);
    else reader?.viewport.scroll(steps);
    return true;
  }

  #enter(): void {
    const { item } = this.browser;
    if (this.focus === FOLDERS) this.focus = LIST;
    else if (this.focus === LIST && item) this.open(item.page());
  }

  #back(): void {
    if (this.reader) this.close(this.reader.page);
    else if (this.browser.search) this.browser.searchFor("");
    else this.focus = Math.min(this.focus, LIST);
  }

  #search(text: string): void {
    if (this.reader) this.close(this.reader.page);
    this.browser.searchFor(text);
    this.focus = LIST;
  }

  #openWaiting(): void {
    const { browser } = this;
    const open = this.reader?.page.key;
    browser.refresh();
    const waiting = browser.folders.find(({ name }) => name === WAITING)!.items(Infinity);
    const next = waiting[(waiting.findIndex(({ key }) => key === open) + 1) % waiting.length];
    if (!next) return this.say("Nothing waits for you.");
    browser.show(WAITING);
    this.open(next.page());
  }

  #toggle(page: Page): void {
    if (page.key === this.reader?.page.key) this.close(this.reader.page);
    else this.open(page);
  }

  async #refresh(): Promise<void> {
    this.config.markStale();
    await this.config.refresh();
    this.browser.load(true);
    this.say("Refreshed.");
  }
}
