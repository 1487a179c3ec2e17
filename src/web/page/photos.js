// @ts-check
// The photos of an ask.
/** @import { Photo } from "./ask_draft.js" */

import { keepPhotos, keptPhotos } from "./ask_draft.js";
import { attempts, el, fill } from "./dom.js";

/** Models scale a larger picture down, and some refuse it. A screenshot can still be read at this size. */
const LONGEST_SIDE = 2000;
const THUMBNAIL_SIDE = 240;
const QUALITY = 0.85;

/** The picture upright and on white, with no side over `longest`. @param {Blob} file @param {number} longest */
async function scaled(file, longest) {
  const picture = await createImageBitmap(file);
  const scale = Math.min(1, longest / Math.max(picture.width, picture.height));
  const [width, height] = [Math.ceil(picture.width * scale), Math.ceil(picture.height * scale)];
  const canvas = el("canvas", { width: Math.min(width, longest), height: Math.min(height, longest) });
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("no canvas");
  Object.assign(pen, { fillStyle: "#fff", imageSmoothingQuality: "high" });
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(picture, 0, 0, canvas.width, canvas.height);
  picture.close();
  return canvas;
}

/**
 * A camera's file is too large for a model, may be HEIC, and tells where it was taken. A new JPEG is none of those.
 * @param {File} file
 * @returns {Promise<Photo>}
 */
async function photoOf(file) {
  const canvas = await scaled(file, LONGEST_SIDE).catch(() => {
    throw new Error(`This browser cannot read ${file.name} as a picture. Choose a JPEG or a PNG.`);
  });
  const [, base64 = ""] = canvas.toDataURL("image/jpeg", QUALITY).split(",");
  return { name: `${file.name.replace(/\.\w+$/, "")}.jpg`, base64 };
}

/** A canvas, since the page's policy lets an `img` load only from hail. @param {Photo} photo @param {() => void} remove */
function thumbnail({ name, base64 }, remove) {
  const button = el("button", { type: "button", ariaLabel: `Remove ${name}`, onclick: remove });
  const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
  scaled(new Blob([bytes]), THUMBNAIL_SIDE).then(
    (canvas) => button.append(canvas),
    () => button.append(name),
  );
  return button;
}

export function photoPicker() {
  const { problem, run } = attempts();
  const input = el("input", { type: "file", accept: "image/*", multiple: true, className: "unseen" });
  const add = el("label", { className: "add-photo" }, "Add a photo", input);
  const row = el("div", { className: "photos" });
  let photos = keptPhotos();
  /** @type {Promise<unknown>} */
  let adding = Promise.resolve();

  /** @param {readonly Photo[]} now */
  function show(now) {
    photos = now;
    const without = (/** @type {Photo} */ photo) => change(photos.filter((other) => other !== photo));
    fill(row, ...photos.map((photo) => thumbnail(photo, () => without(photo))), add);
  }

  /** @param {readonly Photo[]} now */
  function change(now) {
    keepPhotos(now);
    show(now);
  }

  input.onchange = () => {
    const files = [...input.files ?? []];
    input.value = "";
    adding = adding.then(() =>
      run(async () => {
        for (const file of files) {
          const photo = await photoOf(file);
          change([...photos, photo]);
        }
      })
    );
  };
  show(photos);
  return {
    element: el("div", { className: "stack tight" }, row, problem),
    /** Waits for those that are still being scaled, so that a quick tap on Ask leaves none behind. */
    photos: () => adding.then(() => photos),
    /** Photos that are there stay in view, and the daemon says which agent could take them. @param {boolean} canAdd */
    draw: (canAdd) => void (add.hidden = !canAdd),
  };
}
