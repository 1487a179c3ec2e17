// @ts-check
// All that the person has typed or chosen and not yet sent. It outlasts the page and the browser.

const PREFIX = "draft ";
/** The one draft that is large enough to fill the browser's store. It gives way to words. */
export const PHOTOS = "ask photos";

/** What the browser would not store, which then lasts as long as the page. @type {Map<string, string>} */
const unstored = new Map();

/** A browser that blocks storage throws at any use of it. @template T @param {(store: Storage) => T} use */
function inStore(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** @param {string} key */
function jsonOf(key) {
  return unstored.get(key) ?? inStore((store) => store.getItem(PREFIX + key)) ?? undefined;
}

/** @template T @param {string} key @param {T} absent @returns {T} */
export function readDraft(key, absent) {
  const json = jsonOf(key);
  return json === undefined ? absent : JSON.parse(json);
}

/** @param {string} key */
export function dropDraft(key) {
  unstored.delete(key);
  inStore((store) => store.removeItem(PREFIX + key));
}

/** @param {string} key @param {string} json */
function holdInMemory(key, json) {
  dropDraft(key);
  unstored.set(key, json);
}

/** @param {string} key @param {unknown} value */
export function keepDraft(key, value) {
  const json = JSON.stringify(value);
  const isStored = () => inStore((store) => (store.setItem(PREFIX + key, json), true));
  unstored.delete(key);
  if (isStored()) return;
  const photos = key === PHOTOS ? undefined : jsonOf(PHOTOS);
  if (photos) holdInMemory(PHOTOS, photos);
  if (!photos || !isStored()) holdInMemory(key, json);
}

/** The rest of each draft's key that has this start. @param {string} start */
export function draftsAfter(start) {
  const keys = [...inStore(Object.keys) ?? [], ...[...unstored.keys()].map((key) => PREFIX + key)];
  return keys.filter((key) => key.startsWith(PREFIX + start)).map((key) =>
    key.slice((PREFIX + start).length)
  );
}

export function clearDrafts() {
  draftsAfter("").forEach(dropDraft);
}
