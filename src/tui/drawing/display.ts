// The only module that knows Ink. It has no JSX, whose settings would not apply when hail is run from a URL.

import { Box, type Instance, render, Text, useInput, usePaste } from "ink";
// @ts-types="@types/react"
import { createElement, memo, type ReactElement, type ReactNode, useEffect } from "react";
import { type Key, keysIn, pasteKey } from "../keys.ts";
import { cut, type Pane, type ScreenFrame, type Size, spread, type Style, type StyledLine } from "./lines.ts";

export interface DisplayOptions {
  readonly hasColor: boolean;
  readonly onKey: (key: Key) => void;
  readonly onResize: () => void;
  /** Ends the screen. No `reason` means that the terminal has gone. */
  readonly onEnd: (reason?: unknown) => void;
}

const FOCUS: Style = { color: "cyan" };

function Keyboard({ onKey, onReady }: { onKey: (key: Key) => void; onReady: () => void }): ReactNode {
  useInput((input, flags) => keysIn(input, flags).forEach(onKey));
  usePaste((text) => onKey(pasteKey(text)));
  useEffect(onReady, [onReady]);
  return null;
}

/** Most rows outlast a key, and Ink measures again each one that React renders again. */
const ItemRow = memo(({ line, hasColor }: { line: StyledLine; hasColor: boolean }): ReactNode => {
  const spans = line.map(({ text, color, bold, dim: dimColor, inverse }) =>
    color || bold || dimColor || inverse
      ? createElement(Text, { color: hasColor ? color : undefined, bold, dimColor, inverse }, text)
      : text
  );
  // Ink gives an empty text no height.
  return createElement(Text, null, ...line.some(({ text }) => text) ? spans : [" "]);
}, (before, after) => JSON.stringify(before) === JSON.stringify(after));

function row(line: StyledLine, hasColor: boolean): ReactElement {
  return createElement(ItemRow, { line, hasColor });
}

/** Ink's borders take no title, so the top one is text. A heavy one shows the focus where colour cannot. */
function topBorder({ size, title, note = [], hasFocus }: Pane): StyledLine {
  const [left, rule, right] = hasFocus ? "┏━┓" : "╭─╮";
  const edge = (text = ""): StyledLine => [{ text, ...hasFocus ? FOCUS : { dim: true } }];
  const padded = (line: StyledLine): StyledLine =>
    line.length > 0 ? [{ text: " " }, ...line, { text: " " }] : [];
  const name = cut([{ text: title, bold: hasFocus, ...hasFocus && FOCUS }], size.columns - 4);
  const middle = spread(padded(name), padded(note), size.columns - 2, edge(rule)[0]);
  return [...edge(left), ...middle, ...edge(right)];
}

function box(pane: Pane, hasColor: boolean): ReactElement {
  const { size: { columns: width, rows: height }, hasFocus, lines } = pane;
  const body = createElement(Box, {
    flexDirection: "column",
    height: height - 1,
    paddingX: 1,
    borderTop: false,
    borderStyle: hasFocus ? "bold" : "round",
    borderColor: hasFocus && hasColor ? FOCUS.color : undefined,
    borderDimColor: !hasFocus,
  }, ...lines.map((line) => row(line, hasColor)));
  return createElement(Box, { flexDirection: "column", width }, row(topBorder(pane), hasColor), body);
}

/** Holds the terminal from when it is made until it is closed. */
export class Display {
  /** Resolves once keys are no longer echoed and pastes are marked. A frame before that would invite typing. */
  readonly ready: Promise<void>;
  readonly #keyboard: ReactElement;
  readonly #ink: Instance;
  #shown = "";

  constructor(readonly options: DisplayOptions) {
    const { onKey, onResize, onEnd } = options;
    const onGone = (): void => onEnd();
    process.stdout.on("resize", onResize).on("error", onGone);
    process.stdin.on("end", onGone).on("error", onGone);
    // Unless it sees another listener, Ink sends the signal again, which kills hail before it has tidied up.
    for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => {});

    const { promise, resolve: onReady } = Promise.withResolvers<void>();
    this.ready = promise;
    this.#keyboard = createElement(Keyboard, { onKey, onReady });
    this.#ink = render(createElement(Box, null, this.#keyboard), {
      alternateScreen: true,
      incrementalRendering: true,
      exitOnCtrlC: false,
      // hail paces the frames itself.
      maxFps: 1000,
      // Otherwise variables such as CI would decide.
      interactive: true,
      isScreenReaderEnabled: false,
    });
    this.#ink.waitUntilExit().catch(onEnd);
  }

  get size(): Size {
    return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
  }

  show(frame: ScreenFrame): void {
    const shown = JSON.stringify(frame);
    if (shown === this.#shown) return;
    this.#shown = shown;
    const { hasColor } = this.options;
    const { size, panes, prompt, footer } = frame;
    this.#ink.rerender(createElement(
      Box,
      { flexDirection: "column", width: size.columns, height: size.rows },
      this.#keyboard,
      createElement(Box, null, ...panes.map((pane) => box(pane, hasColor))),
      prompt && box(prompt, hasColor),
      ...footer.map((line) => row(line, hasColor)),
    ));
  }

  /** Gives the terminal back as it was. */
  async close(): Promise<void> {
    process.stdout.off("resize", this.options.onResize);
    const exit = this.#ink.waitUntilExit();
    this.#ink.unmount();
    await exit.catch(() => {});
  }
}
