// @ts-check
// What goes with the words of an ask, and the way back to a request that did not run.
/** @import { Unapproved } from "./typing.js" */

import { dropDraft, keepDraft, PHOTOS, readDraft } from "./drafts.js";
import { giveBack, UNAPPROVED } from "./typing.js";

/** The key of Ask's own box. */
export const ASK = "ask";
const CHOICES = "ask choices";

/**
 * What the person has chosen on Ask. The agent's settings give the rest.
 * @typedef {{ agent?: string, folder?: string, mode?: string, permissions?: string, worktree?: boolean }} Choices
 */

/** @typedef {{ name: string, base64: string }} Photo */
/** @typedef {{ photos: readonly Photo[], approval?: string }} Photos With `approval`, they have been sent for it. */

export const keptChoices = () => readDraft(CHOICES, /** @type {Choices} */ ({}));

/** @param {Choices} choices */
export const keepChoices = (choices) => keepDraft(CHOICES, choices);

const allPhotos = () => readDraft(PHOTOS, /** @type {Photos} */ ({ photos: [] }));

export function keptPhotos() {
  const { photos, approval } = allPhotos();
  return approval ? [] : photos;
}

/** @param {readonly Photo[]} photos @param {string} [approval] */
export function keepPhotos(photos, approval) {
  if (photos.length > 0) keepDraft(PHOTOS, { photos, approval });
  else dropDraft(PHOTOS);
}

/** The request that this browser sent for the approval, if it did. @param {string} id */
export const unapproved = (id) =>
  readDraft(UNAPPROVED + id, /** @type {Unapproved | undefined} */ (undefined));

/** @param {string} id */
export function forgetUnapproved(id) {
  dropDraft(UNAPPROVED + id);
  if (allPhotos().approval === id) keepPhotos([]);
}

/** Puts the request of an approval back where it was written, and goes there. @param {string} id */
export function editAgain(id) {
  const request = unapproved(id);
  if (!request) return;
  const { photos, approval } = allPhotos();
  if (approval === id) keepPhotos(photos);
  if (request.key === ASK) keepChoices(JSON.parse(request.settings).choices);
  giveBack(request.key, request.text);
  forgetUnapproved(id);
  location.hash = request.address;
}
