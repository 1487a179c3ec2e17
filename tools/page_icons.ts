// Draws the page's icon as the PNG files that iOS and Android want, with Chromium. They are kept in base64, because
// Deno embeds only text without an unstable flag. Usage: scripts/deno run -A tools/page_icons.ts

import { chromium } from "playwright-core";
import { locate } from "../tests/support/programs.ts";

const FOLDER = new URL("../src/web/page/", import.meta.url);
const icon = Deno.readTextFileSync(new URL("icon.svg", FOLDER));
/** The phone cuts its own shape out of this one, which may leave only a circle of 80%. */
const square = icon.replace(/viewBox="[^"]*"/, 'viewBox="-4 -4 40 40"')
  .replace(/<rect[^>]*(fill="[^"]*")[^>]*>/, '<rect x="-4" y="-4" width="40" height="40" $1 />');
/** Android's status bar shows only the outline. */
const letter = icon.replace(/<rect[^>]*>/, "");

const PICTURES: [path: string, svg: string, size: number][] = [
  ["/apple-touch-icon.png", square, 180],
  ["/icon-192.png", icon, 192],
  ["/icon-512.png", icon, 512],
  ["/icon-maskable.png", square, 512],
  ["/badge.png", letter, 96],
];

const browser = await chromium.launch({ executablePath: locate("chromium") });
const page = await browser.newPage();
const files: Record<string, string> = {};
for (const [path, svg, size] of PICTURES) {
  await page.setViewportSize({ width: size, height: size });
  await page.setContent(`<style>* { margin: 0 } svg { display: block }</style>${svg}`);
  files[path] = (await page.screenshot({ omitBackground: true })).toString("base64");
}
await browser.close();
Deno.writeTextFileSync(new URL("../icons.json", FOLDER), `${JSON.stringify(files, null, 2)}\n`);
