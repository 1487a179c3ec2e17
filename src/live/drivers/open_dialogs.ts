/** The dialogs that are open in a session's terminal and have been put to the person, by the program's ids. */
export class OpenDialogs {
  readonly #open = new Map<string, AbortController>();

  get size(): number {
    return this.#open.size;
  }

  /** The signal that aborts when the dialog closes. Undefined if it is open already, so that none is put twice. */
  add(id: string): AbortSignal | undefined {
    if (this.#open.has(id)) return undefined;
    const closed = new AbortController();
    this.#open.set(id, closed);
    return closed.signal;
  }

  close(id: string): void {
    this.#open.get(id)?.abort();
    this.#open.delete(id);
  }

  closeAll(except: readonly string[] = []): void {
    for (const id of this.#open.keys()) if (!except.includes(id)) this.close(id);
  }
}
