/** A place in a list. It stays on its entry when the list changes around it. */
export class Cursor {
  index = 0;
  /** How many entries were last in view. */
  room = 1;
  #key?: string;
  #top = 0;

  /** Moves to the cursor's entry in a new list or, if the entry has gone, to the one in its place. */
  settle(keys: readonly string[]): void {
    const found = this.#key === undefined ? -1 : keys.indexOf(this.#key);
    this.index = found >= 0 ? found : Math.max(0, Math.min(this.index, keys.length - 1));
    this.#key = keys[this.index];
  }

  move(steps: number, keys: readonly string[]): void {
    this.index += steps;
    this.#key = undefined;
    this.settle(keys);
  }

  select(key: string): void {
    this.#key = key;
  }

  /** The part of the list to show, with the index of each entry. */
  window<T>(entries: readonly T[], room: number): [entry: T, index: number][] {
    this.room = Math.max(1, room);
    const highest = Math.min(this.#top, this.index, entries.length - this.room);
    this.#top = Math.max(0, highest, this.index - this.room + 1);
    return entries.slice(this.#top, this.#top + this.room).map((entry, i) => [entry, this.#top + i]);
  }
}
