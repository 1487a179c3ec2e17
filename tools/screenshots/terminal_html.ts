// What `tmux capture-pane -e` prints, as a page that looks like a terminal.

const [BACKGROUND, FOREGROUND] = ["#1a1b26", "#c8d0f0"];
const PALETTE = ["#15161e", "#f7768e", "#9ece6a", "#e0af68", "#7aa2f7", "#bb9af7", "#7dcfff", "#a9b1d6"];
// deno-lint-ignore no-control-regex
const STYLE_CODES = /\x1b\[([\d;]*)m/;

const PLAIN = { color: FOREGROUND, isBold: false, isDim: false, isInverse: false };
type Pen = typeof PLAIN;

function changed(pen: Pen, code: number): Pen {
  if (code === 0) return PLAIN;
  if (code >= 30 && code <= 39) return { ...pen, color: PALETTE[code - 30] ?? FOREGROUND };
  const changes: Record<number, Partial<Pen>> = {
    1: { isBold: true },
    2: { isDim: true },
    7: { isInverse: true },
    22: { isBold: false, isDim: false },
    27: { isInverse: false },
  };
  return { ...pen, ...changes[code] };
}

function span(text: string, { color, isBold, isDim, isInverse }: Pen): string {
  const paint = isInverse ? `color: ${BACKGROUND}; background: ${color}` : `color: ${color}`;
  const style = `${paint}; font-weight: ${isBold ? 700 : 400}; opacity: ${isDim ? 0.55 : 1}`;
  return `<span style="${style}">${text.replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</span>`;
}

export function terminalHtml(capture: string): string {
  let pen = PLAIN;
  const spans = capture.trimEnd().split(STYLE_CODES).map((part, i) => {
    if (i % 2 === 0) return span(part, pen);
    pen = part.split(";").map(Number).reduce(changed, pen);
    return "";
  });
  const style =
    `display: inline-block; margin: 0; padding: 14px; border-radius: 10px; background: ${BACKGROUND}`;
  return `<pre style="${style}; font: 15px/17.5px 'DejaVu Sans Mono', Menlo, monospace">${
    spans.join("")
  }</pre>`;
}
