import { Cursor } from "./cursor.ts";
import { inboxFolder, jobsFolder } from "./folders/feeds.ts";
import { missionFolder } from "./folders/mission.ts";
import { recapFolder } from "./folders/recap.ts";
import { sessionsFolder } from "./folders/sessions.ts";
import { SearchFolder } from "./folders/search.ts";
import { threadFolders } from "./folders/threads.ts";
import { waitingFolder } from "./folders/waiting.ts";
import type { Folder, Item, ScreenContext } from "./parts.ts";

/** How many items are read past the cursor. */
const AHEAD = 100;

/** Panes 0 and 1: the folders, the chosen one's items, and a cursor in each. */
export class Browser {
  readonly folderCursor = new Cursor();
  itemCursor = new Cursor();
  /** Pane 0 leaves a gap between two groups of folders. */
  groups: readonly (readonly Folder[])[] = [];
  items: readonly Item[] = [];
  search?: SearchFolder;
  readonly #inbox: Folder;
  readonly #jobs: Folder;
  readonly #recap: Folder;
  readonly #listedAsUnread = new Set<string>();
  #listed?: string;

  constructor(readonly screen: ScreenContext) {
    this.#inbox = inboxFolder(screen);
    this.#jobs = jobsFolder(screen);
    this.#recap = recapFolder(screen, this.#inbox);
  }

  get folders(): Folder[] {
    return this.groups.flat();
  }

  get folder(): Folder {
    return this.folders[this.folderCursor.index]!;
  }

  get item(): Item | undefined {
    return this.items[this.itemCursor.index];
  }

  refresh(): void {
    const { screen } = this;
    this.groups = [
      threadFolders(screen, this.#listedAsUnread),
      [
        this.#recap,
        waitingFolder(screen),
        this.#inbox,
        this.#jobs,
        sessionsFolder(screen),
        missionFolder(screen),
      ],
      ...this.search ? [[this.search]] : [],
    ];
    this.folderCursor.settle(this.folders.map(({ name }) => name));
    this.#list();
  }

  #list(): void {
    const { folder } = this;
    if (folder.name !== this.#listed) {
      [this.#listed, this.itemCursor] = [folder.name, new Cursor()];
      folder.load?.(false);
    }
    this.items = folder.items(this.itemCursor.index + AHEAD);
    this.itemCursor.settle(this.items.map(({ key }) => key));
  }

  /** Reads the inbox, whose count is always in view, and the chosen folder. */
  load(isAsked: boolean): void {
    for (const folder of new Set([this.#inbox, this.folder])) folder.load?.(isAsked);
  }

  moveFolder(steps: number): void {
    this.folderCursor.move(steps, this.folders.map(({ name }) => name));
    this.#list();
  }

  moveItem(steps: number): void {
    this.itemCursor.move(steps, this.items.map(({ key }) => key));
  }

  /** Goes to the first item of the named folder. */
  show(name: string): void {
    this.folderCursor.select(name);
    this.#listed = undefined;
    this.refresh();
  }

  /** An empty text ends the search. */
  searchFor(text: string): void {
    this.search?.close();
    this.search = text === "" ? undefined : new SearchFolder(this.screen, text);
    this.show((this.search ?? this.folders[0]!).name);
  }
}
